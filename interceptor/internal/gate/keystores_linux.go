package gate

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/keystores"
)

// This file notices that a command has read a key store which is not its own,
// so that its next connection can be asked about.
//
// Stopping each read would cost too much. So the kernel only queues an event for each, which does not say who read.
// The queue is emptied at each exec and each connection, and the reader is then told by what was running.

// keyWatch watches the home folder's key stores. The zero value is ready.
type keyWatch struct {
	starting sync.Once
	mu       sync.Mutex
	// events is nil if there is nothing to watch.
	events *os.File
	home   string
	stores map[int32]*watchedStore
	// lastExec has the time at which each command last started a program.
	lastExec map[string]time.Time
	latest   string
	// readBy has the stores that each command is taken to have read.
	readBy map[string][]string
}

type watchedStore struct {
	keystores.Store
	// owners are the session's processes that may read it, and that were alive when the queue was last emptied.
	owners []process
}

func (w *keyWatch) start(g *Gate) {
	w.home = g.files().home
	stores := slices.DeleteFunc(keystores.In(w.home), func(s keystores.Store) bool { return s.Owners == nil })
	if len(stores) == 0 || g.Sandbox != nil || g.Guard.Config(g.At).Levels[config.SendRule] == config.Allow {
		return
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		g.warnOfUnwatchedKeys(err)
		return
	}
	w.events = os.NewFile(uintptr(fd), "key stores")
	w.stores, w.lastExec, w.readBy = map[int32]*watchedStore{}, map[string]time.Time{}, map[string][]string{}
	for _, store := range stores {
		// One that this user cannot read needs no watching.
		if id, err := unix.InotifyAddWatch(fd, store.Path, unix.IN_ACCESS); err == nil {
			w.stores[int32(id)] = &watchedStore{Store: store}
		} else if !errors.Is(err, unix.EACCES) {
			g.warnOfUnwatchedKeys(err)
		}
	}
	go w.follow()
}

func (g *Gate) warnOfUnwatchedKeys(cause error) {
	g.warnIfUnwritten(os.Getpid(),
		g.recorder().NoteRemark("who read your key files could not be watched: inotify: "+cause.Error()))
}

// follow empties the queue as soon as it has an event, while a reader outside the session can still be seen.
func (w *keyWatch) follow() {
	if raw, err := w.events.SyscallConn(); err == nil {
		_ = raw.Read(func(uintptr) bool { // It goes on until this process ends.
			w.mu.Lock()
			defer w.mu.Unlock()
			w.settle()
			return false
		})
	}
}

// settle empties the queue, and blames each read that no owner accounts for.
func (w *keyWatch) settle() {
	for _, store := range w.takeEvents() {
		if len(store.owners) == 0 && !hasNewOwner(store.Store, w.home) {
			w.blame(store.Path)
		}
	}
}

// takeEvents returns each store that has been read since it was last called.
func (w *keyWatch) takeEvents() (read []*watchedStore) {
	raw, err := w.events.SyscallConn()
	if err != nil {
		return nil
	}
	var buffer [64 * unix.SizeofInotifyEvent]byte
	for n := 1; n > 0; {
		n = 0
		_ = raw.Control(func(fd uintptr) { n, _ = unix.Read(int(fd), buffer[:]) }) // With an error, the queue is empty.
		// An event on a file has no name, so all have one size.
		for event := range slices.Chunk(buffer[:max(n, 0)], unix.SizeofInotifyEvent) {
			store := w.stores[int32(binary.NativeEndian.Uint32(event))]
			isRead := binary.NativeEndian.Uint32(event[4:])&unix.IN_ACCESS != 0
			if store != nil && isRead && !slices.Contains(read, store) {
				read = append(read, store)
			}
		}
	}
	return read
}

// recently is how long after its start a program is taken to be the one that reads.
const recently = 10 * time.Second

