package gate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/monitor"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/probe"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Gate decides the calls of one process tree. A nil one is no gate, and does nothing.
type Gate struct {
	Options
	listener    seccomp.Listener
	elevate     func(monitor.Elevation) error
	began       time.Time
	lineage     lineage
	timeline    timeline
	files       func() *fileRules
	resolver    resolver
	answers     answers
	connections connections
	keys        keyWatch
	disks       diskWatch
	clock       fileClock
	// hasWarned says that a failure of the journal's has been said.
	hasWarned atomic.Bool
	// hasUnreadLine says that some line's redirections are left to the gate.
	hasUnreadLine atomic.Bool

	// root is the governed program, monitor its parent, and entered is closed once its own exec has come. A
	// monitor that has taken over has neither, nor a link.
	root    int
	monitor int
	entered chan struct{}
	link    *monitor.Link
	// stop ends the serving, and with that serving is done.
	stop    func()
	serving context.Context
	cancel  func()
	// setPaused tells the program's parent whether a stop is the gate's doing.
	setPaused func(bool)

	mu         sync.Mutex
	situations map[string]recentSituation
}

func newGate(o Options, l seccomp.Listener, elevate func(monitor.Elevation) error) *Gate {
	g := &Gate{Options: o, listener: l, elevate: elevate, began: time.Now(), situations: map[string]recentSituation{}}
	g.timeline.gate = g
	g.clock.noteStart(g.began)
	g.serving, g.cancel = context.WithCancel(context.Background())
	g.setPaused = func(bool) {}
	g.files = sync.OnceValue(g.newFileRules)
	return g
}

func (g *Gate) recorder() *journal.Recorder { return g.Guard.Recorder(g.At) }

// warnIfUnwritten tells a process of the journal's first failure.
func (g *Gate) warnIfUnwritten(pid int, err error) {
	if err != nil && !g.hasWarned.Swap(true) {
		tell(pid, "hermes-sh: warning: the journal could not be written, so not all of this can be undone: "+
			display.Line(err.Error(), 300)+"\n")
	}
}

// stopped is a call that is being handled.
type stopped struct {
	*seccomp.Call
	thread int
	ctx    context.Context
	// relieve starts another goroutine on receiving calls. It is nil once it has been called.
	relieve func()
	// isWaiting reports whether the caller is still there.
	isWaiting func() bool
}

// yield must be called before anything that can take long.
func (s *stopped) yield() {
	if s.relieve != nil {
		s.relieve()
		s.relieve = nil
	}
}

// isGoneAfter reports whether a call could not be read because its caller was killed meanwhile.
// Such a call never happens, so there is nothing to say of it.
func (s *stopped) isGoneAfter(err error) bool { return err != nil && !s.isWaiting() }

// serve receives calls until the descriptor stop is readable, or no process is left.
//
// The goroutine that receives a call handles it too, since waking another would double the
// cost of a stop. Before it does anything slow it yields: a new goroutine goes on
// receiving, so that one call holds up no other process.
func (g *Gate) serve(stop int) {
	g.listener.Hasten()
	defer g.cancel()
	var handlers sync.WaitGroup
	isFirst := g.entered != nil
	receiver := seccomp.NewReceiver(g.listener, stop)
	// lastThread made the call before. While only one makes calls, none can be waiting.
	lastThread := 0
	var receive func()
	relieve := func() { handlers.Go(receive) }
	receive = func() {
		for {
			call, ok := receiver.Next()
			if !ok {
				g.cancel()
				return
			}
			if isFirst {
				isFirst = false
				if g.enterRoot(call) {
					continue
				}
			}
			s := &stopped{Call: call, thread: int(call.Thread), ctx: g.serving, relieve: relieve}
			s.isWaiting = func() bool { return g.listener.Waiting(call) }
			hasCompany := s.thread != lastThread
			lastThread = s.thread
			if hasCompany {
				receiver.Gather()
			}
			errno := g.handle(s)
			// An answer gives this processor to the caller, which may keep it for a while.
			if hasCompany && s.relieve != nil {
				receiver.Gather()
			}
			if errno != answered {
				g.listener.Answer(call, errno)
			}
			if s.relieve == nil {
				return
			}
		}
	}
	relieve()
	handlers.Wait()
}

// enterRoot takes the program's own exec, and reports whether it has been answered.
func (g *Gate) enterRoot(call *seccomp.Call) bool {
	defer close(g.entered)
	root := processOf(int(call.Thread))
	g.root, g.monitor = root.pid, root.parent
	if g.RootPasses {
		g.setLine(root.process, g.First)
		g.listener.Answer(call, 0)
	}
	return g.RootPasses
}

