package checkpoint

import (
	"fmt"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
)

// SaveReplaced takes a checkpoint of what going back to a past is about to replace, so that it can be rolled
// back to like any other. Of a folder it saves only the folder itself. It returns the checkpoint's id.
func (s *Store) SaveReplaced(past *Past, targets []Target) (id string, err error) {
	req := Request{Command: fmt.Sprint(past.Cause, " to ", past.Step.ID), Dir: past.Step.Dir, Project: past.Project}
	req.Targets = targets
	t := &taking{Request: req, cause: past.Cause, undid: past.Undone}
	if err := s.with(durable.Shared, t.attempt); err != nil {
		return "", err
	}
	return t.result.ID, nil
}

// MarkFinished says that all has been replaced which such a checkpoint saved.
func (s *Store) MarkFinished(id string) error {
	if id == "" {
		return nil
	}
	return s.setMark(unfinished, id, false)
}

// TookBack reports whether the step holds what was replaced when a checkpoint's turn was undone, wholly or in part.
func (step Step) TookBack(checkpoint string) bool { return slices.Contains(step.undid, checkpoint) }
