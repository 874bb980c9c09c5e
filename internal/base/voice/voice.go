// Package voice is how hermes-sh speaks for itself on stderr, and its exit statuses.
package voice

import (
	"fmt"
	"os"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
)

// The exit statuses that are hermes-sh's own.
const (
	Usage = 2
	// Refused is that of a command that was not run.
	Refused  = 126
	NotFound = 127
)

// Warn prints a warning.
func Warn(message string) { Say("hermes-sh: warning: " + display.Text(message) + "\n") }

// Say prints a message that is whole already, or nothing for an empty one.
// On a terminal, its lines break between words.
func Say(message string) {
	if message != "" {
		fmt.Fprint(os.Stderr, display.Wrap(message, display.ColumnsOf(os.Stderr)))
	}
}

// Complain prints an error, and returns the status to exit with.
func Complain(status int, err error) int {
	Say("hermes-sh: " + display.Text(err.Error()) + "\n")
	return status
}

// Failure is the refusal of a command that could not be judged or started.
func Failure(cause error) string {
	return "hermes-sh: blocked: " + display.Line(cause.Error(), 600) + "\n  Nothing ran.\n"
}

// Refuse prints a refusal, and returns [Refused].
func Refuse(message string) int {
	Say(message)
	return Refused
}

// Fail prints a [Failure], and returns [Refused].
func Fail(cause error) int { return Refuse(Failure(cause)) }

// WarnOfAll is [Warn] for each of some warnings.
func WarnOfAll(warnings []string) {
	for _, warning := range warnings {
		Warn(warning)
	}
}
