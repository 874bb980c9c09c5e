package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/journal"
	"github.com/hermes-sh/hermes-sh/internal/review"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot"
)

func undo(in *invocation) error {
	name := in.Operand(0)
	if in.WholeSession != "" {
		if name != "" && in.WholeSession != cmdline.Latest {
			return usagef("unexpected argument %q; paths go after --", name)
		}
		return in.undoSession(cmp.Or(name, in.WholeSession))
	}
	if turns, notNumber := strconv.Atoi(cmp.Or(name, "1")); notNumber == nil {
		return in.undoTurns(turns)
	}
	if !wild.Match("[a-f][0-9a-f]??????*", name) {
		return usagef("%q is neither a number of turns nor an id; paths go after --", name)
	}
	return in.undoCommand(name)
}

func (in *invocation) undoTurns(n int) error {
	store := in.store()
	history, err := store.List(in.at.Dir, in.at.Project)
	if err != nil {
		return err
	}
	t := takingBack{text: fmt.Sprint("undo ", n)}
	t.checkpoints, err = store.PlanUndoOf(history, snapshot.Undoing{Turns: n, Only: in.paths()})
	latest := in.latestSession((*journal.Session).LastChange)
	const pointer = "`hermes-sh undo --session` takes back all that the latest session changed"
	switch {
	case err != nil && latest != nil:
		return fmt.Errorf("%w\n%s", err, pointer)
	case err != nil:
		return err
	case latest != nil && latest.HasChanges():
		t.notes = []string{"this takes back only what commands were seen to hit; " + pointer}
	}
	t.heading = heading(t.checkpoints)
	return in.takeBack(t)
}

// undoCommand takes back one command: from the journal if a gate watched it, and otherwise
// from its checkpoint.
func (in *invocation) undoCommand(id string) error {
	sessions := in.sessions()
	i := slices.IndexFunc(sessions, func(s *journal.Session) bool { return s.Command(id) != nil })
	t := takingBack{text: "undo " + id}
	step := snapshot.Undoing{Steps: []string{id}, Only: in.paths(), Force: in.Force}
	if i >= 0 {
		c := sessions[i].Command(id)
		if c.Within != "" && c.Checkpoint == "" {
			c = cmp.Or(sessions[i].Command(c.Within), c)
		}
		t.heading = fmt.Sprintf("command %s, %s: %s", c.ID, display.Ago(c.Time), display.Line(c.Text, 200))
		if !c.Unwatched && c.Within == "" {
			return in.undoFromJournal(t, sessions[i].ID, c.ID)
		}
		if c.Checkpoint == "" {
			return fmt.Errorf("nothing was saved for command %s: no gate watched it, and its text names nothing that it destroys", id)
		}
		step.Steps = []string{c.Checkpoint}
		step.Ended = sessions[i].Ended
	} else if slices.ContainsFunc(sessions, func(s *journal.Session) bool { return s.ID == id }) {
		return usagef("%s is a session; take it back with --session", id)
	}
	store := in.store()
	history, err := store.All()
	if err != nil {
		return err
	}
	if t.checkpoints, err = store.PlanUndoOf(history, step); err != nil {
		return err
	}
	t.heading = cmp.Or(t.heading, heading(t.checkpoints))
	return in.takeBack(t)
}

func (in *invocation) undoFromJournal(t takingBack, sessionID, command string) error {
	store := in.guard.Journal()
	session, err := store.Load(sessionID)
	if err != nil {
		return err
	}
	t.undo = in.undoOf(session, command)
	t.notes = notesOn(session, command)
	if t.journal, err = store.Plan(session, journal.Selection{Command: command, Paths: in.paths(), Force: in.Force}); err != nil {
		return err
	}
	return in.takeBack(t)
}

// undoOf describes the undo of a command, or with "", of a whole session.
func (in *invocation) undoOf(session *journal.Session, command string) journal.Undo {
	u := journal.Undo{Session: session.ID, Command: command, Partial: len(in.Paths) > 0}
	for _, c := range session.Commands {
		// A later step of a checkpoint has a dot in its id.
		isOwn := command == "" || c.ID == command || c.Within == command
		if isOwn && !u.Partial && !c.Unwatched && c.Checkpoint != "" && !strings.Contains(c.Checkpoint, ".") {
			u.Checkpoints = append(u.Checkpoints, c.Checkpoint)
		}
	}
	return u
}

// notesOn says what an undo of a command, or with "", of a whole session cannot know.
func notesOn(session *journal.Session, command string) (notes []string) {
	if session.IsLive() && session.Ended.IsZero() && session.Agent != "" {
		notes = append(notes, "this session is still running, and may change these files again")
	}
	return append(notes, review.NotCovered(session, command)...)
}

