package seccomp

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
)

// Exec is a program that is about to be executed.
type Exec struct {
	Path string
	Argv []string

	memory
	envp uint64
	// environ is set instead for one that has been executed already.
	environ []string
}

// Program returns the path of what a call would execute.
func (c *Call) Program() (string, error) {
	kind, _ := c.kind()
	path, err := readPath(int(c.Thread), c.args[len(kind.args)])
	at := int32(unix.AT_FDCWD)
	if len(kind.args) > 0 {
		at = int32(c.args[0])
	}
	if err != nil || at == unix.AT_FDCWD || filepath.IsAbs(path) {
		return path, err
	}
	dir, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", c.Thread, at))
	return filepath.Join(dir, path), err
}

// Exec reads the arguments of a call, whose [Call.Program] is known.
func (c *Call) Exec(program string) (*Exec, error) {
	kind, pointerSize := c.kind()
	args := c.args[len(kind.args):]
	e := &Exec{Path: program, memory: memory{thread: int(c.Thread), pointer: pointerSize}, envp: args[2]}
	e.Argv = e.list(args[1])
	return e, e.err
}

// Executed returns the exec by which a process became what it is, as far as /proc tells.
func Executed(pid int) *Exec {
	e := &Exec{Argv: procstat.List(pid, "cmdline"), environ: procstat.List(pid, "environ")}
	path, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	// A program that its user may not read is known only by the name that it was given.
	if err != nil && len(e.Argv) > 0 {
		path = e.Argv[0]
	}
	e.Path = path
	return e
}

// Environ returns the environment that the program would get.
func (e *Exec) Environ() []string {
	if e.environ != nil {
		return e.environ
	}
	return e.list(e.envp)
}
