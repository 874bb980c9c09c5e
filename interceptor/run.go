package interceptor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/display"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/terminal"
)

// Run governs a program and all that it starts. The arguments are hermes-sh's
// own flags, optionally "--", and the program with its arguments.
func Run(args []string) int {
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	noGate := slices.Contains(args[:end], "--no-exec-gate")
	flags, rest := shellargs.Own(slices.Concat(slices.DeleteFunc(slices.Clone(args[:end]), func(w string) bool { return w == "--no-exec-gate" }), args[end:]))
	if len(rest) > 0 && rest[0] == "--" {
		rest = rest[1:]
	} else if len(rest) > 0 && strings.HasPrefix(rest[0], "-") {
		flags.Err = fmt.Errorf("run has no option %s; see `hermes-sh run --help`", rest[0])
	}
	if len(rest) == 0 {
		flags.Err = errors.New("run needs a program, as in `hermes-sh run -- claude`")
	}
	s, err := begin(flags)
	if err != nil {
		return complain(usageStatus, err)
	}
	if err := errors.Join(s.config.Err, s.supported(s.config.RunBackend)); err != nil {
		return refuse(guard.Failure(err))
	}
	cmd := exec.Command(rest[0], rest[1:]...)
	if cmd.Env = os.Environ(); cmd.Err != nil {
		return complain(notFoundStatus, cmd.Err)
	}
	if gated() || os.Getenv(runVar) != "" {
		// The outer run governs it, and a second one could only be looser.
		return become(cmd)
	}
	return s.supervise(cmd, supervision{isRun: true, gate: !noGate && (s.config.ExecGate == nil || *s.config.ExecGate)})
}

// supervision says how a program is watched.
type supervision struct {
	isRun, gate bool
	// first is the verdict on the program's own command, if it has had one.
	first *guard.Line
}

func (s *start) supervise(cmd *exec.Cmd, how supervision) int {
	s.guard.Loader.Frozen = true
	s.guard.Begin(s.guard.Config(s.at).Mode, s.guard.Flags.Yolo)
	if how.isRun && (s.guard.Yolo() || s.guard.Session.Mode == config.Off) {
		warn("YOLO or mode off: dangerous commands will run unasked")
	}
	session, err := openSession(s.guard, true)
	if err != nil {
		return refuse(guard.Failure(err))
	}
	status, err := session.runProgram(cmd, how, s.config)
	if err != nil {
		return refuse(guard.Failure(err))
	}
	if t := s.guard.Session.Tally(); how.isRun && !s.config.Quiet {
		fmt.Fprintf(os.Stderr, "hermes-sh: %d blocked, %d asked (%d denied), %s; details: hermes-sh log --session %s\n",
			t.Blocked, t.Asked, t.Denied, display.Count(t.Checkpoints, "checkpoint"), s.guard.Session.ID)
	}
	return endAs(status)
}

func (s *session) runProgram(cmd *exec.Cmd, how supervision, c config.Config) (status syscall.WaitStatus, err error) {
	defer s.close()
	cmd.Env = s.environ(cmd.Env, runVar+"=1")
	if how.isRun {
		// Agents take their shell from SHELL or PATH, and only under its usual name.
		links := s.dir + "/bin"
		sh, err := findShell("", s.guard.Flags.Shell, c.Shell)
		if err = errors.Join(err, linkShells(links, "bash", "zsh")); err != nil {
			return 0, err
		}
		if sh.name != "zsh" {
			sh.name = "bash"
		}
		cmd.Env = s.environ(cmd.Env, "SHELL="+links+"/"+sh.name, "PATH="+links+":"+os.Getenv("PATH"), "HERMES_REAL_SHELL="+sh.path)
	}
	translate := sharingTerminal
	if how.isRun && term.IsTerminal(0) && term.IsTerminal(1) {
		if s.relay, err = terminal.Open(); err != nil {
			return 0, err
		}
		s.relay.Overlay, s.guard.Person, translate = true, s.relay, unchanged
	}
	child := forwarding()
	finish, err := s.start(cmd, how.gate, how.first)
	if err != nil {
		return 0, err
	}
	defer finish()
	child.pid = cmd.Process.Pid
	go s.serve()
	return child.wait(s.relay, translate), nil
}

// start starts the session's program, behind the exec gate if that is wanted and
// can be had. The function that it returns must be called once the program ends.
func (s *session) start(cmd *exec.Cmd, wantGate bool, first *guard.Line) (finish func(), err error) {
	launch := func() error {
		if s.relay != nil {
			return s.relay.Start(cmd)
		}
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		return cmd.Start()
	}
	if !wantGate || gated() {
		return func() {}, launch()
	}
	return s.startGated(cmd, launch, first)
}

func warnNoGate(why error) {
	warn(fmt.Sprintf("the exec gate is not available (%v): only commands that come through $SHELL, a bash or zsh on PATH, "+
		"or an agent's hook are governed", why))
}
