package interceptor

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/terminal"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// child is a process that hermes-sh stays the parent of.
type child struct {
	pid     int
	signals chan os.Signal
}

// forwarding must be called before the child starts, so that no signal is lost.
func forwarding() *child {
	c := &child{signals: make(chan os.Signal, 8)}
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(sig) {
			signal.Notify(c.signals, sig)
		}
	}
	return c
}

// wait passes signals on, as translate maps them, until the child ends. With a
// relay, this process stops when the child does.
func (c *child) wait(relay *terminal.Relay, translate func(syscall.Signal) syscall.Signal) syscall.WaitStatus {
	go func() {
		for sig := range c.signals {
			_ = unix.Kill(c.pid, translate(sig.(syscall.Signal)))
		}
	}()
	for {
		var status syscall.WaitStatus
		switch _, err := syscall.Wait4(c.pid, &status, syscall.WUNTRACED, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil || !status.Stopped():
			return status
		case relay != nil:
			relay.Suspend()
			_ = unix.Kill(-c.pid, syscall.SIGCONT)
		}
	}
}

func unchanged(sig syscall.Signal) syscall.Signal { return sig }

// sharingTerminal drops the signals that a terminal sends to its whole
// foreground group, which the child has then had already.
func sharingTerminal(sig syscall.Signal) syscall.Signal {
	if (sig == syscall.SIGINT || sig == syscall.SIGQUIT) && prompt.HasTerminal() {
		return 0
	}
	return sig
}
