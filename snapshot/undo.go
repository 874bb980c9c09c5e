package snapshot

import (
	"fmt"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/undo"
)

// PlanRollback works out how to return to the step with this id: the project's
// files as they were then, and whatever that and later commands destroyed.
// With only, it is limited to what lies within those absolute paths.
func (s *Store) PlanRollback(h History, id string, only []string) (*Plan, error) {
	past, err := s.PastAt(h, id, only)
	if err != nil {
		return nil, err
	}
	return undo.Make(s.Store.Store, undo.Request{Past: past, Paths: only})
}

// PlanUndo works out how to take back what the commands of the last n active
// turns hit, and nothing else.
func (s *Store) PlanUndo(h History, n int) (*Plan, error) { return s.PlanUndoOf(h, Undoing{Turns: n}) }

// PlanUndoOf works out how to take back what some commands hit, and nothing else.
func (s *Store) PlanUndoOf(h History, u Undoing) (*Plan, error) {
	past, err := s.PastOf(h, u)
	if err != nil {
		return nil, err
	}
	return undo.Make(s.Store.Store, undo.Request{Past: past, Paths: u.Only})
}

// Apply saves what a plan would replace, and then carries it out. Whatever has
// changed again since it was planned is left alone. On a store that cannot be written, only
// what is gone comes back.
func (s *Store) Apply(p *Plan) (Applied, error) {
	end, err := journal.In(s.Store.Store).BeginUndo(func(int) {})
	if err != nil {
		return Applied{}, err
	}
	defer end()
	at := project.Place{Dir: p.Past.Step.Dir, Project: p.Past.Project}
	return p.Apply(at, fmt.Sprint("hermes-sh ", p.Past.Cause, " ", p.Past.Step.ID))
}
