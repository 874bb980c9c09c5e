// Package keep looks after a whole store, checkpoints and sessions alike: it prunes, verifies, repairs and forgets.
package keep

import (
	"errors"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/earlier"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/files/scanner"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Open returns the store in a folder. It makes room by pruning when it is full.
func Open(dir string, limits store.Limits) store.Store {
	s := store.At(dir, limits)
	s.MakeRoom = func(bytes int64) error {
		_, err := prune(s, bytes, true)
		return err
	}
	return s
}

// Removed is what pruning or forgetting did.
type Removed struct {
	// Checkpoints and Sessions count those that went, or for [Forget], that held something.
	Checkpoints, Sessions int
	FreedBytes            int64
}

// Forget purges all that is held at and beneath an absolute path, and the same content under any other name.
func Forget(s store.Store, path string) (done Removed, err error) {
	checkpoints, sessions := checkpoint.In(s), journal.In(s)
	err = sessions.Exclusively(func(t *journal.Tidier) error {
		secret, err := checkpoints.ContentAt(path)
		if err != nil {
			return err
		}
		if done.Sessions, err = t.Purge(path, secret); err != nil {
			return err
		}
		if err := scanner.In(s).DropSurveys(); err != nil {
			return err
		}
		delete(secret, gitobj.Sum(gitobj.Blob, nil))
		purged, err := checkpoints.Purge(secret, heldIn(s))
		done.Checkpoints, done.FreedBytes = purged.Checkpoints, purged.FreedBytes
		return err
	})
	return done, err
}

// Repair saves all that is sound of a damaged store.
func Repair(s store.Store) (done checkpoint.Repaired, err error) {
	err = journal.In(s).Exclusively(func(*journal.Tidier) (err error) {
		done, err = checkpoint.In(s).Repair(heldIn(s), func(db *gitobj.DB) error { return earlier.TakeIn(s, db) })
		return err
	})
	return done, err
}

// Clear deletes all that is in a store. A session that is running goes on afresh.
func Clear(s store.Store) error {
	return errors.Join(scanner.In(s).DropSurveys(), scanner.In(s).DropIdle(0),
		journal.In(s).Clear(), checkpoint.In(s).Clear())
}

// heldIn returns the function that marks the content which anything but a checkpoint needs.
func heldIn(s store.Store) checkpoint.Held {
	return func() (map[gitobj.ID]bool, error) {
		held, err := journal.In(s).Held()
		scanner.In(s).Hold(held)
		return held, err
	}
}

// Verified is what [Verify] has read.
type Verified struct {
	Checkpoints int             `json:"checkpoints"`
	Sessions    int             `json:"sessions"`
	Damaged     []files.Unsaved `json:"damaged"`
	// IsRepairable says that [Repair] can do something about it.
	IsRepairable bool `json:"-"`
}

// Verify reads every record and all content, and changes nothing.
func Verify(s store.Store) (Verified, error) {
	checkpoints, ofCheckpoints, err := checkpoint.In(s).Verify()
	sessions, ofSessions, failure := journal.In(s).Verify()
	damaged := append(append([]files.Unsaved{}, ofCheckpoints...), ofSessions...)
	return Verified{checkpoints, sessions, damaged, len(ofCheckpoints) > 0}, errors.Join(err, failure)
}
