package interceptor

import (
	"os/exec"
	"syscall"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/gate"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/session"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/save/unwatched"
)

// runScanned stays the parent of a command that no gate watches, so that its files can be scanned as it ends.
func (s *standIn) runScanned(judge session.Judge, command string) int {
	tellEnd := func(status int) {
		say(judge.Decide(guard.Submission{End: &unwatched.End{Command: command, Status: &status}}))
	}
	if s.box != nil {
		status := s.becomeShell()
		tellEnd(status)
		return status
	}
	cmd := s.shell.Command()
	cmd.Env = environ.With(cmd.Environ(), caller.CommandVar+"="+command)
	if s.Caller.Session != "" {
		cmd.Env = environ.With(cmd.Env, caller.SessionIDVar+"="+s.Caller.Session)
	}
	launch.HideArguments()
	child := launch.NewChild(nil)
	if err := child.Start(cmd); err != nil {
		tellEnd(voice.Refused)
		return voice.Complain(voice.Refused, err)
	}
	ended := child.Wait(launch.Unchanged)
	tellEnd(launch.StatusOf(ended))
	s.endMasking()
	return launch.EndAs(ended)
}

// scanProgram has a run's program watched as one command, if nothing else can say what it does. The
// function that it returns must be called once the program has ended.
func (e *entry) scanProgram(cmd *exec.Cmd, how supervision) (tellEnd func(syscall.WaitStatus)) {
	hasGate := how.gating.Wanted && gate.Unavailable() == nil && !e.box.HasImage()
	_, nameErr := agents.Named(how.gating.Program)
	if isKnownAgent := nameErr == nil; !how.isRun || hasGate || isKnownAgent {
		return func(syscall.WaitStatus) {}
	}
	id, warnings := e.guard.BeginProgram(e.Situation, display.Words(cmd.Args))
	voice.WarnOfAll(warnings)
	return func(ended syscall.WaitStatus) {
		if id != "" {
			end := unwatched.End{Command: id, Status: new(launch.StatusOf(ended))}
			voice.WarnOfAll(e.guard.EndCommand(judgement.Request{Situation: e.Situation}, end))
		}
	}
}
