package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/containers"
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// Client runs the programs for one database.
type Client struct {
	database.Address
	IsRemote bool
	// Package is what a person would install to get them.
	Package string

	// inside is the container that has them, once one is needed.
	inside *containers.Container
}

// Describe is that of a [resource.Resource].
func (c *Client) Describe() resource.Description {
	return Describe(string(c.Kind), c.String(), c.Address, c.IsRemote)
}

// Patience is how long a server may take to let a client in.
const Patience = 3 * time.Second

// Run makes a call for the address that the server has where the program runs. If this machine lacks
// the program, or has one that is too old, it is run in the server's container from then on.
func (c *Client) Run(ctx context.Context, callFor func(database.Address) Call) error {
	if err := c.Check(); err != nil {
		return err
	}
	if err := c.findNamedContainer(ctx); err != nil {
		return err
	}
	call := callFor(c.addressThere())
	err := Run(ctx, c.inside, call)
	if !isUnfit(err) || c.inside != nil || c.IsRemote || call.Stdin != nil {
		return c.Explain(err)
	}
	if unanswered := c.findContainer(ctx, call.Names); unanswered != nil {
		return c.Explain(fmt.Errorf("%w, and %w", err, unanswered))
	}
	if c.inside != nil {
		err = Run(ctx, c.inside, callFor(c.addressThere()))
	}
	return c.Explain(err)
}

// Output is Run for a program that prints little.
func (c *Client) Output(ctx context.Context, callFor func(database.Address) Call) (string, error) {
	var out strings.Builder
	err := c.Run(ctx, func(a database.Address) Call {
		call := callFor(a)
		call.Stdout = &out
		return call
	})
	return strings.TrimSpace(out.String()), err
}

func isUnfit(err error) bool {
	return errors.Is(err, ErrMissing) || err != nil && strings.Contains(err.Error(), "version mismatch")
}

// Explain adds to a failure what would mend it.
func (c *Client) Explain(err error) error {
	if err == nil {
		return nil
	}
	fix := resource.FixFor(err)
	switch text := strings.ToLower(err.Error()); {
	case fix != "":
	case isUnfit(err):
		fix = "install " + c.Package + ", as new as the server"
	case wild.OneOf(text, "*password*", "*access denied*", "*auth*", "*wrongpass*", "*role * does not exist*"):
		fix = "correct the user and the password in " + cmp.Or(c.Source, "the environment")
	case wild.OneOf(text, "*refused*", "*can't connect*", "*no such file*"):
		fix = "start the server"
	case wild.OneOf(text, "*timeout*", "*timed out*", "*lost connection*"):
		fix = "see why the server does not answer"
	case strings.Contains(text, "permission denied"):
		fix = "give an address whose user owns the database"
	}
	return &resource.Fixable{Cause: err, Fix: fix}
}

func (c *Client) addressThere() database.Address {
	a := c.Address
	if c.inside == nil || c.Container != "" || c.inside.SharesNetwork {
		return a
	}
	if !a.IsLoopback() {
		a.Host = "127.0.0.1" // It is the container's own address.
		return a
	}
	a.Host, a.Port = "127.0.0.1", c.inside.Ports[a.Port]
	return a
}

// findNamedContainer finds the one that the address names, if it names one.
func (c *Client) findNamedContainer(ctx context.Context) error {
	if c.Container == "" || c.inside != nil {
		return nil
	}
	if unanswered := c.findContainer(ctx, nil); unanswered != nil {
		return &resource.Fixable{Cause: unanswered, Fix: "see why it does not answer"}
	}
	if c.inside == nil {
		return &resource.Fixable{Cause: fmt.Errorf("the container %s is not running", c.Container), Fix: "start it"}
	}
	return nil
}

// findContainer sets inside to the server's, if it has one. One that shares this machine's network must listen on
// the port, and have a program. It fails if none is found and an engine did not answer.
func (c *Client) findContainer(ctx context.Context, names []string) error {
	all, unanswered := containers.Running(ctx)
	for _, running := range all {
		isIt := running.IsCalled(c.Container) || c.Container != "" && running.Serves(c.Container, c.Project)
		if c.Container == "" && !c.IsSocket() {
			isIt = c.IsLoopback() && running.Ports[c.Port] != 0 || running.IP == c.Host ||
				running.ListensOn(c.Port) && Run(ctx, &running, Call{Names: names, Args: []string{"--version"}}) == nil
		}
		if isIt {
			c.inside = &running
			return nil
		}
	}
	return unanswered
}
