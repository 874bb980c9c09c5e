package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/undo"
)

func redo(in *invocation) error {
	last := in.lastUndo()
	if last == nil {
		return errors.New("there is no undo or rollback to take back in this project")
	}
	session, err := in.guard.Journal().Load(last.ID)
	if err != nil {
		return err
	}
	what := checkpoint.BeforeUndo
	if session.Undo.IsRollback {
		what = checkpoint.BeforeRollback
	}
	t := takingBack{heading: fmt.Sprintf("redo of the %s made %s", what, display.Ago(session.Began)), text: "redo"}
	if session.Damaged > 0 {
		t.notes = review.NotCovered(session, history.EveryCommand)
	}
	return in.takeBack(t, undo.Request{Session: session, IsRedo: true})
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
