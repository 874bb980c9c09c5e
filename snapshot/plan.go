package snapshot

import (
	"fmt"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/plan"
)

// Edit is one change of a [Plan].
type Edit struct {
	Action Action
	Path   string
	// Folder says that it is a folder which comes back, or goes.
	Folder bool

	planned *plan.Edit
}

// Plan is what going back would change.
type Plan struct {
	// Step is the oldest step that is taken back.
	Step  Step
	Edits []Edit
	// Lost lists what cannot be brought back, and why.
	Lost []Unsaved
	// Conflicts lists what is left alone since it has changed again.
	Conflicts []Unsaved
	// TargetsOnly says that a rollback's checkpoint does not hold the project's other files.
	TargetsOnly bool
	// Rebuildable lists the folders that were left out, and are still missing.
	Rebuildable []string
	// Git holds the commands that would also take back what happened to a
	// repository's branch, index or stash. They are never run.
	Git [][]string

	planned *plan.Plan
}

// PlanRollback works out how to return to the step with this id: the project's
// files as they were then, and whatever that and later commands destroyed.
// With only, it is limited to what lies within those absolute paths.
func (s *Store) PlanRollback(h History, id string, only []string) (*Plan, error) {
	past, err := s.checkpoints.PastAt(h.forEngine(), id, only)
	if err != nil {
		return nil, err
	}
	return s.plan(plan.Request{Past: past, Paths: only})
}

// PlanUndo works out how to take back what the commands of the last n active
// turns hit, and nothing else.
func (s *Store) PlanUndo(h History, n int) (*Plan, error) { return s.PlanUndoOf(h, Undoing{Turns: n}) }

// PlanUndoOf works out how to take back what some commands hit, and nothing else.
func (s *Store) PlanUndoOf(h History, u Undoing) (*Plan, error) {
	past, err := s.checkpoints.PastOf(h.forEngine(), checkpoint.Undoing{Steps: u.Steps, Turns: u.Turns, Only: u.Only, Ended: u.Ended, Force: u.Force})
	if err != nil {
		return nil, err
	}
	return s.plan(plan.Request{Past: past, Paths: u.Only})
}

func (s *Store) plan(request plan.Request) (*Plan, error) {
	planned, err := plan.Make(s.whole, request)
	if err != nil {
		return nil, err
	}
	return &Plan{
		Edits:       convertEach(planned.Edits, editOf),
		Step:        stepOf(request.Past.Step),
		Lost:        convertEach(planned.Lost, unsavedOf),
		Conflicts:   convertEach(planned.Conflicts, unsavedOf),
		TargetsOnly: request.Past.TargetsOnly,
		Rebuildable: planned.Rebuildable,
		Git:         request.Past.Git,
		planned:     planned,
	}, nil
}

func editOf(e *plan.Edit) Edit { return Edit{Action(e.Action), e.Path, e.Folder, e} }

// chosen returns the plan with only the edits that its caller has left in it.
func (p *Plan) chosen() *plan.Plan {
	chosen := *p.planned
	chosen.Edits = nil
	for _, e := range p.Edits {
		chosen.Edits = append(chosen.Edits, e.planned)
	}
	return &chosen
}

// Diff calls show for each edit of a plan, with the hunks of a unified diff
// from what is there now to what would be. For a folder or a change of mode
// there are none, and for a large or binary file a line says so.
func (s *Store) Diff(p *Plan, show func(e Edit, hunks string) error) error {
	if p.planned == nil {
		return nil
	}
	return p.chosen().Diff(func(e *plan.Edit, hunks string) error { return show(editOf(e), hunks) })
}

// Applied is the result of [Store.Apply].
type Applied struct {
	// Saved is the id of the checkpoint that holds what was replaced. It is empty
	// when there was nothing to change, or when nothing could be saved.
	Saved string
	// Failed lists the edits that were not made, and why.
	Failed []Unsaved
}

// Apply saves what a plan would replace, and then carries it out. Whatever has
// changed again since it was planned is left alone. On a store that cannot be written, only
// what is gone comes back.
func (s *Store) Apply(p *Plan) (Applied, error) {
	if p.planned == nil {
		return Applied{}, nil
	}
	end, err := journal.In(s.whole).BeginUndo(func(int) {})
	if err != nil {
		return Applied{}, err
	}
	defer end()
	past := p.planned.Past
	at := project.Place{Dir: past.Step.Dir, Project: past.Project}
	done, err := p.chosen().Apply(at, fmt.Sprint("hermes-sh ", past.Cause, " ", past.Step.ID))
	for _, warning := range done.Warnings {
		if s.whole.Warn != nil {
			s.whole.Warn(warning)
		}
	}
	return Applied{Saved: done.Replaced, Failed: convertEach(done.Failed, unsavedOf)}, err
}
