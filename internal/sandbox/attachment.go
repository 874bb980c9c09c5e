package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// Attachment is this machine's end of a job that runs on another: its standard files, its
// terminal's size and its time limit.
type Attachment struct {
	stdio      Stdio
	isTerminal bool
	// closed becomes readable at the end, and done is closed then.
	closed, closer *os.File
	done           chan struct{}
	// keys is held while stdin is read, and while a question may need it.
	keys sync.Mutex

	limit    time.Duration
	clock    *time.Timer
	timedOut atomic.Bool
}

// timeoutStatus is that of timeout(1).
const timeoutStatus = 124

// Duplicate returns a file that stays open when the first is closed.
func Duplicate(f *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), f.Name()), nil
}

// Attach takes over a job's files. Kill is called if a timed job outlasts the limit.
func Attach(j Job, limit time.Duration, kill func()) (a *Attachment, err error) {
	a = &Attachment{isTerminal: j.Terminal, done: make(chan struct{})}
	if a.closed, a.closer, err = os.Pipe(); err != nil {
		return nil, err
	}
	for i, f := range j.stdio {
		if a.stdio[i], err = Duplicate(f); err != nil {
			break
		}
	}
	// The terminal on the other machine does the echoing and the editing.
	if err == nil && j.Terminal {
		_, err = term.MakeRaw(int(a.stdio[0].Fd()))
	}
	if err != nil {
		a.Close(0)
		return nil, err
	}
	if j.Timed && limit > 0 {
		a.limit = limit
		a.clock = time.AfterFunc(limit, func() {
			a.timedOut.Store(true)
			kill()
		})
	}
	return a, nil
}

// Done is closed by Close.
func (a *Attachment) Done() <-chan struct{} { return a.done }

// Feed hands on stdin until send returns false. An empty chunk is its end.
func (a *Attachment) Feed(send func(chunk []byte) bool) {
	buf := make([]byte, 256<<10)
	for a.isReadable(-1) {
		a.keys.Lock()
		n, err := 0, error(syscall.EAGAIN)
		if a.isReadable(0) {
			n, err = a.stdio[0].Read(buf)
		}
		a.keys.Unlock()
		if errors.Is(err, syscall.EAGAIN) {
			continue
		}
		if !send(slices.Clone(buf[:n])) || n == 0 {
			return
		}
	}
}

// isReadable waits for stdin, for some milliseconds or with -1 for ever. It is false after Close.
func (a *Attachment) isReadable(wait int) (ready bool) {
	a.withDescriptor(a.stdio[0], func(stdin int32) {
		a.withDescriptor(a.closed, func(closed int32) {
			fds := []unix.PollFd{{Fd: stdin, Events: unix.POLLIN}, {Fd: closed, Events: unix.POLLIN}}
			for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
				_, err = unix.Poll(fds, wait)
			}
			ready = fds[0].Revents != 0 && fds[1].Revents == 0
		})
	})
	return ready
}

// withDescriptor keeps a file open while it is used, and does nothing for one that is closed.
func (*Attachment) withDescriptor(f *os.File, use func(int32)) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int32(fd)) })
	}
}

// Write passes on output: stream 1 is stdout, and 2 stderr. It is false once no one reads that.
func (a *Attachment) Write(stream int, data []byte) bool {
	if len(data) == 0 {
		return true
	}
	_, err := a.stdio[stream].Write(data)
	return err == nil
}

// Size is that of a terminal.
type Size struct{ Rows, Columns int }

// Size returns that of the job's terminal.
func (a *Attachment) Size() (s Size) {
	a.withDescriptor(a.stdio[0], func(fd int32) {
		s.Columns, s.Rows, _ = term.GetSize(int(fd)) // Zero is a size that is not known.
	})
	return s
}

// FollowSize tells of each new size, until Close.
func (a *Attachment) FollowSize(resize func(Size)) {
	if !a.isTerminal {
		return
	}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		defer signal.Stop(resized)
		for {
			select {
			case <-a.done:
				return
			case <-resized:
				time.Sleep(50 * time.Millisecond) // The job's terminal is resized on the same signal.
				resize(a.Size())
			}
		}
	}()
}

// WhileAsking leaves stdin alone meanwhile, and starts the time limit afresh afterwards.
func (a *Attachment) WhileAsking(ask func()) {
	a.keys.Lock()
	defer a.keys.Unlock()
	if a.clock != nil && a.clock.Stop() {
		defer a.clock.Reset(a.limit)
	}
	ask()
}

// Close lets go of the files, and returns the status to report for a job that ended with one.
func (a *Attachment) Close(status int) int {
	if a.clock != nil {
		a.clock.Stop()
	}
	if a.timedOut.Load() {
		a.Write(2, fmt.Appendf(nil, "hermes-sh: the command was killed after terminal.timeout, %v\n", a.limit))
		status = timeoutStatus
	}
	close(a.done)
	for _, f := range append([]*os.File{a.closer, a.closed}, a.stdio[:]...) {
		_ = f.Close()
	}
	return status
}
