package seccomp

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Divert answers an execve by having the caller execute another program, which is open
// here, with the same arguments and environment. It needs Linux 5.9, and leave to trace
// the caller. It reports whether the call has been answered.
//
// A listener cannot change a call. So the call fails, and on its way back the thread is
// stopped and set to make a new one. The caller's memory stays as it is, since after
// vfork that is its parent's too.
func (l Listener) Divert(c *Call, program int) (answered bool, err error) {
	kind, pointerSize := c.kind()
	if kind.name != "execve" || pointerSize != 8 {
		return false, errors.New("only an execve of a 64-bit program can be diverted")
	}
	thread := int(c.Thread)
	path, err := readPath(thread, c.args[0])
	if err != nil {
		return false, err
	}
	descriptor, err := l.give(c, program)
	if err != nil {
		return false, fmt.Errorf("passing a descriptor: %w", err)
	}
	// A tracer is one thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.PtraceSeize(thread); err != nil {
		return false, fmt.Errorf("ptrace: %w", err)
	}
	err = unix.PtraceInterrupt(thread)
	l.Answer(c, unix.EPERM)
	if err == nil {
		err = awaitStop(thread)
	}
	if err == nil {
		emptyText := c.args[0] + uint64(len(path))
		err = repeatAsExecveat(thread, c.next,
			[5]uint64{uint64(descriptor), emptyText, c.args[1], c.args[2], unix.AT_EMPTY_PATH})
	}
	return true, errors.Join(err, unix.PtraceDetach(thread))
}

func awaitStop(thread int) error {
	for {
		if _, err := unix.Wait4(thread, nil, unix.WALL, nil); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// give opens one of our descriptors in the caller, until its next exec, and returns its number there.
func (l Listener) give(c *Call, fd int) (int, error) {
	request := struct {
		id                     uint64
		_, source, _, newFlags uint32
	}{id: c.id, source: uint32(fd), newFlags: unix.O_CLOEXEC}
	for {
		number, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l),
			unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&request)))
		if errno == 0 {
			return int(number), nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}
