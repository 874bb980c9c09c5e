package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
)

// An undo writes down what it is about before its first change, and is marked as unfinished until
// after its last. The same undo again goes on in the same session, so one redo takes all of it back.

// unfinishedMark ends the name of an empty file beside such an undo's folder.
const unfinishedMark = ".unfinished"

// IsUnfinished reports an undo or redo that has begun, and has not ended.
func (s *Session) IsUnfinished() bool {
	_, err := os.Lstat(s.dir + unfinishedMark)
	return err == nil
}

// MarkUnfinished must be called before the first change of an undo.
func (s Store) MarkUnfinished(id string) error {
	return errors.Join(os.WriteFile(s.folderOf(id)+unfinishedMark, nil, 0o600), durable.SyncDir(s.JournalDir))
}

// MarkFinished must be called after the last.
func (s Store) MarkFinished(id string) error {
	if id == "" {
		return nil
	}
	if err := os.Remove(s.folderOf(id) + unfinishedMark); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// HalfDone returns the undos and redos that were stopped, the latest first. One that cannot be read
// cannot be finished either, and is left out.
func (s Store) HalfDone() (stopped []*Session) {
	entries, _ := os.ReadDir(s.JournalDir) // There may be no store yet.
	for _, e := range entries {
		id, isMark := strings.CutSuffix(e.Name(), unfinishedMark)
		if !isMark {
			continue
		}
		if session, err := s.readTimeline(id); err == nil && session.Undo != nil && len(session.Commands) > 0 && !session.IsLive() {
			stopped = append(stopped, session)
		}
	}
	slices.SortFunc(stopped, func(a, b *Session) int { return b.Began.Compare(a.Began) })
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
	return fmt.Sprintf("%s is half done; `%s` finishes it, and `hermes-sh redo` takes it back", what, s.Commands[0].Text)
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
	_, err := readChanges(stopped.dir, func(r *changeLine) {
		if r.Op == opBefore || r.Op == opAgain || r.Op == opAfter {
			r.Copy, r.Sum, r.Unsaved, r.Ends = "", "", "", ""
			s.History.add(r)
		}
	})
	return err
}
