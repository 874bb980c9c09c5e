// Package postgres saves and restores a PostgreSQL database, with pg_dump and psql.
package postgres

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// Database is one on a server.
type Database struct{ *tool.Client }

// Open contacts no server.
func Open(c *tool.Client) resource.Resource {
	c.Package = "PostgreSQL's psql and pg_dump"
	return Database{c}
}

func psql(a database.Address, args ...string) tool.Call {
	return tool.PostgresCall("psql", a,
		append(args, "--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1")...)
}

func (d Database) query(ctx context.Context, sql string) (string, error) {
	return d.Output(ctx, func(a database.Address) tool.Call { return psql(a, "--command", sql) })
}

// onServer runs a statement in the database that every server has.
func (d Database) onServer(ctx context.Context, sql string) (string, error) {
	return d.Output(ctx, func(a database.Address) tool.Call {
		a.Name = "postgres"
		return psql(a, "--command", sql)
	})
}

// isAbsent reports whether a failure to connect is for want of the database. Its words depend on the server's language.
func (d Database) isAbsent(ctx context.Context, err error) bool {
	if err == nil || !strings.Contains(err.Error(), d.Name) {
		return false
	}
	count, err := d.onServer(ctx, "select count(*) from pg_database where datname = "+literal(d.Name))
	return err == nil && count == "0"
}

func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}

// setupQuery gives whether this user can make the database anew, and the statement that does.
const setupQuery = `select (select rolcreatedb or rolsuper from pg_roles where rolname = current_user),
	format('CREATE DATABASE %I OWNER %I TEMPLATE template0 ENCODING %L LC_COLLATE %L LC_CTYPE %L',
		datname, pg_get_userbyid(datdba), pg_encoding_to_char(encoding), datcollate, datctype)
	from pg_database where datname = current_database()`

// Save implements [resource.Whole].
func (d Database) Save(ctx context.Context, w io.Writer) (s resource.Summary, err error) {
	setup, err := d.query(ctx, setupQuery)
	if d.isAbsent(ctx, err) {
		return resource.Summary{IsAbsent: true}, nil
	} else if err != nil {
		return s, err
	}
	mayCreate, statement, _ := strings.Cut(setup, "|")
	if s.Setup = statement; mayCreate != "t" {
		s.IfDeleted = "its user may not create a database; have one made under that name, and undo again with --force"
	}
	err = tool.Filter(func(stdout io.Writer) error {
		return d.Run(ctx, func(a database.Address) tool.Call {
			dump := tool.PostgresCall("pg_dump", a, "--encoding=UTF8",
				fmt.Sprint("--lock-wait-timeout=", tool.Patience.Milliseconds()))
			dump.Stdout = stdout
			return dump
		})
	}, w, func(dump io.Reader) error { return summarize(dump, &s) })
	return s, err
}

// Restore implements [resource.Whole]. It is one transaction, so the clients that are connected can stay.
func (d Database) Restore(ctx context.Context, dump io.Reader, want, now resource.Summary) error {
	if want.IsAbsent {
		_, err := d.onServer(ctx, `DROP DATABASE "`+strings.ReplaceAll(d.Name, `"`, `""`)+`"`)
		return err
	}
	if now.IsAbsent {
		if _, err := d.onServer(ctx, want.Setup); err != nil {
			return err
		}
	}
	script, feed := io.Pipe()
	defer script.CloseWithError(io.ErrClosedPipe)
	go func() { feed.CloseWithError(writeScript(feed, dump, want)) }()
	return d.Run(ctx, func(a database.Address) tool.Call {
		restore := psql(a)
		restore.Stdin = script
		return restore
	})
}
