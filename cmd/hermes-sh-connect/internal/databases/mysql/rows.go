package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// This file edits the rows of the tables that stay. Foreign keys are off meanwhile, so that nothing cascades, and are
// checked before the commit. A trigger cannot be turned off: it is dropped and made again while its table is locked.

func (w *writing) editRows(ctx context.Context) (err error) {
	var tables []string
	for _, name := range w.differing {
		if !w.isRedefined(name) && w.To[name].Rows != nil {
			tables = append(tables, definitionOf(w.To[name]).Name)
		}
	}
	if len(tables) == 0 {
		return nil
	}
	keys, err := w.foreignKeys(ctx, tables)
	if err != nil {
		return err
	}
	triggers := slices.DeleteFunc(inOrder(w.From, kindTrigger), func(d definition) bool {
		return !d.firesOnEdits() || !slices.Contains(tables, d.Table)
	})
	if err := w.run(ctx, "SET autocommit = 0"); err != nil {
		return err
	}
	held, err := w.holdBack(ctx, triggers, tables, keys)
	if err == nil {
		err = w.editAndCommit(ctx, tables, keys)
	}
	err = errors.Join(err, w.run(ctx, "ROLLBACK"))
	for _, d := range held {
		if failure := w.run(ctx, d.making()...); failure != nil {
			w.hasWritten, err = true, errors.Join(err, fmt.Errorf("trigger %s: %w", d.Name, failure))
		}
	}
	return errors.Join(err, w.run(ctx, "UNLOCK TABLES", "SET autocommit = 1"))
}

// holdBack drops some triggers, and returns those that it has. It does not begin unless it could make them all again.
func (w *writing) holdBack(
	ctx context.Context, triggers []definition, tables []string, keys []foreignKey,
) ([]definition, error) {
	if len(triggers) == 0 {
		return nil, nil
	}
	p, err := w.powersIn(ctx, definitionOf(w.To[objects.Root]).Name)
	if err != nil {
		return nil, err
	}
	for _, d := range triggers {
		if d.Create == "" || !p.mayMake(d) {
			return nil, fmt.Errorf("its user may not hold back the trigger %s; %s", d.Name, objects.AsAdministrator)
		}
	}
	var locks []string
	for _, table := range tables {
		locks = append(locks, quote(table)+" WRITE")
	}
	for i, k := range keys {
		locks = append(locks,
			fmt.Sprintf("%s AS child%d READ, %s AS parent%[2]d READ", quote(k.child), i, quote(k.parent)))
	}
	if err := w.run(ctx, "LOCK TABLES "+strings.Join(locks, ", ")); err != nil {
		return nil, err
	}
	for i, d := range triggers {
		if err := w.run(ctx, d.dropping()); err != nil {
			return triggers[:i], err
		}
	}
	return triggers, nil
}

var errOrphans = errors.New("a row would be left without the row that it refers to")

func (w *writing) editAndCommit(ctx context.Context, tables []string, keys []foreignKey) error {
	before, err := w.countOrphans(ctx, keys)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err := w.editTable(ctx, table); err != nil {
			return fmt.Errorf("table %s: %w", table, err)
		}
	}
	after, err := w.countOrphans(ctx, keys)
	if err != nil {
		return err
	}
	for i := range keys {
		if after[i] > before[i] {
			return errOrphans
		}
	}
	return w.change(ctx, "COMMIT")
}

func (w *writing) editTable(ctx context.Context, table string) error {
	name := nameOf(kindTable, table)
	layout := w.From[name].Rows.Layout
	columns := columnsOf(layout)
	w.hasWritten = w.hasWritten || definitionOf(w.From[name]).Engine != "InnoDB"
	err := w.Edits(name, func(e objects.Edit) error {
		if !e.IsOld() {
			return nil
		}
		statement := "DELETE FROM " + quote(table) + " WHERE " + matching(columns, layout.Key, e.Row) + " LIMIT 1"
		result, err := w.conn.ExecContext(ctx, statement)
		if err != nil {
			return err
		}
		if deleted, _ := result.RowsAffected(); deleted != 1 { // The driver always knows.
			return engine.ErrChanged
		}
		return nil
	})
	if err != nil {
		return err
	}
	in := &inserter{table: table, columns: columns, run: func(statement string) error { return w.run(ctx, statement) }}
	err = w.Edits(name, func(e objects.Edit) error {
		if e.IsOld() {
			return nil
		}
		return in.add(e.Row)
	})
	if err != nil {
		return err
	}
	return in.flush()
}

// foreignKey is one between two tables that stay.
type foreignKey struct {
	child, parent string
	// columns are the child's, and referred the parent's.
	columns, referred []string
}

const keysQuery = `SELECT constraint_name, table_name, column_name, referenced_table_name, referenced_column_name
FROM information_schema.key_column_usage WHERE table_schema = DATABASE() AND referenced_table_schema = DATABASE()
ORDER BY table_name, constraint_name, ordinal_position`

// foreignKeys returns those that concern some tables.
func (w *writing) foreignKeys(ctx context.Context, tables []string) (keys []foreignKey, err error) {
	found, err := w.query(ctx, keysQuery)
	stays := func(table string) bool {
		return w.To[nameOf(kindTable, table)].Rows != nil && !w.isRedefined(nameOf(kindTable, table))
	}
	last := ""
	for _, r := range found {
		child, parent := r["table_name"], r["referenced_table_name"]
		if !stays(child) || !stays(parent) || !slices.Contains(tables, child) && !slices.Contains(tables, parent) {
			continue
		}
		if name := child + "." + r["constraint_name"]; name != last {
			keys, last = append(keys, foreignKey{child: child, parent: parent}), name
		}
		k := &keys[len(keys)-1]
		k.columns, k.referred = append(k.columns, r["column_name"]), append(k.referred, r["referenced_column_name"])
	}
	return keys, err
}

// countOrphans returns, for each key, how many rows refer to none.
func (w *writing) countOrphans(ctx context.Context, keys []foreignKey) (counts []int, _ error) {
	for i, k := range keys {
		var refers, matches []string
		for j, column := range k.columns {
			refers = append(refers, fmt.Sprintf("child%d.%s IS NOT NULL", i, quote(column)))
			matches = append(matches,
				fmt.Sprintf("parent%d.%s = child%[1]d.%[3]s", i, quote(k.referred[j]), quote(column)))
		}
		found, err := w.query(ctx, fmt.Sprintf(
			"SELECT COUNT(*) AS n FROM %s AS child%d WHERE %s AND NOT "+
				"EXISTS (SELECT 1 FROM %s AS parent%[2]d WHERE %[5]s)",
			quote(k.child), i, strings.Join(refers, " AND "), quote(k.parent), strings.Join(matches, " AND ")))
		if err != nil {
			return nil, err
		}
		n, _ := strconv.Atoi(found[0]["n"]) // It is a number.
		counts = append(counts, n)
	}
	return counts, nil
}
