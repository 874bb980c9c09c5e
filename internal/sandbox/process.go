package sandbox

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Command returns the host's process for a job. It has a session of its own, so
// that the job can neither type into the caller's terminal nor get a signal twice.
func (j Job) Command(env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Stdin = j.stdio[0]
	cmd.Stdout = j.stdio[1]
	cmd.Stderr = j.stdio[2]
	cmd.Env = env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: j.Terminal}
	return cmd
}

// ExitStatus waits for a command, and returns its status as [Process.Wait] does.
func ExitStatus(cmd *exec.Cmd) (int, error) {
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return status.ExitStatus(), nil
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
	p, err := b.Start(Job{
		Path: "/bin/sh",
		Args: append([]string{"sh", "-c", line, "sh"}, args...),
		Dir:  "/",
	}.With(Stdio{null, w, null}))
	if err = errors.Join(err, w.Close()); err != nil {
		return "", err
	}
	// A remote job's output flows only while it is waited for.
	ended := make(chan error)
	go func() {
		_, err := p.Wait()
		ended <- err
	}()
	out, err := io.ReadAll(r)
	return strings.TrimSpace(string(out)), errors.Join(<-ended, err)
}

// Quote returns words as any sh reads them.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// SignalName returns a signal as `kill -s` takes it. Its number differs between systems.
func SignalName(sig syscall.Signal) string { return strings.TrimPrefix(unix.SignalName(sig), "SIG") }
