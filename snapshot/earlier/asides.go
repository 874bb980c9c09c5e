package earlier

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// TakeIn adds the content and the checkpoints of each whole store that was set aside when a part of it was damaged.
// Its caller must hold the store's lock exclusively, and repair the store afterwards.
func TakeIn(s store.Store, db *gitobj.DB) error {
	for _, aside := range checkpoint.In(s).SetAsides() {
		if _, err := os.Lstat(aside + "/refs"); err != nil {
			continue
		}
		if err := salvageAll(db, aside+"/objects/pack"); err != nil {
			return err
		}
		for _, part := range []string{"refs", "packed-refs", "marks"} {
			if err := copyMissing(aside, s.Path("store"), part); err != nil {
				return err
			}
		}
		// With its refs under another name, it is not taken in twice.
		if err := os.Rename(aside+"/refs", aside+"/refs-taken-in"); err != nil {
			return err
		}
	}
	return nil
}

// copyMissing copies those files at and beneath a name in one folder that another folder lacks.
func copyMissing(from, to, name string) error {
	return fs.WalkDir(os.DirFS(from), name, func(file string, e fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil || e.IsDir() {
			return err
		}
		own := filepath.Join(to, file)
		if _, err := os.Lstat(own); err == nil {
			return nil
		}
		text, err := os.ReadFile(filepath.Join(from, file))
		if err = errors.Join(err, os.MkdirAll(filepath.Dir(own), 0o700)); err != nil {
			return err
		}
		return durable.WriteFile(own, to, text, 0o600)
	})
}
