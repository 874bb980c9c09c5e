package image

import (
	"bytes"
	"cmp"
	"errors"
	"os/exec"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// Call runs an engine's own command. The error of one that fails is what it said.
func Call(cmd *exec.Cmd) (stdout, stderr string, err error) {
	var out, diagnostics bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &diagnostics
	if err = cmd.Run(); err != nil {
		err = errors.New(cmp.Or(lastLines(diagnostics.String()), err.Error()))
	}
	return out.String(), diagnostics.String(), err
}

// lastLines drops the progress of a download from before an error.
func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-3):], " ")
}

// Enter starts a line of sh that takes a job's folder and its Bin as arguments.
const Enter = `cd "$1" 2>/dev/null || { mkdir -p "$1" && cd "$1"; } || exit 126; PATH=${2:+$2:}$PATH; shift 2; `

// Argv returns the arguments that run the job through such a line.
func Argv(j sandbox.Job, line, name string) []string {
	return append([]string{"/bin/sh", "-c", line, name, j.Dir, j.Bin, j.Path}, j.Args[1:]...)
}
