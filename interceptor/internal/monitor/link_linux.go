package monitor

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
)

// Link is a supervisor's end of the connection to its monitor.
type Link struct {
	// Listener is the filter's, if Gated.
	Listener seccomp.Listener
	Gated    bool
	// Survivors is set by Wait when the program has ended and other processes are left.
	Survivors bool

	// pid is zero in a sandbox, whose backend waits for the monitor.
	pid int
	// hasEnded says that the monitor is ending, and has yet to be collected.
	hasEnded bool
	socket   *os.File
	in       *wire.Decoder
	mu       sync.Mutex
	out      *wire.Encoder
}

// role says what a monitor is started for.
type role struct {
	wantsGate, hasTTY bool
	// mayOutlive is false in a sandbox, where nothing outlives the first program.
	mayOutlive bool
}

// connect starts a monitor by a function that takes its arguments, and returns its process id.
func connect(r role, start func(args []string) (pid int, err error)) (*Link, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	unix.CloseOnExec(pair[0])
	l := &Link{socket: os.NewFile(uintptr(pair[0]), "monitor")}
	l.in, l.out = wire.NewDecoder(l.socket), wire.NewEncoder(l.socket)
	args := []string{Name, strconv.Itoa(pair[1])}
	for _, option := range []bool{r.wantsGate, r.hasTTY, r.mayOutlive} {
		args = append(args, strconv.FormatBool(option))
	}
	l.pid, err = start(args)
	if err = errors.Join(err, unix.Close(pair[1])); err != nil {
		return nil, errors.Join(err, l.socket.Close())
	}
	return l, nil
}

// Start starts a monitor in a child's place. It has the gate's filter if that is wanted and can be had.
func Start(child *launch.Child, cmd *exec.Cmd, wantsGate bool) (*Link, error) {
	return connect(role{wantsGate, child.Relay != nil, child.Box == nil}, func(args []string) (int, error) {
		err := child.Start(&exec.Cmd{Path: realshell.Self(), Args: args, Env: cmd.Env, Stdin: cmd.Stdin})
		return child.PID, err
	})
}

// StartAhead starts a gate's monitor on the host, with this process's files, before there is a program for it.
func StartAhead(env []string) (*Link, error) {
	return connect(role{wantsGate: true, mayOutlive: true}, func(args []string) (int, error) {
		return syscall.ForkExec(realshell.Self(), args, &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, 2}})
	})
}

// Dismiss ends a monitor that is to get no program after all.
func (l *Link) Dismiss() {
	_ = unix.Kill(l.pid, syscall.SIGKILL) // It is a child that has not been collected, so this cannot fail.
	l.hasEnded = true
	l.Close()
}

// Run has the monitor start a child's program. Until the listener is served, a gated one does not start.
func (l *Link) Run(child *launch.Child, cmd *exec.Cmd) error {
	p := program{Path: cmd.Path, Argv: cmd.Args}
	// A sandbox has chosen the monitor's environment, and that is the program's too.
	if child.Box == nil {
		p.Env = cmd.Environ()
	}
	// A monitor that has gone says why by its status.
	_ = l.send(order{Start: &p})
	if err := l.receiveListener(int(l.socket.Fd())); err != nil {
		return errors.Join(err, l.socket.Close())
	}
	child.PID, child.Monitor = l.pid, l
	return nil
}

// Close implements [launch.Monitor].
func (l *Link) Close() {
	if l.hasEnded && l.pid != 0 {
		launch.Await(l.pid)
	}
	l.hasEnded = false
}

func (l *Link) receiveListener(socket int) error {
	control := make([]byte, unix.CmsgSpace(4))
	size := 0
	err := error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		_, size, _, _, err = unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	}
	// That is how a monitor shows that it has ended without reading its order.
	if errors.Is(err, unix.ECONNRESET) {
		return nil
	}
	if err != nil || size == 0 {
		return err
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil {
		return err
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err == nil {
		l.Listener = seccomp.Listener(descriptors[0])
		l.Gated = true
	}
	return err
}

// PID returns the monitor's process id. It is zero in a sandbox.
func (l *Link) PID() int { return l.pid }

// Program waits until the program has started, and returns its process id. That is the
// monitor's if it could not start.
func (l *Link) Program() int {
	var r report
	if l.in.Decode(&r) != nil || r.Started == 0 {
		return l.pid
	}
	return r.Started
}

// Wait implements [launch.Monitor]. A monitor that ends without a word ends as its program should.
func (l *Link) Wait() syscall.WaitStatus {
	for {
		var r report
		switch decodeErr := l.in.Decode(&r); {
		case decodeErr != nil && l.pid != 0:
			return launch.Await(l.pid)
		case decodeErr != nil:
			return syscall.WaitStatus(syscall.SIGKILL)
		case r.Status == nil:
			continue
		}
		l.hasEnded = !r.Status.Stopped() && !r.Survivors
		l.Survivors = r.Survivors
		return *r.Status
	}
}

func (l *Link) send(o order) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.Encode(o)
}

// Signal implements [launch.Monitor].
func (l *Link) Signal(sig syscall.Signal) { _ = l.send(order{Signal: sig}) } // The program may have ended.

// Elevate has a program started outside the filter.
func (l *Link) Elevate(e Elevation) error { return l.send(order{Elevate: &e}) }

// HandOver has the monitor go on as the gate, for the survivors.
func (l *Link) HandOver(state []byte) error { return l.send(order{TakeOver: state}) }
