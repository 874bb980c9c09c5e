package bwrap

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// Helper does the work of a process that a backend started under a name of its
// own. It then returns only if it cannot become the job.
func Helper(argv []string) (handled bool, err error) {
	if argv[0] != sandbox.HelperPath || len(argv) < 4 {
		return false, nil
	}
	runtime.LockOSThread()
	_, err = unix.Setsid()
	if err == nil && argv[1] == "true" {
		err = unix.IoctlSetInt(0, unix.TIOCSCTTY, 0)
	}
	if err = errors.Join(err, hideAbstractSockets()); err != nil {
		return true, err
	}
	// The backend learns this process's id, and answers once its limits are in force.
	ready := os.NewFile(3, "ready")
	if _, err = ready.Write([]byte{0}); err == nil {
		_, err = ready.Read([]byte{0})
	}
	if err = errors.Join(err, ready.Close()); err != nil {
		return true, err
	}
	return true, fmt.Errorf("%s cannot be run in the sandbox: %w",
		argv[2], syscall.Exec(argv[2], argv[3:], os.Environ()))
}

// hideAbstractSockets covers the sockets that have no file, such as X11's, and
// that come with the host's network. A kernel before 6.12, or without Landlock,
// leaves them in reach.
func hideAbstractSockets() error {
	rules := unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&rules)), unsafe.Sizeof(rules), 0)
	if errno != 0 {
		return nil
	}
	defer unix.Close(int(fd))
	_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0)
	if errno != 0 {
		return fmt.Errorf("landlock: %w", errno)
	}
	return nil
}
