package seccomp

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Exec is a program that is about to be executed.
type Exec struct {
	Path string
	Argv []string

	memory
	envp uint64
}

// Exec returns what a call would execute.
func (c *Call) Exec() (*Exec, error) {
	kind, pointerSize := c.kind()
	e := &Exec{memory: memory{thread: int(c.Thread), pointer: pointerSize}}
	args := c.args[len(kind.args):]
	at := int32(unix.AT_FDCWD)
	if len(kind.args) > 0 {
		at = int32(c.args[0])
	}
	e.Path, e.envp = e.text(args[0]), args[2]
	e.Argv = e.list(args[1])
	if at != unix.AT_FDCWD && e.err == nil && !filepath.IsAbs(e.Path) {
		var dir string
		dir, e.err = os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", c.Thread, at))
		e.Path = filepath.Join(dir, e.Path)
	}
	return e, e.err
}

// Environ returns the environment that the program would get.
func (e *Exec) Environ() []string { return e.list(e.envp) }
