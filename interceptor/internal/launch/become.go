package launch

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/probe"
)

// Become replaces this process with a command, and returns only if it cannot.
func Become(cmd *exec.Cmd) int {
	return FailToStart(cmd, syscall.Exec(cmd.Path, cmd.Args, cmd.Env))
}

// FailToStart says why a command could not be started, and returns the status to exit with.
func FailToStart(cmd *exec.Cmd, err error) int {
	if errors.Is(err, syscall.EPERM) && probe.Gated() {
		return voice.Refused // The gate has said why.
	}
	return voice.Complain(voice.Refused, fmt.Errorf("%s: %w", cmd.Path, err))
}

// EndAs ends this process as a child ended. The Go runtime turns several signals
// into a crash or ignores them, so a shell is left to die of it instead.
func EndAs(status syscall.WaitStatus) int {
	if !status.Signaled() {
		return status.ExitStatus()
	}
	_ = syscall.Exec("/bin/sh", []string{
		"sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$; exit %d", status.Signal(), 128+status.Signal()),
	}, nil)
	return 128 + int(status.Signal())
}

// HideArguments keeps a process that only watches a command from being found by that command's
// text, as `pgrep -f` and `pkill -f` would find it.
func HideArguments() {
	if err := procstat.HideArguments(); err != nil {
		voice.Warn("`pgrep -f` will find hermes-sh by its command's text: " + err.Error())
	}
}
