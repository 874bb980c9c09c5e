package gate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/probe"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/caller"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/voice"
)

// Gate decides the execs of one process tree. A nil one is no gate, and does nothing.
type Gate struct {
	Options
	listener seccomp.Listener
	began    time.Time
	lineage  lineage

	// root is the governed program, and entered is closed once its own exec has come.
	// A keeper has neither.
	root    int
	entered chan struct{}
	// stop ends the serving.
	stop func()

	mu     sync.Mutex
	scenes map[string]recentScene
}

func newGate(o Options, l seccomp.Listener) *Gate {
	return &Gate{Options: o, listener: l, began: time.Now(), scenes: map[string]recentScene{}}
}

// serve receives calls until the descriptor stop is readable, or no process is left. It
// does nothing else: each call is handled on a goroutine of its own, so that a slow or
// failing one holds up no other process.
func (g *Gate) serve(stop int) {
	g.listener.Hasten()
	ctx, cancel := context.WithCancel(context.Background())
	var handling sync.WaitGroup
	defer handling.Wait()
	defer cancel()
	for first := g.entered != nil; ; first = false {
		call, ok := g.listener.Next(stop)
		if !ok {
			return
		}
		if first && g.enterRoot(call) {
			continue
		}
		handling.Go(func() { g.listener.Answer(call, g.handle(ctx, call)) })
	}
}

// enterRoot takes the program's own exec, and reports whether it has been answered.
func (g *Gate) enterRoot(call *seccomp.Call) bool {
	defer close(g.entered)
	root := processOf(int(call.Thread))
	g.root = root.pid
	if g.RootPasses {
		g.lineage.setLine(root.process, g.First)
		awaitFileClock(g.began)
		g.listener.Answer(call, 0)
	}
	return g.RootPasses
}

// handle returns the error that a call is to fail with, or zero to let it go ahead.
func (g *Gate) handle(ctx context.Context, call *seccomp.Call) (errno unix.Errno) {
	thread := int(call.Thread)
	defer func() {
		if cause := recover(); cause != nil {
			tell(processOf(thread).pid, voice.Failure(guard.InternalError(fmt.Sprint(cause))))
			errno = unix.EPERM
		}
	}()
	e, err := call.Read()
	switch {
	case errors.Is(err, unix.EFAULT):
		return unix.EPERM
	case err != nil:
		tell(thread,
			fmt.Sprintf("hermes-sh: denied: the exec gate cannot read this command (%v); see `hermes-sh run --help`\n", err))
		return unix.EPERM
	case e.Path == probe.Path:
		if limits := probe.Limits(e.Argv); limits != (caller.Limits{}) {
			g.lineage.tighten(processOf(thread).process, limits)
		}
		return probe.Reply
	}
	return g.decideExec(ctx, g.newExec(call, e))
}

// recentScene spares each exec the finding of its project and the reading of settings.
type recentScene struct {
	guard.Scene
	expires time.Time
}

const maxScenes = 1000

// sceneIn returns the scene of a folder, with a caller of whom nothing else is known.
func (g *Gate) sceneIn(dir string) guard.Scene {
	g.mu.Lock()
	recent := g.scenes[dir]
	g.mu.Unlock()
	if time.Now().Before(recent.expires) {
		return recent.Scene
	}
	scene := g.Guard.SceneOf(caller.Caller{Way: audit.Exec, IsAgent: true, Dir: dir, Sandbox: g.Sandbox})
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.scenes) > maxScenes {
		clear(g.scenes)
	}
	g.scenes[dir] = recentScene{scene, time.Now().Add(time.Second)}
	return scene
}

// Allow tells the gate of a line that was approved for the client of a socket.
func (g *Gate) Allow(client net.Conn, line *guard.Line) {
	if g != nil {
		g.lineage.setLine(peerOf(client), line)
	}
}
