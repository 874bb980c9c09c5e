//go:build amd64 || 386

package main

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// call makes a system call with a path, and then a second path or a number.
func call(number uintptr, path, second string, value uintptr) (int, error) {
	first := append([]byte(path), 0)
	other := append([]byte(second), 0)
	var result uintptr
	var errno unix.Errno
	if second == "" {
		result, _, errno = unix.Syscall(number, uintptr(unsafe.Pointer(&first[0])), value, 0)
	} else {
		result, _, errno = unix.Syscall(number, uintptr(unsafe.Pointer(&first[0])),
			uintptr(unsafe.Pointer(&other[0])), 0)
	}
	if errno != 0 {
		return -1, errno
	}
	return int(result), nil
}

// oldCalls are those without a folder's descriptor, which Go itself no longer makes.
func (v vandal) oldCalls() []func() error {
	one := func(number uintptr, fresh bool, value uintptr) func() error {
		return func() error {
			_, err := call(number, v.path(fresh), "", value)
			return err
		}
	}
	two := func(number uintptr) func() error {
		return func() error {
			_, err := call(number, v.path(false), v.path(true), 0)
			return err
		}
	}
	return []func() error{
		one(unix.SYS_UNLINK, false, 0), one(unix.SYS_RMDIR, false, 0), one(unix.SYS_MKDIR, true, 0o755),
		one(unix.SYS_CHMOD, false, 0o705), one(unix.SYS_TRUNCATE, false, 1), one(unix.SYS_UTIME, false, 0),
		two(unix.SYS_RENAME), two(unix.SYS_SYMLINK),
		func() error { return v.scribble(call(unix.SYS_CREAT, v.path(false), "", 0o644)) },
		func() error { return v.scribble(call(unix.SYS_OPEN, v.path(false), "", unix.O_WRONLY)) },
	}
}
