package resource

import (
	"context"
	"errors"
	"strings"

	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// Database is a resource whose versions are sets of objects. An undo merges them, and writes only what differs.
type Database interface {
	Resource
	Probe(context.Context) (Status, error)
	// Read saves the objects as they are now.
	Read(context.Context, Reading) (Read, error)
	// Write turns one version into another. It touches only what differs between the two, and fails where someone has
	// changed that meanwhile. Its error is [Refused] if it has changed nothing.
	Write(context.Context, Writing) error
}

// Status is what a server says of a database without reading it.
type Status struct {
	// Mark changes whenever the database may have. With "", that cannot be told.
	Mark string
	// Witness changes whenever a client that is not the session's may have been at work. With "", that cannot be told.
	Witness string
}

// Reading says how a database is read.
type Reading struct {
	// Store is the folder of the one that gets the rows. With "", they are only counted.
	Store string
	// Room is how much may be added to it, and MaxBytes how large the rows may be.
	Room, MaxBytes int64
	// Previous has objects that need not be read again, if the server can prove that they are unchanged.
	Previous objects.Set
}

// Read is the result of a [Reading].
type Read struct {
	Summary
	// Added is the space that it has taken in the store.
	Added int64
}

// Writing says what a database is to become. The rows of both versions are in the store in a folder.
type Writing struct {
	Store    string
	From, To objects.Set
}

func (l Log) readDatabase(ctx context.Context, packs *objects.Packs, d Database, r Reading) (Summary, error) {
	if err := l.store.MayWrite(); err != nil {
		return Summary{}, err
	}
	r.Store, r.Room = l.store.Dir, packs.Room-packs.Added
	read, err := d.Read(ctx, r)
	if err != nil {
		return Summary{}, err
	}
	packs.Added += read.Added
	return read.Summary, packs.Flush()
}

// saveDatabase completes an entry with a database as it is now, and writes it.
func (w Watcher) saveDatabase(ctx context.Context, h *history, d Database, e entry) error {
	return w.withPacks(func(packs *objects.Packs) error {
		// Another project's database must leave room for this one's files.
		if e.IsBystander && h.latest() == nil {
			packs.Room -= w.store.MaxBytes / 2
		}
		previous := h.latestSummary(packs)
		now, err := w.readDatabase(ctx, packs, d, Reading{MaxBytes: w.MaxBytes, Previous: previous.Objects})
		if err != nil {
			return err
		}
		if e.Command != "" && h.latest() != nil {
			// Someone may have written while it was being read.
			status, err := d.Probe(ctx)
			e.IsShared = err != nil || status.Witness == "" || status.Witness != h.witness
		}
		return w.addVersion(packs, h, now, e)
	})
}

// latestSummary returns the zero value if there is none that can be read.
func (h *history) latestSummary(packs *objects.Packs) (s Summary) {
	if latest := h.latest(); latest != nil {
		s, _ = readSummary(packs.DB, latest.Version) // Then all is read anew.
	}
	return s
}

// Check returns nil if all that some harm can do to a database could be taken back. The words are as in
// [objects.Obstacle.IsHitBy].
func (s Summary) Check(harm objects.Harm, words []string) error {
	for _, o := range s.Obstacles {
		if o.IsHitBy(harm, words) {
			return &Fixable{errors.New(o.Reason), o.Fix}
		}
	}
	return nil
}

// whyLost says why some of the changes to a version cannot be taken back, or returns "".
func (s Summary) whyLost(changes []Change) string {
	for _, c := range changes {
		harm := objects.ToRows
		words := strings.FieldsFunc(c.Name, func(r rune) bool { return strings.ContainsRune(" .(", r) })
		if c.Name == "" {
			harm = objects.ToDatabase
		} else if c.Kind == Deleted || len(c.DroppedColumns) > 0 {
			harm = objects.ToObjects
		}
		if err := s.Check(harm, words); err != nil && c.Kind != Created {
			return err.Error()
		}
	}
	return ""
}
