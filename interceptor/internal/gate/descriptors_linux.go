package gate

import (
	"sync"

	"golang.org/x/sys/unix"
)

// descriptors reaches those of other processes, more cheaply than /proc can. The zero value is ready.
type descriptors struct {
	mu sync.Mutex
	// pidfd is that of thread, which was the last to be looked at.
	thread, pidfd int
}

// copyOf returns a descriptor of this process's for the same open file.
// It fails for a thread that does not lead its process, and where pidfd_getfd is denied.
func (d *descriptors) copyOf(thread, number int) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.thread != thread {
		d.forget()
		pidfd, err := unix.PidfdOpen(thread, 0)
		if err != nil {
			return -1, err
		}
		d.thread, d.pidfd = thread, pidfd
	}
	fd, _, errno := unix.RawSyscall(unix.SYS_PIDFD_GETFD, uintptr(d.pidfd), uintptr(number), 0)
	if errno != 0 {
		d.forget()
		return -1, errno
	}
	return int(fd), nil
}

func (d *descriptors) forget() {
	if d.thread != 0 {
		_ = unix.Close(d.pidfd) // Nothing was written to it.
	}
	d.thread = 0
}

// isForWriting is false if that cannot be told.
func (d *descriptors) isForWriting(thread, number int) bool {
	fd, err := d.copyOf(thread, number)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	flags, _, errno := unix.RawSyscall(unix.SYS_FCNTL, uintptr(fd), unix.F_GETFL, 0)
	return errno == 0 && flags&unix.O_ACCMODE != unix.O_RDONLY
}
