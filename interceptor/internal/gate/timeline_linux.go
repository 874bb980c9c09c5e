package gate

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/kinds"
)

// timeline knows which command each process belongs to. A line is one, and so is any
// other program that the agent starts. What the agent does itself, between two commands,
// gets an entry too.
type timeline struct {
	gate *Gate

	mu sync.Mutex
	// recent spares each call the walk through its process's ancestors.
	recent      map[int]string
	recentUntil time.Time
	// edits is the entry for what the agent is doing itself, or nil.
	edits *judgement.Line
	// ofRoot is the command that the governed program is, if it is one.
	ofRoot string

	// ends has the process of each command that is running.
	ends map[string]*awaited
}

// awaited is a process whose end is to be followed by some work.
type awaited struct {
	pidfd int
	// file is pidfd, for waiting.
	file *os.File
	// done is closed after the work.
	done chan struct{}
}

// setCommand says that a process is a command.
func (t *timeline) setCommand(p process, id string) {
	t.gate.lineage.update(p, func(f *facts) { f.command = id })
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.recent)
	t.edits = nil
	if p.pid == t.gate.root {
		t.ofRoot = id
	}
}

func (t *timeline) commandOfRoot() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ofRoot
}

// inherited returns the command that a thread's process or its nearest ancestor is, or "".
func (t *timeline) inherited(thread int, lookUp func(int) processInfo) string {
	t.mu.Lock()
	// A process id is not given out twice within so short a time.
	if now := time.Now(); now.After(t.recentUntil) {
		t.recent = map[int]string{}
		t.recentUntil = now.Add(time.Second)
	}
	id, known := t.recent[thread]
	t.mu.Unlock()
	if known || thread <= 1 || thread == os.Getpid() {
		return id
	}
	p := lookUp(thread)
	id = t.gate.lineage.of(p.process).command
	if id == "" {
		id = t.inherited(p.parent, readProcess)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.recent[thread] = id
	return id
}

func (t *timeline) running() string {
	if t.gate.Running == nil {
		return ""
	}
	if line := t.gate.Running(); line != nil {
		return line.ID
	}
	return ""
}

// isCommand reports whether a thread is a command's, and not the agent's own. An agent
// that was itself started by a line is no command.
func (t *timeline) isCommand(thread int) bool {
	_, nameErr := agents.Named(processOf(thread).name)
	return nameErr != nil && (t.inherited(thread, processOf) != "" || t.running() != "" || !t.gate.runsKnownAgent())
}

func (g *Gate) runsKnownAgent() bool {
	_, nameErr := agents.Named(g.Program)
	return nameErr == nil
}

// commandOf returns the entry that a thread's changes go to.
func (t *timeline) commandOf(thread int) string {
	if id := cmp.Or(t.inherited(thread, processOf), t.commandOfRoot(), t.running()); id != "" {
		return id
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.edits == nil || time.Since(t.edits.Began) > editsLast {
		t.edits = &judgement.Line{ID: journal.NewID(), Began: time.Now()}
		c := t.commandAt(t.edits.ID, t.gate.At)
		c.IsEdit = true
		c.Text = "(edits by " + cmp.Or(t.gate.Program, "the shell") + " itself)"
		t.gate.warnIfUnwritten(thread, t.gate.recorder().Note(c))
	}
	return t.edits.ID
}

// editsLast is how long an agent's own edits share one entry, if no command comes between.
const editsLast = time.Minute

func (t *timeline) beginEdit(line *judgement.Line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.edits = line
}

// editing returns the entry for what the agent is doing itself, or nil.
func (t *timeline) editing() *judgement.Line {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.edits
}

func (t *timeline) commandAt(id string, at project.Place) journal.Command {
	return journal.Command{
		ID:        id,
		Dir:       files.Path(at.Dir),
		Project:   files.Path(at.Project),
		Verdict:   audit.Allowed,
		By:        audit.ByRule,
		Unwatched: !t.gate.files().saves,
	}
}

// noteProgram makes a command of a program with nothing to decide, unless it is part of one.
func (t *timeline) noteProgram(e *execEvent) {
	actsElsewhere := toolset.ActsElsewhere(e.argv)
	if t.commandOfRoot() != "" && !actsElsewhere {
		return
	}
	p := readProcess(e.thread)
	// A push deep inside a script is worth its own entry, since it cannot be undone.
	within := cmp.Or(t.inherited(p.pid, readProcess), t.commandOfRoot(), t.running())
	if actsElsewhere && within != "" {
		c := t.programAt(journal.NewID(), e)
		c.Within = within
		t.gate.warnIfUnwritten(p.pid, t.gate.recorder().Note(c))
		t.awaitEnd(p.pid, c.ID)
		return
	}
	isPartOfOne := t.gate.lineage.of(p.process).command != "" || t.inherited(p.parent, readProcess) != ""
	if isPartOfOne || p.pid == t.gate.root {
		return
	}
	// What a line leaves running stays that line's.
	if id := t.running(); id != "" {
		t.setCommand(p.process, id)
		return
	}
	namesAgent := func(word string) bool {
		return strings.HasPrefix(filepath.Base(word), t.gate.Program) ||
			wild.Match("*/node_modules/*"+t.gate.Program+"*.js", word)
	}
	// An agent's launcher starts the agent proper, as a program or as an interpreter's script.
	isAgent := t.gate.runsKnownAgent() && slices.ContainsFunc(e.argv[:min(len(e.argv), 3)], namesAgent)
	if isAgent || realshell.IsSelf(e.Path) && !takesBack(e.argv) {
		return
	}
	t.note(e, p.process, journal.NewID())
}

// takesBack reports whether hermes-sh's arguments have it change the user's files.
func takesBack(argv []string) bool {
	in, _ := cmdline.Parse(argv) // With an error it does nothing.
	return in.Command == cmdline.Undo || in.Command == cmdline.Redo || in.Command == cmdline.Rollback
}

func (t *timeline) programAt(id string, e *execEvent) journal.Command {
	c := t.commandAt(id, e.situation.At)
	c.Text = audit.Text(display.Words(slices.Concat([]string{e.name()}, e.argv[1:])))
	c.Elsewhere = toolset.ActsElsewhere(e.argv)
	c.HasWayBack = c.Elsewhere && kinds.HasWayBack(e.argv)
	return c
}

func (t *timeline) note(e *execEvent, p process, id string) {
	c := t.programAt(id, e)
	agent, _ := agents.Named(string(t.gate.Guard.Platform)) // Any other program has no housekeeping.
	c.IsHousekeeping = agent.StartsForItself(e.name(), c.Text)
	t.gate.warnIfUnwritten(p.pid, t.gate.recorder().Note(c))
	t.setCommand(p, id)
	t.awaitEnd(p.pid, id)
}

// awaitEnd notes a command's exit status when its process ends.
func (t *timeline) awaitEnd(pid int, id string) {
	if pid == t.gate.root || id == "" {
		return
	}
	t.await(pid, id, func(fd int) {
		if status, known := statusOf(pid, fd); known {
			t.gate.warnIfUnwritten(os.Getpid(),
				t.gate.Guard.NoteEnd(t.gate.recorder(), t.gate.At, id, launch.StatusOf(status)))
		}
		if hasEnded(fd) {
			t.gate.warnIfUnwritten(os.Getpid(), t.gate.Guard.AfterCommand(id))
		}
	})
}

// whenEnded calls f if a process ends before the session does, or with it.
func (t *timeline) whenEnded(pid int, f func()) {
	t.await(pid, journal.NewID(), func(fd int) {
		if hasEnded(fd) {
			f()
		}
	})
}

// await calls then with a process's descriptor once that has ended, or the session has. It waits once for each key.
func (t *timeline) await(pid int, key string, then func(pidfd int)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ends[key] != nil {
		return
	}
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return // Before Linux 5.10. The end is then not known.
	}
	if t.ends == nil {
		t.ends = map[string]*awaited{}
	}
	end := &awaited{pidfd: fd, file: os.NewFile(uintptr(fd), "process"), done: make(chan struct{})}
	t.ends[key] = end
	go func() {
		defer close(end.done)
		if raw, err := end.file.SyscallConn(); err == nil {
			_ = raw.Read(func(uintptr) bool { return hasEnded(fd) }) // It fails when the session is over.
		}
		then(fd)
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.ends, key)
		end.file.Close()
	}()
}

