//go:build !linux

package gate

import (
	"errors"
	"net"
	"os/exec"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
)

// Gate is never open on this system.
type Gate struct{}

// Standby is never needed on this system.
type Standby struct{}

// StandBy does nothing.
func StandBy(string) *Standby { return nil }

// Dismiss does nothing.
func (*Standby) Dismiss() {}

// Start starts a program without a gate, and says so.
func Start(child *launch.Child, cmd *exec.Cmd, o Options) (*Gate, error) {
	if !o.Off {
		warnUnavailable(Unavailable())
	}
	return nil, child.Start(cmd)
}

// Allow does nothing.
func (*Gate) Allow(net.Conn, *judgement.Line) {}

// Editing does nothing.
func (*Gate) Editing(*judgement.Line) {}

// Finish does nothing, and reports that.
func (*Gate) Finish(guard.Ending) (closedJournal bool) { return false }

// Unavailable says why there can be no gate.
func Unavailable() error { return errors.New("it needs Linux") }

// Helper handles nothing.
func Helper([]string) (status int, handled bool) { return 0, false }

// HasSurvivors is false, since no gate knows of any.
func (g *Gate) HasSurvivors() bool { return false }
