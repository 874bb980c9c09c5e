package journal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// readCopies returns each copy that a session's log names.
func readCopies(dir string) (copies map[string]history.Content, damaged int, err error) {
	copies = map[string]history.Content{}
	damaged, err = readChanges(dir, func(r *history.Entry) {
		k, isKnown := copies[r.Copy]
		switch {
		case r.Op == history.OpSum && isKnown:
			k.Sum, k.Checksum, k.Unsaved = r.Sum, r.Checksum, r.Unsaved
			copies[r.Copy] = k
		case r.Op != history.OpSum && r.Copy != "":
			copies[r.Copy] = history.Content{Copy: r.Copy, Size: r.Size, Sum: r.Sum, Path: string(r.Path)}
		}
	})
	return copies, damaged, err
}

// Pack compresses the logs, and moves the copies that are at rest into the store's content. That can take
// long, so it goes on beside whoever reads the store.
func (s Store) Pack() error {
	ids, err := s.IDs()
	if len(ids) == 0 {
		return err
	}
	unlock, err := durable.LockPatiently(filepath.Join(s.JournalDir, packingLock), func(int) {})
	if err != nil {
		return err
	}
	defer unlock()
	var packed []string
	err = s.locked(durable.Shared, func() (err error) {
		for _, id := range ids {
			staged, failure := s.packStaged(s.folderOf(id))
			packed, err = append(packed, staged...), errors.Join(err, failure)
		}
		return err
	})
	// Once those who were reading have left, no one looks for the staged copies any more.
	if failure := s.locked(durable.Exclusive, func() error { return nil }); failure != nil {
		return errors.Join(err, failure)
	}
	for _, path := range packed {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return errors.Join(err, s.locked(durable.Shared, func() (err error) {
		for _, id := range ids {
			err = errors.Join(err, compressChanges(s.folderOf(id)))
		}
		return err
	}))
}

// packingLock is held by whoever packs.
const packingLock = "packing"

func (s Store) locked(mode durable.Mode, f func() error) error {
	unlock, err := s.lock(mode)
	if err != nil {
		return err
	}
	defer unlock()
	return f()
}

// addContent makes what add gives to a writer last, and then calls note while no one can remove it.
func (s Store) addContent(add func(*gitobj.Writer) error, note func() error) error {
	return s.WithContent(durable.Shared, func(db *gitobj.DB) error {
		w, err := db.NewWriter()
		if err != nil {
			return err
		}
		defer w.Abort()
		for _, step := range []func() error{s.MayWrite, func() error { return add(w) }, w.Finish, s.MayWrite, note} {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	})
}

// packStaged adds a session's copies to the store's content. It returns the paths of those that are no longer needed.
func (s Store) packStaged(dir string) (needless []string, err error) {
	waiting, _ := os.ReadDir(filepath.Join(dir, stagedDir)) // Most sessions have no such folder.
	if len(waiting) == 0 {
		return nil, nil
	}
	isLive := hasWriter(dir)
	copies, damaged, err := readCopies(dir)
	if err != nil {
		return nil, err
	}
	c, err := s.contentsOf(dir)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	var ready []history.Content
	for _, e := range waiting {
		k, isNamed := copies[e.Name()]
		info, statErr := c.staged(e.Name()).Stat()
		switch {
		case !isNamed && !isLive && damaged == 0 && info.Size < largeFile && !isDelta(e.Name()):
			// A recorder was killed before it could write the record. A delta may rest on a large one all the same.
			needless = append(needless, c.staged(e.Name()).Path)
		case !isNamed || statErr != nil || info.Size < k.Size || isDelta(k.Copy):
		case info.IsSparse() || info.Names > 1 && isLive:
		// One that is damaged stays as it is, to be found by whoever needs it.
		case k.Unsaved == "" && c.CopyTo(io.Discard, k) == nil:
			ready = append(ready, k)
		}
	}
	if len(ready) == 0 {
		return needless, nil
	}
	var packed []packing
	err = s.addContent(func(w *gitobj.Writer) error {
		for _, k := range ready {
			id, err := c.packOne(w, k)
			if err != nil {
				return fmt.Errorf("packing %s: %w", c.staged(k.Copy).Path, err)
			}
			packed = append(packed, packing{k.Copy, id.String()})
		}
		return nil
	}, func() error { return store.AddToLog(filepath.Join(dir, packedLog), packed...) })
	if err != nil {
		return needless, err
	}
	for _, k := range ready {
		needless = append(needless, c.staged(k.Copy).Path)
	}
	return needless, nil
}

func (c *Contents) packOne(w *gitobj.Writer, k history.Content) (gitobj.ID, error) {
	id, err := c.idOf(k)
	if w.Check(id); err != nil || w.Has(id) {
		return id, err
	}
	f, err := c.staged(k.Copy).OpenAsOwner(unix.O_RDONLY)
	if err != nil {
		return id, err
	}
	defer f.Close()
	return id, w.AddStream(id, k.Size, f)
}

// notePacked writes down that the store has some copies, and then unstages them.
func notePacked(dir string, packed []packing) error {
	if len(packed) == 0 {
		return nil
	}
	if err := store.AddToLog(filepath.Join(dir, packedLog), packed...); err != nil {
		return err
	}
	var err error
	for _, p := range packed {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, stagedDir, p.Copy)))
	}
	return err
}

// share is notePacked for those of some copies whose content a checkpoint or another session has saved
// already. It counts them.
func (s Store) share(dir string, copies []packing) (shared int, err error) {
	if !s.Exists() {
		return 0, nil
	}
	err = s.WithContent(durable.Shared, func(db *gitobj.DB) error {
		copies = slices.DeleteFunc(copies, func(p packing) bool {
			id, err := gitobj.ParseID(p.Blob)
			return err != nil || db.Copy(io.Discard, id) != nil
		})
		return notePacked(dir, copies)
	})
	return len(copies), err
}

// worthSharing is the size from which a recorder's copies do not wait for the next pruning.
const worthSharing = 256 << 10

// shareCopies frees the recorder's copies of what the store has already, unless someone is reading.
func (r *Recorder) shareCopies() error {
	s := &r.staging
	isTwice := r.isUndo && r.header.Undo.Replaced != ""
	if len(s.summed) == 0 || s.added.StagedBytes < worthSharing && !isTwice {
		return nil
	}
	unlock, lockErr := r.store.lock(durable.IfFree)
	if lockErr != nil {
		return nil
	}
	defer unlock()
	before := store.SpaceIn(r.stagedPath(""))
	shared, err := r.store.share(r.dir, s.summed)
	freed := before - store.SpaceIn(r.stagedPath(""))
	s.added = store.Usage{
		Bytes:       s.added.Bytes - freed,
		StagedBytes: s.added.StagedBytes - freed,
		StagedFiles: s.added.StagedFiles - shared,
	}
	s.summed = nil
	// Otherwise they are only there twice.
	if durable.IsUnwritable(err) {
		return nil
	}
	return err
}

// shareFile is for a large file that finds no room. It reports whether the store has its content already.
func (r *Recorder) shareFile(a Actor, p Place, name string) (kept copied, isShared bool) {
	r.unlocked(a, func() {
		sum, err := unsummed{of: p.Info}.sum(p.Path, make([]byte, copyBuffer))
		if err != nil {
			return
		}
		shared, err := r.store.share(r.dir, []packing{{name, sum}})
		kept, isShared = copied{name: name, sum: sum}, shared == 1 && err == nil
	})
	return kept, isShared
}
