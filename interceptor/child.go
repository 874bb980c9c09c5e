package interceptor

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sys/terminal"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// child is a program that hermes-sh stays the parent of.
type child struct {
	// relay is nil when it has no terminal of its own, and box when it is on the host.
	relay *terminal.Relay
	box   *box

	pid     int
	job     sandbox.Process
	signals chan os.Signal
}

// start must be given a command with at most its stdin set.
func (c *child) start(cmd *exec.Cmd) error {
	// Listening first loses no signal.
	c.signals = make(chan os.Signal, 8)
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(sig) {
			signal.Notify(c.signals, sig)
		}
	}
	launch := func(stdio [3]*os.File) (err error) {
		if c.box != nil {
			c.job, err = c.box.Start(c.box.job(cmd, c.relay != nil).With(stdio))
			return err
		}
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdio[0], stdio[1], stdio[2]
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: c.relay != nil, Setctty: c.relay != nil}
		if err = cmd.Start(); err == nil {
			c.pid = cmd.Process.Pid
		}
		return err
	}
	if c.relay != nil {
		return c.relay.Start(launch)
	}
	stdin, given := cmd.Stdin.(*os.File)
	if !given {
		stdin = os.Stdin
	}
	return launch([3]*os.File{stdin, os.Stdout, os.Stderr})
}

// wait passes signals on, as translate maps them, until the child ends. With a
// relay, this process stops when a child on the host does.
func (c *child) wait(translate func(syscall.Signal) syscall.Signal) syscall.WaitStatus {
	if c.job != nil {
		return c.waitInSandbox(translate)
	}
	go func() {
		for sig := range c.signals {
			// A terminal sends these to its whole foreground group, so the child has had them.
			if c.relay != nil || sig != syscall.SIGINT && sig != syscall.SIGQUIT || !prompt.HasTerminal() {
				_ = unix.Kill(c.pid, translate(sig.(syscall.Signal)))
			}
		}
	}()
	for {
		var status syscall.WaitStatus
		switch _, err := syscall.Wait4(c.pid, &status, syscall.WUNTRACED, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil || !status.Stopped():
			return status
		case c.relay != nil:
			c.relay.Suspend()
			_ = unix.Kill(-c.pid, syscall.SIGCONT)
		}
	}
}

// waitInSandbox takes the status 128+n for a death by signal n only if that was
// passed on, since a sandbox reports both alike.
func (c *child) waitInSandbox(translate func(syscall.Signal) syscall.Signal) syscall.WaitStatus {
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
		status = refuse(guard.Failure(err))
	} else if sig > 0 && status == 128+int(sig) {
		return syscall.WaitStatus(sig)
	}
	return syscall.WaitStatus(status << 8)
}

func unchanged(sig syscall.Signal) syscall.Signal { return sig }
