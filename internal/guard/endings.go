package guard

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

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
	r := g.TakeRecorder()
	if r != nil && e.EndsSession {
		warnings = g.Settle(r.ID(), project.Place{})
		warnings = append(warnings, instance.Unwritten(r.Ended("", e.Status))...)
	}
	unfinished, closeWarnings := g.CloseRecorder(r, e.StillRunning)
	// A journal that could take neither of the two says so once.
	warnings = slices.Compact(append(warnings, closeWarnings...))
	return unfinished, slices.Concat(warnings, g.EndScan(r, e.EndsSession), g.TidyAfter(r))
}

// ReviewSources returns where a review finds its facts.
func (g *Guard) ReviewSources() review.Sources {
	return review.Sources{Store: g.Store(), Waiting: g.Waiting(), SecretPlacesOf: g.SecretPlacesOf}
}

// BeginProgram makes one command of a run's program, where that is no known agent and has no gate.
// It returns the command's id.
func (g *Guard) BeginProgram(s judgement.Situation, text string) (id string, warnings []string) {
	m := judgement.Assessed{ID: journal.NewID(), Shown: judgement.Shown{Text: text, IsModels: true}}
	m.Caller, m.At, m.Config = s.Caller, s.At, s.Config
	m.Caller.Way, m.Caller.TellsEnd = audit.Command, true
	c := g.RecordOf(m, judgement.Ruling{Verdict: audit.Allowed, By: audit.ByRule}, record.BeyondFiles{})
	isScanned, warnings := g.BeginCommand(m, nil, &c)
	if !isScanned {
		return "", warnings
	}
	return c.ID, append(warnings, g.AddToJournal(m, c)...)
}
