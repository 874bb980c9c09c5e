package probe

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// Reply is the error with which a gate answers.
const Reply = unix.EHWPOISON

func send(args []string) (answered bool) {
	filter, _ := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0) // It fails where there are no filters.
	return filter == unix.SECCOMP_MODE_FILTER &&
		errors.Is(syscall.Exec(Path, append([]string{Path}, args...), nil), Reply)
}
