package interceptor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/project"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/lend"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/sys/terminal"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// lentVar names the socket at which a run lends its sandbox to the agent's shells.
const lentVar = "HERMES_SH_SANDBOX"

// box is the sandbox that commands go to.
type box struct {
	// Backend is nil until open has been called.
	sandbox.Backend
	// spec is nil for a sandbox that a run lends.
	spec  *sandbox.Spec
	reach *sandbox.Reach
	// dir is the working folder inside, and bin a folder to put first on PATH there.
	dir, bin string
}

// choose settles where commands run, and starts nothing.
func (s *start) choose(backend string, platform toolset.Platform, site sandbox.Site) error {
	if socket := os.Getenv(lentVar); socket != "" {
		_, hello := join(origin{Way: audit.Interactive})
		if hello.Lent == nil {
			return errors.New("the run that has this command's sandbox cannot be reached; a person must start it again")
		}
		s.use(&box{Backend: lend.Borrowed(socket), reach: hello.Lent})
		return nil
	}
	// A run has chosen for all that is beneath it.
	if backend == "" || s.guard.Flags.Backend == "" && os.Getenv(runVar) != "" || sandbox.Inside() {
		return nil
	}
	spec, err := s.guard.Plan(backend, s.config, s.at, platform, site)
	if spec != nil && err == nil {
		s.use(&box{spec: spec, reach: &spec.Reach})
	}
	return err
}

func (s *start) use(b *box) {
	if b.dir = b.reach.Workdir(s.at.Dir); b.dir == s.at.Dir && !b.reach.Image {
		if _, visible := b.reach.Inside(s.dir); visible {
			b.dir = s.dir // The name that it was reached by, links and all.
		}
	}
	s.box, s.dir, s.at.Sandbox = b, b.dir, b.reach
}

// open and close do nothing on the host, where the box is nil.
func (b *box) open() (err error) {
	if b != nil && b.Backend == nil {
		b.Backend, err = b.spec.Open(display.Warn)
	}
	return err
}

func (b *box) close() {
	if b != nil && b.Backend != nil {
		b.Close()
		b.Backend = nil
	}
}

func (b *box) hasImage() bool { return b != nil && b.reach.Image }

// find returns the path of a program in the image, or "".
func (b *box) find(program string) (string, error) {
	return sandbox.Output(b, `cd "$2"; PATH=$PATH:/bin; for d in $(IFS=:; echo $PATH); do case $1 in */*) p=$1 ;; *) p=$d/$1 ;; esac; `+
		`if [ -f "$p" ] && [ -x "$p" ]; then echo "$p"; break; fi; done`, program, b.dir)
}

// job hands on the variables that hermes-sh has added, whatever the backend passes.
func (b *box) job(cmd *exec.Cmd, terminal bool) sandbox.Job {
	own := os.Environ()
	set := slices.DeleteFunc(slices.Clone(cmd.Env), func(entry string) bool { return slices.Contains(own, entry) })
	env := cmd.Env
	if b.spec == nil {
		// The run that lends the sandbox, and its links, are out of sight there.
		env = environ.With(environ.Without(env, "HERMES_SH_*"), "SHELL="+os.Getenv("HERMES_REAL_SHELL"))
	}
	return sandbox.Job{Path: cmd.Path, Args: cmd.Args, Dir: b.dir, Env: env, Set: set, Bin: b.bin, Terminal: terminal}
}

// run starts a command in the sandbox and ends as it does. On a terminal it gets
// one of its own, since whatever has the real one could type into it.
func (b *box) run(cmd *exec.Cmd) (int, error) {
	if err := b.open(); err != nil {
		return 0, err
	}
	c := &child{box: b}
	var err error
	if term.IsTerminal(0) && term.IsTerminal(1) && prompt.HasTerminal() {
		c.relay, err = terminal.Open()
	}
	if err == nil {
		err = c.start(cmd)
	}
	if err != nil {
		c.relay.Close()
		return 0, err
	}
	status := c.wait(unchanged)
	c.relay.Close()
	b.close()
	return endAs(status), nil
}

// handOver gives the real shell the commands, wherever they are to run.
func (s *start) handOver(sh realShell) int {
	if s.box == nil {
		return sh.exec()
	}
	status, err := s.box.run(sh.command())
	if err != nil {
		return s.noSandbox(sh, err)
	}
	return status
}

// noSandbox refuses to go on without the sandbox. Only a person who is logging in
// can choose the host instead, since they may have no other way to mend it.
func (s *start) noSandbox(sh realShell, cause error) int {
	s.box.close()
	status := refuse(guard.Failure(cause))
	if sh.atLogin {
		if yes, _ := prompt.Confirm("Open a shell on the host, outside the sandbox, to mend this?"); yes {
			return become(&exec.Cmd{Path: self(), Args: []string{"-hermes-sh", "--backend", sandbox.Local}, Env: os.Environ()})
		}
	}
	return status
}

// intoImage makes the shell the image's. The account's own is seldom there, so
// without a choice it is bash, and then sh if the image has no bash.
func (sh *realShell) intoImage(chosen bool) {
	if !chosen {
		sh.name = "bash"
	}
	if sh.inImage = true; sh.login {
		sh.words, sh.login = append([]string{"-l"}, sh.words...), false
	}
}

func (sh realShell) imageCommand() *exec.Cmd {
	line := `exec "$0" "$@"`
	if posixShells.Has(sh.name) {
		line = `command -v "$0" >/dev/null || exec /bin/sh "$@"; ` + line
	}
	return &exec.Cmd{Path: "/bin/sh", Args: append([]string{"sh", "-c", line, sh.name}, sh.words...), Env: os.Environ()}
}

// maxArgument is the kernel's limit on one argument.
const maxArgument = 128<<10 - 1

// bringScript names the script as the sandbox does, or passes its text if the
// sandbox cannot see the file.
func (sh *realShell) bringScript(text string, b *box) error {
	name, _ := filepath.Abs(sh.call.Name)
	inside, visible := b.reach.Inside(project.Real(name))
	_, notHere := os.Stat(name)
	switch {
	case visible && notHere == nil:
		if b.reach.Image && filepath.Join(b.dir, sh.call.Name) != inside {
			sh.words[len(sh.words)-len(sh.call.Args)-1] = inside
		}
	case len(text) > maxArgument || strings.Contains(text, "\x00"):
		return fmt.Errorf("the sandbox cannot see %s, and it is too large to pass as text (128 KiB); put it in a folder that is mounted", sh.call.Name)
	default:
		sh.words = slices.Concat(shellargs.Parse(sh.name, sh.words).Flags, []string{"-c", text, sh.call.Name}, sh.call.Args)
	}
	return nil
}
