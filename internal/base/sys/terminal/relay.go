// Package terminal runs a program on a pseudo-terminal, and can borrow the real
// terminal from it to ask a question.
package terminal

import (
	"bytes"
	"errors"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Relay connects the real terminal, on stdin, to a pseudo-terminal.
type Relay struct {
	// Overlay makes a question take a screen of its own, and give the old one back.
	Overlay bool
	// OnEnter, if not nil, is called when Enter is passed on.
	OnEnter func()

	master, slave, out *os.File
	cooked             *term.State
	drained            chan struct{}
	progress           atomic.Int64

	// screen is held while writing to the real terminal, and all through a question.
	screen               sync.Mutex
	pasteMode, altScreen bool

	keyboard sync.Mutex
	// borrower gets the keys while a question is open.
	borrower chan []byte
	hungUp   bool
}

// NewPair makes a pseudo-terminal. On Linux, a read of its master can be interrupted.
func NewPair() (master, slave *os.File, err error) {
	if master, slave, err = pty.Open(); err != nil {
		return nil, nil, err
	}
	if master, err = closable(master); err != nil {
		return nil, nil, errors.Join(err, slave.Close())
	}
	return master, slave, nil
}

// Open makes a pseudo-terminal like the real one.
func Open() (*Relay, error) {
	master, slave, err := NewPair()
	if err != nil {
		return nil, err
	}
	r := &Relay{master: master, slave: slave, out: os.Stdin, drained: make(chan struct{})}
	for _, f := range []*os.File{os.Stderr, os.Stdout} {
		if term.IsTerminal(int(f.Fd())) {
			r.out = f
		}
	}
	settings, err := unix.IoctlGetTermios(0, getTermios)
	if err == nil {
		err = errors.Join(unix.IoctlSetTermios(int(slave.Fd()), setTermios, settings),
			pty.InheritSize(os.Stdin, master))
	}
	return r, err
}

// Device identifies the pseudo-terminal among devices.
func (r *Relay) Device() string { return r.slave.Name() }

// Foreground returns the process group that has the pseudo-terminal.
func (r *Relay) Foreground() int {
	group, _ := unix.IoctlGetInt(int(r.master.Fd()), unix.TIOCGPGRP) // Zero is no group.
	return int(int32(group))
}

// Start has launch start a program with the pseudo-terminal as its stdin, stdout
// and stderr. Output that was redirected stays so. Close must be called afterwards,
// whatever happens.
func (r *Relay) Start(launch func(stdio [3]*os.File) error) (err error) {
	either := func(f *os.File) *os.File {
		if term.IsTerminal(int(f.Fd())) {
			return r.slave
		}
		return f
	}
	if r.cooked, err = term.MakeRaw(0); err != nil {
		return err
	}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	err = errors.Join(launch([3]*os.File{r.slave, either(os.Stdout), either(os.Stderr)}), r.slave.Close())
	go r.copyOutput()
	if err == nil {
		go r.copyKeys()
		go func() {
			for range resized {
				_ = pty.InheritSize(os.Stdin, r.master)
			}
		}()
	}
	return err
}

// copyOutput ends on any error: Linux reports EIO, not EOF, once the last
// process has closed the other side.
func (r *Relay) copyOutput() {
	defer close(r.drained)
	buf := make([]byte, 64<<10)
	for {
		n, err := r.master.Read(buf)
		r.screen.Lock()
		r.progress.Add(1)
		r.track(buf[:n])
		_, _ = r.out.Write(buf[:n])
		r.screen.Unlock()
		if err != nil {
			return
		}
	}
}

// track follows the terminal modes that a question has to put back.
func (r *Relay) track(output []byte) {
	for found := true; found; {
		if _, output, found = bytes.Cut(output, []byte("\x1b[?")); len(output) < 5 {
			return
		}
		switch on := output[4] == 'h'; string(output[:4]) {
		case "2004":
			r.pasteMode = on
		case "1049":
			r.altScreen = on
		}
	}
}

func (r *Relay) copyKeys() {
	buf := make([]byte, 4096)
	for {
		n, err := os.Stdin.Read(buf)
		r.keyboard.Lock()
		borrowed := r.borrower != nil
		if r.hungUp = err != nil; borrowed && r.hungUp {
			close(r.borrower)
		} else if borrowed {
			select {
			case r.borrower <- bytes.Clone(buf[:n]):
			default:
			}
		}
		r.keyboard.Unlock()
		if err != nil {
			_ = unix.Kill(os.Getpid(), syscall.SIGHUP)
			r.HangUp()
			return
		}
		if !borrowed {
			if r.OnEnter != nil && bytes.ContainsAny(buf[:n], "\r\n") {
				r.OnEnter()
			}
			_, _ = r.master.Write(buf[:n])
		}
	}
}

// hangUpGrace is how long a program has to end by itself, with its last output shown.
const hangUpGrace = time.Second

// HangUp closes the pseudo-terminal soon, as closing a window would. A signal alone is
// not enough: a shell can miss one, or ignore it, and would then wait for keys for ever.
func (r *Relay) HangUp() {
	time.AfterFunc(hangUpGrace, func() { _ = r.master.Close() }) // It may be closed already.
}

// Close shows the program's last output and restores the terminal. A background
// job can keep the pseudo-terminal open, so it does not wait for the very end.
func (r *Relay) Close() {
	if r == nil || r.cooked == nil {
		return
	}
	for seen, rounds := int64(-1), 0; seen != r.progress.Load() && rounds < 20; rounds++ {
		seen = r.progress.Load()
		select {
		case <-r.drained:
			rounds = 20
		case <-time.After(50 * time.Millisecond):
		}
	}
	_ = term.Restore(0, r.cooked)
}

// Suspend gives the terminal back and stops this process until it is continued.
func (r *Relay) Suspend() {
	_ = term.Restore(0, r.cooked)
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = unix.Kill(os.Getpid(), syscall.SIGTSTP)
	// Without a parent that has job control, the signal is discarded.
	select {
	case <-continued:
	case <-time.After(100 * time.Millisecond):
	}
	_, _ = term.MakeRaw(0)
	_ = pty.InheritSize(os.Stdin, r.master)
}

func (r *Relay) write(text string) { _, _ = r.out.WriteString(text) }

// Say shows a line of hermes-sh's own.
func (r *Relay) Say(line string) {
	r.screen.Lock()
	defer r.screen.Unlock()
	r.write("\r\n" + line + "\r\n")
}

// Status shows a passing line, unless the program is drawing the screen.
func (r *Relay) Status(line string) {
	if !r.Overlay && r.screen.TryLock() {
		defer r.screen.Unlock()
		if !r.altScreen {
			r.write("\r\x1b[K" + line)
		}
	}
}
