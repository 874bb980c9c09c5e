package store

import (
	"cmp"
	"errors"
	"os"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
)

// gitConfig keeps stock git from repacking objects or refs into forms that
// this package does not read.
const gitConfig = `[core]
	repositoryformatversion = 1
	bare = true
[extensions]
	preciousObjects = true
[gc]
	auto = 0
	packRefs = false
`

// GitHead is what the repository's HEAD holds.
const GitHead = "ref: refs/heads/main\n"

// Exists reports whether any content has been saved.
func (s Store) Exists() bool {
	_, err := os.Lstat(s.Path("store"))
	return err == nil
}

// create makes the repository elsewhere and moves it in, so that it is whole or absent.
func (s Store) create() error {
	if err := os.MkdirAll(s.Path("tmp"), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(s.Path("tmp"), "store-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	err = errors.Join(
		os.MkdirAll(dir+"/objects/pack", 0o700), os.MkdirAll(dir+"/refs/checkpoints", 0o700),
		durable.WriteFile(dir+"/config", dir, []byte(gitConfig), 0o600),
		durable.WriteFile(dir+"/HEAD", dir, []byte(GitHead), 0o600))
	if err != nil {
		return err
	}
	if err := os.Rename(dir, s.Path("store")); err != nil && !s.Exists() {
		return err
	}
	return durable.SyncDir(s.Dir)
}

func (s Store) packsDir() string { return s.Path("store", "objects", "pack") }

// Lock takes the store's lock. Only whoever has it exclusively may remove content.
func (s Store) Lock(mode durable.Mode) (unlock func(), err error) {
	return durable.Lock(s.Path("lock"), mode)
}

// WithContent runs f on the content, under the store's lock.
func (s Store) WithContent(mode durable.Mode, f func(*gitobj.DB) error) error {
	unlock, err := s.Lock(mode)
	if err != nil {
		return err
	}
	defer unlock()
	if !s.Exists() {
		err = s.create()
	}
	// A store that cannot be written can still be read.
	if failure := os.MkdirAll(s.packsDir(), 0o700); err != nil || failure != nil && !durable.IsUnwritable(failure) {
		return cmp.Or(err, failure)
	}
	db, err := s.OpenContent()
	if err != nil {
		return err
	}
	defer db.Close()
	return f(db)
}

// OpenContent opens the content for reading. Its caller must hold the store's lock or the journal's.
func (s Store) OpenContent() (*gitobj.DB, error) { return gitobj.Open(s.packsDir()) }

// ContentBytes measures the space that the content takes.
func (s Store) ContentBytes() int64 { return SpaceIn(s.packsDir()) }

// Salvage adds all that can be read of some packs, which are named without their suffix.
func Salvage(db *gitobj.DB, packs []string) error {
	w, err := db.NewWriter()
	if err != nil {
		return err
	}
	defer w.Abort()
	for _, pack := range packs {
		if err := w.Salvage(pack); err != nil {
			return err
		}
	}
	return w.Finish()
}
