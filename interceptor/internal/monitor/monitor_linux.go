package monitor

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/children"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
)

// Monitor is this process, when it is one.
type Monitor struct {
	// Listener is the filter's. Deserted becomes readable when no process is left.
	Listener seccomp.Listener
	Deserted int

	role
	socket  *os.File
	orders  *wire.Decoder
	isGated bool
	// program is the process id of what was ordered.
	program int
	ordered program
	// hasEnded is about the program, and isGate says that this process has taken over.
	hasEnded, isGate atomic.Bool

	mu sync.Mutex
	// elevated has the control socket of each program that runs outside the filter.
	elevated map[int]*os.File
}

// Hooks are what a monitor needs from the gate.
type Hooks struct {
	// Ungated is told why there can be no filter.
	Ungated func(why error)
	// TakeOver serves the gate until the monitor is deserted.
	TakeOver func(k *Monitor, state []byte) error
}

// Main does a monitor's work, given the arguments after its [Name].
func Main(args []string, hooks Hooks) int {
	runtime.LockOSThread() // So that the filter lands on another thread, which can end.
	socket, _ := strconv.Atoi(args[0])
	unix.CloseOnExec(socket)
	k := &Monitor{socket: os.NewFile(uintptr(socket), "supervisor"), elevated: map[int]*os.File{}}
	k.role = role{wantsGate: args[1] == "true", hasTTY: args[2] == "true", mayOutlive: args[3] == "true"}
	k.orders = wire.NewDecoder(k.socket)
	started := make(chan error)
	holdsSignals := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		started <- k.start(holdsSignals, hooks.Ungated)
	}()
	// Those that are sent to the program's whole group must not end its monitor.
	signals := launch.HoldSignals()
	close(holdsSignals)
	inherited := launch.Inherited()
	if err := <-started; errors.Is(err, errNoProgram) {
		return 0
	} else if err != nil {
		return k.fail(k.ordered.Path, err)
	}
	// The program has these now, and whoever reads its output must not wait for this process.
	if err := letGoOf(inherited); err != nil {
		voice.Warn("the monitor holds on to the program's files: " + err.Error())
	}
	go func() {
		for sig := range signals {
			// A terminal that hangs up tells only the leader of its session.
			if sig == syscall.SIGHUP && k.hasTTY {
				k.signal(syscall.SIGHUP)
			}
		}
	}()
	deserted, deserter, err := os.Pipe()
	if err != nil {
		return voice.Refused
	}
	defer deserted.Close()
	k.Deserted = int(deserted.Fd())
	isDone := make(chan struct{})
	go func() {
		k.reap()
		deserter.Close()
		close(isDone)
	}()
	takeOver := make(chan []byte, 1)
	go func() { takeOver <- k.obey() }()
	return k.await(isDone, takeOver, hooks)
}

// await ends the monitor when it is no longer needed. Its stderr is gone by then.
func (k *Monitor) await(isDone <-chan struct{}, takeOver <-chan []byte, hooks Hooks) int {
	select {
	case <-isDone:
		return 0
	case state := <-takeOver:
		if state == nil {
			// The supervisor was killed, and that was meant for the program.
			if !k.hasTTY {
				k.signal(syscall.SIGKILL)
			}
			return 1
		}
		k.isGate.Store(true)
		k.leaveSession()
		if k.takeEnvironment() != nil || hooks.TakeOver(k, state) != nil {
			return 1
		}
		return 0
	}
}

