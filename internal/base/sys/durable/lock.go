package durable

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
)

// Mode is how a lock is held.
type Mode int

// The modes.
const (
	Shared    Mode = syscall.LOCK_SH
	Exclusive Mode = syscall.LOCK_EX
	// IfFree is Exclusive, but fails instead of waiting.
	IfFree Mode = syscall.LOCK_EX | syscall.LOCK_NB
)

const (
	// patience is how long a lock is waited for. It is within an agent's hook's time.
	patience = 40 * time.Second
	// lookEvery is how often its holder is looked at. One that is suspended twice in a row
	// is not waited for.
	lookEvery = time.Second
)

// Lock waits for the lock on a file, which it creates with its folder. The kernel lets go
// of it when the process ends, so it is never stale. It gives up in time, and then names
// the process that holds it.
func Lock(path string, mode Mode) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = f.Close() }
	err = flock(f, mode|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) && mode != IfFree {
		got := make(chan error, 1)
		go func() { got <- flock(f, mode) }()
		if err := await(got, f); err != nil {
			go func() {
				<-got //nolint:errcheck // Whatever came of it, no one wants the lock now.
				f.Close()
			}()
			return nil, err
		}
		err = <-got
	}
	if err != nil {
		return nil, errors.Join(&fs.PathError{Op: "lock", Path: path, Err: err}, f.Close())
	}
	return unlock, nil
}

// LockPatiently is [Lock] with Exclusive, but never gives up. If it must wait, it first calls waiting
// with the process that holds the lock, or with zero where that cannot be told.
func LockPatiently(path string, waiting func(pid int)) (unlock func(), err error) {
	if unlock, err = Lock(path, IfFree); !errors.Is(err, syscall.EWOULDBLOCK) {
		return unlock, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	holder, _ := holderOf(f)
	waiting(holder)
	if err := flock(f, Exclusive); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return func() { _ = f.Close() }, nil
}

func flock(f *os.File, mode Mode) error {
	for {
		if err := syscall.Flock(int(f.Fd()), int(mode)); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// await returns nil once got has a result, which it leaves there.
func await(got chan error, f *os.File) error {
	deadline := time.Now().Add(patience)
	wasStopped := false
	for {
		select {
		case result := <-got:
			got <- result
			return nil
		case <-time.After(lookEvery):
		}
		pid, holder := holderOf(f)
		switch {
		case holder.Stopped && wasStopped:
			return fmt.Errorf("%s is held by process %d (%s), "+
				"which is suspended; continue it with fg or `kill -CONT %[2]d`",
				f.Name(), pid, holder.Name)
		case time.Now().Before(deadline):
			wasStopped = holder.Stopped
		case pid == 0:
			return fmt.Errorf("%s is still held by another process after %v", f.Name(), patience)
		default:
			return fmt.Errorf("%s is still held by process %d (%s) after %v", f.Name(), pid, holder.Name, patience)
		}
	}
}

// holderOf returns a process that has a lock on a file, a suspended one if there is any.
// Only Linux tells.
func holderOf(f *os.File) (pid int, holder procstat.Stat) {
	var st syscall.Stat_t
	if syscall.Fstat(int(f.Fd()), &st) != nil {
		return 0, holder
	}
	table, _ := os.ReadFile("/proc/locks")
	for line := range strings.Lines(string(table)) {
		// Such as "1: FLOCK ADVISORY WRITE 4242 fe:00:1234 0 EOF". A waiter has an arrow first.
		fields := strings.Fields(line)
		if len(fields) > 5 && fields[1] == "FLOCK" &&
			strings.HasSuffix(fields[5], fmt.Sprint(":", st.Ino)) && !holder.Stopped {
			pid, _ = strconv.Atoi(fields[4])
			holder, _ = procstat.Read(pid)
		}
	}
	return pid, holder
}

// IsLocked reports whether some process holds the lock on a file.
func IsLocked(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return errors.Is(flock(f, IfFree), syscall.EWOULDBLOCK)
}
