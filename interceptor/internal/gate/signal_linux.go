package gate

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/pgrep"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/processes"
)

const killByNameRule classify.RuleID = "proc.kill-by-name"

// decideSignal lets a session signal what it started, and asks about any other process.
func (g *Gate) decideSignal(s *stopped) unix.Errno {
	signal, err := s.Signal()
	sender := processOf(s.thread)
	switch {
	case errors.Is(err, unix.ESRCH), s.isGoneAfter(err), hasOwnProcessIDs(s.thread):
		return 0
	case err != nil:
		return g.askAboutSignal(s, signal, "a process that "+sender.name+" hides")
	}
	line, _ := g.lineOf(sender)
	if (sender.name == "pkill" || line.Has(killByNameRule)) && holdsOwnText(signal.To, sender) {
		g.listener.Skip(s.Call)
		return answered
	}
	if signal.To <= 0 {
		s.yield()
	}
	session := g.Guard.Processes(caller.Caller{})
	var others []string
	for _, p := range reachedBy(signal, sender) {
		isOurs := g.isMonitorOrSupervisor(p.PID)
		// Those two are in the program's group only to pass its signals on.
		isFree := isOurs && signal.To <= 0 && signal.To != -1 || !isOurs && session.Started(p.PID)
		if !isFree && !line.MaySignal(p.PID) && unix.Kill(p.PID, 0) == nil {
			others = append(others, processes.Describe(p).String())
		}
	}
	if len(others) == 0 || isPackagesOwnStep(sender) {
		return 0
	}
	return g.askAboutSignal(s, signal, others...)
}

// hasOwnProcessIDs reports a thread in a namespace that was made for it. It can name no process outside that.
func hasOwnProcessIDs(thread int) bool {
	depth := func(pid int) int { return len(strings.Fields(procstat.Field(pid, "NSpid"))) }
	return depth(thread) > depth(os.Getpid())
}

// holdsOwnText reports a process above the sender that has the killing command among its
// arguments. A search of arguments always finds that one, and never means it.
func holdsOwnText(pid int, sender processInfo) bool {
	if !slices.Contains(slices.Collect(procstat.Lineage(sender.pid)), pid) {
		return false
	}
	return strings.Contains(strings.Join(procstat.List(pid, "cmdline"), " "), "kill")
}

// reachedBy returns the running processes that a signal is for.
func reachedBy(signal seccomp.Signal, sender processInfo) []pgrep.Process {
	to := signal.To
	if to > 0 {
		// The id may be a thread's.
		if p, isRunning := pgrep.Read(processOf(to).pid); isRunning {
			return []pgrep.Process{p}
		}
		return nil
	}
	if to == 0 {
		stat, _ := procstat.Read(sender.pid) // One that has gone sends nothing.
		to = -stat.Group
	}
	found, _ := pgrep.Numbered(to).Find() // A gate has /proc.
	return found
}

func (g *Gate) isMonitorOrSupervisor(pid int) bool {
	return pid == os.Getpid() || g.link != nil && pid == g.link.PID()
}

// maxNamed is how many processes a question names.
const maxNamed = 5

func (g *Gate) askAboutSignal(s *stopped, signal seccomp.Signal, others ...string) unix.Errno {
	f := findingOf(config.SignalRule)
	f.Detail = strings.Join(others[:min(len(others), maxNamed)], "; ")
	if more := len(others) - maxNamed; more > 0 {
		f.Detail += fmt.Sprintf("; and %d more", more)
	}
	// One answer holds for these processes, so that a harder signal may follow a gentle one.
	if !g.ask(s, f, f.Detail, "the signal is "+nameOf(signal.Number)) {
		return unix.EPERM
	}
	return 0
}

func nameOf(signal unix.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return fmt.Sprint("number ", int(signal))
}
