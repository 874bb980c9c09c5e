// Package companion starts hermes-sh-connect, the program that has the heavy libraries, so
// that no other command pays for them.
package companion

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Name is the program's. It lies beside hermes-sh.
const Name = "hermes-sh-connect"

// Job is the companion's first argument. The path of hermes-sh follows, and then the job's own.
type Job string

// Review is the full-screen view of the session with an id.
const Review Job = "review"

// ErrMissing says that the companion is not installed.
var ErrMissing = errors.New(Name + " is not beside hermes-sh; install both, with `go install ./cmd/...` or from a package")

// Become replaces this process with the companion, and returns only if it cannot.
func Become(job Job, args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	path := filepath.Join(filepath.Dir(self), Name)
	err = syscall.Exec(path, append([]string{Name, string(job), self}, args...), os.Environ())
	if errors.Is(err, syscall.ENOENT) {
		return ErrMissing
	}
	return fmt.Errorf("%s: %w", path, err)
}
