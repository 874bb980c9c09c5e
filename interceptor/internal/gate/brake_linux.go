package gate

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// This file pauses a writer that is about to fill a disk, asks about it, and lets it go on or ends it.

// heldFile is one that a process of the session has open for writing.
type heldFile struct {
	pid int
	// link leads to it even if it has been deleted.
	link, path string
	stat       unix.Stat_t
}

// processesOfSession returns all that the gate governs. The monitor is their parent, or adopts them.
func (g *Gate) processesOfSession() []int {
	return procstat.Descendants(cmp.Or(g.monitor, os.Getpid()))
}

func (g *Gate) filesBeingWritten() (held []heldFile) {
	for _, pid := range g.processesOfSession() {
		folder := fmt.Sprintf("/proc/%d/fd/", pid)
		names, _ := disk.List(folder) // It may have ended.
		for _, name := range names {
			file := heldFile{pid: pid, link: folder + name}
			var link unix.Stat_t
			isWritten := unix.Lstat(file.link, &link) == nil && link.Mode&unix.S_IWUSR != 0
			if isWritten && unix.Stat(file.link, &file.stat) == nil && file.stat.Mode&unix.S_IFMT == unix.S_IFREG {
				file.path, _ = os.Readlink(file.link)
				held = append(held, file)
			}
		}
	}
	return held
}

// writer is a command, or with none, some processes of the agent's own.
type writer struct {
	command string
	// pids are those that write now.
	pids []int
	// growth is in bytes, and most is that of its path, the file that grew most.
	growth, most int64
	path         string
}

// stillWriting is how lately a file must have been changed for its holder to count as writing.
const stillWriting = 10 * time.Second

// worstWriter returns the one that has used most of a disk and still writes to it, or nil.
func (w *diskWatch) worstWriter(g *Gate, device uint64) (worst *writer) {
	w.mu.Lock()
	oldest := w.count % len(w.opens)
	opens := slices.Concat(w.opens[oldest:], w.opens[:oldest])
	w.mu.Unlock()
	opens = slices.DeleteFunc(opens, func(o opening) bool { return o.device != device })
	first := map[string]opening{}
	for _, o := range slices.Backward(opens) {
		first[o.path] = opening{used: o.used, command: cmp.Or(first[o.path].command, o.command)}
	}
	writers := map[string]*writer{}
	count := func(command, path string, growth int64) *writer {
		if writers[command] == nil {
			writers[command] = &writer{command: command}
		}
		one := writers[command]
		if one.growth += growth; growth > one.most {
			one.most, one.path = growth, path
		}
		return one
	}
	// A file that is open counts for whoever has it, since an agent opens the files for its commands' output.
	holders := map[uint64][]heldFile{}
	for _, file := range g.filesBeingWritten() {
		if file.stat.Dev == device && time.Since(time.Unix(file.stat.Mtim.Unix())) < stillWriting {
			holders[file.stat.Ino] = append(holders[file.stat.Ino], file)
		}
	}
	for _, files := range holders {
		file := files[len(files)-1]
		opened, wasOpenedHere := first[strings.TrimSuffix(file.path, " (deleted)")]
		if wasOpenedHere || file.stat.Nlink == 0 {
			one := count(g.commandOfWriter(file.pid), file.path, file.stat.Blocks*512-opened.used)
			for _, holder := range slices.Backward(files) {
				if g.commandOfWriter(holder.pid) == one.command {
					one.pids = append(one.pids, holder.pid)
				}
			}
			delete(first, file.path)
		}
	}
	for path, opened := range first {
		if info, err := disk.Stat(path); err == nil {
			count(cmp.Or(opened.command, g.timeline.commandOfRoot()), path, info.Used-opened.used)
		}
	}
	// One that writes many files may be between two of them.
	for _, o := range opens[max(len(opens)-8, 0):] {
		if one := writers[cmp.Or(o.command, g.timeline.commandOfRoot())]; one != nil && len(one.pids) == 0 {
			one.pids = g.processesOfWriter(one.command, []int{processOf(o.thread).pid})
		}
	}
	for _, one := range writers {
		if len(one.pids) > 0 && !w.allowed[one.command] && (worst == nil || one.growth > worst.growth) {
			worst = one
		}
	}
	return worst
}

func (g *Gate) commandOfWriter(pid int) string {
	return cmp.Or(g.timeline.inherited(pid, readProcess), g.timeline.commandOfRoot())
}

// processesOfWriter returns all of a command's, each before its children.
// With no command, it returns those of some that are alive.
func (g *Gate) processesOfWriter(command string, some []int) []int {
	return slices.DeleteFunc(g.processesOfSession(), func(pid int) bool {
		if command == "" {
			return !slices.Contains(some, pid)
		}
		return g.commandOfWriter(pid) != command
	})
}

// brake deals with a disk that is about to fill.
// It is the session's doing if one writer has used twice as much as is left.
func (w *diskWatch) brake(g *Gate, device uint64, d *watchedDisk) {
	one := w.worstWriter(g, device)
	if one == nil || one.growth < 2*d.free {
		return
	}
	g.setPaused(true)
	defer g.setPaused(false)
	paused, topmost := g.pause(one)
	next := unix.SIGKILL
	if topmost == 0 {
		next = unix.SIGCONT // It has ended by itself.
	} else if g.mayFillDisk(one, topmost, d) {
		if w.allowed == nil {
			w.allowed = map[string]bool{}
		}
		w.allowed[one.command], next = true, unix.SIGCONT
	}
	for _, p := range paused {
		if stat, _ := procstat.Read(p.pid); stat.Started == p.started {
			_ = unix.Kill(p.pid, next) // It may have been ended meanwhile.
		}
	}
}

// pause stops a writer's processes, and those that they start before the signal reaches them.
func (g *Gate) pause(one *writer) (paused []process, topmost int) {
	isPaused := map[int]bool{}
	for next := one.pids; len(next) > 0; {
		for _, pid := range next {
			if isPaused[pid] = true; unix.Kill(pid, unix.SIGSTOP) == nil {
				paused = append(paused, readProcess(pid).process)
			}
		}
		next, topmost = g.processesOfWriter(one.command, one.pids), 0
		if len(next) > 0 {
			topmost = next[0]
		}
		next = slices.DeleteFunc(next, func(pid int) bool { return isPaused[pid] })
	}
	return paused, topmost
}

// mayFillDisk asks in the name of one of a writer's processes.
func (g *Gate) mayFillDisk(one *writer, pid int, d *watchedDisk) bool {
	f := classify.Finding{
		Rule:  config.DiskRule,
		Level: classify.Ask,
		Reason: fmt.Sprintf("has written %s, and is about to fill the disk at %s, "+
			"which has %s left; it is paused, and a no ends it",
			display.Bytes(one.growth), d.mount, display.Bytes(d.free)),
		Targets: []string{one.path},
		Vague:   true,
		Traits:  classify.Traits{Waivable: true, Harm: classify.HarmAnywhere},
	}
	// The question is given up once the session is over.
	s := &stopped{thread: pid, ctx: g.serving, isWaiting: func() bool {
		_, exists := procstat.Read(pid)
		return exists
	}}
	return g.ask(s, f, d.mount)
}
