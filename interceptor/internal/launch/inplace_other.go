//go:build !linux

package launch

import "syscall"

// dyingWithParent cannot be had here. Agents end a command by its process group, which the child is in.
func dyingWithParent() *syscall.SysProcAttr { return nil }
