package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// This file writes rows. Those of a table that stays go to a temporary table first. One statement then edits all
// tables, since the server checks the foreign keys only at its end, which no ordinary user can otherwise put off.

// edited is a table whose edits are in a temporary table.
type edited struct {
	definition
	layout objects.Layout
	staged string
	counts map[objects.EditKind]int64
	editedFacts
}

type editedFacts struct {
	// Comparable are the columns whose type is the server's own, and Fixed those that no UPDATE may set.
	Comparable, Fixed []string
	// MayReinsert says that a row can be changed by deleting it and adding another, which no unique index gets in the
	// way of.
	MayReinsert bool
}

const factsQuery = `SELECT array_agg(attname::text) FILTER (WHERE atttypid < 16384),
	array_agg(attname::text) FILTER (WHERE attidentity = 'a'),
	has_table_privilege($1::regclass, 'INSERT') AND has_table_privilege($1::regclass, 'DELETE')
		AND NOT EXISTS (SELECT FROM pg_constraint WHERE confrelid = $1::regclass)
FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0`

// reactionsQuery gives the statements that hold back some tables' triggers and rules, and those that set them as they
// were.
const reactionsQuery = `SELECT
	coalesce(string_agg(format('ALTER TABLE ONLY %s DISABLE %s %I;', relation::regclass, kind, name), ''), ''),
	coalesce(string_agg(format('ALTER TABLE ONLY %s ENABLE %s %s %I;', relation::regclass,
		CASE state WHEN 'A' THEN 'ALWAYS' END, kind, name), ''), '')
FROM (SELECT tgrelid, 'TRIGGER', tgname, tgenabled FROM pg_trigger WHERE NOT tgisinternal OR tgconstraint = 0
	UNION ALL SELECT ev_class, 'RULE', rulename, ev_enabled FROM pg_rewrite) AS reaction(relation, kind, name, state)
WHERE state IN ('O', 'A') AND relation = ANY ($1::text[]::regclass[])`

func (w *writing) writeRows(ctx context.Context) error {
	var names, relations []string
	for _, name := range objects.NamesIn(w.From, w.To) {
		wanted, _ := w.To.Find(name, w.From)
		if name == largeObjects || wanted.Rows == nil || !w.isMade(name) && wanted.Rows.AreSame(w.From[name].Rows) {
			continue
		}
		// An extension's table may have gone with that.
		if d := definitionOf(wanted); !wanted.IsImplicit || w.exists(ctx, d.Relation) {
			names, relations = append(names, name), append(relations, d.Relation)
		}
	}
	var holdBack, release string
	if err := w.conn.QueryRow(ctx, reactionsQuery, relations).Scan(&holdBack, &release); err != nil {
		return err
	}
	// A function in a check or an index may count on the database's own path.
	if err := w.run(ctx, holdBack+"RESET search_path"); err != nil {
		return err
	}
	var all []edited
	for _, name := range names {
		e, err := w.loadOrStage(ctx, name, len(all))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, e...)
	}
	if err := w.edit(ctx, all); err != nil {
		return err
	}
	if err := w.run(ctx, "SET search_path = '';"+release); err != nil {
		return err
	}
	return w.Edits(largeObjects, func(e objects.Edit) error { return w.editLargeObject(ctx, e) })
}

func (w *writing) exists(ctx context.Context, relation string) (exists bool) {
	// A failure here fails the transaction, and so the next statement.
	_ = w.conn.QueryRow(ctx, "SELECT to_regclass($1) IS NOT NULL", relation).Scan(&exists)
	return exists
}

