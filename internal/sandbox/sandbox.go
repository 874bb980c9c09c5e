// Package sandbox runs commands behind a boundary of the operating system.
//
// [Plan] turns the settings into a [Spec] and starts nothing; its [Reach] tells
// policy what a command inside could touch. [Spec.Open] gives the [Backend] that
// runs the commands. No backend ever runs one on the host in its place.
package sandbox

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// Kind names a backend.
type Kind string

// The kinds. Podman is Docker with the engine chosen.
const (
	Local       Kind = "local"
	Bwrap       Kind = "bwrap"
	Docker      Kind = "docker"
	Podman      Kind = "podman"
	Singularity Kind = "singularity"
)

// ParseKind reads a backend's name. The empty one is Local.
func ParseKind(name string) (Kind, error) {
	switch kind := Kind(strings.ToLower(name)); kind {
	case "":
		return Local, nil
	case "apptainer":
		return Singularity, nil
	case Local, Bwrap, Docker, Podman, Singularity:
		return kind, nil
	case "modal", "daytona", "vercel", "vercel_sandbox", "ssh":
		return kind, fmt.Errorf("the %s backend is not supported yet, and hermes-sh will not run on the host in its place; "+
			"choose bwrap, docker, singularity or local with --backend", kind)
	}
	return Kind(name), fmt.Errorf("there is no backend %q; the backends are local, bwrap, docker and singularity", name)
}

// HasImage reports whether the sandbox's programs are an image's, not the host's.
func (k Kind) HasImage() bool { return k != Bwrap && k != Local }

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

	stdio Stdio
}

// Stdio is a job's stdin, stdout and stderr.
type Stdio [3]*os.File

// With returns the job with its standard files.
func (j Job) With(stdio Stdio) Job {
	j.stdio = stdio
	return j
}

// Process is a job that has started.
type Process interface {
	// Signal reaches the job and what it has started.
	Signal(syscall.Signal)
	// Wait returns the job's exit status, which is 128+n after signal n. An error
	// is the sandbox's own failure.
	Wait() (status int, err error)
}

// WarnOfDoors tells of each setting that leaves the sandbox as good as open.
func (s *Spec) WarnOfDoors(warn func(string)) {
	for _, door := range s.Reach.Doors {
		warn(door + ", so the sandbox contains little and every command is checked in full")
	}
}

// Open readies the sandbox. Warn is told of each setting that cannot be applied.
func (s *Spec) Open(warn func(string)) (Backend, error) {
	s.WarnOfDoors(warn)
	switch s.Kind {
	case Bwrap:
		return openBwrap(s)
	case Singularity:
		return openApptainer(s, warn)
	}
	return openContainer(s, warn)
}

const (
	// sharedDir is where an image's jobs see the folders that are shared with them.
	sharedDir = "/run/hermes-sh"
	// helperPath is the name under which bwrap runs hermes-sh, as each job's first step.
	helperPath = "/run/hermes-sh-enter-sandbox"
)

// Inside reports whether this process is in one of our sandboxes already.
func Inside() bool {
	return len(existing([]string{sharedDir, helperPath})) > 0
}
