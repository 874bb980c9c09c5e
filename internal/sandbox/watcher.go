package sandbox

import (
	"errors"
	"io"
	"os/exec"
	"syscall"
)

// Watcher runs a command when this process ends, even by SIGKILL.
type Watcher struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

// Watch starts one.
func Watch(argv ...string) (w *Watcher, err error) {
	w = &Watcher{cmd: exec.Command("/bin/sh",
		append([]string{"-c", `read -r _ || exec "$@"`, "hermes-sh-watcher"}, argv...)...)}
	w.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if w.pipe, err = w.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	return w, w.cmd.Start()
}

// Fire runs the command now.
func (w *Watcher) Fire() { _ = errors.Join(w.pipe.Close(), w.cmd.Wait()) }

// Cancel ends it without running the command.
func (w *Watcher) Cancel() {
	_, _ = io.WriteString(w.pipe, "\n")
	w.Fire()
}
