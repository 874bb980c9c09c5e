package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// An undo writes down what it is about before its first change, and its outcome after its last. It is half done
// in between. The same undo again goes on in the same session, so one redo takes all of it back.

// IsUnfinished reports an undo or redo that has begun, and has not come to its end.
func (s *Session) IsUnfinished() bool {
	if s.Outcome != nil {
		return s.Outcome.CanGoOn
	}
	return s.Undo != nil && len(s.Commands) > 0 && s.version == formatVersion
}

// HalfDone returns those of [Store.Undos] that were stopped and have not been taken back, the latest first.
func HalfDone(undos []*Session) (stopped []*Session) {
	isTakenBack := map[string]bool{}
	for _, undo := range undos {
		switch {
		case !undo.IsUnfinished() && undo.Outcome != nil:
			isTakenBack[undo.Undo.Session] = true
		case undo.IsUnfinished() && !isTakenBack[undo.ID] && !undo.IsLive():
			stopped = append(stopped, undo)
		}
	}
	return stopped
}

// WayOn tells a person what to do about an undo or redo that is half done.
func (s *Session) WayOn() string {
	if s.Undo.IsRedo {
		return "a redo is half done; `hermes-sh redo` finishes it"
	}
	what := "an undo"
	if s.Undo.IsRollback {
		what = "a rollback"
	}
	return fmt.Sprintf("%s is half done; `%s` finishes it, and `hermes-sh redo` takes it back",
		what, s.Commands[0].Text)
}

// IsSameAs reports whether two undos are about the same changes.
func (u Undo) IsSameAs(other Undo) bool {
	isSamePart := u.Session == other.Session && u.Command == other.Command && u.Since == other.Since
	isSamePast := u.IsRollback == other.IsRollback && slices.Equal(u.Steps, other.Steps)
	return isSamePart && isSamePast && slices.Equal(u.Commands, other.Commands) && slices.Equal(u.Paths, other.Paths)
}

// undoingLock is held by the undo that is under way. It has a byte for each one that has changed files.
const undoingLock = "undoing"

// CountUndo must be called before an undo, a redo or a rollback changes files.
func (s Store) CountUndo() {
	// On a full disk this still works. Where it does not, each edit is compared with its preview in any case.
	_ = os.Truncate(filepath.Join(s.JournalDir, undoingLock), s.UndosBegun()+1)
}

// UndosBegun returns a number that [Store.CountUndo] raises.
func (s Store) UndosBegun() int64 {
	info, _ := disk.Stat(filepath.Join(s.JournalDir, undoingLock)) // There may be no store yet.
	return info.Size
}

// BeginUndo waits until no other undo, redo or rollback is under way, and keeps it so until done is
// called. If it must wait, it first calls waiting with the process that it waits for, or zero.
func (s Store) BeginUndo(waiting func(pid int)) (done func(), err error) {
	done, err = durable.LockPatiently(filepath.Join(s.JournalDir, undoingLock), waiting)
	// No one else can have recorded an undo there either.
	if durable.IsUnwritable(err) {
		return func() {}, nil
	}
	return done, err
}

// SeparateCopies ends the hard links between a stopped undo's copies and the files that it had not got to.
func (s *Session) SeparateCopies() (err error) {
	copies, _ := os.ReadDir(filepath.Join(s.dir, stagedDir)) // It may have saved nothing.
	for _, e := range copies {
		err = errors.Join(err, separateCopy(filepath.Join(s.dir, stagedDir, e.Name())))
	}
	return err
}

// AddProgressOf adds to a session's history what a stopped undo of it has done.
func (s *Session) AddProgressOf(stopped *Session) error {
	if stopped.Active.After(s.Active) {
		s.Active = stopped.Active
	}
	// Its copies are in another folder, and are what a redo needs.
	_, err := readChanges(stopped.dir, func(r *history.Entry) {
		isTouch := r.Op == history.OpBefore || r.Op == history.OpAgain
		if isTouch || r.Op == history.OpPlacing || r.Op == history.OpAfter {
			r.Copy, r.Sum, r.Unsaved, r.Ends = "", "", "", ""
			s.History.Add(r)
		}
	})
	return err
}

// NotePlacing comes before an undo puts something at a path, and [Recorder.NotePlaced] after that. If the undo is
// stopped, these two tell its work from what anyone does there afterwards.
func (r *Recorder) NotePlacing(path string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.addRecords(history.Entry{Op: history.OpPlacing, Time: time.Now().UnixNano(), Path: files.Path(path)})
}

// NotePlaced seals a path. The sum is that of a file's content, or empty.
func (r *Recorder) NotePlaced(p Place, sum string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	sealed := history.Entry{Op: history.OpAfter, Time: time.Now().UnixNano(), Path: files.Path(p.Path)}
	sealed.State, sealed.Sum = files.StateOf(p.Path, p.Info), sum
	if err := r.addRecords(sealed); err != nil {
		return err
	}
	// A file with other names may yet be changed through one of those.
	if p.Names == 1 {
		delete(r.sealing.open, p.Path)
	}
	return nil
}
