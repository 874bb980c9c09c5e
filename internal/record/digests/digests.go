// Package digests keeps a digest of each secret that a session has known. It stores no value.
package digests

import (
	"errors"
	"fmt"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// List is that of one session. Several processes may add to it.
type List struct {
	path string
	// salt keeps one guess from being tried on all sessions at once.
	salt string
}

// Of returns a session's list. It is empty if nothing was ever added.
func Of(sessions journal.Store, id string) List { return List{sessions.SecretsPath(id), id} }

// Add notes the secrets that the list lacks.
func (l List) Add(known []secrets.Secret) error {
	if len(known) == 0 {
		return nil
	}
	isListed := map[string]bool{}
	// What a damaged line held is added again.
	if _, err := store.ReadLog(l.path, func(d *secrets.Digest) { isListed[d.Sum] = true }); err != nil {
		return err
	}
	var added []secrets.Digest
	for _, s := range known {
		if d, hasOne := s.Digest(l.salt); hasOne && !isListed[d.Sum] {
			added = append(added, d)
		}
	}
	if len(added) == 0 {
		return nil
	}
	log, err := store.OpenLog[secrets.Digest](l.path)
	if err != nil {
		return err
	}
	return errors.Join(log.Add(added...), log.File.Close())
}

// Extend returns a finder that knows the listed secrets too. With an error, it knows those that could be read.
func (l List) Extend(finder *secrets.Finder) (*secrets.Finder, error) {
	salt, all, err := l.Read()
	return finder.WithDigests(salt, all), err
}

// Read returns the digests and their salt. With an error, it returns those that could be read.
func (l List) Read() (salt string, all []secrets.Digest, _ error) {
	damaged, err := store.ReadLog(l.path, func(d *secrets.Digest) { all = append(all, *d) })
	if err == nil && damaged > 0 {
		err = fmt.Errorf("the session's list of secrets is damaged in %s", display.Count(damaged, "place"))
	}
	return l.salt, all, err
}
