package journal

import (
	"errors"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
)

// usage is the space that a store takes.
type usage struct {
	bytes, stagedBytes int64
	stagedFiles        int
}

func spaceOf(info disk.Info) int64 {
	if info.IsSparse() {
		return info.Used
	}
	return (info.Size + disk.BlockSize - 1) / disk.BlockSize * disk.BlockSize
}

func (u *usage) add(staged disk.Info) {
	u.bytes += spaceOf(staged)
	u.stagedBytes += spaceOf(staged)
	u.stagedFiles++
}

func (s Store) measure() usage { return measure(s.Dir) }

// measure counts what it can see. Files come and go meanwhile.
func measure(dir string) (u usage) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		info, err := disk.StatAt(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW)
		switch {
		case err != nil || info.Kind != disk.File:
		case filepath.Base(filepath.Dir(path)) == stagedDir:
			u.add(info)
		default:
			u.bytes += spaceOf(info)
		}
		return nil
	})
	return u
}

// Bytes returns the space that the store takes.
func (s Store) Bytes() int64 { return s.measure().bytes }

// isOverdue reports whether old sessions have not been looked for in a long time. The
// lock's file has the time of that.
func (s Store) isOverdue() bool {
	path := filepath.Join(s.Dir, "lock")
	info, err := os.Stat(path)
	if err != nil {
		_ = os.WriteFile(path, nil, 0o600) // This fails where there is no store, and nothing to tidy.
		return false
	}
	return time.Since(info.ModTime()) > min(s.Retention, 24*time.Hour)
}

// Tidied is what tidying did.
type Tidied struct {
	Sessions   int
	FreedBytes int64
}

// Tidy removes the sessions that have aged out, and compresses the rest. If the store is
// then too large, the versions in between go, the oldest session's first. The version that
// a session first found of a file never goes before the session does.
func (s Store) Tidy() (Tidied, error) { return s.tidy(0) }

// tidy also tries to leave room for so many bytes.
func (s Store) tidy(room int64) (done Tidied, err error) {
	err = s.rewrite(func(dirs []string) (err error) {
		before := s.Bytes()
		var kept []string
		for _, dir := range dirs {
			if time.Since(lastActive(dir)) > s.Retention && !hasWriter(dir) {
				done.Sessions++
				err = errors.Join(err, os.RemoveAll(dir))
				continue
			}
			kept = append(kept, dir)
			err = errors.Join(err, packStaged(dir), compressChanges(dir))
		}
		size := s.Bytes()
		for _, dir := range kept {
			if size+room > s.MaxBytes {
				size -= measure(dir).bytes
				err = errors.Join(err, dropBetween(dir))
				size += measure(dir).bytes
			}
		}
		done.FreedBytes = max(before-size, 0)
		now := time.Now()
		return errors.Join(err, os.Chtimes(filepath.Join(s.Dir, "lock"), now, now))
	})
	return done, err
}

func lastActive(dir string) time.Time {
	last := lastWritten(dir)
	if info, err := os.Stat(dir); last.IsZero() && err == nil {
		return info.ModTime()
	}
	return last
}

