package guard

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/caller"
	"github.com/hermes-sh/hermes-sh/internal/policy"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/pgrep"
	"github.com/hermes-sh/hermes-sh/internal/sys/procstat"
)

// This file gathers which processes a kill by name would hit.

// maxChoosers is how many of one text's commands are looked up. The rest are asked about.
const maxChoosers = 20

// victimsOf looks up each command that picks processes.
func (g *Guard) victimsOf(cmd policy.Command) (all []policy.Victims) {
	if cmd.Caller.Sandbox != nil {
		return nil // It has processes of its own.
	}
	for _, f := range cmd.Result.Findings {
		if f.Chooser == nil || len(all) >= maxChoosers {
			continue
		}
		query, isUnderstood := pgrep.Parse(f.Chooser)
		if !isUnderstood {
			continue
		}
		if found, isKnown := query.Find(); isKnown {
			victims := g.sortOut(found, cmd.Caller, f.Chooser[0])
			victims.Chooser = f.Chooser
			victims.Patterns = query.Patterns
			all = append(all, victims)
		}
	}
	return all
}

// sortOut tells the processes that a caller's session started from the others.
func (g *Guard) sortOut(found []pgrep.Process, from caller.Caller, chooser string) policy.Victims {
	session := g.sessionOf(from)
	victims := policy.Victims{InSession: session != ""}
	// The agent and its shells are the session itself, not something that it started.
	carriers := lineage(from.Process)
	for _, p := range found {
		isCarrier := slices.Contains(carriers, p.PID) || p.PID == os.Getpid()
		text := display.Words(p.Argv)
		if isCarrier && strings.Contains(text, chooser) {
			continue // It matches by holding the command's own text.
		}
		isOwn := session != "" && !isCarrier && !strings.HasPrefix(p.Name, "hermes-sh") && g.started(p.PID, session, from)
		victims.Foreign = victims.Foreign || !isOwn
		victims.Listed = append(victims.Listed, fmt.Sprint("process ", p.PID, ": ", audit.Text(text)))
	}
	return victims
}

// started reports whether a process comes from a session. An orphan is known by the
// variable that it has inherited.
func (g *Guard) started(pid int, session string, from caller.Caller) bool {
	return slices.ContainsFunc(lineage(pid), func(ancestor int) bool {
		isRoot := ancestor == from.AgentProcess || g.Session != nil && ancestor == os.Getpid()
		return isRoot || slices.Contains(procstat.List(ancestor, "environ"), caller.SessionIDVar+"="+session)
	})
}

// lineage returns a process and its ancestors.
func lineage(pid int) (pids []int) {
	for pid > 1 {
		pids = append(pids, pid)
		stat, _ := procstat.Read(pid) // One that has gone has no parent.
		pid = stat.Parent
	}
	return pids
}
