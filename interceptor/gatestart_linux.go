package interceptor

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
)

// A process learns that it is behind a gate by executing probePath, which does
// not exist, and getting an error that no file system gives. Unlike a variable,
// that cannot be cleared or forged.
const (
	probePath  = "/hermes-sh-gate-probe"
	probeError = unix.EHWPOISON
)

func gated() bool {
	mode, _ := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	return mode == unix.SECCOMP_MODE_FILTER && errors.Is(syscall.Exec(probePath, []string{probePath}, nil), probeError)
}

// The names under which hermes-sh runs itself for the gate.
const (
	enterName  = "hermes-sh-enter-gate"
	keeperName = "hermes-sh-keep-gate"
)

func helper(argv []string) (status int, handled bool) {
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
		warnNoGate(err)
	} else if err := errors.Join(unix.Sendmsg(fd, []byte{0}, unix.UnixRights(int(listener)), nil, 0), unix.Close(int(listener))); err != nil {
		return complain(guard.RefusedStatus, err)
	}
	_ = unix.Close(fd)
	return become(cmd)
}

func (s *session) startGated(c *child, cmd *exec.Cmd, first *guard.Line) (finish func(), err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(pair[0])
	unix.CloseOnExec(pair[0])
	// Where only a process's ancestors may read its memory, orphans must stay ours.
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	cmd.Path, cmd.Args = self(), append([]string{enterName, strconv.Itoa(pair[1]), cmd.Path}, cmd.Args...)
	if err := errors.Join(c.start(cmd), unix.Close(pair[1])); err != nil {
		return nil, err
	}
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(pair[0], make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	messages, _ := unix.ParseSocketControlMessage(control[:n])
	if len(messages) == 0 {
		return func() {}, err // The helper has said why there is no gate.
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	stop, stopper, pipeErr := os.Pipe()
	if err = errors.Join(err, pipeErr); err != nil {
		return nil, err
	}
	g := newGate(s.guard, seccomp.Listener(fds[0]))
	g.session, g.first, g.rootJudged = s, first, first != nil || !s.isRun
	g.commandsOnly = s.lent != nil
	s.allowed = func(client net.Conn, line *guard.Line) { g.remember(peerOf(client), line) }
	served := make(chan struct{})
	go func() {
		g.serve(int(stop.Fd()))
		close(served)
	}()
	go reapOrphans(c.pid)
	// The program must have replaced the helper before anyone looks at it.
	select {
	case <-g.entered:
	case <-served:
	}
	return func() {
		_ = stopper.Close()
		<-served
		_ = stop.Close()
		// Nothing in a sandbox outlives its first program.
		if s.box == nil {
			g.handOver()
		}
	}, nil
}

// reapOrphans collects the processes that were left to this one. Its own helpers
// are collected at once by whoever started them, so a zombie that lingers is not one.
func reapOrphans(root int) {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	for range ended {
		var zombies []int
		tasks, _ := os.ReadDir("/proc/self/task")
		for _, task := range tasks {
			children, _ := os.ReadFile("/proc/self/task/" + task.Name() + "/children")
			for field := range strings.FieldsSeq(string(children)) {
				if pid, _ := strconv.Atoi(field); pid != root && readProcess(pid).zombie {
					zombies = append(zombies, pid)
				}
			}
		}
		time.Sleep(time.Second)
		for _, pid := range zombies {
			_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
		}
	}
}

// keeping is what a keeper needs to go on as the session did.
type keeping struct {
	Mode                       config.Mode
	Yolo, Checkpoints, Without bool
	Grants                     []string
	Platform                   toolset.Platform
	CommandsOnly               bool
}

// handOver leaves the gate to a detached process if anything is still behind it,
// since with no listener those processes could never execute anything again.
func (g *gate) handOver() {
	if !g.listener.InUse() {
		return
	}
	var state bytes.Buffer
	flags := g.guard.Flags
	err := wire.NewEncoder(&state).Encode(keeping{g.guard.Session.Mode, g.guard.Yolo(), flags.Checkpoints, flags.NoCheckpoints, g.guard.Session.Grants(), g.guard.Platform, g.commandsOnly})
	input, copyErr := unnamedCopy(state.Bytes())
	cmd := &exec.Cmd{
		Path: self(), Args: []string{keeperName}, Dir: "/", SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		Stdin: os.NewFile(uintptr(input), "state"), ExtraFiles: []*os.File{os.NewFile(uintptr(g.listener), "gate")},
	}
	if err = errors.Join(err, copyErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		display.Warn(fmt.Sprintf("processes that are still running can start no more programs: %v", err))
	}
}

func keepGate() int {
	var state keeping
	if err := wire.NewDecoder(os.Stdin).Decode(&state); err != nil {
		return usageStatus
	}
	const listener = 3
	unix.CloseOnExec(listener)
	g := guard.New(shellargs.Flags{Checkpoints: state.Checkpoints, NoCheckpoints: state.Without}, nil)
	g.Loader.Frozen, g.Platform = true, state.Platform
	g.Begin(state.Mode, state.Yolo, state.Grants...)
	kept := newGate(g, listener)
	kept.commandsOnly = state.CommandsOnly
	kept.serve(-1)
	return 0
}