func hasEnded(pidfd int) bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, 0)
	return n == 1
}

// statusOf returns how a process ended that is not our child. /proc says until its parent
// has collected it, and from Linux 6.15 its descriptor says after that.
func statusOf(pid, pidfd int) (status syscall.WaitStatus, known bool) {
	if !hasEnded(pidfd) {
		return 0, false
	}
	if stat, exists := procstat.Read(pid); exists && stat.Zombie {
		return stat.Status, true
	}
	// It may be in the course of being collected.
	for range 3 {
		info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(pidfd), unix.PIDFD_GET_INFO, uintptr(unsafe.Pointer(&info)))
		if errno == 0 && info.Mask&unix.PIDFD_INFO_EXIT != 0 {
			return syscall.WaitStatus(info.Exit_code), true
		}
		time.Sleep(time.Millisecond)
	}
	return 0, false
}

// awaitEnded returns once the work is done that follows the processes which have ended.
func (t *timeline) awaitEnded() {
	t.mu.Lock()
	ended := slices.DeleteFunc(slices.Collect(maps.Values(t.ends)), func(end *awaited) bool {
		return !hasEnded(end.pidfd)
	})
	t.mu.Unlock()
	for _, end := range ended {
		<-end.done
	}
}

// finish stops waiting for the commands that are still running.
func (t *timeline) finish() {
	t.mu.Lock()
	all := slices.Collect(maps.Values(t.ends))
	for _, end := range all {
		_ = end.file.SetReadDeadline(time.Now()) // One that cannot have a deadline is not waited for.
	}
	t.mu.Unlock()
	for _, end := range all {
		<-end.done
	}
}
