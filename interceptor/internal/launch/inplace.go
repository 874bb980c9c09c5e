package launch

import (
	"os/exec"
	"runtime"
	"syscall"
)

// RunInPlace runs a command as a child that has this process's files, and gets the signals that are sent here.
// To whoever started this process, it is as near to [Become] as can be.
func RunInPlace(cmd *exec.Cmd) (syscall.WaitStatus, error) {
	// The child dies with the thread that started it, so that must be one which lasts.
	runtime.LockOSThread()
	signals := HoldSignals()
	attributes := &syscall.ProcAttr{Env: cmd.Env, Files: []uintptr{0, 1, 2}, Sys: dyingWithParent()}
	pid, err := syscall.ForkExec(cmd.Path, cmd.Args, attributes)
	if err != nil {
		return 0, err
	}
	go func() {
		for sig := range signals {
			if !IsFromKeyboard(sig) {
				_ = syscall.Kill(pid, sig.(syscall.Signal)) // It may have just ended.
			}
		}
	}()
	for {
		if status := Await(pid); !status.Stopped() {
			return status, nil
		}
	}
}
