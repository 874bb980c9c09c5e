package keep

import (
	"errors"
	"math"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/files/scanner"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Prune applies a store's limits on age, count and size, and frees the space.
//
// When the store is too large, the versions in between go first, those of the file that frees most before
// the others. Then checkpoints do. The version that a session first found of a file, and what was deleted
// unasked, give way to nothing but age.
func Prune(s store.Store) (Removed, error) { return prune(s, 0, true) }

// PruneQuickly is for frequent use. It may leave a hundredth of the space that it could free.
func PruneQuickly(s store.Store) (Removed, error) { return prune(s, 0, false) }

// prune also tries to leave room for so many bytes.
func prune(s store.Store, room int64, isThorough bool) (done Removed, err error) {
	before := s.Bytes()
	// On a full disk packing fails, and the rest matters all the more.
	packErr := journal.In(s).Pack()
	err = journal.In(s).Exclusively(func(t *journal.Tidier) (err error) {
		p := pruner{Tidier: t, limit: max(s.MaxBytes-room, 0)}
		p.how = checkpoint.Pruning{SparesNewest: room == 0, IsThorough: isThorough, Held: heldIn(s)}
		done.Sessions, err = t.AgeOut()
		err = errors.Join(err, scanner.In(s).DropIdle(surveyLasts), p.pruneCheckpoints(math.MaxInt64))
		if p.excess() > 0 {
			err = errors.Join(err, scanner.In(s).DropIdle(0), p.pruneCheckpoints(math.MaxInt64))
		}
		if p.excess() > 0 {
			err = errors.Join(err, p.dropMiddleVersions())
		}
		if p.excess() > 0 {
			err = errors.Join(err, p.pruneCheckpoints(p.limit-s.JournalBytes()))
		}
		done.Checkpoints = p.removed
		done.FreedBytes = max(before-s.Bytes(), 0)
		return err
	})
	return done, errors.Join(packErr, err)
}

type pruner struct {
	*journal.Tidier
	limit int64
	how   checkpoint.Pruning
	// removed counts the checkpoints that have gone.
	removed int
}

func (p *pruner) excess() int64 { return p.Bytes() - p.limit }

// pruneCheckpoints also frees the content that no session needs any more.
func (p *pruner) pruneCheckpoints(bytes int64) error {
	p.how.Bytes = bytes
	pruned, err := checkpoint.In(p.Store.Store).Prune(p.how)
	p.removed += pruned.Checkpoints
	return err
}

// dropMiddleVersions may take several rounds, since content that something else needs too frees nothing.
func (p *pruner) dropMiddleVersions() error {
	p.how.IsThorough = true
	middle, err := p.MiddleVersions()
	for excess := p.excess(); excess > 0 && len(middle) > 0; excess = p.excess() {
		n := 0
		for ; excess > 0 && n < len(middle); n++ {
			excess -= middle[n].Bytes
		}
		err = errors.Join(err, p.Drop(middle[:n]), p.pruneCheckpoints(math.MaxInt64))
		middle = middle[n:]
	}
	return err
}

// surveyLasts is how long a project's latest survey is kept, to make its next one quick.
const surveyLasts = 24 * time.Hour
