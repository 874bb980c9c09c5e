// Package masking hides secrets in what a command prints to an agent. It stands between the two,
// so the command's programs, pipes and files keep the real values.
package masking

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
)

// Output masks this process's stdout and stderr, and so those of all that it starts. A nil one does nothing.
type Output struct {
	pipes []*pipe
	// stopReading is closed to have each pipe emptied one last time.
	stopReading, stop int
	pumping           sync.WaitGroup
}

// pipe leads from some of this process's descriptors to where they led before.
type pipe struct {
	descriptors []int
	readEnd     int
	out         *os.File
	// isOpen says that, when the command ended, a job of its own could still write to it.
	isOpen bool
}

// Find returns what to hide. It is first called when the command first prints something.
type Find func() *secrets.Finder

// CanBegin is false if either stream is a terminal, since a program behaves differently when that is a pipe.
func CanBegin() bool { return !term.IsTerminal(1) && !term.IsTerminal(2) }

// Begin starts to mask. [Output.End] must be called before this process ends.
func Begin(find Find) (*Output, error) {
	o := &Output{}
	var err error
	if o.stopReading, o.stop, err = newPipe(); err != nil {
		return nil, err
	}
	// Two streams that go to one place keep their order only if they share a pipe.
	groups := [][]int{{1}, {2}}
	if isOnePlace(1, 2) {
		groups = [][]int{{1, 2}}
	}
	find = remembered(find)
	for _, descriptors := range groups {
		p, err := divert(descriptors)
		if err != nil {
			return nil, errors.Join(err, o.End())
		}
		o.pipes = append(o.pipes, p)
		o.pumping.Go(func() { p.isOpen = pump(p.readEnd, o.stopReading, p.out, find) })
	}
	return o, nil
}

func isOnePlace(a, b int) bool {
	var first, second unix.Stat_t
	return unix.Fstat(a, &first) == nil && unix.Fstat(b, &second) == nil &&
		first.Dev == second.Dev && first.Ino == second.Ino
}

// newPipe makes one that no program inherits, and that Go's poller does not know.
func newPipe() (readEnd, writeEnd int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err := unix.Pipe(ends[:]); err != nil {
		return 0, 0, err
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	return ends[0], ends[1], nil
}

func divert(descriptors []int) (*pipe, error) {
	out, err := unix.FcntlInt(uintptr(descriptors[0]), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	readEnd, writeEnd, err := newPipe()
	if err != nil {
		return nil, err
	}
	defer unix.Close(writeEnd)
	for _, fd := range descriptors {
		err = errors.Join(err, unix.Dup2(writeEnd, fd))
	}
	return &pipe{descriptors: descriptors, readEnd: readEnd, out: os.NewFile(uintptr(out), "output")}, err
}

// End passes on all that has been printed. What a job in the background prints later is masked by a process of its own.
func (o *Output) End() (err error) {
	if o == nil || o.stop < 0 {
		return nil
	}
	for _, p := range o.pipes {
		for _, fd := range p.descriptors {
			err = errors.Join(err, unix.Dup2(int(p.out.Fd()), fd))
		}
	}
	err = errors.Join(err, unix.Close(o.stop))
	o.stop = -1
	o.pumping.Wait()
	for _, p := range o.pipes {
		if p.isOpen {
			err = errors.Join(err, p.handOver())
		}
	}
	return err
}

// helperName is what that process is started as.
const helperName = "hermes-sh-mask"

func (p *pipe) handOver() error {
	in := os.NewFile(uintptr(p.readEnd), "printed")
	defer in.Close()
	helper := &exec.Cmd{Path: realshell.Self(), Args: []string{helperName}, Stdin: in, Stdout: p.out}
	if err := helper.Start(); err != nil {
		return fmt.Errorf("what a job in the background prints from now on is lost: %w", err)
	}
	return helper.Process.Release()
}

// Helper is that process. It reports whether the arguments are its own.
func Helper(argv []string, find Find) (isHandled bool) {
	if len(argv) != 1 || argv[0] != helperName {
		return false
	}
	// It ends when the job does, which may well outlive these.
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	const neverStop = -1
	pump(0, neverStop, os.Stdout, remembered(find))
	return true
}

// freshFor is how long the secrets that were found are relied on. A long command may write new ones.
const freshFor = 2 * time.Second

func remembered(find Find) Find {
	var mu sync.Mutex
	var finder *secrets.Finder
	var foundAt time.Time
	return func() *secrets.Finder {
		mu.Lock()
		defer mu.Unlock()
		if finder == nil || time.Since(foundAt) > freshFor {
			finder, foundAt = find(), time.Now()
		}
		return finder
	}
}
