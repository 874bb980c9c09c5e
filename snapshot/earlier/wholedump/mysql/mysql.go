// Package mysql saves and restores a MySQL or MariaDB database, with the engine's dump program and client.
package mysql

import (
	"context"
	"errors"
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
	c.Package = "the client of MariaDB or MySQL"
	return Database{c}
}

var (
	client = []string{"mariadb", "mysql"}
	dumper = []string{"mariadb-dump", "mysqldump"}
)

func call(names []string, a database.Address, args ...string) tool.Call {
	c := tool.Call{Names: names, Args: []string{"--default-character-set=utf8mb4", "--max-allowed-packet=1G"}}
	switch {
	case a.Host == "":
	case a.IsSocket():
		c.Args = append(c.Args, "--socket="+a.Host)
	default:
		c.Args = append(c.Args, "--protocol=tcp", "--host="+a.Host, fmt.Sprint("--port=", a.Port))
	}
	if a.User != "" {
		c.Args = append(c.Args, "--user="+a.User)
	}
	if a.Password != "" {
		c.Env = []string{"MYSQL_PWD=" + a.Password}
	}
	c.Args = append(c.Args, args...)
	return c
}

func batch(a database.Address, args ...string) tool.Call {
	always := []string{
		"--batch", "--skip-column-names", "--binary-mode", fmt.Sprint("--connect-timeout=", tool.Patience.Seconds()),
	}
	return call(client, a, append(always, args...)...)
}

func (d Database) query(ctx context.Context, sql string) (string, error) {
	return d.Output(ctx, func(a database.Address) tool.Call { return batch(a, "--execute="+sql) })
}

// factsQuery gives whether the database exists, and how much in it only another user could make again.
const factsQuery = `SET @name = CONVERT(x'%x' USING utf8mb4);
SELECT COUNT(*) FROM information_schema.schemata WHERE BINARY schema_name = BINARY @name;
SELECT COUNT(*) FROM (
	SELECT definer, table_schema AS place FROM information_schema.views
	UNION ALL SELECT definer, routine_schema FROM information_schema.routines
	UNION ALL SELECT definer, trigger_schema FROM information_schema.triggers
	UNION ALL SELECT definer, event_schema FROM information_schema.events) AS made
WHERE BINARY place = BINARY @name AND BINARY definer <> BINARY CURRENT_USER()
	AND NOT EXISTS (SELECT 1 FROM information_schema.user_privileges WHERE privilege_type IN ('SUPER', 'SET USER', 'SET_USER_ID'))`

var errForeignDefiner = &resource.Fixable{
	Cause: errors.New("it has a view, routine or trigger of another user's, which this one could not make again"),
	Fix:   "give an address whose user is an administrator",
}

// Save implements [resource.Whole].
func (d Database) Save(ctx context.Context, w io.Writer) (s resource.Summary, err error) {
	facts, err := d.query(ctx, fmt.Sprintf(factsQuery, d.Name))
	switch {
	case err != nil:
		return s, err
	case strings.HasPrefix(facts, "0"):
		return resource.Summary{IsAbsent: true}, nil
	case !strings.HasSuffix(facts, "\n0"):
		return s, errForeignDefiner
	}
	err = tool.Filter(func(stdout io.Writer) error {
		return d.Run(ctx, func(a database.Address) tool.Call {
			// MariaDB's program passes over the loose options, which are MySQL's.
			dump := call(dumper, a, "--single-transaction", "--routines", "--events", "--hex-blob", "--no-tablespaces",
				"--skip-extended-insert", "--no-autocommit", "--skip-dump-date", "--add-drop-database",
				"--loose-set-gtid-purged=OFF", "--loose-column-statistics=0", "--databases", a.Name)
			dump.Stdout = stdout
			return dump
		})
	}, w, func(dump io.Reader) error { return summarize(dump, &s) })
	return s, err
}

// Restore implements [resource.Whole].
// The dump starts by dropping the database, which waits for all its tables at once.
func (d Database) Restore(ctx context.Context, dump io.Reader, want, _ resource.Summary) error {
	if want.IsAbsent {
		dump = strings.NewReader("DROP DATABASE `" + strings.ReplaceAll(d.Name, "`", "``") + "`;\n")
	}
	return d.Run(ctx, func(a database.Address) tool.Call {
		restore := batch(a, "--comments")
		restore.Stdin = io.MultiReader(strings.NewReader("SET SESSION lock_wait_timeout = 10;\n"), dump)
		return restore
	})
}