// answered is no error. It says that a call needs no further answer.
const answered = ^unix.Errno(0)

// handle returns the error that a call is to fail with, or zero to let it go ahead.
func (g *Gate) handle(s *stopped) (errno unix.Errno) {
	defer func() {
		if cause := recover(); cause != nil {
			tell(processOf(s.thread).pid, voice.Failure(judgement.InternalError(fmt.Sprint(cause))))
			errno = unix.EPERM
		}
	}()
	switch s.Op() {
	case seccomp.Execute:
		return g.readExec(s)
	case seccomp.Send:
		return g.decideSignal(s)
	case seccomp.Connect:
		return g.decideConnect(s)
	}
	return g.decideChange(s)
}

func (g *Gate) readExec(s *stopped) unix.Errno {
	program, err := s.Program()
	if err == nil && program != probe.Path && !g.resolver.isThere(s.thread, program) {
		return 0 // A search of PATH goes on to the next folder.
	}
	var e *seccomp.Exec
	if err == nil {
		e, err = s.Exec(program)
	}
	switch {
	case s.isGoneAfter(err):
		return unix.EPERM
	case errors.Is(err, unix.ENAMETOOLONG):
		return unix.ENAMETOOLONG
	case errors.Is(err, unix.EFAULT):
		return unix.EFAULT
	case errors.Is(err, unix.E2BIG):
		return unix.E2BIG
	case errors.Is(err, unix.EPERM):
		return g.decideAfterExec(s)
	case err != nil:
		s.yield()
		tell(s.thread,
			fmt.Sprintf("hermes-sh: denied: the exec gate cannot read this command (%v); "+
				"see `hermes-sh run --help`\n", err))
		return unix.EPERM
	case e.Path == probe.Path:
		return g.answerProbe(s, e.Argv)
	case g.isStandIn(s, e):
		return 0
	}
	event := g.newExec(s, e)
	errno := g.decideExec(event)
	if errno != 0 {
		return errno
	}
	g.keys.noteExec(g, event)
	g.noteClient(event)
	return g.saveBefore(event)
}

func (g *Gate) answerProbe(s *stopped, argv []string) unix.Errno {
	if control, descriptors, isStandIn := probe.Descriptors(argv); isStandIn {
		return g.startElevated(s, control, descriptors)
	}
	if limits := probe.Limits(argv); limits != (caller.Limits{}) {
		g.lineage.tighten(processOf(s.thread).process, limits)
	}
	return probe.Reply
}

// recentSituation spares each exec the finding of its project and the reading of settings.
type recentSituation struct {
	judgement.Situation
	expires time.Time
}

const maxSituations = 1000

// situationIn returns the situation of a folder, with a caller of whom nothing else is known.
func (g *Gate) situationIn(dir string) judgement.Situation {
	g.mu.Lock()
	recent := g.situations[dir]
	g.mu.Unlock()
	if time.Now().Before(recent.expires) {
		return recent.Situation
	}
	situation := g.Guard.SituationOf(caller.Caller{
		Way:     audit.Exec,
		IsAgent: true,
		Gated:   true,
		Dir:     dir,
		Sandbox: g.Sandbox,
	})
	situation.Caller.Watched = g.files().saves
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.situations) > maxSituations {
		clear(g.situations)
	}
	g.situations[dir] = recentSituation{situation, time.Now().Add(time.Second)}
	return situation
}

// Allow tells the gate of a line that was approved for the client of a socket.
func (g *Gate) Allow(client net.Conn, line *judgement.Line) {
	if g != nil {
		g.setLine(peerOf(client), line)
	}
}

// Editing tells the gate of a call to an agent's file tool that was approved.
func (g *Gate) Editing(line *judgement.Line) {
	if g != nil {
		g.timeline.beginEdit(line)
	}
}

// setLine has a process, and all that it starts, belong to a line. That may be nil.
func (g *Gate) setLine(p process, line *judgement.Line) {
	g.putInLine(p, line)
	if line != nil && line.ID != "" {
		g.timeline.setCommand(p, line.ID)
	}
}

// putInLine is setLine for a process that is no command of its own.
func (g *Gate) putInLine(p process, line *judgement.Line) {
	g.lineage.setLine(p, line)
	if line != nil && line.IsPartlyUnread {
		g.hasUnreadLine.Store(true)
	}
}
