package checkpoint

import (
	"fmt"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// SaveReplaced takes a checkpoint of what an undo is about to replace as it goes back to a past, so that this can be
// rolled back to like any other. Of a folder it saves only the folder itself. It returns the checkpoint's id.
func (s *Store) SaveReplaced(undo string, past *Past, targets []Target) (id string, err error) {
	req := Request{Command: fmt.Sprint(past.Cause, " to ", past.Step.ID), Dir: past.Step.Dir, Project: past.Project}
	req.Targets = targets
	t := &taking{Request: req, cause: past.Cause, undo: undo, undid: past.Undone}
	if err := s.with(durable.Shared, t.attempt); err != nil {
		return "", err
	}
	return t.result.ID, nil
}

// TookBack is for a step that holds what an undo replaced. It returns the checkpoints which that undo took back.
func (step Step) TookBack() []string { return step.undid }

// addStandings works out from the undos, which come latest first, what has become of some checkpoints.
func addStandings(list []Checkpoint, undos []*journal.Session) {
	undoneAt := map[string]time.Time{}
	hasSucceeded := map[string]bool{}
	for _, undo := range slices.Backward(undos) {
		for _, id := range undo.Undo.Reactivated {
			delete(undoneAt, id)
		}
		hasSucceeded[undo.ID] = undo.Outcome != nil && !undo.Outcome.HasFailed
		if !hasSucceeded[undo.ID] || !undo.Undo.IsSettledBy(undo.Outcome.Left) {
			continue
		}
		for _, id := range undo.Undo.Checkpoints {
			undoneAt[id] = undo.Active
		}
	}
	for i, c := range list {
		// A turn that has gone on since counts again.
		list[i].Inactive = undoneAt[c.ID].After(c.Time())
		list[i].unfinished = c.Steps[0].undo != "" && !hasSucceeded[c.Steps[0].undo]
	}
}
