package journal

import (
	"errors"
	"maps"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// Purge lets go of all that was kept at or beneath a path, and of some secret content under any name. It
// adds the first to the second, and returns the number of sessions that held some.
func (t *Tidier) Purge(path string, secret map[gitobj.ID]bool) (sessions int, err error) {
	wereThere, err := t.filesAt(path)
	if err != nil {
		return 0, err
	}
	blobs := map[string]map[string]gitobj.ID{}
	for _, dir := range t.dirs {
		if blobs[dir], err = t.blobsOf(dir, path, maps.Clone(wereThere), secret); err != nil {
			return 0, err
		}
	}
	for _, dir := range t.dirs {
		var unwanted []string
		for name, id := range blobs[dir] {
			if secret[id] {
				unwanted = append(unwanted, name)
			}
		}
		if len(unwanted) > 0 {
			sessions++
			err = errors.Join(err, t.drop(dir, unwanted))
		}
	}
	return sessions, err
}

// filesAt returns those that any session met at or beneath a path, whatever names they had before or afterwards.
// It leaves out those without a time of birth, since another file may have had the same inode.
func (t *Tidier) filesAt(path string) (found map[disk.Identity]bool, err error) {
	found = map[disk.Identity]bool{}
	for _, dir := range t.dirs {
		_, failure := readChanges(dir, func(r *history.Entry) {
			if r.Kind == disk.File && r.Born != 0 && paths.Within(string(r.Path), path) {
				found[r.Identity] = true
			}
		})
		err = errors.Join(err, failure)
	}
	return found, err
}

// blobsOf names the content of each of a session's copies, and marks that of a path and of some files as secret.
func (s Store) blobsOf(
	dir, path string, wasThere map[disk.Identity]bool, secret map[gitobj.ID]bool,
) (map[string]gitobj.ID, error) {
	c, err := s.contentsOf(dir)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	blobs := map[string]gitobj.ID{}
	_, err = readChanges(dir, func(r *history.Entry) {
		if r.Kind == disk.File && paths.Within(string(r.Path), path) {
			wasThere[r.Identity] = true
		}
		k := history.Content{Copy: r.Copy, Size: r.Size, Sum: r.Sum}
		if r.Copy == "" || r.Op == history.OpSum || errors.Is(c.Lack(k), errDropped) {
			return
		}
		id, _ := c.idOf(k) // What cannot be read whole is still named by the part that can.
		blobs[r.Copy] = id
		if wasThere[r.Identity] {
			secret[id] = true
		}
	})
	return blobs, err
}
