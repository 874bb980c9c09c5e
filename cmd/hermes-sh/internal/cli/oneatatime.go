package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/undo"
)

// Only one undo, redo or rollback plans or changes files at a time. While one waits for an
// answer, another may go first, and the one that waited then plans afresh.

var errOvertaken = errors.New("another undo has run meanwhile")

// oneAtATime makes a subcommand that takes things back wait for any other.
func oneAtATime(work func(*invocation) error) func(*invocation) error {
	return func(in *invocation) error {
		// What a command has just done to a database is not on record until that has been saved.
		sessions := in.guard.Journal()
		for _, running := range sessions.Running() {
			if err := sessions.Resources(running.Session).AwaitLook(); err != nil {
				return err
			}
		}
		for {
			if err := in.awaitTurn(); err != nil {
				return err
			}
			err := work(in)
			in.endTurn()
			if !errors.Is(err, errOvertaken) {
				return err
			}
			fmt.Printf("%v, so this is what is left:\n", err)
		}
	}
}

func (in *invocation) awaitTurn() error {
	done, err := in.guard.Journal().BeginUndo(func(pid int) {
		if pid == 0 {
			voice.Warn("waiting for another undo to end")
		} else {
			voice.Warn(fmt.Sprintf("waiting for the undo of process %d to end", pid))
		}
	})
	if err != nil {
		done = func() {}
	}
	in.endTurn = done
	return err
}

// lettingOthersBy calls ask while other undos may run. It returns [errOvertaken] if one has.
func (in *invocation) lettingOthersBy(ask func() error) error {
	if in.Yes {
		return ask()
	}
	store := in.guard.Journal()
	before := store.UndosBegun()
	in.endTurn()
	in.endTurn = func() {}
	if err := ask(); err != nil {
		return err
	}
	if err := in.awaitTurn(); err != nil {
		return err
	}
	if store.UndosBegun() != before {
		return errOvertaken
	}
	return nil
}

// halfDoneHere returns the undos and redos that were stopped in this project, the latest first.
func (in *invocation) halfDoneHere() []*journal.Session {
	stopped := journal.HalfDone(in.guard.Journal().Undos())
	return slices.DeleteFunc(stopped, func(s *journal.Session) bool { return !s.Concerns(in.at) })
}

// keepToHalfDone has an undo of turns mean those that it meant when it was stopped, though others have come since.
func (in *invocation) keepToHalfDone(t *takingBack, request *undo.Request) error {
	for _, stopped := range in.halfDoneHere() {
		text, _, _ := strings.Cut(stopped.Commands[0].Text, " -- ")
		isSameUndo := strings.TrimSuffix(text, " --remote") == "hermes-sh "+t.text
		was := stopped.Undo.Commands
		if isSameUndo && len(was) > 0 && !slices.Equal(was, request.Commands) {
			t.heading, t.notes = "the rest of the undo begun "+display.Ago(stopped.Began), nil
			return request.MeanTheSameAs(in.guard.Journal(), *stopped.Undo)
		}
	}
	return nil
}

// refuseOverHalfDone keeps a new undo from building on one that was stopped.
func (in *invocation) refuseOverHalfDone(t takingBack) error {
	stopped := in.halfDoneHere()
	if len(stopped) == 0 || in.Force || t.IsPending() {
		return nil
	}
	return fmt.Errorf("nothing was changed: %s", stopped[0].WayOn())
}

// warnOfHalfDone says that the files here are neither as they were, nor as a session left them.
func (in *invocation) warnOfHalfDone() {
	for _, stopped := range in.halfDoneHere() {
		voice.Warn(stopped.WayOn())
	}
}
