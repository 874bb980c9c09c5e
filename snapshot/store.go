package snapshot

import (
	"github.com/hermes-sh/hermes-sh/snapshot/earlier"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/keep"
)

// Store is a folder of checkpoints. It has the methods of a [checkpoint.Store], such as Take and List.
type Store struct{ *checkpoint.Store }

// Open returns the store in a folder, which is created when first needed.
func Open(dir string, opts Options) *Store { return &Store{checkpoint.In(keep.Open(dir, opts))} }

// List returns the checkpoints that concern someone working in a folder of a project, which may be "".
// It first brings up to date what an earlier release has stored.
func (s *Store) List(dir, project string) (History, error) {
	if err := earlier.Migrate(s.Store.Store); err != nil {
		return nil, err
	}
	return s.Store.List(dir, project)
}

// Prune applies the limits on age, count and size, and frees the space.
// What was deleted unasked gives way to nothing but age.
func (s *Store) Prune() (keep.Removed, error) { return keep.Prune(s.Store.Store) }

// Forget purges from every checkpoint what it holds at an absolute path, and the same content
// under any other name. What is damaged cannot be edited, and is left as it is.
func (s *Store) Forget(path string) (keep.Removed, error) { return keep.Forget(s.Store.Store, path) }

// Repair reads the whole store, and saves all that is sound. It deletes nothing that it could not use.
func (s *Store) Repair() (checkpoint.Repaired, error) { return keep.Repair(s.Store.Store) }

// Clear deletes all that is in the store.
func (s *Store) Clear() error { return keep.Clear(s.Store.Store) }
