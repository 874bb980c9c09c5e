// Package sqlite sums up a SQLite database for the review. Saving and restoring one is left to package files,
// for which it is a file like any other.
package sqlite

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// tablesQuery gives each table's name and columns, as JSON.
const tablesQuery = `SELECT json_group_object(name, json((SELECT json_group_array(c.name) FROM pragma_table_info(t.name) c)))
	FROM sqlite_master t WHERE type = 'table' AND name NOT LIKE 'sqlite_%' AND sql NOT LIKE 'CREATE VIRTUAL%'`

// Summarize reads a copy of a database, with sqlite3.
func Summarize(ctx context.Context, path string) (s resource.Summary, err error) {
	var tables map[string][]string
	if err := query(ctx, path, tablesQuery, func(
		out io.Reader,
	) error {
		return json.NewDecoder(out).Decode(&tables)
	}); err != nil {
		return s, err
	}
	names := slices.Sorted(maps.Keys(tables))
	script := ""
	for i, name := range names {
		s.Update(name, func(p *resource.Part) { p.Unit, p.Columns = "row", tables[name] })
		quoted := `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		script += fmt.Sprintf("SELECT %d, count(*), hex(sha3_query('SELECT * FROM %s')) FROM %s;\n",
			i, strings.ReplaceAll(quoted, "'", "''"), quoted)
	}
	err = query(ctx, path, script, func(out io.Reader) error {
		lines := tool.Lines(out)
		for lines.Scan() {
			var i int
			var rows int64
			if _, err := fmt.Sscanf(lines.Text(), "%d|%d|", &i, &rows); err != nil || i >= len(names) {
				return errors.New("sqlite3's answer cannot be read")
			}
			s.Update(names[i], func(p *resource.Part) {
				p.Count = rows
				p.Add(lines.Bytes()[bytes.IndexByte(lines.Bytes(), '|'):])
			})
		}
		return lines.Err()
	})
	return s, err
}

func query(ctx context.Context, path, sql string, read func(io.Reader) error) error {
	var out bytes.Buffer
	// In safe mode, nothing that the database holds can run a program or write another file.
	args := []string{"-safe", "-batch", "-bail", "-init", os.DevNull, path}
	if err := tool.Run(ctx, nil, tool.Call{Names: []string{"sqlite3"}, Args: args, Stdin: strings.NewReader(sql +
		";"), Stdout: &out}); err != nil {
		return err
	}
	return read(&out)
}
