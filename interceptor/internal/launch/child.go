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

	"github.com/hermes-sh/hermes-sh/internal/base/sys/terminal"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// Child is a program that hermes-sh stays the parent of.
type Child struct {
	// Relay is nil when it has no terminal of its own, and Box when it is on the host.
	Relay *terminal.Relay
	Box   *Box
	// PID is set by Start, for a program on the host.
	PID int

	// Monitor, if not nil, is the process that was started in the program's place, and is
	// the program's parent.
	Monitor Monitor
	// Paused says that hermes-sh itself has stopped some processes, so a stop is no Ctrl-Z.
	Paused atomic.Bool

	job     sandbox.Process
	signals chan os.Signal
}

// Monitor is a program's parent, which passes on what a parent alone can know.
type Monitor interface {
	// Wait returns when the program next stops or ends.
	Wait() syscall.WaitStatus
	// Signal sends a signal to the program, and on a terminal of its own to its group.
	Signal(syscall.Signal)
	// Close collects the monitor, if it has ended with its program.
	Close()
}

// NewChild begins to hold the signals that the program is to get. From then on none is
// lost, and none ends this process before it has cleaned up.
func NewChild(box *Box) *Child {
	return &Child{Box: box, signals: HoldSignals()}
}

// HoldSignals catches the signals that reach a program through whoever stands in for it.
// One that is ignored stays so, for the program too.
func HoldSignals() chan os.Signal {
	signals := make(chan os.Signal, 8)
	for _, sig := range []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
	} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	return signals
}

// IsFromKeyboard reports a signal that a terminal has sent to its whole foreground group,
// so that a program in this process's group has had it too.
func IsFromKeyboard(sig os.Signal) bool {
	return (sig == syscall.SIGINT || sig == syscall.SIGQUIT) && prompt.HasTerminal()
}

// Send has a signal passed on to the program, like one from outside.
func (c *Child) Send(sig syscall.Signal) { c.signals <- sig }

// Close restores the terminal, and lets go of the signals if nothing was started.
func (c *Child) Close() {
	if c.Monitor != nil {
		c.Monitor.Close()
	}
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
// relay, this process stops when a child on the host, or one with a monitor, does.
func (c *Child) Wait(translate func(syscall.Signal) syscall.Signal) syscall.WaitStatus {
	if c.job != nil {
		return c.waitInSandbox(translate)
	}
	go func() {
		for sig := range c.signals {
			if c.Relay != nil || !IsFromKeyboard(sig) {
				_ = unix.Kill(c.PID, translate(sig.(syscall.Signal)))
			}
		}
	}()
	if c.Monitor != nil {
		return c.followStops(c.Monitor.Wait, c.Monitor.Signal)
	}
	return c.followStops(func() syscall.WaitStatus { return Await(c.PID) }, func(sig syscall.Signal) {
		_ = unix.Kill(-c.PID, sig)
	})
}

// Await returns when a child of this process next stops or ends.
func Await(pid int) (status syscall.WaitStatus) {
	for {
		if _, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil); !errors.Is(err, syscall.EINTR) {
			return status
		}
	}
}

func (c *Child) followStops(next func() syscall.WaitStatus, send func(syscall.Signal)) syscall.WaitStatus {
	for {
		status := next()
		if !status.Stopped() {
			return status
		}
		if c.Relay != nil && !c.Paused.Load() {
			c.Relay.Suspend()
			send(syscall.SIGCONT)
		}
	}
}

// StatusOf returns the exit status that a shell would report.
func StatusOf(ended syscall.WaitStatus) int {
	if ended.Signaled() {
		return 128 + int(ended.Signal())
	}
	return ended.ExitStatus()
}

// waitInSandbox takes the status 128+n for a death by signal n only if that was
// passed on, since a sandbox reports both alike.
func (c *Child) waitInSandbox(translate func(syscall.Signal) syscall.Signal) syscall.WaitStatus {
	var last atomic.Int32
	go func() {
		for sig := range c.signals {
			passed := translate(sig.(syscall.Signal))
			last.Store(int32(passed))
			if c.Monitor != nil && c.Relay != nil {
				c.Monitor.Signal(passed)
			} else {
				c.job.Signal(passed)
			}
		}
	}()
	if c.Monitor != nil {
		ended := c.followStops(c.Monitor.Wait, c.Monitor.Signal)
		if _, err := c.job.Wait(); err != nil {
			return syscall.WaitStatus(voice.Fail(err) << 8)
		}
		return ended
	}
	status, err := c.job.Wait()
	if sig := last.Load(); errors.As(err, new(sandbox.Interrupted)) {
		status = voice.Complain(voice.Refused, err)
	} else if err != nil {
		status = voice.Fail(err)
	} else if sig > 0 && status == 128+int(sig) {
		return syscall.WaitStatus(sig)
	}
	return syscall.WaitStatus(status << 8)
}

// Unchanged passes each signal on as it is.
func Unchanged(sig syscall.Signal) syscall.Signal { return sig }
