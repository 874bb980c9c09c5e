package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// command returns the host's process for a job. It has a session of its own, so
// that the job can neither type into the caller's terminal nor get a signal twice.
func (j Job) command(env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = j.stdio[0], j.stdio[1], j.stdio[2], env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: j.Terminal}
	return cmd
}

func exitStatus(cmd *exec.Cmd) (int, error) {
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return status.ExitStatus(), nil
}

// call runs an engine's own command. The error of one that fails is what it said.
func call(cmd *exec.Cmd) (stdout, stderr string, err error) {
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

// Output runs a line of sh in a sandbox, and returns what it printed.
func Output(b Backend, line string, args ...string) (string, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	defer null.Close()
	r, w, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer r.Close()
	p, err := b.Start(Job{Path: "/bin/sh", Args: append([]string{"sh", "-c", line, "sh"}, args...), Dir: "/"}.With(Stdio{null, w, null}))
	if err = errors.Join(err, w.Close()); err != nil {
		return "", err
	}
	out, readErr := io.ReadAll(r)
	_, err = p.Wait()
	return strings.TrimSpace(string(out)), errors.Join(err, readErr)
}

// enter starts a line of sh that takes a job's folder and its Bin as arguments.
const enter = `cd "$1" 2>/dev/null || { mkdir -p "$1" && cd "$1"; } || exit 126; PATH=${2:+$2:}$PATH; shift 2; `

// inImage returns the arguments that run the job through such a line.
func (j Job) inImage(line, name string) []string {
	return append([]string{"/bin/sh", "-c", line, name, j.Dir, j.Bin, j.Path}, j.Args[1:]...)
}
