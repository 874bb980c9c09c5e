package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/plan"
)

func redo(in *invocation) error {
	checkpoints := in.checkpoints()
	history, err := checkpoints.List(in.at.Dir, in.at.Project)
	if err != nil {
		return err
	}
	last, replaced := in.lastUndo(), lastReplaced(history)
	switch {
	case last != nil && (replaced == nil || last.Began.After(replaced.Time) || len(in.halfDoneHere()) > 0):
		return in.redoSession(last.ID)
	case replaced == nil:
		return errors.New("there is no undo or rollback to take back in this project")
	}
	// An earlier release made it, and kept only this checkpoint.
	past, err := checkpoints.PastOf(history, checkpoint.Undoing{Steps: []string{replaced.ID}, Force: in.Force})
	if err != nil {
		return err
	}
	heading := fmt.Sprintf("redo of the %s made %s", replaced.Cause, display.Ago(replaced.Time))
	return in.takeBack(takingBack{heading: heading, text: "redo"}, plan.Request{Past: past, IsRedo: true})
}

func (in *invocation) redoSession(id string) error {
	session, err := in.guard.Journal().Load(id)
	if err != nil {
		return err
	}
	what := checkpoint.BeforeUndo
	if session.Undo.IsRollback {
		what = checkpoint.BeforeRollback
	}
	t := takingBack{heading: fmt.Sprintf("redo of the %s made %s", what, display.Ago(session.Began)), text: "redo"}
	if session.Damaged > 0 {
		t.notes = review.NotCovered(session, journal.EveryCommand)
	}
	return in.takeBack(t, plan.Request{Session: session, IsRedo: true})
}

// lastUndo returns the journal's record of the last undo here that has not been taken back.
func (in *invocation) lastUndo() *journal.Session {
	var redone []string
	for _, s := range in.sessions() {
		switch {
		case s.Undo == nil || s.HasChangedNothing() || slices.Contains(redone, s.ID):
		case s.Undo.IsRedo && s.IsUnfinished():
		case s.Undo.IsRedo:
			redone = append(redone, s.Undo.Session)
		case in.worktrees().workedAt(s, in.at):
			return s
		}
	}
	return nil
}

// lastReplaced returns the step that holds what the last rollback or undo replaced.
func lastReplaced(history checkpoint.History) (last *checkpoint.Step) {
	var at time.Time
	for _, c := range history {
		if step := &c.Steps[0]; !c.Inactive && step.Cause != checkpoint.BeforeCommand && step.Time.After(at) {
			last, at = step, step.Time
		}
	}
	return last
}