// hasNewOwner reports whether one of a store's owners has just been started with the same home folder,
// as by a person in another terminal.
func hasNewOwner(store keystores.Store, home string) bool {
	var now unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) != nil {
		return false
	}
	const tick = 10 * time.Millisecond
	return slices.ContainsFunc(procstat.All(), func(pid int) bool {
		stat, _ := procstat.Read(pid) // One that has gone was started at no time.
		ticks, _ := strconv.ParseInt(stat.Started, 10, 64)
		isNew := time.Duration(now.Nano())-time.Duration(ticks)*tick < recently
		if !isNew || stat.Zombie || !store.IsOwnedBy(procstat.Arguments(pid, stat.Name)) {
			return false
		}
		// A program such as ssh hides its environment.
		itsHome, isKnown := environ.Lookup(procstat.List(pid, "environ"))("HOME")
		return !isKnown || project.Real(itsHome) == home
	})
}

// blame lays a read to the commands that have just started a program, and to the one that was the last to.
func (w *keyWatch) blame(path string) {
	for command, at := range w.lastExec {
		if (time.Since(at) < recently || command == w.latest) && !slices.Contains(w.readBy[command], path) {
			w.readBy[command] = append(w.readBy[command], path)
		}
	}
}

// noteExec is told of each exec that has been allowed, before it happens.
func (w *keyWatch) noteExec(g *Gate, e *execEvent) {
	w.starting.Do(func() { w.start(g) })
	if w.events == nil {
		return
	}
	command := cmp.Or(g.timeline.inherited(e.thread, processOf), g.timeline.commandOfRoot(), g.timeline.running())
	w.mu.Lock()
	defer w.mu.Unlock()
	// Those that have ended are dropped only after the queue has been emptied of what they read.
	hasEnded := map[process]bool{}
	for _, store := range w.stores {
		for _, owner := range store.owners {
			stat, exists := procstat.Read(owner.pid)
			hasEnded[owner] = !exists || stat.Zombie || stat.Started != owner.started
		}
	}
	w.settle()
	for _, store := range w.stores {
		store.owners = slices.DeleteFunc(store.owners, func(owner process) bool { return hasEnded[owner] })
		if store.IsOwnedBy(e.argv) {
			store.owners = append(store.owners, processOf(e.thread).process)
		}
	}
	if command != "" {
		maps.DeleteFunc(w.lastExec, func(_ string, at time.Time) bool { return time.Since(at) > recently })
		w.lastExec[command], w.latest = time.Now(), command
	}
}

// storesReadBy returns those that a command has read, and that are not its programs' own.
func (w *keyWatch) storesReadBy(g *Gate, command string) []string {
	w.starting.Do(func() { w.start(g) })
	if w.events == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.settle()
	return slices.Clone(w.readBy[command])
}

// maySendKeys asks about a command's connection to another machine, if it has read a key store.
func (g *Gate) maySendKeys(s *stopped, from processInfo, command string, to netip.AddrPort) bool {
	read := g.keys.storesReadBy(g, command)
	if line, _ := g.lineOf(from); len(read) == 0 || line.Has(config.SendRule) {
		return true
	}
	f := findingOf(config.SendRule)
	f.Reason = "connects to another machine, after a program of this command read a key file that is not its own"
	f.Targets, f.Detail = read, to.String()
	// One answer holds for the command, until it reads another store.
	return g.ask(s, f, strings.Join(read, " "))
}

func (w *keyWatch) end() {
	w.starting.Do(func() {})
	if w.events != nil {
		closeUnwaited(w.events)
	}
}

// closeUnwaited closes an inotify descriptor. The last process to do so waits some 10 ms for the kernel,
// so that is left to a shell which nobody waits for.
func closeUnwaited(events *os.File) {
	closer := exec.Command("/bin/sh", "-c", "read -r nothing")
	closer.Dir, closer.Env, closer.ExtraFiles = "/", []string{}, []*os.File{events}
	// If any of this fails, the wait is ours, and nothing else is lost.
	if release, err := closer.StdinPipe(); err == nil && closer.Start() == nil {
		_ = events.Close()
		_ = release.Close()
	}
}