// rewrite calls f with the sessions' folders, oldest first, while no one reads content.
func (s Store) rewrite(f func(dirs []string) error) error {
	if ids, err := s.ids(); len(ids) == 0 {
		return err
	}
	unlock, err := s.lock(durable.Exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	ids, err := s.ids()
	var dirs []string
	active := map[string]time.Time{}
	for _, id := range ids {
		dir := s.folderOf(id)
		dirs = append(dirs, dir)
		active[dir] = lastActive(dir)
	}
	slices.SortFunc(dirs, func(a, b string) int { return active[a].Compare(active[b]) })
	return errors.Join(err, f(dirs))
}

// packStaged packs the copies that are at rest.
func packStaged(dir string) error {
	waiting, _ := os.ReadDir(filepath.Join(dir, stagedDir)) // Most sessions have no such folder.
	if len(waiting) == 0 {
		return nil
	}
	isLive := hasWriter(dir)
	sizes := map[string]int64{}
	damaged, err := readChanges(dir, func(r *record) {
		if r.Copy != "" {
			sizes[r.Copy] = r.Size
		}
	})
	if err != nil {
		return err
	}
	c, err := openContents(dir)
	if err != nil {
		return err
	}
	defer c.close()
	var ready []keep
	for _, e := range waiting {
		size, isNamed := sizes[e.Name()]
		info, unreadable := c.staged(e.Name()).Stat()
		switch {
		case !isNamed && !isLive && damaged == 0:
			// A recorder was killed before it could write the record.
			err = errors.Join(err, os.Remove(c.staged(e.Name()).Path))
		case !isNamed || unreadable != nil || info.Size < size:
		case info.IsSparse() || info.Names > 1 && isLive:
		default:
			ready = append(ready, keep{copy: e.Name(), size: size})
		}
	}
	if len(ready) == 0 {
		return err
	}
	return errors.Join(err, c.pack(ready))
}

// dropBetween drops each copy that undoing the whole session does not need.
func dropBetween(dir string) error {
	seed := maphash.MakeSeed()
	seen := map[uint64]bool{}
	// owed has the files whose first state was recorded without their content.
	owed := map[disk.Identity]bool{}
	isFirst := map[string]bool{}
	damaged, err := readChanges(dir, func(r *record) {
		if r.Op != opBefore && r.Op != opAgain {
			return
		}
		if path := maphash.String(seed, string(r.Path)); !seen[path] {
			seen[path] = true
			owed[r.Identity] = r.Kind == disk.File
		}
		if r.Copy != "" {
			isFirst[r.Copy] = isFirst[r.Copy] || owed[r.Identity]
			delete(owed, r.Identity)
		}
	})
	if err != nil || damaged > 0 {
		return err // There is no telling which versions are the first.
	}
	c, err := openContents(dir)
	if err != nil {
		return err
	}
	defer c.close()
	return c.drop(func(name string) bool {
		first, isNamed := isFirst[name]
		return isNamed && !first
	})
}

// drop frees the copies that unwanted selects. The contents are of no use afterwards.
func (c *contents) drop(unwanted func(name string) bool) (err error) {
	staged, _ := os.ReadDir(filepath.Join(c.dir, stagedDir))
	for _, e := range staged {
		if unwanted(e.Name()) {
			err = errors.Join(err, os.Remove(c.staged(e.Name()).Path))
		}
	}
	live := map[gitobj.ID]bool{}
	for name, id := range c.packed {
		live[id] = live[id] || !unwanted(name)
	}
	if len(c.packed) == 0 {
		return err
	}
	return errors.Join(err, c.db.Compact(func(id gitobj.ID) bool { return live[id] }, true))
}

// Forget purges all that was kept at or beneath a path, and the same content under any
// other name. It returns the number of sessions that held some.
func (s Store) Forget(path string) (sessions int, err error) {
	err = s.rewrite(func(dirs []string) error {
		secret := map[gitobj.ID]bool{}
		blobs := map[string]map[string]gitobj.ID{}
		for _, dir := range dirs {
			var err error
			if blobs[dir], err = blobsOf(dir, path, secret); err != nil {
				return err
			}
		}
		for _, dir := range dirs {
			held, err := purge(dir, blobs[dir], secret)
			if err != nil {
				return err
			}
			if held {
				sessions++
			}
		}
		return nil
	})
	return sessions, err
}

// blobsOf names the content of each of a session's copies, and marks that of a path as secret.
func blobsOf(dir, path string, secret map[gitobj.ID]bool) (map[string]gitobj.ID, error) {
	c, err := openContents(dir)
	if err != nil {
		return nil, err
	}
	defer c.close()
	blobs := map[string]gitobj.ID{}
	wasThere := map[disk.Identity]bool{}
	_, err = readChanges(dir, func(r *record) {
		if r.Kind == disk.File && paths.Within(string(r.Path), path) {
			wasThere[r.Identity] = true
		}
		k := keep{copy: r.Copy, size: r.Size}
		if r.Copy == "" || errors.Is(c.lack(k), errDropped) {
			return
		}
		id, _ := c.idOf(k) // What cannot be read whole is still named by the part that can.
		blobs[r.Copy] = id
		secret[id] = secret[id] || wasThere[r.Identity]
	})
	return blobs, err
}

func purge(dir string, blobs map[string]gitobj.ID, secret map[gitobj.ID]bool) (held bool, err error) {
	for _, id := range blobs {
		held = held || secret[id]
	}
	if !held {
		return false, nil
	}
	c, err := openContents(dir)
	if err != nil {
		return true, err
	}
	defer c.close()
	return true, c.drop(func(name string) bool { return secret[blobs[name]] })
}
