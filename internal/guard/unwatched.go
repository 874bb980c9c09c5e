package guard

import (
	"cmp"
	"errors"
	"os"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/record"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/files/scanner"
	"github.com/hermes-sh/hermes-sh/snapshot/kinds"
)

// This file has the scanner watch the commands that no gate does.

// isScannable reports whether a command runs unwatched, where a scan can see its files.
func isScannable(m assessed) bool {
	from := m.Caller
	isOnThisMachine := from.Sandbox == nil || from.Sandbox.Machine == ""
	isCommand := from.Way != audit.Exec && !m.isCall && m.host == ""
	return !from.Watched && !from.ShellFollows && isCommand && isOnThisMachine && m.Config.Checkpoints.Enabled
}

// isSurveyed reports whether all of the project is scanned around a command. That is so for what an agent
// sends to a shell. A person's commands, and an agent's file tools, are taken at their word.
func isSurveyed(m assessed) bool {
	return m.Caller.IsAgent && m.At.Project != "" && m.Tool.Name == "" && m.within == ""
}

// beginScan comes just before an allowed command. It completes the command's record, and reports
// whether its end should be told.
func (g *Guard) beginScan(m assessed, taken *checkpoint.Taken, c *record.Command) (isScanned bool, warnings []string) {
	scans := scanner.In(g.StoreFor(m.Config.Checkpoints))
	session := g.sessionOf(m.Caller)
	if m.Caller.Watched && m.sent.ID != "" {
		return false, unwritten(scans.Drop(session, m.sent.ID))
	}
	if m.At.Project == "" && m.Caller.IsAgent && isScannable(m) {
		m.At.Project = scans.ProjectAround(m.At.Dir)
	}
	outer, _ := environ.Lookup(m.Caller.Env)(caller.CommandVar)
	if !isScannable(m) || c.ID == "" || taken == nil && !isSurveyed(m) {
		return false, nil
	}
	// A shell that a surveyed command starts is a part of that one.
	if outer != "" && scans.IsRunning(m.At.Project, outer) {
		c.Within = cmp.Or(c.Within, outer)
		return false, nil
	}
	next := scanner.Command{
		Session:    session,
		Header:     g.headerOf(m.Caller, m.At),
		ID:         cmp.Or(c.Within, c.ID),
		Project:    files.Path(m.At.Project),
		IsSurveyed: isSurveyed(m),
		Turn:       c.Turn,
	}
	next.IsHousekeeping = c.IsHousekeeping
	if m.Caller.Way == audit.Hook {
		next.Call = journal.IDOf(m.Text)
	}
	if m.Caller.TellsEnd {
		next.Waiter = os.Getpid()
	}
	if c.IsSurveyed = next.IsSurveyed; c.IsSurveyed && m.Caller.Sandbox == nil {
		var hasWayBack bool
		hasWayBack, warnings = g.beginResources(next, m)
		isSaved := func(argv []string, _ string) bool { return kinds.HasWayBack(argv) }
		c.HasWayBack = c.Elsewhere && hasWayBack && !g.actsElsewhere(m, m.Findings, isSaved)
	}
	err := scans.Begin(next, taken)
	// A file tool's text says exactly what it changes.
	c.Unwatched = c.Unwatched && (!c.IsEdit || m.Result.UnknownChanges || err != nil)
	return true, append(warnings, g.afterScan(scans, err)...)
}

func (g *Guard) afterScan(scans *scanner.Scanner, err error) (warnings []string) {
	if scans.PruneDue {
		warnings = g.prune()
	}
	return append(warnings, g.warnOnce(unwritten(err))...)
}

// End tells of the end of a command.
type End struct {
	// Command is its id. An agent's hook gives its Text instead.
	Command, Text string
	// Status is nil if it is not known.
	Status *int
}

// EndCommand records what a command that no gate watched has changed, and returns warnings.
// The request has the command's situation, and its result if that is at hand.
func (g *Guard) EndCommand(req Request, end End) (warnings []string) {
	s := req.Situation
	session := cmp.Or(g.sessionOf(s.Caller), g.loneSession())
	scans := scanner.In(g.StoreFor(s.Config.Checkpoints))
	ended, err := scans.End(session, cmp.Or(end.Command, journal.IDOf(end.Text)))
	warnings = g.endResources(ended, req)
	if end.Status != nil {
		recorder := g.Journal().Record(session, g.headerOf(s.Caller, s.At))
		endErr := g.NoteEnd(recorder, s.At, end.Command, *end.Status)
		_, closeErr := recorder.Close(false)
		err = errors.Join(err, endErr, closeErr)
	}
	return append(warnings, g.afterScan(scans, err)...)
}

// Settle records what the commands of a session have changed whose end no one is going to tell of.
// With "", it does so for all the commands that ran at a place, or with no place either, for all.
func (g *Guard) Settle(session string, at project.Place) (warnings []string) {
	scans := scanner.In(g.StoreFor(g.Config(at).Checkpoints))
	ended, err := scans.Settle(func(c scanner.Command) bool {
		return c.Session == session || session == "" && (c.Project == "" || at.Dir == "" || at.IsIn(string(c.Project)))
	})
	return append(g.endResources(ended, Request{}), g.afterScan(scans, err)...)
}

// BeginProgram makes one command of a run's program, where that is no known agent and has no gate.
// It returns the command's id.
func (g *Guard) BeginProgram(s Situation, text string) (id string, warnings []string) {
	m := assessed{id: journal.NewID(), shown: shown{text: text, isModels: true}}
	m.Caller, m.At, m.Config = s.Caller, s.At, s.Config
	m.Caller.Way, m.Caller.TellsEnd = audit.Command, true
	c := g.recordOf(m, ruling{verdict: audit.Allowed, by: audit.ByRule})
	isScanned, warnings := g.beginScan(m, nil, &c)
	if !isScanned {
		return "", warnings
	}
	return c.ID, append(warnings, g.note(m, c)...)
}

// EndAgentsSession writes down that an agent which is under no run has ended. It reports whether that had a session.
func (g *Guard) EndAgentsSession(s Situation) (hadOne bool, err error) {
	id := s.Caller.Session
	if !g.Journal().Has(id) {
		return false, nil
	}
	for _, warning := range g.Settle(id, s.At) {
		err = errors.Join(err, errors.New(warning))
	}
	recorder := g.Journal().Record(id, g.headerOf(s.Caller, s.At))
	err = errors.Join(err, recorder.Begin(), recorder.Ended("", 0))
	_, closeErr := recorder.Close(false)
	session, loadErr := g.Journal().Load(id)
	if err = errors.Join(err, closeErr, loadErr); err != nil {
		return true, err
	}
	// The review says if the scan is gone.
	if err := checkpoint.In(g.Store()).EndScan(id, g.Journal().IsKnownWork(session)); !errors.Is(err, checkpoint.ErrScanIsGone) {
		return true, err
	}
	return true, nil
}
