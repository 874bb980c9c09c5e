package journal

import (
	"cmp"
	"errors"
	"hash/maphash"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// MiddleVersions is the copies of one path in one session that undoing the whole session does not need.
// Without any, it is the versions in between of that session's resources.
type MiddleVersions struct {
	dir    string
	copies []string
	// Bytes is about what dropping them frees.
	Bytes int64
}

// MiddleVersions returns those of all the sessions, the one that frees most first.
func (t *Tidier) MiddleVersions() (middle []*MiddleVersions, err error) {
	db, err := t.OpenContent()
	if err != nil {
		return nil, err
	}
	defer db.Close()
	costs := db.Costs()
	for _, dir := range t.dirs {
		found, failure := middleVersionsIn(dir, costs)
		bytes, resourcesErr := resource.LogIn(t.Store.Store, dir).SpareBytes()
		if bytes > 0 {
			found = append(found, &MiddleVersions{dir: dir, Bytes: bytes})
		}
		middle = append(middle, found...)
		err = errors.Join(err, failure, resourcesErr)
	}
	slices.SortStableFunc(middle, func(a, b *MiddleVersions) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return middle, err
}

func middleVersionsIn(dir string, costs map[gitobj.ID]int64) ([]*MiddleVersions, error) {
	seed := maphash.MakeSeed()
	seen := map[uint64]bool{}
	// notYetCopied has the files whose first state was recorded without their content.
	notYetCopied := map[disk.Identity]bool{}
	isFirst := map[string]bool{}
	byPath := map[files.Path][]string{}
	damaged, err := readChanges(dir, func(r *history.Entry) {
		isTouch := r.Op == history.OpBefore || r.Op == history.OpAgain
		if path := maphash.String(seed, string(r.Path)); isTouch && !seen[path] {
			seen[path] = true
			notYetCopied[r.Identity] = r.Kind == disk.File
		}
		switch {
		case r.Copy == "" || r.Op == history.OpSum:
		case isTouch && notYetCopied[r.Identity] && !r.IsOutput:
			isFirst[r.Copy] = true
			delete(notYetCopied, r.Identity)
		case r.IsOutput:
			// All of an undo's goes together, and so before what is small and cannot be made again.
			byPath[""] = append(byPath[""], r.Copy)
		default:
			byPath[r.Path] = append(byPath[r.Path], r.Copy)
		}
	})
	if err != nil || damaged > 0 {
		return nil, err // There is no telling which versions are the first.
	}
	keepBases(dir, isFirst)
	dropped, err := readDropped(dir)
	packed, failure := readPacked(dir)
	var middle []*MiddleVersions
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		s := &MiddleVersions{dir: dir}
		for _, name := range byPath[path] {
			if isFirst[name] || dropped[name] {
				continue
			}
			// One that is gone frees nothing.
			staged, _ := disk.StatAt(unix.AT_FDCWD, filepath.Join(dir, stagedDir, name), 0)
			s.copies = append(s.copies, name)
			s.Bytes += store.SpaceOf(staged) + costs[packed[name]]
		}
		if len(s.copies) > 0 {
			middle = append(middle, s)
		}
	}
	return middle, errors.Join(err, failure)
}

// Drop lets go of versions in between. What was packed of them is freed when the checkpoints are next pruned.
func (t *Tidier) Drop(middle []*MiddleVersions) (err error) {
	unwanted := map[string][]string{}
	for _, s := range middle {
		if len(s.copies) == 0 {
			err = errors.Join(err, resource.LogIn(t.Store.Store, s.dir).DropSpares())
			continue
		}
		unwanted[s.dir] = append(unwanted[s.dir], s.copies...)
	}
	for dir, names := range unwanted {
		err = errors.Join(err, t.drop(dir, names))
	}
	return err
}

func (t *Tidier) drop(dir string, copies []string) error {
	if err := t.MayWrite(); err != nil {
		return err
	}
	// No new delta may rest on one of them.
	err := os.RemoveAll(filepath.Join(dir, pagesDir))
	var lines []dropping
	for _, name := range copies {
		lines = append(lines, dropping{name})
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, stagedDir, filepath.Base(name))))
	}
	// It comes last, since a full disk has room for it only now.
	return errors.Join(err, store.AddToLog(filepath.Join(dir, droppedLog), lines...))
}

func readDropped(dir string) (map[string]bool, error) {
	dropped := map[string]bool{}
	// A copy whose line is lost is taken for damaged, and not for dropped.
	_, err := store.ReadLog(filepath.Join(dir, droppedLog), func(d *dropping) { dropped[d.Copy] = true })
	return dropped, err
}

// keepBases adds to some copies all that they rest on. One whose base cannot be read is lost already.
func keepBases(dir string, copies map[string]bool) {
	c := &Contents{dir: dir, bases: map[string]version{}}
	for _, name := range slices.Collect(maps.Keys(copies)) {
		for isDelta(name) {
			base, _ := c.baseOf(name)
			if name = base.Copy; copies[name] {
				break
			}
			copies[name] = true
		}
	}
}
