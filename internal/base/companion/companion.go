// Package companion starts hermes-sh-connect, the program that has the heavy libraries, so
// that no other command pays for them.
package companion

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
)

// Name is the program's. It lies beside hermes-sh.
const Name = "hermes-sh-connect"

// Job is the companion's first argument. The path of hermes-sh follows, and then the job's own.
type Job string

// The jobs.
const (
	// Review is the full-screen view of the session with an id.
	Review Job = "review"
	// Overview is that of all the sessions that are running or have not been reviewed.
	Overview Job = "overview"
	// Detach starts another job in the background. It takes a log file, the job and its arguments.
	Detach Job = "detach"
	// Relay carries questions to the chat services.
	Relay Job = "relay"
	// Pair sets up a chat service. It takes its name and its address, which may be empty.
	Pair Job = "pair"
	// Cloud carries out the calls on its stdin at Modal, Daytona or Vercel.
	Cloud Job = "cloud"
	// Model puts the request on its stdin to the model that reviews commands.
	Model Job = "model"
	// Databases carries out the calls on its stdin through the engines' drivers.
	Databases Job = "databases"
	// ExportDatabase prints the saved version that its stdin names.
	ExportDatabase Job = "export-database"
	// Export sends the audit log on until there has been nothing new for a while, and Flush just once.
	Export Job = "export"
	Flush  Job = "flush"
)

// ErrMissing says that the companion is not installed.
var ErrMissing = errors.New(Name + " is not beside hermes-sh; " +
	"install both, with `go install ./cmd/...` or from a package")

// Command returns the companion's process for a job.
func Command(job Job, args ...string) (*exec.Cmd, error) {
	self, err := procstat.Executable()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(filepath.Dir(self), Name)
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil, ErrMissing
	}
	return &exec.Cmd{Path: path, Args: append([]string{Name, string(job), self}, args...), Env: os.Environ()}, nil
}

// Become replaces this process with the companion, and returns only if it cannot.
func Become(job Job, args ...string) error {
	cmd, err := Command(job, args...)
	if err != nil {
		return err
	}
	return fmt.Errorf("%s: %w", cmd.Path, syscall.Exec(cmd.Path, cmd.Args, cmd.Env))
}

// detaching returns the process that puts a job in the background.
func detaching(job Job, logFile string, env []string) (*exec.Cmd, error) {
	cmd, err := Command(Detach, logFile, string(job))
	if err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Env, env...)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, nil
}

// Start has a job go on in the background, as no one's child, with some more variables.
func Start(job Job, logFile string, env []string) error {
	cmd, err := detaching(job, logFile, env)
	if err != nil {
		return err
	}
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s did not start: %w: %s", Name, err, strings.TrimSpace(string(said)))
	}
	return nil
}

// Launch is Start for a caller that must not wait. A shell starts the companion, since that
// is far quicker to load. Whether the job has started is not known.
func Launch(job Job, logFile string, env []string) error {
	cmd, err := detaching(job, logFile, env)
	if err != nil {
		return err
	}
	cmd.Args = append([]string{"sh", "-c", `"$0" "$@" &`, cmd.Path}, cmd.Args[1:]...)
	cmd.Path = "/bin/sh"
	return cmd.Run()
}
