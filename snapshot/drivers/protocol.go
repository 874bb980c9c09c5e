// Package drivers reaches databases through hermes-sh-connect, which has the engines' drivers. One such process
// answers all the calls of this one, as JSON values on its stdin and stdout, and ends when its stdin does.
package drivers

import (
	"errors"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// Verb says what a call asks for.
type Verb string

// The verbs.
const (
	Probe Verb = "probe"
	Read  Verb = "read"
	Write Verb = "write"
	// List asks for the databases on the server that the user may enter.
	List Verb = "list"
	// Cancel gives up the call with the same ID. It has no reply of its own.
	Cancel Verb = "cancel"
)

// Call is a request about one database.
type Call struct {
	ID       int
	Verb     Verb
	Address  database.Address
	Password string
	// OwnConnections is how many the session has made to that server so far.
	OwnConnections int64
	Reading        resource.Reading
	Writing        resource.Writing
}

// Reply is the answer to the call with the same ID.
type Reply struct {
	ID      int
	Status  resource.Status
	Read    resource.Read
	Names   []string
	Failure *Failure
}

// Export is what the companion is given to write a version in the form that its engine's client loads.
type Export struct {
	Kind    database.Kind
	Name    string
	Store   string
	Objects objects.Set
}

// Failure is an error on its way between the two programs.
type Failure struct {
	Text, Fix string
	// WasRefused is as in [resource.Refused], and IsStoreFull as in [gitobj.ErrLimit].
	WasRefused, IsStoreFull bool
}

// FailureOf returns nil for nil.
func FailureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	_, wasRefused := errors.AsType[resource.Refused](err)
	return &Failure{err.Error(), resource.FixFor(err), wasRefused, errors.Is(err, gitobj.ErrLimit)}
}

func (f *Failure) err() error {
	switch {
	case f == nil:
		return nil
	case f.IsStoreFull:
		return gitobj.ErrLimit
	case f.WasRefused:
		return resource.Refused{Cause: errors.New(f.Text)}
	}
	return &resource.Fixable{Cause: errors.New(f.Text), Fix: f.Fix}
}
