package interceptor

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/lend"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/sys/terminal"
)

// supervision says how a program is watched.
type supervision struct {
	isRun, gate bool
	// commandsOnly keeps the program on the host, and lends the sandbox to its shells.
	commandsOnly bool
	// first is the verdict on the program's own command, if it has had one.
	first *guard.Line
}

func (s *start) supervise(cmd *exec.Cmd, how supervision) int {
	defer s.box.close()
	s.guard.Loader.Frozen = true
	s.guard.Begin(s.guard.Config(s.at).Mode, s.guard.Flags.Yolo)
	if how.isRun && (s.guard.Yolo() || s.guard.Session.Mode == config.Off) {
		display.Warn("YOLO or mode off: dangerous commands will run unasked")
	}
	if err := s.box.open(); err != nil {
		return refuse(guard.Failure(err))
	}
	inside := s.box
	if how.commandsOnly {
		inside = nil
	} else if inside.hasImage() {
		if status := s.admit(cmd); status != 0 {
			return status
		}
	}
	session, err := openSession(s.guard, true, inside)
	if err != nil {
		return refuse(guard.Failure(err))
	}
	status, err := session.runProgram(cmd, how, s)
	if err != nil {
		return refuse(guard.Failure(err))
	}
	if t := s.guard.Session.Tally(); how.isRun && !s.config.Quiet {
		fmt.Fprintf(os.Stderr, "hermes-sh: %d blocked, %d asked (%d denied), %s; details: hermes-sh log --session %s\n",
			t.Blocked, t.Asked, t.Denied, display.Count(t.Checkpoints, "checkpoint"), s.guard.Session.ID)
	}
	s.box.close()
	return endAs(status)
}

func (s *session) runProgram(cmd *exec.Cmd, how supervision, from *start) (status syscall.WaitStatus, err error) {
	defer s.close()
	cmd.Env = s.environ(cmd.Env, runVar+"=1")
	switch {
	case s.box.hasImage():
		err = s.linkInImage(cmd)
	case how.isRun:
		err = s.linkOnHost(cmd, from.config.Shell)
	}
	if err == nil && how.commandsOnly {
		err = s.lend(from.box, cmd)
	}
	if err == nil && (how.isRun || s.box != nil) && term.IsTerminal(0) && term.IsTerminal(1) {
		if s.relay, err = terminal.Open(); err == nil {
			s.relay.Overlay, s.guard.Person = how.isRun, s.relay
		}
	}
	if err != nil {
		return 0, err
	}
	c, finish, err := s.start(cmd, how.gate, how.first)
	if err != nil {
		return 0, err
	}
	defer finish()
	go s.serve()
	return c.wait(unchanged), nil
}

// linkOnHost leads SHELL and PATH to hermes-sh. Agents take their shell from
// those, and only under its usual name.
func (s *session) linkOnHost(cmd *exec.Cmd, configured string) error {
	links := s.dir + "/bin"
	sh, err := findShell("", s.guard.Flags.Shell, configured)
	if sh.name != "zsh" {
		sh.name = "bash"
	}
	cmd.Env = environ.With(cmd.Env, "SHELL="+links+"/"+sh.name, "PATH="+links+":"+os.Getenv("PATH"), "HERMES_REAL_SHELL="+sh.path)
	return errors.Join(err, linkShells(links, "bash", "zsh"))
}

// linkInImage does the same with a copy of hermes-sh that the sandbox can see.
func (s *session) linkInImage(cmd *exec.Cmd) error {
	program, err := os.ReadFile(self())
	if err = errors.Join(err, os.Mkdir(s.dir+"/bin", 0o755)); err != nil {
		return err
	}
	bash, err := s.box.find("bash")
	if err = errors.Join(err, os.WriteFile(s.dir+"/bin/hermes-sh", program, 0o755), s.expose()); err != nil {
		return err
	}
	links := s.inside + "/bin"
	if out, err := sandbox.Output(s.box, `"$1" --version`, links+"/hermes-sh"); err != nil || out == "" && !isShellLine(cmd.Args) {
		return cmp.Or(err, errors.New("this hermes-sh cannot run in the sandbox's image, so the agent's commands there could not be judged; "+
			"build it with CGO_ENABLED=0, or use --commands-only"))
	} else if out == "" {
		return nil // The one line has been judged.
	}
	shell := cmp.Or(bash, "/bin/sh")
	s.box.bin, cmd.Env = links, environ.With(cmd.Env, "SHELL="+links+"/"+filepath.Base(shell), "HERMES_REAL_SHELL="+shell)
	if bash != "" {
		err = os.Symlink("hermes-sh", s.dir+"/bin/bash")
	}
	return errors.Join(err, os.Symlink("hermes-sh", s.dir+"/bin/sh"))
}

// lend has the agent's shells send their commands here, to be run in the sandbox.
// Started by the agent itself, an engine would be behind the exec gate.
func (s *session) lend(b *box, cmd *exec.Cmd) error {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: s.dir + "/sandbox"})
	if err != nil {
		return err
	}
	s.lent, cmd.Env = b.reach, environ.With(cmd.Env, lentVar+"="+s.dir+"/sandbox")
	go lend.Serve(b.Backend, listener)
	return linkShells(s.dir+"/bin", "sh")
}

// start starts the session's program, behind the exec gate if that is wanted and
// can be had. Finish must be called once the program ends.
func (s *session) start(cmd *exec.Cmd, wantGate bool, first *guard.Line) (c *child, finish func(), err error) {
	c, finish = &child{relay: s.relay, box: s.box}, func() {}
	if err := s.expose(); err != nil {
		return nil, nil, err
	}
	if !wantGate || s.box.hasImage() || gated() {
		return c, finish, c.start(cmd)
	}
	finish, err = s.startGated(c, cmd, first)
	return c, finish, err
}

func warnNoGate(why error) {
	display.Warn(fmt.Sprintf("the exec gate is not available (%v): only commands that come through $SHELL, a bash or zsh on PATH, "+
		"or an agent's hook are governed", why))
}
