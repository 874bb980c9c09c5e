// Package engine is what the packages for the database engines have in common.
package engine

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// Server is a server as one user sees it. Its methods are called one at a time, with the name of a database.
type Server interface {
	// Probe returns a mark that changes whenever the database may have, and who else is there.
	Probe(ctx context.Context, name string) (mark string, _ Clients, _ error)
	// List returns the databases that the user may enter, without the server's own.
	List(ctx context.Context, name string) ([]string, error)
	// Read returns no objects for a database that does not exist.
	Read(ctx context.Context, name string, r *Reader) (objects.Set, []objects.Obstacle, error)
	// Write is that of a [resource.Database].
	Write(ctx context.Context, name string, c Change) error
	// Close ends the connection that it keeps for probes. A later call makes another.
	Close()
}

// Link is the way to a server.
type Link struct {
	database.Address
	// Made counts the connections of this process, in so far as the server counts them in [Clients].
	Made *atomic.Int64
}

// Tools returns what runs the engine's own programs for one of the server's databases.
func (l Link) Tools(name string) *tool.Client {
	l.Name = name
	return &tool.Client{Address: l.Address}
}

// Patience returns how long the server may take to let this process in.
// The way into a container is a program that its engine must start first, which takes seconds on a busy machine.
func (l Link) Patience() time.Duration {
	if l.Container != "" {
		return 5 * tool.Patience
	}
	return tool.Patience
}

// Dial makes a connection, and counts it.
func (l Link) Dial(ctx context.Context) (net.Conn, error) {
	conn, err := l.Tools(l.Name).Dial(ctx)
	if err == nil {
		l.Made.Add(1)
	}
	return conn, err
}

// Clients is what a server says of those that connect to it.
type Clients struct {
	// IsKnown is false if it does not say.
	IsKnown bool
	// Arrived is how many there have ever been.
	Arrived int64
	// Open has those that are connected and could write to the database, but for this process, by their ids.
	Open map[string]Client
}

// Client is one connection. The zero value stands for one of which nothing is known.
type Client struct {
	// Stamp changes with each statement.
	Stamp string
	// Idle is for how long it has done nothing, at least.
	Idle time.Duration
}

// LockPatience is how long a write waits for another client's transaction.
const LockPatience = 10 * time.Second

// ErrChanged is the failure of a write that finds other rows than it expects.
var ErrChanged = errors.New("someone is changing the same rows; undo again")

// Reader stores the rows that an engine reads, up to a limit.
type Reader struct {
	Content objects.Content
	// Left is how many more bytes it takes.
	Left     int64
	Previous objects.Set
}

// Counter returns a reader that only counts rows and sums them up.
func Counter() *Reader { return &Reader{Content: Nowhere{}, Left: 1 << 62} }

// Rows stores those that a function gives.
func (r *Reader) Rows(layout objects.Layout, each func(add func(objects.Row) error) error) (*objects.Rows, error) {
	w := objects.NewWriter(r.Content, layout)
	err := each(func(row objects.Row) error {
		if r.Left -= int64(len(row)); r.Left < 0 {
			return resource.ErrOverLimit
		}
		return w.Add(row)
	})
	rows, failure := w.Finish()
	if r.Left < 0 {
		return nil, resource.ErrOverLimit
	}
	return rows, errors.Join(err, failure)
}

// Unchanged returns the rows that an object had, if the server has given it the same mark as then. Otherwise it is nil.
func (r *Reader) Unchanged(name, mark string, layout objects.Layout) *objects.Rows {
	old := r.Previous[name]
	if mark == "" || old.Mark != mark || old.Rows == nil || !old.Rows.Fits(layout) {
		return nil
	}
	if slices.ContainsFunc(old.Rows.Chunks, func(c objects.Chunk) bool { return !r.Content.Has(c.ID) }) {
		return nil
	}
	old.Rows.Layout = layout
	r.Left -= old.Rows.Bytes
	return old.Rows
}

// Nowhere is content that keeps nothing.
type Nowhere struct{}

// Read implements [objects.Content].
func (Nowhere) Read(string) ([]byte, error) { return nil, errors.ErrUnsupported }

// Add implements [objects.Content].
func (Nowhere) Add([]byte) (string, error) { return "", nil }

// Has implements [objects.Content]. Nothing is read from it, so nothing can be missing.
func (Nowhere) Has(string) bool { return true }

// Change is what a database is, and what it is to become.
type Change struct {
	Content  objects.Content
	From, To objects.Set
}

// Edits calls f for each row to write in one object.
func (c Change) Edits(name string, f func(objects.Edit) error) error {
	return objects.Edits(c.Content, c.From[name].Rows, c.To[name].Rows, f)
}

// Refuse marks the failure of a write that has changed nothing. It returns nil for nil.
func Refuse(err error) error {
	if err == nil {
		return nil
	}
	return resource.Refused{Cause: err}
}

// CheckBeforeDropping returns nil if a database holds just what it is expected to, and a redo could bring that back.
func CheckBeforeDropping(ctx context.Context, s Server, name string, expected objects.Set) error {
	found, obstacles, err := s.Read(ctx, name, Counter())
	switch {
	case err != nil:
		return err
	case !found.IsSameAs(expected):
		return ErrChanged
	case len(obstacles) > 0:
		return errors.New("a redo could not bring it back: " + obstacles[0].Reason)
	}
	return nil
}

// ExplainSilence returns the failure to greet a server, in plain words if that has taken too long.
func ExplainSilence(greeting context.Context, err error) error {
	if errors.Is(greeting.Err(), context.DeadlineExceeded) {
		return errors.New("the server has not answered within the timeout")
	}
	return err
}

// Digest returns a short mark for a long one.
func Digest(mark string) string { return strconv.FormatUint(xxhash.Sum64String(mark), 36) }
