package mysql

import (
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// This file has values travel as their very bytes: text in its column's own character set, and a FLOAT with all its
// digits.

// column is one of a table's.
type column struct {
	quoted string
	// kind is its type without size or options. Only text has a collation.
	kind, collation string
	// isPlain says that a quoted text gives its value.
	isPlain bool
}

// typeOf returns what a layout says of a column.
func typeOf(kind, collation, whole string) string { return kind + " " + collation + " " + whole }

var plainKinds = wild.Set{
	"tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "float", "double", "date*", "time*", "year",
	"json",
}

func columnsOf(layout objects.Layout) (columns []column) {
	for i, name := range layout.Columns {
		facts := strings.SplitN(layout.Types[i], " ", 3)
		isPlain := plainKinds.Has(facts[0]) || strings.HasPrefix(facts[1], "utf8mb4_")
		columns = append(columns, column{quote(name), facts[0], facts[1], isPlain})
	}
	return columns
}

func (c column) isFloating() bool { return c.kind == "float" || c.kind == "double" }

// reading returns the expression for its bytes. A cast would cut a long number short, so the driver spells those.
func (c column) reading() string {
	if c.isFloating() {
		return c.quoted + " * 1e0"
	}
	return "CAST(" + c.quoted + " AS BINARY)"
}

// literal returns the expression for the value that has some bytes.
func (c column) literal(value []byte) string {
	switch charset, _, _ := strings.Cut(c.collation, "_"); {
	case value == nil:
		return "NULL"
	case c.isPlain:
		return quoteText(value)
	case charset != "":
		return "CONVERT(_binary" + quoteText(value) + " USING " + charset + ") COLLATE " + c.collation
	}
	return "_binary" + quoteText(value)
}

var escapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\n", `\n`, "\r", `\r`, "\x1a", `\Z`)

func quoteText(value []byte) string { return "'" + escapes.Replace(string(value)) + "'" }

func joinEach(columns []column, separator string, text func(int, column) string) string {
	texts := make([]string, len(columns))
	for i, c := range columns {
		texts[i] = text(i, c)
	}
	return strings.Join(texts, separator)
}

// matching returns the condition for a row that is all as given. Its key is also compared in a way that uses the
// index.
func matching(columns []column, key []int, row objects.Row) string {
	values := row.Values()
	condition := joinEach(columns, " AND ", func(i int, c column) string {
		if c.isFloating() {
			return c.reading() + " <=> " + c.literal(values[i]) + " * 1e0"
		}
		return c.reading() + " <=> " + column{}.literal(values[i])
	})
	for _, i := range key {
		if c := columns[i]; !c.isFloating() && c.kind != "bit" {
			condition = c.quoted + " = " + c.literal(values[i]) + " AND " + condition
		}
	}
	return condition
}

// inserter gathers rows into statements of a size that every server takes.
type inserter struct {
	table   string
	columns []column
	run     func(statement string) error
	pending strings.Builder
}

const statementSize = 256 << 10

func (in *inserter) add(row objects.Row) error {
	if in.pending.Len() == 0 {
		names := joinEach(in.columns, ", ", func(_ int, c column) string { return c.quoted })
		in.pending.WriteString("INSERT INTO " + quote(in.table) + " (" + names + ") VALUES\n(")
	} else {
		in.pending.WriteString(",\n(")
	}
	values := row.Values()
	literals := joinEach(in.columns, ",", func(i int, c column) string { return c.literal(values[i]) })
	in.pending.WriteString(literals + ")")
	if in.pending.Len() < statementSize {
		return nil
	}
	return in.flush()
}

func (in *inserter) flush() error {
	if in.pending.Len() == 0 {
		return nil
	}
	defer in.pending.Reset()
	return in.run(in.pending.String())
}

// insertAll gives a table some rows.
func insertAll(table string, content objects.Content, rows *objects.Rows, run func(string) error) error {
	in := &inserter{table: table, columns: columnsOf(rows.Layout), run: run}
	if err := rows.Each(content, in.add); err != nil {
		return err
	}
	return in.flush()
}
