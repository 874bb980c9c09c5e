// Package mongo saves and restores a MongoDB database, with MongoDB's database tools.
package mongo

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// Database is one on a server.
type Database struct{ *tool.Client }

// Open contacts no server.
func Open(c *tool.Client) resource.Resource {
	c.Package = "MongoDB's database tools"
	return Database{c}
}

// call has the address in a file, since that holds the password.
func call(program string, a database.Address, args ...string) tool.Call {
	uri := url.URL{Scheme: "mongodb", Host: net.JoinHostPort(a.Host, strconv.Itoa(a.Port)), Path: "/"}
	// Without a direct connection, the server could name other machines to go to.
	options := url.Values{
		"directConnection":         {"true"},
		"serverSelectionTimeoutMS": {fmt.Sprint(tool.Patience.Milliseconds())},
	}
	if a.User != "" {
		uri.User = url.UserPassword(a.User, a.Password)
		options.Set("authSource", cmp.Or(a.AuthSource, a.Name))
	}
	if a.NeedsTLS {
		options.Set("tls", "true")
	}
	uri.RawQuery = options.Encode()
	return tool.Call{
		Names:  []string{program},
		Args:   append(args, "--config="+tool.ConfigFile),
		Config: "uri: " + strconv.Quote(uri.String()),
	}
}

// Save implements [resource.Whole].
func (d Database) Save(ctx context.Context, w io.Writer) (s resource.Summary, err error) {
	err = tool.Filter(func(stdout io.Writer) error {
		return d.Run(ctx, func(a database.Address) tool.Call {
			dump := call("mongodump", a, "--archive", "--numParallelCollections=1", "--db="+a.Name)
			dump.Stdout = stdout
			return dump
		})
	}, w, func(dump io.Reader) error { return summarize(bufio.NewReaderSize(dump, 256<<10), &s) })
	return s, err
}

// Restore implements [resource.Whole].
func (d Database) Restore(ctx context.Context, dump io.Reader, want, now resource.Summary) error {
	for name, part := range now.Parts {
		if _, isWanted := want.Parts[name]; isWanted || part.IsMinor {
			continue
		}
		// Importing nothing in its place is the tools' one way to drop a collection.
		err := d.Run(ctx, func(a database.Address) tool.Call {
			return call("mongoimport", a, "--drop", "--db="+a.Name, "--collection="+name)
		})
		if err != nil {
			return err
		}
	}
	if len(want.Parts) == 0 {
		return nil
	}
	return d.Run(ctx, func(a database.Address) tool.Call {
		restore := call("mongorestore", a, "--archive", "--drop", "--stopOnError", "--bypassDocumentValidation")
		restore.Stdin = dump
		return restore
	})
}
