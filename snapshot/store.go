package snapshot

import (
	"io/fs"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/keep"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Options are a store's limits. A zero field takes the default in its comment.
type Options struct {
	// MaxCheckpoints is how many routine checkpoints a project keeps (20).
	MaxCheckpoints int
	// MaxBytes is the size of the whole store (a tenth of the free space, from 500 MiB to 20 GiB).
	MaxBytes int64
	// MaxFileBytes is the size of the largest file saved merely for being in
	// the project (10 MiB). Targets are saved at any size that fits.
	MaxFileBytes int64
	// Retention is how long a checkpoint is kept (7 days).
	Retention time.Duration
	// Budget is the time that saving a project's files may take (10 s). Past
	// it, only the targets are saved.
	Budget time.Duration
	// Progress, if not nil, is told now and then how far a checkpoint or a restore is.
	Progress func(done, total int)
	// Warn, if not nil, is told when damaged checkpoints are passed over.
	Warn func(message string)
}

// Store is a folder of checkpoints.
type Store struct {
	whole       store.Store
	checkpoints *checkpoint.Store
}

// Open returns the store in a folder, which is created when first needed.
func Open(dir string, opts Options) *Store {
	s := keep.Open(dir, store.Limits{
		MaxCheckpoints: opts.MaxCheckpoints,
		MaxBytes:       opts.MaxBytes,
		MaxFileBytes:   opts.MaxFileBytes,
		Retention:      opts.Retention,
		Budget:         opts.Budget,
	})
	s.Progress, s.Warn = opts.Progress, opts.Warn
	return &Store{s, checkpoint.In(s)}
}

// Take saves the targets, and the project's files if this is the turn's first
// checkpoint there. It is no error when some targets cannot be saved: they are
// listed in the result's Unsaved.
func (s *Store) Take(req Request) (Taken, error) {
	taken, err := s.checkpoints.Take(req.forEngine())
	return Taken{Step: stepOf(taken.Step), Kept: taken.Kept, PruneDue: taken.PruneDue, stored: taken}, err
}

// Discard takes back a step whose command is not going to run after all. It
// does nothing if the turn has had another step since.
func (s *Store) Discard(t Taken) error { return s.checkpoints.Discard(t.stored) }

// Has reports whether a project has a checkpoint for a turn.
func (s *Store) Has(project, turn string) bool { return s.checkpoints.Has(project, turn) }

// All returns the checkpoints of every project.
func (s *Store) All() (History, error) {
	all, err := s.checkpoints.All()
	return convertEach(all, checkpointOf), err
}

// List returns the checkpoints that concern someone working in dir: those of
// its project, which may be empty, and those of a project that has vanished
// from here.
func (s *Store) List(dir, project string) (History, error) {
	listed, err := s.checkpoints.List(dir, project)
	return convertEach(listed, checkpointOf), err
}

// MarkInactive says whether the turns of some checkpoints have been undone by other means.
func (s *Store) MarkInactive(ids []string, isInactive bool) error {
	return s.checkpoints.MarkInactive(ids, isInactive)
}

// ReadFile returns what a step holds at an absolute path: a file's content or a link's text,
// and its mode. The error is [fs.ErrNotExist] if it holds neither there.
func (s *Store) ReadFile(step Step, path string) (content []byte, mode fs.FileMode, err error) {
	return s.checkpoints.ReadFile(step.forEngine(), path)
}

// Files returns the paths of the files and links that a step holds at or beneath a path.
func (s *Store) Files(step Step, path string) ([]string, error) {
	return s.checkpoints.Files(step.forEngine(), path)
}

// Status returns the store's size and contents.
func (s *Store) Status() (Status, error) {
	status, err := s.checkpoints.Status()
	return Status(status), err
}

// Prune applies the limits on age, count and size, and frees the space.
// What was deleted unasked gives way to nothing but age.
func (s *Store) Prune() (Pruned, error) { return pruned(keep.Prune(s.whole)) }

// Tidy is a quicker Prune, for frequent use: it may leave a hundredth of the
// space that it could free.
func (s *Store) Tidy() (Pruned, error) { return pruned(keep.PruneQuickly(s.whole)) }

// Forget purges from every checkpoint what it holds at an absolute path, and
// the same content under any other name. What is damaged cannot be edited, and is
// left as it is: [Store.Status] lists that.
func (s *Store) Forget(path string) (Pruned, error) { return pruned(keep.Forget(s.whole, path)) }

func pruned(done keep.Removed, err error) (Pruned, error) {
	return Pruned{Checkpoints: done.Checkpoints, FreedBytes: done.FreedBytes}, err
}

// Repair reads the whole store, and saves all that is sound, also from the stores that
// earlier releases set aside. It deletes nothing that it could not use.
func (s *Store) Repair() (Repaired, error) {
	done, err := keep.Repair(s.whole)
	return Repaired{
		Sound:     done.Sound,
		Recovered: done.Recovered,
		Dropped:   done.Dropped,
		Lost:      convertEach(done.Lost, unsavedOf),
		SetAside:  done.SetAside,
	}, err
}

// Clear deletes every checkpoint.
func (s *Store) Clear() error { return keep.Clear(s.whole) }
