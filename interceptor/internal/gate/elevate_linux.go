package gate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/monitor"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/probe"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Behind the filter, a setuid program gains nothing. So an allowed sudo is started by the
// monitor, which has no filter. Its caller executes hermes-sh instead, as a stand-in that
// passes signals on and ends as sudo does.

var (
	elevators   = wild.Set{"sudo", "su", "doas", "crontab"}
	setuidTools = append(wild.Set{"pkexec"}, elevators...)
)

// elevation is an exec that was allowed, and whose caller is becoming a stand-in.
type elevation struct {
	monitor.Elevation
	// hasExecuted says that the caller's exec of hermes-sh has come.
	hasExecuted bool
	entry       journal.Command
	targets     []classify.Change
}

// divert turns the caller of an allowed sudo into its stand-in. Root keeps its privileges
// behind the filter, and so stays there.
func (g *Gate) divert(e *execEvent, from processInfo, req judgement.Request, foreseen []classify.Change) unix.Errno {
	path := e.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(workingDir(e.thread), path)
	}
	if info, err := os.Stat(path); os.Geteuid() == 0 || err != nil || info.Mode()&(os.ModeSetuid|os.ModeSetgid) == 0 {
		return 0
	}
	if errno := g.saveBefore(e); errno != 0 {
		return errno
	}
	wasAnswered, err := false, g.whyNotOutside(e)
	if err == nil {
		entry := g.timeline.commandAt(journal.NewID(), req.At)
		entry.Text = audit.Text(req.Text)
		entry.Within = g.timeline.commandOf(e.thread)
		entry.Unwatched = true
		pending := &elevation{Elevation: monitor.Elevation{Path: path, Argv: e.Argv}, entry: entry, targets: foreseen}
		g.lineage.update(from.process, func(f *facts) { f.elevation = pending })
		wasAnswered, err = g.executeSelf(e.Call)
	}
	if err != nil {
		g.lineage.update(from.process, func(f *facts) { f.elevation = nil })
		tell(from.pid, fmt.Sprintf("hermes-sh: %s cannot gain privileges behind the exec gate: %v; "+
			"a person can start `hermes-sh run --no-exec-gate`\n", e.name(), err))
	}
	if wasAnswered {
		return answered
	}
	return 0
}

func (g *Gate) executeSelf(call *seccomp.Call) (wasAnswered bool, err error) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return false, err
	}
	defer self.Close()
	return g.listener.Divert(call, int(self.Fd()))
}

// whyNotOutside refuses to start a program for a caller that some sandbox holds.
func (g *Gate) whyNotOutside(e *execEvent) error {
	if len(e.Argv) == 0 || !elevators.Has(filepath.Base(e.Argv[0])) {
		return errors.New("only sudo, su, doas and crontab are started outside it")
	}
	theirs, _ := strconv.Atoi(procstat.Field(e.thread, "Seccomp_filters"))
	ours, _ := strconv.Atoi(procstat.Field(os.Getpid(), "Seccomp_filters"))
	isHeld := g.Sandbox != nil || theirs > ours+1
	for _, kind := range []string{"mnt", "user", "net", "pid"} {
		theirs, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/%s", e.thread, kind))
		ours, _ := os.Readlink("/proc/self/ns/" + kind)
		isHeld = isHeld || theirs != ours
	}
	if isHeld {
		return errors.New("its caller is in a sandbox")
	}
	return nil
}

// isStandIn reports the exec that divert has caused.
func (g *Gate) isStandIn(s *stopped, e *seccomp.Exec) (is bool) {
	if len(e.Argv) == 0 || !elevators.Has(filepath.Base(e.Argv[0])) {
		return false
	}
	g.lineage.update(processOf(s.thread).process, func(f *facts) {
		is = f.elevation != nil && !f.elevation.hasExecuted
		if is {
			f.elevation.hasExecuted = true
		}
	})
	return is
}

// startElevated answers a stand-in's probe. The gate will see nothing of the program, so
// its targets are saved from its text.
func (g *Gate) startElevated(s *stopped, control int, descriptors []int) unix.Errno {
	s.yield()
	standIn := processOf(s.thread)
	var e *elevation
	g.lineage.update(standIn.process, func(f *facts) { e, f.elevation = f.elevation, nil })
	if e == nil {
		return unix.EPERM
	}
	g.warnIfUnwritten(standIn.pid, g.recorder().Note(e.entry))
	rules := g.files()
	for _, target := range e.targets {
		if !rules.saves || target.Kind == classify.GitState {
			continue
		}
		info, err := disk.Stat(target.Path)
		if err == nil {
			actor := journal.Actor{Command: e.entry.Within, Thread: standIn.pid}
			err = g.recorder().Foresee(actor, journal.Place{Path: target.Path, Info: info}, rules.isLeftOut)
		}
		if err != nil {
			g.noteGap(standIn.pid,
				fmt.Sprintf("%s was not all saved before %s ran: %v", target.Path, e.entry.Text, err))
		}
	}
	g.timeline.awaitEnd(standIn.pid, e.entry.ID)
	e.StandIn = standIn.pid
	e.Control = control
	e.Descriptors = descriptors
	if g.elevate(e.Elevation) != nil {
		return unix.EPERM
	}
	return probe.Reply
}
