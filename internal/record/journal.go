package record

import (
	"cmp"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// HeaderOf returns the header of a caller's session.
func (keeper *Keeper) HeaderOf(from caller.Caller, at project.Place) journal.Header {
	return journal.Header{
		Agent:   string(cmp.Or(keeper.Platform, from.Platform)),
		Project: files.Path(at.Project),
		IsLone:  from.Session == keeper.LoneSession(),
	}
}

// Recorder returns that of the guard's own session, which began at a place.
func (keeper *Keeper) Recorder(at project.Place) *journal.Recorder {
	keeper.recording.Lock()
	defer keeper.recording.Unlock()
	id := keeper.Session.ID()
	if keeper.recorder != nil && keeper.recorder.ID() != id {
		// A new session has been started at the prompt. If the old one's end cannot be
		// written, then neither can the new one's first command, and that is said.
		_ = keeper.recorder.Ended("", 0)
		_, _ = keeper.recorder.Close(false)
		keeper.recorder = nil
	}
	if keeper.recorder == nil {
		keeper.recorder = keeper.Journal().Record(id, keeper.HeaderOf(caller.Caller{}, at))
	}
	if saved := keeper.lastDelete.Swap(nil); saved != nil && saved.session == id {
		// If this fails, each file is saved at its call, and a failure of that is reported.
		_ = keeper.recorder.NoteStored(saved.files, saved.began)
	}
	return keeper.recorder
}

// TakeRecorder returns the session's recorder for closing, or nil if none has been needed.
func (keeper *Keeper) TakeRecorder() *journal.Recorder {
	keeper.recording.Lock()
	defer keeper.recording.Unlock()
	r := keeper.recorder
	keeper.recorder = nil
	return r
}

// NoteSavedDelete says what a checkpoint, which began at some time, has of the files that a session is about to delete.
func (keeper *Keeper) NoteSavedDelete(session string, began time.Time, saved []files.Saved) {
	keeper.lastDelete.Store(&savedDelete{session, began, saved})
}

// CloseRecorder returns the paths that may yet be written, and warnings. The recorder may be nil.
func (keeper *Keeper) CloseRecorder(r *journal.Recorder, stillRunning bool) (unfinished, warnings []string) {
	secretsErr := keeper.finishSecrets()
	if r == nil {
		return nil, instance.Unwritten(secretsErr)
	}
	unfinished, err := r.Close(stillRunning)
	return unfinished, instance.Unwritten(cmp.Or(err, secretsErr))
}

// TidyAfter has the store pruned if a recorder, which may be nil, has made that due.
func (keeper *Keeper) TidyAfter(r *journal.Recorder) (warnings []string) {
	if r == nil || !r.TidyDue() {
		return nil
	}
	return keeper.PruneStore()
}

// AddToJournal adds a command to its session's timeline, and notes the secrets that are within its reach.
func (keeper *Keeper) AddToJournal(m judgement.Assessed, c Command) (warnings []string) {
	if c.ID == "" {
		return nil
	}
	warnings = keeper.addToTimeline(m, c)
	if c.Within != "" {
		return warnings
	}
	keeper.NoteSecrets(judgement.Situation{Caller: m.Caller, At: m.At, Config: m.Config})
	// Only a process with a gate is sure to stay until the journal is closed.
	if m.Caller.Watched && m.Caller.Way != audit.Hook {
		return warnings
	}
	return append(warnings, keeper.WarnOnce(instance.Unwritten(keeper.awaitSecrets()))...)
}

func (keeper *Keeper) addToTimeline(m judgement.Assessed, c Command) (warnings []string) {
	// In a review, a script goes by its name.
	if args := m.Caller.Shell.Args; m.Caller.Way == audit.Script && len(args) > 0 {
		c.Text, c.Whole = audit.Text(m.Shown.Hidden(display.Words(args))), c.Text
	}
	if m.Caller.Session == "" {
		return keeper.WarnOnce(instance.Unwritten(keeper.Recorder(m.At).Note(c.Entry())))
	}
	recorder := keeper.Journal().Record(m.Caller.Session, keeper.HeaderOf(m.Caller, m.At))
	err := recorder.Note(c.Entry())
	_, failure := recorder.Close(false)
	warnings = instance.Unwritten(cmp.Or(err, failure))
	if !m.Caller.Watched && recorder.TidyDue() {
		warnings = append(warnings, keeper.PruneStore()...)
	}
	return warnings
}

// MarkReviewed takes a session off the overview, as far as it has been read. An agent that reads it does not count.
func (keeper *Keeper) MarkReviewed(session *journal.Session) error {
	if caller.UnderRun() || caller.OfThisProcess(audit.Command, keeper.Flags).IsAgent {
		return nil
	}
	return keeper.Journal().MarkReviewed(session)
}

// NoteRunning says that a session lasts as long as a process does.
// Where that cannot be written, neither can the journal, and that is said.
func (keeper *Keeper) NoteRunning(session string, pid int) {
	_ = keeper.Journal().NoteRunning(session, pid)
}

// savedDelete is what a checkpoint has saved of the files that a command of a session is about to delete.
type savedDelete struct {
	session string
	began   time.Time
	files   []files.Saved
}