func (in *invocation) undoSession(id string) error {
	session, err := in.loadSession(id, (*journal.Session).LastChange)
	if err != nil {
		return err
	}
	t := takingBack{
		heading: fmt.Sprintf("session %s of %s, begun %s", session.ID, review.Who(session), display.Ago(session.Began)),
		text:    "undo --session " + session.ID,
		notes:   notesOn(session, ""),
		undo:    in.undoOf(session, ""),
	}
	selection := journal.Selection{Paths: in.paths(), Force: in.Force}
	if t.checkpoints, selection.Except, err = in.planUnwatched(session); err != nil {
		return err
	}
	t.journal, err = in.guard.Journal().Plan(session, selection)
	if errors.Is(err, journal.ErrNotFound) && t.checkpoints != nil {
		err = nil
	}
	if err != nil {
		return err
	}
	if err := in.takeBack(t); err != nil || session.Damaged == 0 {
		return err
	}
	return exitStatus(1)
}

// planUnwatched takes back the commands that no gate saw, from their checkpoints. It returns
// the paths that those knew before the journal did. The plan is nil if there are none.
func (in *invocation) planUnwatched(session *journal.Session) (plan *snapshot.Plan, covered []string, err error) {
	undoing := snapshot.Undoing{Only: in.paths(), Ended: session.Ended, Force: in.Force}
	for _, c := range session.Commands {
		if c.Unwatched && c.Checkpoint != "" {
			undoing.Steps = append(undoing.Steps, c.Checkpoint)
		}
	}
	if len(undoing.Steps) == 0 {
		return nil, nil, nil
	}
	store := in.store()
	history, err := store.All()
	if err != nil {
		return nil, nil, err
	}
	for _, c := range history {
		for i := range c.Steps {
			step := &c.Steps[i]
			if !slices.Contains(undoing.Steps, step.ID) {
				continue
			}
			step.Targets = slices.DeleteFunc(step.Targets, func(t snapshot.Target) bool {
				first := session.FirstTouched(t.Path)
				return first != 0 && first < step.Time.UnixNano()
			})
			for _, t := range step.Targets {
				covered = append(covered, t.Path)
			}
		}
	}
	plan, err = store.PlanUndoOf(history, undoing)
	return plan, covered, err
}

func redo(in *invocation) error {
	store := in.store()
	history, err := store.List(in.at.Dir, in.at.Project)
	if err != nil {
		return err
	}
	t := takingBack{text: "redo", isRedo: true}
	last := in.lastUndo()
	saved := lastRestore(history)
	if last != nil && (saved == nil || last.Began.After(saved.Time)) {
		saved = nil
		if err := in.planRedo(&t, last); err != nil {
			return err
		}
	}
	id := t.undo.Saved
	if saved != nil {
		id = saved.ID
		t.heading = fmt.Sprintf("redo of the %s made %s", saved.Cause, display.Ago(saved.Time))
	}
	if id == "" && t.journal == nil {
		return errors.New("there is no undo or rollback to take back in this project")
	}
	if id != "" {
		if t.checkpoints, err = store.PlanUndoOf(history, snapshot.Undoing{Steps: []string{id}, Force: in.Force}); err != nil {
			return err
		}
	}
	return in.takeBack(t)
}

func (in *invocation) planRedo(t *takingBack, last *journal.Session) error {
	store := in.guard.Journal()
	session, err := store.Load(last.ID)
	if err != nil {
		return err
	}
	t.heading = fmt.Sprintf("redo of the undo made %s", display.Ago(last.Began))
	t.undo = journal.Undo{Session: last.ID, IsRedo: true, Checkpoints: last.Undo.Checkpoints, Saved: last.Undo.Saved}
	t.journal, err = store.Plan(session, journal.Selection{Force: in.Force})
	return err
}

// lastUndo returns the journal's record of the last undo here that has not been taken back.
func (in *invocation) lastUndo() *journal.Session {
	var redone []string
	for _, s := range in.sessions() {
		switch {
		case s.Undo == nil || slices.Contains(redone, s.ID):
		case s.Undo.IsRedo:
			redone = append(redone, s.Undo.Session)
		case s.Concerns(in.at):
			return s
		}
	}
	return nil
}

// lastRestore returns the step that holds what the last rollback or undo replaced.
func lastRestore(history snapshot.History) (last *snapshot.Step) {
	var at time.Time
	for _, c := range history {
		if step := &c.Steps[0]; !c.Inactive && step.Cause != snapshot.BeforeCommand && step.Time.After(at) {
			last, at = step, step.Time
		}
	}
	return last
}
