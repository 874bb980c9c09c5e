package interceptor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/gate"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/lines"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/session"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/probe"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/bwrap"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/proxy"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/ssh"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// Shell behaves as the real shell would with this argument list, program name
// included, but judges its commands first.
func Shell(argv []string) int {
	argv = procstat.CopyArguments(argv)
	for _, helper := range []func([]string) (int, bool){launch.HandBack, gate.Helper, maskHelper} {
		if status, handled := helper(argv); handled {
			return status
		}
	}
	if handled, err := bwrap.Helper(argv); handled {
		return voice.Complain(voice.Refused, err)
	}
	for _, helper := range []func([]string) (bool, error){proxy.Helper, ssh.Helper} {
		if handled, err := helper(argv); err != nil {
			return voice.Complain(voice.Refused, err)
		} else if handled {
			return 0
		}
	}
	if opensTerminal(argv) {
		surviveCrashes(argv)
	}
	in, err := cmdline.ParseShell(argv[1:])
	if err != nil {
		return voice.Complain(voice.Usage, err)
	}
	launch.DropNestedLinks()
	e := enter(audit.Command, in.Flags)
	name, login := strings.CutPrefix(argv[0], "-")
	found, err := realshell.Find(filepath.Base(name), in.Flags.Shell, e.Config.Shell)
	if err != nil {
		return voice.Complain(voice.NotFound, err)
	}
	if meant := misspelt(name, in.Operands); meant != "" {
		return voice.Complain(voice.NotFound,
			fmt.Errorf("there is no command or file %q; did you mean `hermes-sh %s`?", in.Operands[0], meant))
	}
	s := &standIn{entry: e, name: name, shell: launch.Shell{
		Shell: found,
		Words: in.Operands,
		Call:  shellargs.Parse(found.Kind, in.Operands),
		Login: login,
	}}
	return s.run()
}

// misspelt returns the subcommand that was meant, if the first word is close to one and
// names no script.
func misspelt(program string, words []string) string {
	if filepath.Base(program) != "hermes-sh" || len(words) == 0 || strings.ContainsAny(words[0], "-+/.") {
		return ""
	}
	_, statErr := os.Lstat(words[0])
	if _, lookupErr := exec.LookPath(words[0]); statErr == nil || lookupErr == nil {
		return ""
	}
	return cmdline.Suggestion(words[0])
}

// standIn is hermes-sh in a shell's place.
type standIn struct {
	*entry
	// name is the one that it was called by.
	name  string
	shell launch.Shell
	// atLogin says that a person is logging in.
	atLogin bool
}

func wayOf(call shellargs.Call) audit.Way {
	switch {
	case call.Source == shellargs.Command:
		return audit.Command
	case call.Source == shellargs.File:
		return audit.Script
	case term.IsTerminal(0):
		return audit.Interactive
	}
	return audit.Stdin
}

func (s *standIn) run() int {
	call := s.shell.Call
	way := wayOf(call)
	s.Caller.Way = way
	if way == audit.Interactive {
		s.Caller.Platform = ""
		s.Caller.Session = ""
		s.atLogin = s.shell.Login
	}
	if err := s.chooseSandbox(s.Config.Backend, sandbox.Site{}); err != nil {
		return s.withoutSandbox(err)
	}
	s.isDebugged = s.box == nil && s.shell.IsDebuggers()
	if way != audit.Interactive {
		s.joinSession()
	}
	if s.box != nil {
		s.box.Timed = call.Source != shellargs.Stdin
	}
	if s.box.IsMachine() {
		if err := s.box.Open(); err != nil {
			return s.withoutSandbox(err)
		}
		if !s.box.Reach.IsBlind {
			return s.onMachine()
		}
		if way == audit.Interactive {
			_, _, err := s.box.Share()
			return s.withoutSandbox(err)
		}
	}
	if s.box.HasImage() {
		s.shell.IntoImage()
	}
	s.Caller.Shell = caller.ShellOf(s.shell.Kind, s.shell.Name, call)
	switch {
	case call.NoExec:
		return s.becomeShell()
	case call.Source != shellargs.Stdin:
		return s.once()
	case !s.preludePasses():
		return voice.Refused
	case way == audit.Interactive:
		return s.interactive()
	}
	return s.piped()
}

// preludePasses judges the commands that a shell runs before it reads stdin.
func (s *standIn) preludePasses() bool {
	prelude := s.shell.Call.Prelude
	first := *s.entry
	first.Caller.Way = audit.Command
	return len(prelude) == 0 || first.judge(strings.Join(prelude, "\n")).Allowed
}

