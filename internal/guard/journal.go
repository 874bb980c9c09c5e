package guard

import (
	"cmp"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/record"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Journal opens the store's sessions.
func (g *Guard) Journal() journal.Store { return journal.In(g.Store()) }

// sessionOf returns the id of the session that a caller's commands belong to, or "".
func (g *Guard) sessionOf(from caller.Caller) string { return cmp.Or(from.Session, g.Session.ID()) }

func (g *Guard) headerOf(from caller.Caller, at project.Place) journal.Header {
	return journal.Header{
		Agent:   string(cmp.Or(g.Platform, from.Platform)),
		Project: files.Path(at.Project),
		IsLone:  from.Session == g.loneSession(),
	}
}

// Recorder returns that of the guard's own session, which began at a place.
func (g *Guard) Recorder(at project.Place) *journal.Recorder {
	g.recording.Lock()
	defer g.recording.Unlock()
	id := g.Session.ID()
	if g.recorder != nil && g.recorder.ID() != id {
		// A new session has been started at the prompt. If the old one's end cannot be
		// written, then neither can the new one's first command, and that is said.
		_ = g.recorder.Ended("", 0)
		_, _ = g.recorder.Close(false)
		g.recorder = nil
	}
	if g.recorder == nil {
		g.recorder = g.Journal().Record(id, g.headerOf(caller.Caller{}, at))
	}
	if saved := g.lastDelete.Swap(nil); saved != nil && saved.session == id {
		// If this fails, each file is saved at its call, and a failure of that is reported.
		_ = g.recorder.NoteStored(saved.files, saved.began)
	}
	return g.recorder
}

// Ending says how a guard's part in its session ends.
type Ending struct {
	// EndsSession is false when the agent may send more.
	EndsSession bool
	Status      int
	// StillRunning says that some of its processes go on.
	StillRunning bool
}

// CloseJournal finishes the recording. It returns the paths that may yet be written, and warnings.
func (g *Guard) CloseJournal(e Ending) (unfinished, warnings []string) {
	g.recording.Lock()
	r := g.recorder
	g.recorder = nil
	g.recording.Unlock()
	if r == nil {
		return nil, g.endScan(nil, e.EndsSession)
	}
	var err error
	if e.EndsSession {
		warnings = g.Settle(r.ID(), project.Place{})
		err = r.Ended("", e.Status)
	}
	unfinished, failure := r.Close(e.StillRunning)
	warnings = slices.Concat(warnings, unwritten(cmp.Or(err, failure)), g.endScan(r, e.EndsSession))
	if r.TidyDue() {
		warnings = append(warnings, g.prune()...)
	}
	return unfinished, warnings
}

func unwritten(err error) (warnings []string) {
	if err == nil {
		return nil
	}
	return []string{"the journal could not be written: " + err.Error()}
}

// note adds a command to its session's timeline.
func (g *Guard) note(m assessed, c record.Command) (warnings []string) {
	if c.ID == "" {
		return nil
	}
	// In a review, a script goes by its name.
	if args := m.Caller.Shell.Args; m.Caller.Way == audit.Script && len(args) > 0 {
		c.Text, c.Whole = audit.Text(m.shown.hidden(display.Words(args))), c.Text
	}
	if m.Caller.Session == "" {
		return g.warnOnce(unwritten(g.Recorder(m.At).Note(c.Entry())))
	}
	recorder := g.Journal().Record(m.Caller.Session, g.headerOf(m.Caller, m.At))
	err := recorder.Note(c.Entry())
	_, failure := recorder.Close(false)
	warnings = unwritten(cmp.Or(err, failure))
	if !m.Caller.Watched && recorder.TidyDue() {
		warnings = append(warnings, g.prune()...)
	}
	return warnings
}

// actsElsewhere reports whether a command changes a server, a service or another machine. A database
// that is watched does not count, since its own log says what became of it.
// Nor do the commands that isExempt accepts.
func (g *Guard) actsElsewhere(m assessed, findings policy.Findings, isExempt func(argv []string, dir string) bool) bool {
	isRemote := func(f policy.Finding) bool {
		return !f.Effect.IsWhole && (isOnAnotherMachine(f) || changesService(f)) && !isExempt(f.Argv, f.Dir)
	}
	// A migration or a deployment asks only in production, but undo may not reach it.
	isRoutineChange := func(f classify.Finding) bool {
		isWatched := f.Server != nil && m.Caller.Watched && m.Caller.Sandbox == nil && g.effectOf(f, m.Command, m.Config).IsWhole
		return changesService(policy.Finding{Finding: f}) && !isWatched && !isExempt(f.Argv, f.Dir)
	}
	return slices.ContainsFunc(findings, isRemote) || slices.ContainsFunc(m.Result.Routine, isRoutineChange) ||
		slices.ContainsFunc(m.Result.Commands, func(c classify.Command) bool { return toolset.ActsElsewhere(c.Argv) && !isExempt(c.Argv, c.Dir) })
}

// warnOnce spares a shell on a read-only home the same warning at each line.
func (g *Guard) warnOnce(warnings []string) []string {
	if len(warnings) > 0 && g.hasWarned.Swap(true) {
		return nil
	}
	return warnings
}

// ReviewSources returns where a review finds its facts.
func (g *Guard) ReviewSources() review.Sources {
	return review.Sources{Store: g.Store(), Waiting: g.Waiting(), SecretsOf: g.secretsOf}
}

// MarkReviewed takes a session off the overview, as far as it has been read. An agent that reads it does not count.
func (g *Guard) MarkReviewed(session *journal.Session) error {
	if caller.UnderRun() || caller.OfThisProcess(audit.Command, g.Flags).IsAgent {
		return nil
	}
	return g.Journal().MarkReviewed(session)
}

// NoteRunning says that a session lasts as long as a process does.
// Where that cannot be written, neither can the journal, and that is said.
func (g *Guard) NoteRunning(session string, pid int) { _ = g.Journal().NoteRunning(session, pid) }
