// Package launch starts the real shell or a governed program, on the host or in a
// sandbox. It either becomes that program, or stays its parent. It judges nothing.
package launch

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sys/terminal"
	"github.com/hermes-sh/hermes-sh/internal/voice"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// Child is a program that hermes-sh stays the parent of.
type Child struct {
	// Relay is nil when it has no terminal of its own, and Box when it is on the host.
	Relay *terminal.Relay
	Box   *Box
	// PID is set by Start, for a program on the host.
	PID int

	job     sandbox.Process
	signals chan os.Signal
}

// NewChild begins to hold the signals that the program is to get. From then on none is
// lost, and none ends this process before it has cleaned up.
func NewChild(box *Box) *Child {
	c := &Child{Box: box, signals: make(chan os.Signal, 8)}
	for _, sig := range []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
	} {
		if !signal.Ignored(sig) {
			signal.Notify(c.signals, sig)
		}
	}
	return c
}

// Close restores the terminal, and lets go of the signals if nothing was started.
func (c *Child) Close() {
	c.Relay.Close()
	if c.PID == 0 && c.job == nil {
		signal.Stop(c.signals)
	}
}

// Start must be given a command with at most its stdin set.
func (c *Child) Start(cmd *exec.Cmd) error {
	start := func(stdio [3]*os.File) error { return c.startWith(cmd, stdio) }
	if c.Relay != nil {
		return c.Relay.Start(start)
	}
	stdin, given := cmd.Stdin.(*os.File)
	if !given {
		stdin = os.Stdin
	}
	return start([3]*os.File{stdin, os.Stdout, os.Stderr})
}

func (c *Child) startWith(cmd *exec.Cmd, stdio [3]*os.File) (err error) {
	ownTerminal := c.Relay != nil
	if c.Box != nil {
		c.job, err = c.Box.Start(c.Box.job(cmd, ownTerminal).With(stdio))
		return err
	}
	cmd.Stdin = stdio[0]
	cmd.Stdout = stdio[1]
	cmd.Stderr = stdio[2]
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: ownTerminal, Setctty: ownTerminal}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.PID = cmd.Process.Pid
	return nil
}

// Wait passes signals on, as translate maps them, until the child ends. With a
// relay, this process stops when a child on the host does.
func (c *Child) Wait(translate func(syscall.Signal) syscall.Signal) syscall.WaitStatus {
	if c.job != nil {
		return c.waitInSandbox(translate)
	}
	go func() {
		for sig := range c.signals {
			// A terminal sends these to its whole foreground group, so the child has had them.
			fromKeyboard := sig == syscall.SIGINT || sig == syscall.SIGQUIT
			if c.Relay != nil || !fromKeyboard || !prompt.HasTerminal() {
				_ = unix.Kill(c.PID, translate(sig.(syscall.Signal)))
			}
		}
	}()
	for {
		var status syscall.WaitStatus
		switch _, err := syscall.Wait4(c.PID, &status, syscall.WUNTRACED, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil || !status.Stopped():
			return status
		case c.Relay != nil:
			c.Relay.Suspend()
			_ = unix.Kill(-c.PID, syscall.SIGCONT)
		}
	}
}

// waitInSandbox takes the status 128+n for a death by signal n only if that was
// passed on, since a sandbox reports both alike.
func (c *Child) waitInSandbox(translate func(syscall.Signal) syscall.Signal) syscall.WaitStatus {
	var last atomic.Int32
	go func() {
		for sig := range c.signals {
			passed := translate(sig.(syscall.Signal))
			last.Store(int32(passed))
			c.job.Signal(passed)
		}
	}()
	status, err := c.job.Wait()
	if sig := last.Load(); err != nil {
		status = voice.Fail(err)
	} else if sig > 0 && status == 128+int(sig) {
		return syscall.WaitStatus(sig)
	}
	return syscall.WaitStatus(status << 8)
}

// Unchanged passes each signal on as it is.
func Unchanged(sig syscall.Signal) syscall.Signal { return sig }
