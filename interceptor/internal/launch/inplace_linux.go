package launch

import "syscall"

// dyingWithParent has a SIGKILL that is meant for the shell reach it.
func dyingWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
