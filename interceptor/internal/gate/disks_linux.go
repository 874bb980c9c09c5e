package gate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
)

// This file keeps an eye on the free space of the disks that an agent's session writes to.
//
// The gate sees a file being opened, and not what is then written. So while space is being used, it looks as often as
// it must not to be outrun. Once none is, it sleeps until a file is opened, or one that is still open is written to.

const (
	// mostReserve and reserveShare give the free space below which a disk is about to fill.
	mostReserve  = 2 << 30
	reserveShare = 5
	// fastestWriter is in bytes a second.
	fastestWriter            = 4 << 30
	soonestLook, longestLook = time.Millisecond, 2 * time.Second
	// restAfter is how long nothing must have been written before the looking stops.
	restAfter = time.Second
	// mostOpens is how many of the latest are remembered.
	mostOpens = 1 << 16
)

// opening is a file that was opened for writing.
type opening struct {
	path, command string
	thread        int
	device        uint64
	// used is the space that it had then.
	used int64
}

// watchedDisk is a file system. Only the goroutine that looks uses free and judgedAt.
type watchedDisk struct {
	// mount is its top.
	mount string
	free  int64
	// judgedAt is the free space at which the writers were last found innocent, or zero.
	judgedAt int64
}

// diskWatch is ready as the zero value.
type diskWatch struct {
	mu sync.Mutex
	// opens is a ring, of which count have ever been added.
	opens []opening
	count int
	// devices has that of each folder.
	devices map[string]uint64
	disks   map[uint64]*watchedDisk
	// timer is nil until the first open, and isResting says that it is not set.
	timer     *time.Timer
	isResting bool
	isOver    bool
	lastBusy  time.Time
	// writes tells of the next write to a file that was open when the looking stopped. It may be nil.
	writes *os.File

	// looking is held during a look.
	looking sync.Mutex
	// allowed has the commands that may fill a disk.
	allowed map[string]bool
}

func (g *Gate) brakesDisks() bool {
	return g.Guard.Platform != "" && g.Sandbox == nil && g.files().brakesDisks
}

// noteOpen is told of each open for writing that goes ahead.
func (w *diskWatch) noteOpen(g *Gate, e *changeEvent) {
	if !g.brakesDisks() {
		return
	}
	o := opening{path: e.from.Path, thread: e.thread, command: g.timeline.inherited(e.thread, processOf)}
	if e.Flags&unix.O_TRUNC == 0 {
		o.used = e.from.Used
	}
	w.add(g, o)
}

// noteOutput has the files watched that the program's output goes to from the start.
func (w *diskWatch) noteOutput(g *Gate) {
	for _, fd := range []string{"1", "2"} {
		path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%s", g.root, fd)) // Then it is no file.
		if !filepath.IsAbs(path) || strings.HasPrefix(path, "/dev/pts/") {
			continue
		}
		if info, err := disk.Stat(path); err == nil && info.Kind == disk.File && g.brakesDisks() {
			w.add(g, opening{path: path, thread: g.root, used: info.Used})
		}
	}
}

// noteSurvivors has the files watched that are open as a monitor takes over.
func (w *diskWatch) noteSurvivors(g *Gate) {
	if !g.brakesDisks() {
		return
	}
	for _, file := range g.filesBeingWritten() {
		w.add(g, opening{path: file.path, thread: file.pid, used: file.stat.Blocks * 512})
	}
}

func (w *diskWatch) add(g *Gate, o opening) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.devices == nil {
		w.devices, w.disks = map[string]uint64{}, map[uint64]*watchedDisk{}
	}
	folder := filepath.Dir(o.path)
	device, isKnown := w.devices[folder]
	if !isKnown {
		var st unix.Stat_t
		if unix.Stat(folder, &st) != nil {
			return
		}
		if len(w.devices) > mostOpens {
			clear(w.devices)
		}
		device, w.devices[folder] = st.Dev, st.Dev
	}
	o.device = device
	if len(w.opens) < mostOpens {
		w.opens = append(w.opens, o)
	} else {
		w.opens[w.count%mostOpens] = o
	}
	w.count++
	w.lastBusy = time.Now()
	isNewDisk := w.disks[device] == nil
	if isNewDisk {
		w.disks[device] = &watchedDisk{mount: mountOf(folder, device)}
	}
	if isNewDisk || w.isResting {
		w.lookIn(g, soonestLook)
	}
}

