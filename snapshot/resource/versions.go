package resource

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// This file stores the versions of resources, and reads them.

// Version is one state of a resource, as ids of the store's content.
type Version struct {
	// ID is that of its summary's content.
	ID string `json:"id"`
	// Chunks are those of its dump. A database's are listed in its summary.
	Chunks []string `json:"chunks,omitempty"`
	// Added is the space that it took when it was saved.
	Added int64 `json:"added"`
}

// ErrOverLimit is the failure for a resource that is too large to be saved.
var ErrOverLimit = &Fixable{errors.New("it is larger than checkpoints.database_mb"), "raise checkpoints.database_mb"}

// mostChanges is how many of a version's changes are written down.
const mostChanges = 100

// withPacks runs f on the store's content, which nothing can remove meanwhile.
func (l Log) withPacks(f func(*objects.Packs) error) error {
	return l.store.WithContent(durable.Shared, func(db *gitobj.DB) error {
		packs := &objects.Packs{DB: db, Room: l.store.MaxBytes - l.store.Usage().Bytes}
		defer packs.Close()
		return f(packs)
	})
}

// saveWhole completes an entry with a resource as it is now, and writes it.
func (l Log) saveWhole(ctx context.Context, h *history, r Whole, e entry, limit int64) (now Summary, err error) {
	err = l.withPacks(func(packs *objects.Packs) error {
		chunker := objects.NewChunker(packs)
		now, err = dump(ctx, r, chunker, limit)
		chunks, failure := chunker.Finish()
		if err = cmp.Or(failure, err); err != nil {
			return err
		}
		return l.addVersion(packs, h, now, e, chunks...)
	})
	return now, err
}

// dump has a resource write at most so many bytes.
func dump(ctx context.Context, r Whole, to io.Writer, limit int64) (Summary, error) {
	limited := &limitedWriter{to, limit}
	s, err := r.Save(ctx, limited)
	if limited.left < 0 {
		return s, ErrOverLimit
	}
	return s, err
}

type limitedWriter struct {
	to   io.Writer
	left int64
}

func (w *limitedWriter) Write(data []byte) (int, error) {
	if w.left -= int64(len(data)); w.left < 0 {
		return 0, ErrOverLimit
	}
	return w.to.Write(data)
}

// addVersion completes an entry with a version, and writes it. A database's version that holds no news takes the
// latest one's place, since it has newer marks. Any other is then not stored.
func (l Log) addVersion(packs *objects.Packs, h *history, now Summary, e entry, dump ...objects.Chunk) (err error) {
	e.Op = opVersion
	if latest := h.latest(); latest == nil {
		e.Command = ""
	} else if before, err := readSummary(packs.DB, latest.Version); err == nil {
		changes, err := changesBetween(packs, before, now, time.Now())
		e.Reason = before.whyLost(changes)
		e.Changes = changes[:min(len(changes), mostChanges)]
		if err == nil && len(changes) == 0 {
			e = entry{Op: opSame, Mark: e.Mark, Witness: e.Witness}
		}
	}
	if e.Op == opSame && !h.ByObjects {
		return l.write(h, e)
	}
	if e.Version, err = l.storeSummary(packs, now); err != nil {
		return err
	}
	for _, chunk := range dump {
		e.Version.Chunks = append(e.Version.Chunks, chunk.ID)
	}
	if e.Op == opSame {
		e.Version.Added += h.latest().Version.Added
		if e.Version.ID == h.latest().Version.ID {
			e.Version = nil
		}
	}
	return l.write(h, e)
}

func (l Log) storeSummary(packs *objects.Packs, s Summary) (*Version, error) {
	data, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	id := gitobj.Sum(gitobj.Blob, data).String()
	if !packs.Has(id) {
		if _, err := packs.Add(data); err != nil {
			return nil, err
		}
	}
	if err := l.store.MayWrite(); err != nil {
		return nil, err
	}
	err = packs.Flush()
	return &Version{ID: id, Added: packs.Added}, err
}

// SummaryOf returns what a version holds.
func (l Log) SummaryOf(v *Version) (s Summary, err error) {
	err = l.withPacks(func(packs *objects.Packs) error {
		s, err = readSummary(packs.DB, v)
		return err
	})
	return s, err
}

func readSummary(db *gitobj.DB, v *Version) (s Summary, err error) {
	var data bytes.Buffer
	if err := copyChunks(&data, db, []string{v.ID}); err != nil {
		return s, err
	}
	err = json.Unmarshal(data.Bytes(), &s)
	return s, err
}

func copyChunks(w io.Writer, db *gitobj.DB, chunks []string) error {
	for _, chunk := range chunks {
		id, err := gitobj.ParseID(chunk)
		if err = cmp.Or(err, db.Copy(w, id)); err != nil {
			return err
		}
	}
	return nil
}
