package drivers

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/companion"
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/children"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// Database is one on a server. It implements [resource.Database].
type Database struct {
	Client  *Client
	Address database.Address
	// IsRemote and IsBystander are as in its description.
	IsRemote, IsBystander bool
}

// Describe implements [resource.Resource].
func (d Database) Describe() resource.Description {
	described := tool.Describe(string(d.Address.Kind), d.Address.String(), d.Address, d.IsRemote)
	described.ByObjects, described.IsBystander = true, d.IsBystander
	return described
}

func (d Database) call(ctx context.Context, call Call) (Reply, error) {
	call.Address, call.Password = d.Address, d.Address.Password
	return d.Client.call(ctx, call)
}

// Probe implements [resource.Database].
func (d Database) Probe(ctx context.Context) (resource.Status, error) {
	reply, err := d.call(ctx, Call{Verb: Probe})
	return reply.Status, err
}

// Read implements [resource.Database].
func (d Database) Read(ctx context.Context, r resource.Reading) (resource.Read, error) {
	reply, err := d.call(ctx, Call{Verb: Read, Reading: r})
	return reply.Read, err
}

// Write implements [resource.Database].
func (d Database) Write(ctx context.Context, w resource.Writing) error {
	_, err := d.call(ctx, Call{Verb: Write, Writing: w})
	return err
}

// Siblings returns the names of the databases on its server that its user may enter, which may include its own.
func (d Database) Siblings(ctx context.Context) ([]string, error) {
	reply, err := d.call(ctx, Call{Verb: List})
	return reply.Names, err
}

// Print writes a version in the form that its engine's client loads.
func (e Export) Print(w io.Writer) error {
	request, err := json.Marshal(e)
	if err != nil {
		return err
	}
	cmd, err := command(companion.ExportDatabase)
	if err != nil {
		return err
	}
	var said strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(request), w, &said
	if err := children.Run(cmd); err != nil {
		return errors.New(cmp.Or(strings.TrimPrefix(strings.TrimSpace(said.String()), "hermes-sh: "), err.Error()))
	}
	return nil
}
