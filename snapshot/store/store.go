// Package store is the folder that has all saved content. Each content is there once, in a bare git
// repository, whether a checkpoint or a session needs it. It also has the format of the logs.
package store

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
)

// Limits say how much is kept. A zero field takes the default in its comment.
type Limits struct {
	// MaxCheckpoints is how many routine checkpoints a project keeps (20).
	MaxCheckpoints int
	// MaxBytes is the size of the whole store, with the journal (see [DefaultBytes]).
	MaxBytes int64
	// MaxFileBytes is the size of the largest file that is saved merely for being in the project (10 MiB).
	MaxFileBytes int64
	// Retention is how long a checkpoint or a session is kept (7 days).
	Retention time.Duration
	// Budget is the time that saving a project may take (10 s).
	Budget time.Duration
}

// Store is where things are saved. Its folders are made when they are first needed.
type Store struct {
	// Dir has the repository, and JournalDir a folder for each session.
	Dir, JournalDir string
	Limits

	// Progress, if not nil, is told now and then how far a checkpoint or an undo is.
	Progress func(done, total int)
	// Warn, if not nil, is told when something damaged is passed over.
	Warn func(message string)
	// MakeRoom, if not nil, frees so many bytes if it can. No lock may be held when it is called.
	MakeRoom func(bytes int64) error
	// BeforeWrite, if not nil, is called before each write. Tests stop the process there, or fail the write.
	BeforeWrite func() error
}

// At returns the store in a folder. That of hermes-sh itself has its journal beside it, and any other within.
func At(dir string, limits Limits) Store {
	limits.MaxCheckpoints = cmp.Or(limits.MaxCheckpoints, 20)
	limits.MaxBytes = cmp.Or(limits.MaxBytes, DefaultBytes(disk.FreeBytes(dir)))
	limits.MaxFileBytes = cmp.Or(limits.MaxFileBytes, 10<<20)
	limits.Retention = cmp.Or(limits.Retention, 7*24*time.Hour)
	limits.Budget = cmp.Or(limits.Budget, 10*time.Second)
	s := Store{Dir: dir, JournalDir: filepath.Join(dir, "journal"), Limits: limits}
	if strings.HasSuffix(filepath.Clean(dir), "/sh/checkpoints") {
		s.JournalDir = filepath.Join(dir, "..", "journal")
	}
	return s
}

// Path returns that of something in the store's folder.
func (s Store) Path(parts ...string) string {
	return filepath.Join(append([]string{s.Dir}, parts...)...)
}

// MayWrite must be asked before each write to the store, or to a file that is being restored.
func (s Store) MayWrite() error {
	if s.BeforeWrite == nil {
		return nil
	}
	return s.BeforeWrite()
}

// DefaultBytes returns the size of a store on a disk with so much free space: a tenth of that, at least
// 500 MiB and at most 20 GiB.
func DefaultBytes(free int64) int64 { return min(max(free/10, 500<<20), 20<<30) }