// mountOf returns the top of the file system that a folder is on.
func mountOf(folder string, device uint64) string {
	var st unix.Stat_t
	for folder != "/" && unix.Stat(filepath.Dir(folder), &st) == nil && st.Dev == device {
		folder = filepath.Dir(folder)
	}
	return folder
}

// lookIn must be called with the lock held.
func (w *diskWatch) lookIn(g *Gate, wait time.Duration) {
	w.isResting = false
	switch {
	case w.isOver:
	case w.timer == nil:
		w.timer = time.AfterFunc(wait, func() { w.look(g) })
	default:
		w.timer.Reset(wait)
	}
}

func (w *diskWatch) look(g *Gate) {
	w.looking.Lock()
	defer w.looking.Unlock()
	w.mu.Lock()
	disks := maps.Clone(w.disks)
	w.mu.Unlock()
	wait, hasFallen := longestLook, false
	for device, d := range disks {
		var st unix.Statfs_t
		if unix.Statfs(d.mount, &st) != nil || st.Blocks == 0 {
			continue
		}
		free := int64(st.Bavail) * st.Bsize
		reserve := min(int64(st.Blocks)*st.Bsize/reserveShare, mostReserve)
		hasFallen, d.free = hasFallen || free < d.free, free
		if free >= reserve || free > d.judgedAt {
			d.judgedAt = 0
		}
		// The next judgement is due at the reserve, or once another eighth is gone.
		due := cmp.Or(d.judgedAt-d.judgedAt/8, reserve)
		if free < due {
			w.brake(g, device, d)
			d.judgedAt = max(free, 1)
			due = free - free/8
		}
		wait = min(wait, max(time.Duration(float64(free-due)/fastestWriter*float64(time.Second)), soonestLook))
	}
	w.goOnOrRest(g, wait, hasFallen)
}

func (w *diskWatch) goOnOrRest(g *Gate, wait time.Duration, hasFallen bool) {
	w.mu.Lock()
	// Someone else may be what uses the space, so that alone keeps it awake only for a while.
	isBusy := time.Since(w.lastBusy) < restAfter || hasFallen && time.Since(w.lastBusy) < 10*restAfter
	if isBusy {
		w.lookIn(g, wait)
	}
	w.isResting = !isBusy
	w.mu.Unlock()
	if !isBusy {
		w.awaitWrites(g)
	}
}

// awaitWrites has the next write to any of the session's open files start the looking again.
func (w *diskWatch) awaitWrites(g *Gate) {
	held := g.filesBeingWritten()
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(held) == 0 || w.isOver {
		return
	}
	if w.writes == nil {
		fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		if err != nil {
			w.lookIn(g, longestLook)
			return
		}
		w.writes = os.NewFile(uintptr(fd), "files being written")
		go w.wakeOnWrites(g)
	}
	raw, err := w.writes.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) { // It fails only once the session is over.
		for _, file := range held {
			_, watchErr := unix.InotifyAddWatch(int(fd), file.link, unix.IN_MODIFY|unix.IN_ONESHOT)
			if errors.Is(watchErr, unix.ENOSPC) {
				w.lookIn(g, longestLook)
			}
		}
	})
}

func (w *diskWatch) wakeOnWrites(g *Gate) {
	events := make([]byte, 64*unix.SizeofInotifyEvent)
	for {
		if _, err := w.writes.Read(events); err != nil {
			return
		}
		w.mu.Lock()
		if w.lastBusy = time.Now(); w.isResting {
			w.lookIn(g, 0)
		}
		w.mu.Unlock()
	}
}

// end stops the watch, once no process is paused by it any more.
func (w *diskWatch) end() {
	w.mu.Lock()
	w.isOver = true
	if w.timer != nil {
		w.timer.Stop()
	}
	writes := w.writes
	w.mu.Unlock()
	w.looking.Lock()
	defer w.looking.Unlock()
	if writes != nil {
		closeUnwaited(writes)
	}
}
