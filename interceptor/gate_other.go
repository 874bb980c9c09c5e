//go:build !linux

package interceptor

import (
	"errors"
	"os/exec"

	"github.com/hermes-sh/hermes-sh/internal/guard"
)

func gated() bool { return false }

func helper([]string) (status int, handled bool) { return 0, false }

func (s *session) startGated(c *child, cmd *exec.Cmd, _ *guard.Line) (finish func(), err error) {
	warnNoGate(errors.New("it needs Linux"))
	return func() {}, c.start(cmd)
}
