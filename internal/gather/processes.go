package gather

import (
	"os"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/pgrep"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/processes"
)

// This file gathers which processes a command's signals would hit.

// maxChoosers is how many of one text's commands are looked up. Any further kill by name is asked about.
const maxChoosers = 20

// VictimsOf looks up each command that picks processes.
func (g *Gatherer) VictimsOf(cmd policy.Command) (all []policy.Victims) {
	if cmd.Caller.Sandbox != nil {
		return nil // It has processes of its own.
	}
	for _, f := range slices.Concat(cmd.Result.Findings, cmd.Result.Routine) {
		if f.Chooser == nil || len(all) >= maxChoosers {
			continue
		}
		query, isUnderstood := pgrep.Parse(f.Chooser)
		if !isUnderstood {
			continue
		}
		if found, isKnown := query.Find(); isKnown {
			all = append(all, g.sortOut(found, cmd.Caller, f.Chooser, query))
		}
	}
	return all
}

// Processes says how those of a caller's session are known.
func (g *Gatherer) Processes(from caller.Caller) processes.Family {
	s := processes.Family{ID: g.SessionOf(from), Roots: []int{from.AgentProcess}}
	if g.Session != nil {
		s.Roots = append(s.Roots, os.Getpid())
	}
	return s
}

// sortOut tells the processes that a caller's session started from the others.
func (g *Gatherer) sortOut(
	found []pgrep.Process, from caller.Caller, chooser []string, query pgrep.Query,
) policy.Victims {
	session := g.Processes(from)
	victims := policy.Victims{Chooser: chooser, Patterns: query.Patterns, InSession: session.ID != ""}
	// A name that fits the agent or its shells was not meant for them.
	senders := append(slices.Collect(procstat.Lineage(from.Process)), os.Getpid())
	for _, p := range found {
		isSender := !query.ByNumber && slices.Contains(senders, p.PID)
		if isSender && strings.Contains(display.Words(p.Argv), chooser[0]) {
			continue // It matches by holding the command's own text.
		}
		isOwn := !isSender && !processes.IsHermes(p) && session.Started(p.PID)
		victims.Foreign = victims.Foreign || !isOwn
		victims.PIDs = append(victims.PIDs, p.PID)
		victims.Listed = append(victims.Listed, processes.Describe(p).String())
	}
	return victims
}
