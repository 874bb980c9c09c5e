package gate

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/monitor"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/probe"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// Helper does the work of a process that the gate started under another name.
func Helper(argv []string) (status int, handled bool) {
	switch {
	case argv[0] == monitor.Name && len(argv) == 5:
		return monitor.Main(argv[1:], monitor.Hooks{Ungated: warnUnavailable, TakeOver: takeOver}), true
	case elevators.Has(filepath.Base(argv[0])):
		return monitor.StandIn(argv[0], probe.StandIn), true
	}
	return 0, false
}

// Unavailable says why there can be no gate, as far as that can be told without trying.
func Unavailable() error { return seccomp.Unavailable() }

// Standby is a gate's monitor that has been started ahead, so that it gets ready while its command is judged.
// That command must run on the host, with this process's files. A nil one does nothing.
type Standby struct {
	link *monitor.Link
	err  error
}

// StandBy starts one for a session. A failure is reported by [Start].
func StandBy(session string) *Standby {
	link, err := monitor.StartAhead(environ.With(os.Environ(), caller.SessionIDVar+"="+session))
	return &Standby{link, err}
}

func (s *Standby) take() (link *monitor.Link, err error) {
	if s != nil {
		link, err, s.link = s.link, s.err, nil
	}
	return link, err
}

// Dismiss ends it, unless [Start] has made use of it.
func (s *Standby) Dismiss() {
	if link, _ := s.take(); link != nil {
		link.Dismiss()
	}
}

// Start starts a program behind a gate. Where there can be none it says so, starts the
// program all the same, and returns nil.
func Start(child *launch.Child, cmd *exec.Cmd, o Options) (*Gate, error) {
	began := time.Now()
	link, err := o.Standby.take()
	if link == nil && err == nil {
		link, err = monitor.Start(child, cmd, !o.Off)
	}
	if err != nil {
		return nil, err
	}
	if err := link.Run(child, cmd); err != nil {
		return nil, err
	}
	if !link.Gated {
		if child.Box == nil {
			child.PID = link.Program()
		}
		return nil, nil
	}
	stop, stopper, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	// An agent that sends each command by itself would wait for that at the end of each.
	o.Guard.WatchDatabases(o.At, o.Program != "")
	g := newGate(o, link.Listener, link.Elevate)
	g.link = link
	g.setPaused = child.Paused.Store
	g.began = began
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
	select {
	case <-g.entered:
		if child.Box == nil {
			child.PID = g.root
		}
		g.disks.noteOutput(g)
	case <-served:
	}
	return g, nil
}

// HasSurvivors reports, once the program has ended, whether other processes are left.
func (g *Gate) HasSurvivors() bool { return g != nil && g.link.Survivors }

// Finish must be called once the program has ended. It reports whether it has closed the
// journal, as it must before a monitor takes over.
func (g *Gate) Finish(e guard.Ending) (closedJournal bool) {
	if g == nil {
		return false
	}
	// A server or a container's engine that was started behind the gate can answer only while the gate does.
	g.timeline.awaitEnded()
	lookWarnings := g.Guard.LookLast(e.EndsSession)
	g.stop()
	g.keys.end()
	g.disks.end()
	g.timeline.finish()
	if command := g.timeline.commandOfRoot(); command != "" {
		g.warnIfUnwritten(os.Getpid(), g.Guard.NoteEnd(g.recorder(), g.At, command, e.Status))
	}
	e.StillRunning = g.link.Survivors
	unfinished, warnings := g.Guard.CloseJournal(e)
	for _, warning := range append(lookWarnings, warnings...) {
		voice.Warn(warning)
	}
	if !e.StillRunning {
		return true
	}
	if err := g.handOver(unfinished); err != nil {
		voice.Warn(fmt.Sprintf("processes that are still running can start no programs and change no files: %v", err))
	}
	return true
}

// handing is what a monitor needs to go on as the session did.
type handing struct {
	Home    config.Home
	Flags   cmdline.Flags
	Brief   *instance.Brief
	Mode    mode.Mode
	Yolo    bool
	Grants  []string
	Denials map[string]string
	// Settings has the files of settings as the session read them.
	Settings     map[string][]byte
	Platform     toolset.Platform
	Session      string
	At           project.Place
	CommandsOnly bool
	First        *judgement.Line
	// Began is in nanoseconds since 1970.
	Began      int64
	Unfinished []string
}

func (g *Gate) handOver(unfinished []string) error {
	var state bytes.Buffer
	err := wire.NewEncoder(&state).Encode(handing{
		Home:         g.Guard.Loader.Home,
		Flags:        g.Guard.Flags,
		Brief:        g.Guard.Brief,
		Mode:         g.Guard.Session.Mode,
		Yolo:         g.Guard.Yolo(),
		Grants:       g.Guard.Session.Grants(),
		Denials:      g.Guard.Session.Denials(),
		Settings:     g.Guard.Loader.FrozenFiles(),
		Platform:     g.Guard.Platform,
		Session:      g.Guard.Session.ID(),
		At:           g.At,
		CommandsOnly: g.CommandsOnly,
		First:        g.First,
		Began:        g.began.UnixNano(),
		Unfinished:   unfinished,
	})
	if err != nil {
		return err
	}
	err = g.link.HandOver(state.Bytes())
	if errors.Is(err, syscall.EPIPE) {
		return nil // The last of them has ended meanwhile, and so has the monitor.
	}
	return err
}

// takeOver governs what outlives a session. With no listener, that could never again
// execute a program or write a file.
func takeOver(k *monitor.Monitor, encoded []byte) error {
	var state handing
	if err := wire.NewDecoder(bytes.NewReader(encoded)).Decode(&state); err != nil {
		return err
	}
	g := guard.New(state.Flags, nil)
	g.Loader.Home = state.Home
	if state.Brief != nil {
		g.Adopt(state.Brief)
	}
	g.Sinks = []audit.Sink{g.Log()}
	g.Prune = launch.PruneInBackground
	g.Loader.Freeze(state.Settings)
	g.Platform = state.Platform
	g.Begin(state.Mode, state.Yolo, state.Grants...)
	g.Session.Continue(state.Session)
	g.Session.DenyAll(state.Denials)
	g.WatchDatabases(state.At, false)
	g.KeepNoIdleChild()
	options := Options{Guard: g, At: state.At, CommandsOnly: state.CommandsOnly}
	if state.First != nil {
		state.First.Began = time.Unix(0, state.Began)
		options.Running = func() *judgement.Line { return state.First }
	}
	gate := newGate(options, k.Listener, k.Elevate)
	gate.began = time.Unix(0, state.Began)
	gate.hasUnreadLine.Store(state.First != nil && state.First.IsPartlyUnread)
	gate.recorder().Resume(state.Unfinished)
	gate.disks.noteSurvivors(gate)
	gate.serve(k.Deserted)
	gate.disks.end()
	gate.timeline.finish()
	// No one is left to read a warning.
	_ = g.LookLast(false)
	_, _ = g.CloseJournal(guard.Ending{})
	return nil
}