// loadOrStage fills a table that has just been made. For any other, it returns what is to be edited.
func (w *writing) loadOrStage(ctx context.Context, name string, number int) ([]edited, error) {
	wanted, _ := w.To.Find(name, w.From)
	e := edited{definition: definitionOf(wanted), layout: wanted.Rows.Layout, counts: map[objects.EditKind]int64{}}
	if w.isMade(name) {
		return nil, w.copyInto(ctx, e.Relation+columnList(e.layout.Columns), func(out *bufio.Writer) error {
			return printRows(out, w.Content, wanted.Rows)
		})
	}
	if now := w.From[name].Rows; now != nil && !slices.Equal(now.Key, e.layout.Key) {
		e.layout.Key = nil
	}
	e.staged = fmt.Sprint("pg_temp.hermes_edits_", number)
	columns := strings.TrimSuffix(`''::"char" AS hermes_edit, `+columnsOf("", e.layout.Columns), ", ")
	create := fmt.Sprintf("CREATE TABLE %s AS SELECT %s FROM %s WITH NO DATA", e.staged, columns, e.Relation)
	if err := w.run(ctx, create); err != nil {
		return nil, err
	}
	if err := w.conn.QueryRow(ctx, factsQuery, e.Relation).Scan(&e.Comparable, &e.Fixed, &e.MayReinsert); err != nil {
		return nil, err
	}
	err := w.copyInto(ctx, e.staged, func(out *bufio.Writer) error {
		return w.Edits(name, func(edit objects.Edit) error {
			if e.MayReinsert && edit.IsOld() {
				edit.Kind = objects.Deleted
			} else if e.MayReinsert {
				edit.Kind = objects.Inserted
			}
			e.counts[edit.Kind]++
			_, err := fmt.Fprintf(out, "%c\t%s\n", edit.Kind, edit.Row)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return []edited{e}, w.run(ctx, "ANALYZE "+e.staged)
}

func printRows(out *bufio.Writer, content objects.Content, rows *objects.Rows) error {
	return rows.Each(content, func(row objects.Row) error {
		_, _ = out.Write(row) // It keeps its first error.
		return out.WriteByte('\n')
	})
}

func (w *writing) copyInto(ctx context.Context, target string, print func(*bufio.Writer) error) error {
	rows, feed := io.Pipe()
	printed := make(chan struct{})
	go func() {
		out := bufio.NewWriterSize(feed, 64<<10)
		feed.CloseWithError(errors.Join(print(out), out.Flush()))
		close(printed)
	}()
	_, err := w.conn.PgConn().CopyFrom(ctx, rows,
		"COPY "+target+" FROM STDIN (ENCODING "+literal(encodingOf(w.conn))+")")
	rows.CloseWithError(io.ErrClosedPipe)
	<-printed
	return err
}

// touchedQuery counts the rows that this transaction has deleted or changed, also by way of a foreign key.
const touchedQuery = "SELECT coalesce(sum(n_tup_del + n_tup_upd), 0)::int8 FROM pg_stat_xact_user_tables"

var errCascades = errors.New("other rows refer to a row that it would remove, and would go with that")

// edit deletes, then updates, and then inserts. It checks the numbers of rows against the server's own counts.
func (w *writing) edit(ctx context.Context, all []edited) error {
	var parts, counts []string
	var expected []int64
	var mayTouch int64
	for _, kind := range []objects.EditKind{objects.Deleted, objects.Replacing, objects.Inserted} {
		for _, e := range all {
			if e.counts[kind] == 0 {
				continue
			}
			parts = append(parts, fmt.Sprintf("part%d AS (%s RETURNING 1)", len(parts), e.statement(kind)))
			counts = append(counts, fmt.Sprintf("(SELECT count(*) FROM part%d)", len(counts)))
			if expected = append(expected, e.counts[kind]); kind != objects.Inserted {
				mayTouch += e.counts[kind]
			}
		}
	}
	if len(parts) == 0 {
		return nil
	}
	var written []int64
	var touchedBefore, touchedAfter int64
	if err := w.conn.QueryRow(ctx, touchedQuery).Scan(&touchedBefore); err != nil {
		return err
	}
	statement := "WITH " + strings.Join(parts, ",\n") + " SELECT ARRAY[" + strings.Join(counts, ", ") + "]"
	if err := w.conn.QueryRow(ctx, statement).Scan(&written); err != nil {
		return err
	}
	if !slices.Equal(written, expected) {
		return engine.ErrChanged
	}
	err := w.conn.QueryRow(ctx, touchedQuery).Scan(&touchedAfter)
	if err == nil && touchedAfter-touchedBefore > mayTouch {
		return errCascades
	}
	return err
}

// statement returns the one for a kind of edit. It touches a row only if that is still all as it was.
func (e edited) statement(kind objects.EditKind) string {
	columns := e.layout.Columns
	switch {
	case kind == objects.Inserted:
		return fmt.Sprintf("INSERT INTO %s%s OVERRIDING SYSTEM VALUE SELECT %s FROM %s WHERE hermes_edit = 'i'",
			e.Relation, columnList(columns), columnsOf("", columns), e.staged)
	case kind == objects.Replacing:
		set := slices.DeleteFunc(slices.Clone(columns), func(column string) bool {
			return slices.Contains(e.Fixed, column)
		})
		return fmt.Sprintf(`UPDATE ONLY %s t SET (%s) = ROW(%s) FROM %s o, %[4]s n
			WHERE o.hermes_edit = 'o' AND n.hermes_edit = 'n' AND %s AND %s AND %s = %s`,
			e.Relation, columnsOf("", set), columnsOf("n.", set), e.staged,
			e.sameKey("o.", "n."), e.sameKey("t.", "o."), e.text("t."), e.text("o."))
	case len(e.layout.Key) > 0:
		return fmt.Sprintf("DELETE FROM ONLY %s t USING %s o WHERE o.hermes_edit = 'd' AND %s AND %s = %s",
			e.Relation, e.staged, e.sameKey("t.", "o."), e.text("t."), e.text("o."))
	}
	return fmt.Sprintf(`DELETE FROM ONLY %s WHERE ctid = ANY (ARRAY(SELECT place FROM (
		SELECT t.ctid AS place, times, row_number() OVER (PARTITION BY value) AS n FROM ONLY %[1]s t
		JOIN (SELECT %s AS value, count(*) AS times FROM %s o WHERE hermes_edit = 'd' GROUP BY 1) AS gone ON value = %s
		) AS found WHERE n <= times))`, e.Relation, e.text("o."), e.staged, e.text("t."))
}

func (e edited) text(prefix string) string {
	return "ROW(" + columnsOf(prefix, e.layout.Columns) + `)::text COLLATE "C"`
}

func (e edited) sameKey(one, other string) string {
	var terms []string
	for _, index := range e.layout.Key {
		column := quote(e.layout.Columns[index])
		if !slices.Contains(e.Comparable, e.layout.Columns[index]) {
			column += "::text"
		}
		terms = append(terms, one+column+" = "+other+column)
	}
	return strings.Join(terms, " AND ")
}

func (w *writing) editLargeObject(ctx context.Context, e objects.Edit) error {
	if !e.IsOld() {
		return w.run(ctx, makingLargeObject(e.Row))
	}
	values := e.Row.Values()
	removed, err := w.conn.Exec(ctx, fmt.Sprintf("SELECT lo_unlink(%s) WHERE lo_get(%[1]s) = %s",
		literal(string(values[0])), literal(string(values[2]))))
	if err == nil && removed.RowsAffected() == 0 {
		return engine.ErrChanged
	}
	return err
}

func makingLargeObject(row objects.Row) string {
	values := row.Values()
	return fmt.Sprintf("SELECT pg_catalog.lo_from_bytea(%s, %s);\nALTER LARGE OBJECT %[1]s OWNER TO %[3]s;\n",
		values[0], literal(string(values[2])), quote(string(values[1])))
}