// once judges -c text or a script, and then becomes the real shell.
func (s *standIn) once() int {
	if err := s.beginMasking(); err != nil {
		return voice.Fail(err)
	}
	defer s.endMasking()
	if s.box == nil && probe.Gated() {
		// The gate judges the real shell's arguments as it is executed.
		return s.becomeShell()
	}
	// Some agents start our own hook through their shell. That is no command of theirs.
	if call := s.shell.Call; s.box == nil && len(call.Prelude) == 0 && agents.IsHook(call.Text, realshell.IsSelf) {
		return s.becomeShell()
	}
	if call := s.shell.Call; call.Source == shellargs.File && s.box == nil &&
		realshell.IsVersionManagers(call.Name, s.At.Project) {
		return s.becomeShell()
	}
	text, err := s.code()
	if errors.Is(err, os.ErrNotExist) {
		return s.becomeShell()
	} else if err != nil {
		return voice.Fail(err)
	}
	s.Caller.TellsEnd = !s.isDebugged
	var standby *gate.Standby
	if s.Caller.Gated && s.box == nil {
		standby = gate.StandBy(s.Caller.Session)
		defer standby.Dismiss()
	}
	judge := session.JudgeFor(s.guard, s.Situation)
	v := judge.Decide(guard.Submission{Text: strings.Join(append(s.shell.Call.Prelude, text), "\n")})
	say(v)
	switch {
	case !v.Allowed:
		return voice.Refused
	case s.needsOwnGate():
		gating := session.Gating{Wanted: true, RootPasses: true, First: v.Line, Standby: standby}
		return s.supervise(s.shell.Command(), supervision{gating: gating})
	case v.WantsEnd && s.Caller.TellsEnd:
		return s.runScanned(judge, v.Command)
	}
	return s.becomeShell()
}

// code returns the -c text or the script, and sees that the shell can still get at it.
func (s *standIn) code() (string, error) {
	if s.shell.Call.Source != shellargs.File {
		return s.shell.Call.Text, nil
	}
	text, err := s.shell.Script()
	if err == nil && s.box != nil {
		err = s.shell.BringScript(text, s.box)
	}
	return text, err
}

// piped stays the parent of a shell that reads its commands from stdin.
func (s *standIn) piped() int {
	feeder, err := lines.NewFeeder(s.guard, s.Situation)
	if err != nil {
		return voice.Fail(err)
	}
	cmd := s.shell.Command()
	cmd.Stdin = feeder.Input
	if s.needsOwnGate() {
		return s.supervise(cmd, supervision{
			gating: session.Gating{Wanted: true, RootPasses: true},
			started: func(running *session.Supervisor) {
				feeder.OnAllowed = func(line *judgement.Line) {
					running.Running.Store(line.After(running.Running.Load()))
				}
				feeder.Feed(running.Child.PID)
			},
		})
	}
	if err := s.box.Open(); err != nil {
		return s.withoutSandbox(err)
	}
	child := launch.NewChild(s.box)
	if err := child.Start(cmd); err != nil {
		return s.withoutSandbox(err)
	}
	go feeder.Feed(child.PID)
	ended := child.Wait(launch.Unchanged)
	s.box.Close()
	return launch.EndAs(ended)
}

// becomeShell gives the real shell the commands, wherever they are to run.
func (s *standIn) becomeShell() int {
	if s.box == nil {
		cmd := s.shell.Command()
		if s.Caller.Session != "" {
			cmd.Env = environ.With(cmd.Environ(), caller.SessionIDVar+"="+s.Caller.Session)
		}
		if s.isDebugged {
			return s.shell.BecomeDebugged(cmd.Env)
		}
		if s.masked != nil {
			return s.runMasked(cmd)
		}
		return launch.Become(cmd)
	}
	status, err := s.box.Run(s.shell.Command())
	if err != nil {
		return s.withoutSandbox(err)
	}
	return status
}

// withoutSandbox refuses to go on without the sandbox. Only a person who is logging in
// can choose the host instead, since they may have no other way to mend it.
func (s *standIn) withoutSandbox(cause error) int {
	s.box.Close()
	status := voice.Fail(cause)
	if !s.atLogin {
		return status
	}
	// Without a terminal, the answer is no.
	if yes, _ := prompt.Confirm("Open a shell on the host, outside the sandbox, to mend this?"); !yes {
		return status
	}
	args := []string{"-hermes-sh", "--backend", sandbox.Local}
	return launch.Become(&exec.Cmd{Path: realshell.Self(), Args: args, Env: os.Environ()})
}
