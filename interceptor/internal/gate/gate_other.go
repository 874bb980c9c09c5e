//go:build !linux

package gate

import (
	"errors"
	"net"
	"os/exec"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/guard"
)

// Gate is never open on this system.
type Gate struct{}

// Start starts a program without a gate, and says so.
func Start(child *launch.Child, cmd *exec.Cmd, _ Options) (*Gate, error) {
	warnUnavailable(errors.New("it needs Linux"))
	return nil, child.Start(cmd)
}

// Allow does nothing.
func (*Gate) Allow(net.Conn, *guard.Line) {}

// Finish does nothing.
func (*Gate) Finish() {}

// Helper handles nothing.
func Helper([]string) (status int, handled bool) { return 0, false }
