// Package api says what is needed of a cloud, and how its faults are told apart.
package api

import (
	"context"
	"fmt"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

// Cloud is an account at a service. Its methods may be called concurrently.
type Cloud interface {
	// Acquire finds, wakes or makes a sandbox.
	Acquire(context.Context, service.Order) (Sandbox, error)
	// List returns the owner's sandboxes.
	List(context.Context) ([]service.Sandbox, error)
	// Stop ends one. It is no error if that has ended.
	Stop(ctx context.Context, name string, deletesDisk bool) error
}

// Sandbox is one that runs. Its methods return [service.ErrGone] once it does not.
type Sandbox interface {
	// Run returns the stdout of a line of sh, which has only letters, digits, spaces and +/=|-.
	Run(ctx context.Context, line string) (string, error)
	Upload(ctx context.Context, path string, data []byte) error
	Download(ctx context.Context, path string) ([]byte, error)
	// Extend gives it its whole lifetime again.
	Extend(context.Context) error
	// Leave is called last, when hermes-sh has gone.
	Leave(context.Context) error
}

// Passing is a fault that may be over at the next try.
type Passing struct {
	Cause error
	// After is how long the service asks to be left alone.
	After time.Duration
}

func (p Passing) Error() string { return p.Cause.Error() }

func (p Passing) Unwrap() error { return p.Cause }

// Rejected returns the error for credentials that a service does not take.
func Rejected(said, variables string) error {
	return fmt.Errorf("the credentials were rejected (%s); set %s, in the environment or in $HERMES_HOME/.env",
		said, variables)
}

// Missing returns the error for credentials that are not set.
func Missing(variables string) error {
	return fmt.Errorf("there are no credentials; set %s, in the environment or in $HERMES_HOME/.env", variables)
}

// Pause waits, unless the call is given up first.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