// takeEnvironment gives this process that of its program.
func (k *Monitor) takeEnvironment() (err error) {
	for _, entry := range k.ordered.Env {
		if name, value, _ := strings.Cut(entry, "="); name != "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}

func letGoOf(descriptors []int) error {
	nothing, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	for _, fd := range descriptors {
		if fd <= 2 {
			err = errors.Join(err, unix.Dup3(nothing, fd, 0))
		} else {
			err = errors.Join(err, unix.Close(fd))
		}
	}
	return errors.Join(err, unix.Close(nothing), os.Chdir("/"))
}

var errNoProgram = errors.New("the supervisor has gone without naming a program")

// start must run on a thread that is used for nothing afterwards.
func (k *Monitor) start(holdsSignals <-chan struct{}, ungated func(error)) (err error) {
	var rights []byte
	var whyUngated error
	if k.wantsGate {
		if whyUngated = k.installFilter(); whyUngated == nil {
			rights = unix.UnixRights(int(k.Listener))
		}
	}
	// A supervisor that is killed before it answers must not leave this process waiting.
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(syscall.SIGKILL), 0, 0, 0); err != nil {
		return err
	}
	if unix.Sendmsg(int(k.socket.Fd()), []byte{0}, rights, nil, unix.MSG_NOSIGNAL) != nil {
		return errNoProgram
	}
	var first order
	if k.orders.Decode(&first) != nil || first.Start == nil {
		return errNoProgram
	}
	if whyUngated != nil {
		ungated(whyUngated)
	}
	k.ordered = *first.Start
	env := k.ordered.Env
	if env == nil {
		env = os.Environ()
	}
	<-holdsSignals
	k.program, err = syscall.ForkExec(k.ordered.Path, k.ordered.Argv, &syscall.ProcAttr{
		Env:   env,
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Foreground: k.hasTTY},
	})
	if err != nil {
		return err
	}
	return errors.Join(unix.Prctl(unix.PR_SET_PDEATHSIG, 0, 0, 0, 0), k.report(report{Started: k.program}))
}

func (k *Monitor) installFilter() error {
	err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	if err == nil {
		k.Listener, err = seccomp.Install()
	}
	k.isGated = err == nil
	return err
}

func (k *Monitor) fail(path string, err error) int {
	// Behind the gate, that is a refusal, and the gate has said why.
	if !k.isGated || !errors.Is(err, syscall.EPERM) {
		voice.Complain(voice.Refused, fmt.Errorf("%s: %w", path, err))
	}
	status := syscall.WaitStatus(voice.Refused << 8)
	_ = errors.Join(k.report(report{}), k.report(report{Status: &status})) // Otherwise it ends as this process does.
	return voice.Refused
}

func (k *Monitor) report(r report) error { return wire.NewEncoder(k.socket).Encode(r) }

func (k *Monitor) signal(sig syscall.Signal) {
	target := k.program
	if k.hasTTY {
		target = -target
	}
	if !k.hasEnded.Load() {
		_ = unix.Kill(target, sig) // It may just have.
	}
}

// obey carries out orders. It returns the state to take over with, or nil if the
// supervisor has gone.
func (k *Monitor) obey() []byte {
	for {
		var o order
		switch decodeErr := k.orders.Decode(&o); {
		case decodeErr != nil || o.TakeOver != nil:
			return o.TakeOver
		case o.Elevate != nil:
			_ = k.Elevate(*o.Elevate) // The stand-in says so, when it hears nothing.
		default:
			k.signal(o.Signal)
		}
	}
}

// ownHelpersGrace is how long a child that has ended is left to whoever started it. As the
// gate, this process runs git and waits for that itself.
const ownHelpersGrace = 100 * time.Millisecond

// reap collects children until none is left.
func (k *Monitor) reap() {
	for {
		err := unix.Waitid(unix.P_ALL, 0, nil, unix.WEXITED|unix.WSTOPPED|unix.WNOWAIT, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if k.isGate.Load() {
			time.Sleep(ownHelpersGrace)
		}
		ended, othersLeft := k.collect()
		if ended == nil {
			continue
		}
		survivors := othersLeft && k.isGated && k.mayOutlive
		if k.report(report{Status: ended, Survivors: survivors}) != nil || !survivors {
			return
		}
	}
}

// collect takes the children that have ended. It returns the program's status, if that is one.
func (k *Monitor) collect() (ended *syscall.WaitStatus, othersLeft bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, err := children.CollectAny(&status, syscall.WNOHANG|syscall.WUNTRACED)
		switch {
		case pid <= 0:
			return ended, err == nil
		case pid == k.program && status.Stopped():
			_ = k.report(report{Status: &status}) // That the supervisor has gone is seen elsewhere.
		case pid == k.program && !k.hasEnded.Swap(true):
			ended = &status
		case !status.Stopped():
			k.endElevated(pid, status)
		}
	}
}

// leaveSession has the terminal treat the program's end as that of its session, and takes
// this process out of reach of signals to its caller's group.
func (k *Monitor) leaveSession() {
	signal.Reset(syscall.SIGTERM)
	if !k.hasTTY {
		_, _ = unix.Setsid() // This fails only for one that has a group of its own.
		return
	}
	if tty, err := os.Open("/dev/tty"); err == nil {
		_ = unix.IoctlSetInt(int(tty.Fd()), unix.TIOCNOTTY, 0) // It may have hung up.
		tty.Close()
	}
}
