// Package resource is the seam for what can be saved, compared and restored besides files, such as
// a database. A new kind implements [Whole] in a folder of its own, and gets a line in package kinds.
//
// A session's [Log] has each version of each resource, and says which command made it.
package resource

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Ref names a resource.
type Ref struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func (r Ref) String() string { return r.Kind + " " + r.Name }

// Description is what is written down of a resource.
type Description struct {
	Ref
	// Locator lets its kind find it again. It holds no secret.
	Locator json.RawMessage `json:"locator,omitempty"`
	// IsRemote says that it is not on this machine.
	IsRemote bool `json:"remote,omitempty"`
	// IsBystander says that it is saved only for being on the same server as another.
	IsBystander bool `json:"bystander,omitempty"`
	// ByObjects says that it is a [Database].
	ByObjects bool `json:"by_objects,omitempty"`
}

// Resource is something that can be saved, compared and restored. It is a [Whole] or a [Database].
type Resource interface {
	Describe() Description
}

// Whole is a resource that is saved and restored in one piece.
type Whole interface {
	Resource
	// Save writes all that Restore needs, and sums it up.
	Save(context.Context, io.Writer) (Summary, error)
	// Restore makes it as it was when a dump was saved. Now is how it has just been found.
	Restore(ctx context.Context, dump io.Reader, want, now Summary) error
}

// Opener finds a resource again.
type Opener func(Description) (Resource, error)

// Fixable is a failure that a person can do something about.
type Fixable struct {
	Cause error
	// Fix says what.
	Fix string
}

func (f *Fixable) Error() string { return f.Cause.Error() }

func (f *Fixable) Unwrap() error { return f.Cause }

// FixFor returns what would mend a failure, or "".
func FixFor(err error) string {
	if fixable, isOne := errors.AsType[*Fixable](err); isOne {
		return fixable.Fix
	}
	return ""
}

// Foreseen is a resource that a program is about to change.
type Foreseen struct {
	// Before stands for it until the program starts, and After once that has ended. Either may know
	// something of it already, which saves asking its server.
	Before, After Resource
	// Caveat says what a restore would not bring back. Loss does too, if that is data: then there is no way back.
	Caveat, Loss string
	// Folder, if not empty, is where it is kept on this machine. Its files need no saving of their own.
	Folder string
}

// MostForeseen is how many resources of one program are saved.
const MostForeseen = 200

// ErrTooMany is the failure for a program that changes more.
var ErrTooMany = fmt.Errorf("it changes more than %d things", MostForeseen)

// Unknown stands for whatever a program changes, if that could not be found out.
type Unknown struct {
	Ref
	Cause error
}

// Describe implements [Resource].
func (u Unknown) Describe() Description { return Description{Ref: u.Ref} }

// Save implements [Whole].
func (u Unknown) Save(context.Context, io.Writer) (Summary, error) { return Summary{}, u.Cause }

// Restore implements [Whole].
func (u Unknown) Restore(context.Context, io.Reader, Summary, Summary) error { return u.Cause }
