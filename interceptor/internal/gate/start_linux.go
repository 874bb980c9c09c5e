package gate

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/realshell"
	"github.com/hermes-sh/hermes-sh/internal/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/voice"
)

// The names under which hermes-sh runs itself for the gate.
const (
	enterName  = "hermes-sh-enter-gate"
	keeperName = "hermes-sh-keep-gate"
)

// Helper does the work of a process that the gate started under one of those names.
func Helper(argv []string) (status int, handled bool) {
	switch {
	case argv[0] == enterName && len(argv) > 3:
		return enterGate(argv[1], &exec.Cmd{Path: argv[2], Args: argv[3:], Env: os.Environ()}), true
	case argv[0] == keeperName:
		return keepGate(), true
	}
	return 0, false
}

// enterGate installs the filter, sends its listener to the supervisor, and
// becomes the program.
func enterGate(socket string, cmd *exec.Cmd) int {
	fd, _ := strconv.Atoi(socket)
	runtime.LockOSThread()
	listener, err := seccomp.Install()
	if err != nil {
		warnUnavailable(err)
	} else if err := errors.Join(unix.Sendmsg(fd, []byte{0}, unix.UnixRights(int(listener)), nil, 0),
		unix.Close(int(listener))); err != nil {
		return voice.Complain(voice.Refused, err)
	}
	_ = unix.Close(fd)
	return launch.Become(cmd)
}

// Start starts a program behind a gate. Where there can be none it says so, starts the
// program all the same, and returns nil.
func Start(child *launch.Child, cmd *exec.Cmd, o Options) (*Gate, error) {
	listener, installed, err := startFiltered(child, cmd)
	if !installed {
		return nil, err
	}
	stop, stopper, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	g := newGate(o, listener)
	g.entered = make(chan struct{})
	served := make(chan struct{})
	go func() {
		defer close(served)
		defer stop.Close()
		g.serve(int(stop.Fd()))
	}()
	g.stop = func() {
		stopper.Close()
		<-served
	}
	go reapOrphans(child.PID)
	// The program must have replaced the helper before anyone looks at it.
	select {
	case <-g.entered:
	case <-served:
	}
	return g, nil
}

// startFiltered starts the program through the helper, and receives the filter's listener.
func startFiltered(child *launch.Child, cmd *exec.Cmd) (_ seccomp.Listener, installed bool, _ error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, false, err
	}
	defer unix.Close(pair[0])
	unix.CloseOnExec(pair[0])
	// Where only a process's ancestors may read its memory, orphans must stay ours.
	err = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	if err == nil {
		cmd.Args = append([]string{enterName, strconv.Itoa(pair[1]), cmd.Path}, cmd.Args...)
		cmd.Path = realshell.Self()
		err = child.Start(cmd)
	}
	if err := errors.Join(err, unix.Close(pair[1])); err != nil {
		return 0, false, err
	}
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(pair[0], make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil || n == 0 {
		return 0, false, err // The helper has said why there is no gate.
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil {
		return 0, false, err
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, false, err
	}
	return seccomp.Listener(fds[0]), true, nil
}

// Finish must be called once the program has ended.
func (g *Gate) Finish() {
	if g == nil {
		return
	}
	g.stop()
	// Nothing in a sandbox outlives its first program.
	if g.Sandbox != nil || !g.listener.InUse() {
		return
	}
	if err := g.startKeeper(); err != nil {
		voice.Warn(fmt.Sprintf("processes that are still running can start no more programs: %v", err))
	}
}
