package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Store is the checkpoints of a store.
type Store struct{ store.Store }

// In returns the checkpoints of a store.
func In(s store.Store) *Store { return &Store{s} }

// repo is the open repository, under the store's lock.
type repo struct {
	*Store
	db *gitobj.DB
	// damagedRefs are the paths of those that [repo.all] could not read.
	damagedRefs []string
	// held is what [Held] has returned, while the checkpoints are being rewritten.
	held map[gitobj.ID]bool
}

// with runs f on the open repository.
func (s *Store) with(mode durable.Mode, f func(*repo) error) error {
	return s.WithContent(mode, func(db *gitobj.DB) error {
		if err := s.unpackRefs(); err != nil {
			return fmt.Errorf("git has packed the store's refs, and they cannot be unpacked: %w", err)
		}
		// A store that cannot be written can still be read without these parts.
		if err := s.mendLayout(); err != nil && !durable.IsUnwritable(err) {
			return err
		}
		return f(&repo{Store: s, db: db})
	})
}

const asidePrefix = "damaged-"

const asideTime = "20060102T150405.000000000"

// SetAsides returns the folders of what a repair could not use.
func (s *Store) SetAsides() []string {
	entries, _ := os.ReadDir(s.Dir)
	var found []string
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), asidePrefix) {
			found = append(found, s.Path(e.Name()))
		}
	}
	return found
}

// Status describes a store.
type Status struct {
	// Dir is the git repository.
	Dir             string
	Bytes, MaxBytes int64
	Checkpoints     int
	Projects        []string
	// Damaged lists the folders in which damaged parts were set aside.
	Damaged []string
	// NeedsRepair lists the parts of the store that cannot be read.
	NeedsRepair []string
}

// Status returns the store's size and contents.
func (s *Store) Status() (Status, error) {
	status := Status{Dir: s.Path("store"), MaxBytes: s.MaxBytes}
	if !s.Exists() {
		return status, nil
	}
	err := s.with(durable.Shared, func(r *repo) error {
		all, err := r.listed()
		status.Bytes, _ = r.db.Size()
		status.Checkpoints = len(all)
		status.NeedsRepair = r.damage()
		for _, c := range all {
			if c.Project != "" && !slices.Contains(status.Projects, c.Project) {
				status.Projects = append(status.Projects, c.Project)
			}
		}
		return err
	})
	status.Damaged = s.SetAsides()
	return status, err
}

// Clear deletes every checkpoint.
func (s *Store) Clear() error {
	unlock, err := s.Lock(durable.Exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	if s.Exists() {
		// Moved first, so that an interrupted clear leaves no half of a repository.
		if err := errors.Join(os.RemoveAll(s.Path("tmp")), os.Rename(s.Path("store"), s.Path("tmp"))); err != nil {
			return err
		}
	}
	for _, dir := range append(s.SetAsides(), s.Path("tmp"), s.Path("cache")) {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}
