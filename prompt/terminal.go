package prompt

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// ErrNoTerminal says that there is no terminal on which this process may ask.
var ErrNoTerminal = errors.New("there is no terminal to ask on")

// openTerminal fails in the background, where using the terminal would stop the
// process or take keys from whatever is in the foreground.
func openTerminal() (int, error) {
	fd, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, ErrNoTerminal
	}
	if group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err != nil || int(int32(group)) != syscall.Getpgrp() {
		_ = unix.Close(fd)
		return -1, ErrNoTerminal
	}
	return fd, nil
}

// HasTerminal reports whether [AskTerminal] could ask.
func HasTerminal() bool {
	turn <- struct{}{}
	defer func() { <-turn }()
	fd, err := openTerminal()
	return err == nil && unix.Close(fd) == nil
}

// turn is held while this process has the terminal open, since closing it twice would drop its lock.
var turn = make(chan struct{}, 1)

// awaitTerminal waits until no other process asks on the terminal. It reports false if ctx ends first.
func awaitTerminal(ctx context.Context, fd int) bool {
	// All terminals share the name /dev/tty, so each locks the byte at its
	// session's id. Where a device cannot be locked, asking is still better than not.
	session, _ := unix.Getsid(0)
	for {
		err := unix.FcntlFlock(uintptr(fd), unix.F_SETLK,
			&unix.Flock_t{Type: unix.F_WRLCK, Start: int64(session), Len: 1})
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES) {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// AskTerminal asks on the controlling terminal. Questions from several processes
// take turns, and each one's timeout starts when it is shown.
func AskTerminal(ctx context.Context, q Question) (Answer, error) {
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return unanswered(ctx, "", nil), nil
	}
	fd, err := openTerminal()
	if err != nil {
		return Answer{}, err
	}
	tty := os.NewFile(uintptr(fd), "/dev/tty")
	defer tty.Close()
	if !awaitTerminal(ctx, fd) {
		return unanswered(ctx, "", nil), nil
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGQUIT)
	defer stop()
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGHUP} {
		if !signal.Ignored(sig) {
			var stop context.CancelFunc
			ctx, stop = signal.NotifyContext(ctx, sig)
			defer stop()
		}
	}
	before, err := term.MakeRaw(fd)
	if err != nil {
		return Answer{}, ErrNoTerminal
	}
	keys, done := make(chan []byte), make(chan struct{})
	go readKeys(fd, keys, done)
	answer := Dialog{Keys: keys, Out: tty}.Ask(ctx, q)
	close(done)
	for range keys { // Waiting for the reader to stop.
	}
	_ = term.Restore(fd, before) // It fails only when the terminal has gone.
	return answer, nil
}

// readKeys never waits long in a read, so that it takes no key after the answer.
func readKeys(fd int, keys chan<- []byte, done <-chan struct{}) {
	defer close(keys)
	for {
		select {
		case <-done:
			return
		default:
		}
		var ready unix.FdSet
		ready.Set(fd)
		if n, _ := unix.Select(fd+1, &ready, nil, nil, &unix.Timeval{Usec: 20_000}); n <= 0 {
			continue
		}
		buf := make([]byte, 4096)
		n, err := unix.Read(fd, buf)
		if n <= 0 && !errors.Is(err, unix.EINTR) {
			return
		}
		keys <- buf[:max(n, 0)]
	}
}

// Confirm asks a question on the controlling terminal, and reports whether the
// answer was yes.
func Confirm(question string) (bool, error) {
	fd, err := openTerminal()
	if err != nil {
		return false, err
	}
	tty := os.NewFile(uintptr(fd), "/dev/tty")
	defer tty.Close()
	if _, err := tty.WriteString(question + " [y/N] "); err != nil {
		return false, err
	}
	line, _ := bufio.NewReader(tty).ReadString('\n') // No line is a no.
	line = strings.ToLower(strings.TrimSpace(line))
	return line == "y" || line == "yes", nil
}
