package record

import (
	"fmt"

	"github.com/hermes-sh/hermes-sh/internal/ask/notify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// failuresToTell is the number of times in a row that a command must fail in one way before a person is told.
const failuresToTell = 20

// NoteEnd records a command's exit status. If it has now failed that often, one notification is sent, and it goes on.
func (keeper *Keeper) NoteEnd(recorder *journal.Recorder, at project.Place, id string, status int) error {
	if err := recorder.Ended(id, status); err != nil || status == 0 {
		return err
	}
	notifier := keeper.Config(at).NotifyCommand
	if notifier == "" {
		return nil
	}
	session, err := keeper.Journal().Timeline(recorder.ID())
	if err != nil {
		return err
	}
	failed := session.Command(id)
	if failed == nil || failed.IsHousekeeping || failuresInARow(session, failed) != failuresToTell {
		return nil
	}
	reason := fmt.Sprintf("has failed %d times in a row with exit status %d, in session %s",
		failuresToTell, status, session.ID)
	return notify.Notice{Event: "failing", Command: failed.Text, Dir: string(failed.Dir), Reason: reason}.Send(notifier)
}

// failuresInARow counts the runs of a command, up to one, that ended as that did.
func failuresInARow(session *journal.Session, last *journal.Command) (count int) {
	for _, c := range session.Commands {
		switch {
		case c.Text != last.Text || c.Status == nil:
		case *c.Status == *last.Status:
			count++
		default:
			count = 0
		}
		if c == last {
			break
		}
	}
	return count
}
