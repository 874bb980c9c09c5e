package journal

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// isOverdue reports whether old sessions have not been looked for in a long time. The
// lock's file has the time of that.
func (s Store) isOverdue() bool {
	path := filepath.Join(s.JournalDir, "lock")
	info, err := os.Stat(path)
	if err != nil {
		_ = os.WriteFile(path, nil, 0o600) // This fails where there is no store, and nothing to tidy.
		return false
	}
	return time.Since(info.ModTime()) > min(s.Retention, 24*time.Hour)
}

// tidyingLock is held by whoever tidies in the background.
const tidyingLock = "tidying"

// IsBeingTidied reports whether some process has called [Store.BeginTidying], and is not done.
func (s Store) IsBeingTidied() bool {
	return durable.IsLocked(filepath.Join(s.JournalDir, tidyingLock))
}

// BeginTidying fails at once if another process has, and is not done.
func (s Store) BeginTidying() (done func(), err error) {
	return durable.Lock(filepath.Join(s.JournalDir, tidyingLock), durable.IfFree)
}

func lastActive(dir string) time.Time {
	last := lastWritten(dir)
	if info, err := os.Stat(dir); last.IsZero() && err == nil {
		return info.ModTime()
	}
	return last
}

// Tidier removes and rewrites what sessions have saved, while no one reads that.
type Tidier struct {
	Store
	// dirs are the sessions' folders, oldest first.
	dirs []string
}

// Exclusively calls f under the journal's lock, and then writes down how large the journal is.
func (s Store) Exclusively(f func(*Tidier) error) error {
	t := &Tidier{Store: s}
	if ids, err := s.IDs(); len(ids) == 0 {
		return errors.Join(err, f(t))
	}
	unlock, err := s.lock(durable.Exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	ids, err := s.IDs()
	if err != nil {
		return err
	}
	active := map[string]time.Time{}
	for _, id := range ids {
		dir := s.folderOf(id)
		t.dirs = append(t.dirs, dir)
		active[dir] = lastActive(dir)
	}
	slices.SortFunc(t.dirs, func(a, b string) int { return active[a].Compare(active[b]) })
	err = f(t)
	now := time.Now()
	return errors.Join(err, s.WriteUsage(store.Usage{Bytes: s.JournalBytes()}),
		os.Chtimes(filepath.Join(s.JournalDir, "lock"), now, now))
}

// AgeOut removes the sessions that are past their time, and counts them. An undo stays for as long as a session
// that it took back does, since only it says what has been undone.
func (t *Tidier) AgeOut() (removed int, err error) {
	stays := map[string]bool{}
	for _, dir := range t.dirs {
		stays[filepath.Base(dir)] = time.Since(lastActive(dir)) <= t.Retention || hasWriter(dir)
	}
	for _, undo := range slices.Backward(t.Undos()) {
		isStaying := func(id string) bool { return stays[id] }
		stays[undo.ID] = stays[undo.ID] || stays[undo.Undo.Session] ||
			slices.ContainsFunc(undo.Undo.Sessions, isStaying)
	}
	t.dirs = slices.DeleteFunc(t.dirs, func(dir string) bool {
		if stays[filepath.Base(dir)] {
			return false
		}
		removed++
		err = errors.Join(err, os.RemoveAll(dir))
		return true
	})
	return removed, err
}

// Held returns the content in the store that sessions need.
func (s Store) Held() (map[gitobj.ID]bool, error) {
	held := map[gitobj.ID]bool{}
	ids, err := s.IDs()
	for _, id := range ids {
		packed, failure := readPacked(s.folderOf(id))
		if err = errors.Join(err, failure, s.Resources(id).Hold(held)); len(packed) == 0 {
			continue
		}
		dropped, failure := readDropped(s.folderOf(id))
		err = errors.Join(err, failure)
		for name, blob := range packed {
			if !dropped[name] {
				held[blob] = true
			}
		}
	}
	return held, err
}
