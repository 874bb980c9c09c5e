package interceptor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// This file hands a whole call to the hermes-sh on the machine of the ssh backend.

// onMachine has the shell's commands judged and run there. A script that is not here may be there.
func (s *standIn) onMachine() int {
	if s.shell.Call.Source == shellargs.File {
		if _, err := s.code(); err != nil && !errors.Is(err, os.ErrNotExist) {
			return voice.Fail(err)
		}
	}
	name := filepath.Base(s.name)
	if s.shell.Login {
		name = "-" + name
	}
	status, err := s.box.Run(&exec.Cmd{
		Args: slices.Concat([]string{name}, s.tighteningFlags(), s.shell.Words),
		Env:  os.Environ(),
	})
	if err != nil {
		return s.withoutSandbox(err)
	}
	return status
}

// tighteningFlags are all that a caller can add to what the session says.
func (s *standIn) tighteningFlags() (flags []string) {
	limits := s.Caller.Limits
	if limits.Mode != "" {
		flags = append(flags, "--mode", string(limits.Mode))
	}
	if limits.Cron {
		flags = append(flags, "--cron")
	}
	if limits.Checkpoints {
		flags = append(flags, "--checkpoints")
	}
	if shell := s.guard.Flags.Shell; shell != "" {
		flags = append(flags, "--shell", filepath.Base(shell))
	}
	return flags
}

// Elsewhere carries out a subcommand, which was parsed from args, on the machine of the ssh
// backend. It is not handled if it is for this machine after all.
func Elsewhere(in cmdline.Invocation, args []string) (status int, handled bool) {
	e := enter(audit.Command, in.Flags)
	err := e.chooseSandbox(e.Config.Backend, sandbox.Site{})
	if err == nil {
		err = e.box.Open()
	}
	switch {
	case err != nil:
		return voice.Complain(1, err), true
	case !e.box.IsMachine(), e.box.Reach.IsBlind && in.Command == cmdline.Check:
		return 0, false
	case e.box.Reach.IsBlind:
		return voice.Complain(1,
			fmt.Errorf("nothing was saved on %s; --backend local shows what was saved here", e.box.Reach.Machine)), true
	}
	status, err = e.box.Run(&exec.Cmd{Args: append([]string{"hermes-sh"}, args...), Env: os.Environ()})
	if err != nil {
		return voice.Complain(1, err), true
	}
	return status, true
}
