package interceptor

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/masking"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// This file settles whether a shell's output goes to a model, and so is masked.

// insideVar is set for all that such a shell starts.
// A shell among those prints to a program, which gets the real values.
const insideVar = "HERMES_SH_MASKED"

// printsToModel reports whether an agent has started this shell for a command of its model's.
func (s *standIn) printsToModel() bool {
	if s.Caller.Way != audit.Command || !s.Caller.IsAgent && !caller.UnderRun() || s.isDebugged {
		return false
	}
	text := s.shell.Call.Text
	if !masking.CanBegin() || agents.IsHook(text, realshell.IsSelf) {
		return false
	}
	parent, _ := procstat.Read(os.Getppid()) // One that is not known is taken for the agent.
	// An agent may itself have been started by another's command.
	if _, nameErr := agents.Named(parent.Name); nameErr != nil && os.Getenv(insideVar) != "" {
		return false
	}
	isFromScript := realshell.IsReadable(parent.Name)
	agent, nameErr := agents.Named(string(s.Caller.Platform))
	switch {
	case nameErr == nil:
		return isFromScript || !s.isHousekeeping(agent, text)
	case s.Caller.IsAgent:
		return true
	}
	// Of an agent that is not known, all that can be told is that it is the run's own program.
	isRunsProgram := realshell.IsSelf(fmt.Sprintf("/proc/%d/exe", parent.Parent))
	return isRunsProgram && !isFromScript
}

// isHousekeeping reports a line that the agent runs for itself, as to copy the environment.
func (s *standIn) isHousekeeping(agent agents.Agent, text string) bool {
	parameters := s.Caller.Shell.Args
	if !agent.SendsForItself(filepath.Base(s.name), text) {
		return false
	}
	if _, isWrapped := agents.Unwrap(text, parameters); isWrapped {
		return false
	}
	session := cmp.Or(os.Getenv(caller.SessionIDVar), s.Caller.Session)
	return !agents.AnnouncementsOf(s.guard.Loader.Home, session).Has(text, parameters)
}

// beginMasking masks all that is printed from now on, if that goes to a model.
func (s *standIn) beginMasking() (err error) {
	if !s.printsToModel() {
		return nil
	}
	search := s.guard.SearchForSecrets(s.Situation)
	find := func() *secrets.Finder { return search().ForModel() }
	if s.masked, err = masking.Begin(find); err != nil {
		return fmt.Errorf("its output could not be kept free of secrets: %w", err)
	}
	return os.Setenv(insideVar, "1")
}

// endMasking must be called before this process ends.
func (e *entry) endMasking() {
	if err := e.masked.End(); err != nil {
		voice.Warn(err.Error())
	}
}

// runMasked stays the parent of a shell,
// so that all of its output has been passed on by the time that the agent sees it end.
func (e *entry) runMasked(cmd *exec.Cmd) int {
	launch.HideArguments()
	ended, err := launch.RunInPlace(cmd)
	e.endMasking()
	if err != nil {
		return launch.FailToStart(cmd, err)
	}
	return launch.EndAs(ended)
}

// maskHelper is the process that masks what a job in the background prints.
func maskHelper(argv []string) (status int, isHandled bool) {
	return 0, masking.Helper(argv, func() *secrets.Finder {
		g := guard.New(cmdline.Flags{}, nil)
		return g.KnownSecrets(g.SituationOf(caller.OfThisProcess(audit.Command, g.Flags))).ForModel()
	})
}
