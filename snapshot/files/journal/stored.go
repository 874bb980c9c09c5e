package journal

import (
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// This file spares a large delete from being saved twice: by its checkpoint, and then call by call.

// storedFile is one whose content is in the store, under the name of a copy of the session's.
type storedFile struct {
	info      disk.Info
	copy, sum string
}

// fewestStored is the number of files from which that is worth it. A smaller delete gets copies of its own.
const fewestStored = 200

// NoteStored says that a checkpoint, which began at some time, has the content of files that are about to be deleted.
func (r *Recorder) NoteStored(found []files.Saved, began time.Time) error {
	if len(found) < fewestStored {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.openStaging(); err != nil {
		return err
	}
	stored := make(map[disk.Identity]storedFile, len(found))
	packed := make([]packing, 0, len(found))
	for _, f := range found {
		if f.Sum != "" && f.Size > 0 && !f.WasFreshAt(began) && !mayBeMapped(f) {
			name := r.newCopyName()
			stored[f.Identity] = storedFile{f.Info, name, f.Sum}
			packed = append(packed, packing{name, f.Sum})
		}
	}
	if err := appendPacked(r.dir, packed); err != nil {
		return err
	}
	r.staging.stored = stored
	return nil
}

// longestDirty is how long the kernel leaves a written page in memory. Until then, more writes to it change no time.
const longestDirty = time.Minute

// mayBeMapped reports whether a process may be writing to a file through its memory, with nothing to show for it.
func mayBeMapped(f files.Saved) bool {
	if time.Since(time.Unix(0, f.Changed)) > longestDirty {
		return false
	}
	isOpen, err := disk.IsBeingWritten(f.Path)
	return isOpen || err != nil
}

// takeStored reports whether the store has the content that a file has now, and if so says that in its record.
func (s *staging) takeStored(p Place, rec *history.Entry) bool {
	stored, isKnown := s.stored[p.Identity]
	if !isKnown {
		return false
	}
	if delete(s.stored, p.Identity); len(s.stored) == 0 {
		s.stored = nil
	}
	if stored.info != p.Info {
		return false
	}
	rec.Copy, rec.Sum = stored.copy, stored.sum
	return true
}
