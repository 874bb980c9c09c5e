// Package sandbox runs commands behind a boundary of the operating system, or on another machine.
//
// Find a [Kind] in a [Registry]. [Kind.Plan] turns the settings into a [Spec] and
// starts nothing; its [Reach] tells policy what a command inside could touch.
// [Spec.Open] gives the [Backend] that runs the commands. No backend ever runs one on
// the host in its place.
package sandbox

import (
	"os"
	"syscall"
)

// Backend is a sandbox that is ready for jobs.
type Backend interface {
	// Start begins a job. The job must not outlive this process, however that ends.
	Start(Job) (Process, error)
	// Share makes an empty folder on the host that later jobs can read but not
	// change, and returns its path on each side. Sockets and named pipes work in it.
	Share() (host, inside string, err error)
	// Close frees whatever is not meant to last.
	Close()
}

// Job is a program to run in a sandbox.
type Job struct {
	// Path is the program. Args begins with its name, which an image does not keep.
	Path string
	Args []string
	// Dir is the working folder, as the sandbox names it.
	Dir string
	// Env is the caller's environment, of which the backend passes what it is set
	// to. Set holds further NAME=value entries, which always pass.
	Env, Set []string
	// Bin, if not empty, is a folder to put first on PATH.
	Bin string
	// Terminal says that stdin is a new pseudo-terminal, which the job must take as
	// its own. Otherwise it has no controlling terminal.
	Terminal bool
	// Timed says that it is one command, which terminal.timeout limits, and not a shell for many.
	Timed bool

	stdio Stdio
}

// Stdio is a job's stdin, stdout and stderr.
type Stdio [3]*os.File

// With returns the job with its standard files.
func (j Job) With(stdio Stdio) Job {
	j.stdio = stdio
	return j
}

// Stdio returns the standard files.
func (j Job) Stdio() Stdio { return j.stdio }

// Process is a job that has started.
type Process interface {
	// Signal reaches the job and what it has started.
	Signal(syscall.Signal)
	// Wait returns the job's exit status, which is 128+n after signal n. An error
	// is the sandbox's own failure.
	Wait() (status int, err error)
}

const (
	// SharedDir is where an image's jobs see the folders that are shared with them.
	SharedDir = "/run/hermes-sh"
	// HelperPath is the name under which bwrap runs hermes-sh, as each job's first step.
	HelperPath = "/run/hermes-sh-enter-sandbox"
)

// Inside reports whether this process is in one of our sandboxes already.
func Inside() bool {
	return len(Existing([]string{SharedDir, HelperPath})) > 0
}
