package journal

import (
	"errors"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// recreation is a line of an undo's log of the files that it made anew from their content.
type recreation struct {
	Was disk.Identity `json:"was"`
	Is  disk.Identity `json:"is"`
}

// recreations has the first identity of each such file. With it, an earlier command's rename
// or hard link can still be taken back.
type recreations map[disk.Identity]disk.Identity

func (s Store) readRecreations() (recreations, error) {
	ids, err := s.IDs()
	all := recreations{}
	for _, id := range ids {
		// Without a line, its file counts as a stranger, which at worst is a conflict.
		_, failure := store.ReadLog(filepath.Join(s.folderOf(id), recreatedLog), func(r *recreation) { all[r.Is] = r.Was })
		err = errors.Join(err, failure)
	}
	return all, err
}

// first returns a file's description with its first identity.
func (all recreations) first(info disk.Info) disk.Info {
	if was, isReborn := all[info.Identity]; isReborn {
		info.Identity = was
	}
	return info
}

// NoteRecreated says that a file has been made anew, and stands for another. It writes a line at
// once, so that an undo which is stopped has it too.
func (r *Recorder) NoteRecreated(was, is disk.Identity) (err error) {
	if r.recreated == nil {
		if r.recreated, err = store.OpenLog[recreation](filepath.Join(r.dir, recreatedLog)); err != nil {
			return err
		}
	}
	return r.recreated.Add(recreation{was, is})
}

// FirstIdentity returns that by which the history knows a file.
func (h *History) FirstIdentity(info disk.Info) disk.Identity {
	return h.recreated.first(info).Identity
}
