// Command floor runs a program behind the gate's filter, and lets each call go on without a look.
// No gate that makes the same stops can be quicker.
//
// With --monitor before the program, it does that from a second copy of itself, as hermes-sh does.
package main

import (
	"fmt"
	"os"
	"runtime"
	"syscall"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
)

func main() {
	status, err := run(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "floor:", err)
		status = 1
	}
	os.Exit(status)
}

func run(argv []string) (status int, err error) {
	if argv[0] == "--monitor" {
		argv[0] = os.Args[0]
	} else {
		runtime.LockOSThread()
		listeners := make(chan seccomp.Listener, 1)
		go func() { letAllGoOn(<-listeners) }()
		listener, err := seccomp.Install()
		if err != nil {
			return 0, err
		}
		listeners <- listener
	}
	pid, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		return 0, err
	}
	var ended syscall.WaitStatus
	_, err = syscall.Wait4(pid, &ended, 0, nil)
	return ended.ExitStatus(), err
}

func letAllGoOn(listener seccomp.Listener) {
	listener.Hasten()
	const neverStop = -1
	receiver := seccomp.NewReceiver(listener, neverStop)
	for call, ok := receiver.Next(); ok; call, ok = receiver.Next() {
		listener.Answer(call, 0)
	}
}
