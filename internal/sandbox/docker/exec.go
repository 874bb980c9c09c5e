package docker

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/internal/image"
)

// An engine passes no signals to an exec, and leaves it running when its client
// dies. So each job runs beneath a shell that has a mark in its arguments, by which
// a second exec finds the job's session. The shell's own stderr is dropped, or it
// would report the job's signals.
const (
	marked = `trap : HUP INT QUIT TERM USR1 USR2; ` + image.Enter +
		`exec 9>&2 2>/dev/null; (exec "$@" 2>&9 9>&-); exit $?`
	// signalMarked takes a signal's name and the mark's two halves, last first, so
	// that it does not find itself. It starts no process, as there may be no room.
	signalMarked = `exec 2>/dev/null; signal=$1 mark=$3$2 session=
sessionOf() { read -r stat <"$1/stat" && set -- ${stat##*) } && found=$4; }
for p in /proc/[0-9]*; do
	line=; read -r line <"$p/cmdline"
	case $line in *"$mark"*) sessionOf "$p" && session=$found ;; esac
done
for p in /proc/[0-9]*; do sessionOf "$p" && [ "$found" = "$session" ] && kill -s "$signal" "${p#/proc/}"; done
[ -n "$session" ]`
	markPrefix = "hermes-sh-"
)

// execution is a job in a container.
type execution struct {
	*container
	client *exec.Cmd
	id     string
	killer *sandbox.Watcher
	ended  chan struct{}
}

// Start implements [sandbox.Backend].
func (c *container) Start(j sandbox.Job) (_ sandbox.Process, err error) {
	e := &execution{container: c, id: rand.Text(), ended: make(chan struct{})}
	options := []string{"exec", "--interactive"}
	env := os.Environ()
	// Podman looks for the keys that detach in piped input too, unless there are none.
	// Docker takes none for Ctrl-P Ctrl-Q, and would hold back each Ctrl-P.
	line, detach := marked, ""
	// With a terminal the engine merges stderr into stdout. Docker sets its size only
	// once the job has started.
	if columns, rows, getErr := term.GetSize(int(j.Stdio()[1].Fd())); j.Terminal && getErr == nil {
		options = append(options, "--tty")
		line = fmt.Sprintf("stty rows %d cols %d 2>/dev/null; %s", rows, columns, marked)
		detach = `ctrl-\,ctrl-],ctrl-^`
	}
	for _, entry := range c.Variables(j) {
		// A forwarded value goes by name, since anyone can read a process's arguments.
		if name, _, _ := strings.Cut(entry, "="); slices.Contains(c.ForwardEnv, name) {
			env = append(env, entry)
			entry = name
		}
		options = append(options, "--env", entry)
	}
	if e.killer, err = sandbox.Watch(append([]string{c.engine}, e.signalling(syscall.SIGKILL)...)...); err != nil {
		return nil, err
	}
	e.client = j.Command(env, c.engine,
		slices.Concat(options, []string{"--detach-keys", detach, c.Name}, image.Argv(j, line, markPrefix+e.id))...)
	if err := e.client.Start(); err != nil {
		e.killer.Cancel()
		return nil, err
	}
	return e, nil
}

func (e *execution) signalling(sig syscall.Signal) []string {
	return []string{
		"exec", e.Name, "/bin/sh", "-c", signalMarked, "sh", sandbox.SignalName(sig), e.id, markPrefix,
	}
}

// Signal tries again while the job has yet to appear.
func (e *execution) Signal(sig syscall.Signal) {
	for {
		if _, _, err := e.do(e.signalling(sig)...); err == nil {
			return
		}
		select {
		case <-e.ended:
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (e *execution) Wait() (int, error) {
	status, err := sandbox.ExitStatus(e.client)
	// A client that failed, as when its output was closed, may have left the job running.
	close(e.ended)
	if status != 0 || err != nil {
		go e.killer.Fire()
	} else {
		e.killer.Cancel()
	}
	return status, err
}
