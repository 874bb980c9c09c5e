package journal

import (
	"errors"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// recreation is a line of an undo's log of the files that it made anew from their content.
type recreation struct {
	Was disk.Identity `json:"was"`
	Is  disk.Identity `json:"is"`
}

func (s Store) readRecreations() (history.FirstIdentities, error) {
	ids, err := s.IDs()
	all := history.FirstIdentities{}
	for _, id := range ids {
		// Without a line, its file counts as a stranger, which at worst is a conflict.
		_, failure := store.ReadLog(filepath.Join(s.folderOf(id), recreatedLog), func(r *recreation) {
			all[r.Is] = r.Was
		})
		err = errors.Join(err, failure)
	}
	return all, err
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
