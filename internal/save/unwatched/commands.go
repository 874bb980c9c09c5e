package unwatched

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/rebuildable"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/save/resources"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/files/scanner"
	"github.com/hermes-sh/hermes-sh/snapshot/kinds"
)

// Watcher saves around the commands that no gate watches. It may be used concurrently.
type Watcher struct {
	*resources.Watch
	// resourceWatches has a *resourceWatch for each command that this process waits for, by its id.
	resourceWatches sync.Map
}

// New returns one that knows of no command yet.
func New(watch *resources.Watch) *Watcher { return &Watcher{Watch: watch} }

// This file has the scanner watch the commands that no gate does.

// isSurveyed reports whether all of the project is scanned around a command. That is so for what an agent
// sends to a shell. A person's commands, and an agent's file tools, are taken at their word.
func isSurveyed(m judgement.Assessed) bool {
	return m.Caller.IsAgent && m.At.Project != "" && m.Tool.Name == "" && m.Within == ""
}

// BeginCommand comes just before an allowed command. It completes the command's record, and reports
// whether its end should be told.
func (watcher *Watcher) BeginCommand(
	m judgement.Assessed, taken *checkpoint.Taken, c *record.Command,
) (isScanned bool, warnings []string) {
	scans := scanner.In(watcher.StoreFor(m.Config.Checkpoints))
	session := watcher.SessionOf(m.Caller)
	if m.Caller.Watched && m.Sent.ID != "" {
		return false, instance.Unwritten(scans.Drop(session, m.Sent.ID))
	}
	if m.At.Project == "" && m.Caller.IsAgent && judgement.IsScannable(m) {
		m.At.Project = scans.ProjectAround(m.At.Dir)
	}
	outer, _ := environ.Lookup(m.Caller.Env)(caller.CommandVar)
	if !judgement.IsScannable(m) || c.ID == "" || taken == nil && !isSurveyed(m) {
		return false, nil
	}
	// A shell that a surveyed command starts is a part of that one.
	if outer != "" && scans.IsRunning(m.At.Project, outer) {
		c.Within = cmp.Or(c.Within, outer)
		return false, nil
	}
	next := scanner.Command{
		Session:    session,
		Header:     watcher.HeaderOf(m.Caller, m.At),
		ID:         cmp.Or(c.Within, c.ID),
		Project:    files.Path(m.At.Project),
		IsSurveyed: isSurveyed(m),
		Turn:       c.Turn,
	}
	next.IsHousekeeping = c.IsHousekeeping
	next.MayReplacePackages = slices.ContainsFunc(m.Result.Commands, func(c classify.Command) bool {
		return rebuildable.MayBeReplacedBy(c.Argv)
	})
	if m.Caller.Way == audit.Hook {
		next.Call = journal.IDOf(m.Text)
	}
	if m.Caller.TellsEnd {
		next.Waiter = os.Getpid()
	}
	if c.IsSurveyed = next.IsSurveyed; c.IsSurveyed && m.Caller.Sandbox == nil {
		var hasWayBack bool
		hasWayBack, warnings = watcher.beginResources(next, m)
		isSaved := func(argv []string, _ string) bool { return kinds.HasWayBack(argv) }
		isAllSaved := c.Elsewhere && hasWayBack && !watcher.ActsElsewhere(m, m.Findings, isSaved)
		c.HasWayBack = isAllSaved || c.HasWayBack && c.MayHitDatabase
	}
	err := scans.Begin(next, taken)
	// A file tool's text says exactly what it changes.
	c.Unwatched = c.Unwatched && (!c.IsEdit || m.Result.UnknownChanges || err != nil)
	return true, append(warnings, watcher.afterScan(scans, err)...)
}

func (watcher *Watcher) afterScan(scans *scanner.Scanner, err error) (warnings []string) {
	if scans.PruneDue {
		warnings = watcher.PruneStore()
	}
	return append(warnings, watcher.WarnOnce(instance.Unwritten(err))...)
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
func (watcher *Watcher) EndCommand(req judgement.Request, end End) (warnings []string) {
	s := req.Situation
	session := cmp.Or(watcher.SessionOf(s.Caller), watcher.LoneSession())
	scans := scanner.In(watcher.StoreFor(s.Config.Checkpoints))
	ended, err := scans.End(session, cmp.Or(end.Command, journal.IDOf(end.Text)))
	warnings = watcher.endResources(ended, req)
	if end.Status != nil {
		recorder := watcher.Journal().Record(session, watcher.HeaderOf(s.Caller, s.At))
		endErr := watcher.NoteEnd(recorder, s.At, end.Command, *end.Status)
		_, closeErr := recorder.Close(false)
		err = errors.Join(err, endErr, closeErr)
	}
	return append(warnings, watcher.afterScan(scans, err)...)
}

// Settle records what the commands of a session have changed whose end no one is going to tell of.
// With "", it does so for all the commands that ran at a place, or with no place either, for all.
func (watcher *Watcher) Settle(session string, at project.Place) (warnings []string) {
	scans := scanner.In(watcher.StoreFor(watcher.Config(at).Checkpoints))
	ended, err := scans.Settle(func(c scanner.Command) bool {
		return c.Session == session || session == "" && (c.Project == "" || at.Dir == "" || at.IsIn(string(c.Project)))
	})
	return append(watcher.endResources(ended, judgement.Request{}), watcher.afterScan(scans, err)...)
}

// EndAgentsSession writes down that an agent which is under no run has ended. It reports whether that had a session.
func (watcher *Watcher) EndAgentsSession(s judgement.Situation) (hadOne bool, err error) {
	id := s.Caller.Session
	if !watcher.Journal().Has(id) {
		return false, nil
	}
	for _, warning := range watcher.Settle(id, s.At) {
		err = errors.Join(err, errors.New(warning))
	}
	recorder := watcher.Journal().Record(id, watcher.HeaderOf(s.Caller, s.At))
	err = errors.Join(err, recorder.Begin(), recorder.Ended("", 0))
	_, closeErr := recorder.Close(false)
	session, loadErr := watcher.Journal().Load(id)
	if err = errors.Join(err, closeErr, loadErr); err != nil {
		return true, err
	}
	// The review says if the scan is gone.
	isKnownWork := watcher.Journal().IsKnownWork(session)
	if err := checkpoint.In(watcher.Store()).EndScan(id, isKnownWork); !errors.Is(err, checkpoint.ErrScanIsGone) {
		return true, err
	}
	return true, nil
}
