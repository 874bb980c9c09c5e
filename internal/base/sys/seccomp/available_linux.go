package seccomp

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Unavailable says why [Install] would fail, or returns nil.
var Unavailable = sync.OnceValue(func() error {
	if err := unsupported(); err != nil {
		return err
	}
	// Only under another filter can there be a listener already, as there is on WSL2 with mirrored networking.
	if mode, _ := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); mode == 0 {
		return nil
	}
	tried := make(chan error, 1)
	go tryOnSpareThread(tried)
	return <-tried
})

func unsupported() error {
	if abis() == nil || kernelVersion() < 505 {
		return errors.New("it needs Linux 5.5 on amd64 or arm64")
	}
	action := uint32(unix.SECCOMP_RET_USER_NOTIF)
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_GET_ACTION_AVAIL, 0, uintptr(unsafe.Pointer(&action)))
	if errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	return nil
}

// tryOnSpareThread installs a filter that stops nothing, on a thread that ends with this goroutine.
func tryOnSpareThread(tried chan<- error) {
	runtime.LockOSThread()
	// The first thread would stay. While it is held here, the next try gets another.
	if unix.Gettid() == unix.Getpid() {
		defer runtime.UnlockOSThread()
		again := make(chan error, 1)
		go tryOnSpareThread(again)
		tried <- <-again
		return
	}
	listener, err := install([]unix.SockFilter{result(unix.SECCOMP_RET_ALLOW)})
	if err == nil {
		err = unix.Close(int(listener))
	}
	tried <- err
}
