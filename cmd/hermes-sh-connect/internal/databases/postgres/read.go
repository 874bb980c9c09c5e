package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// reading is one version in the making.
type reading struct {
	*engine.Reader
	server *server
	name   string
	conn   *pgx.Conn
	marks  marks

	// definitions and needs are those of the objects so far, and names has their names by where the server has them.
	definitions map[string]*definition
	needs       map[string][]string
	names       map[place]string
	// found has those that are complete.
	found objects.Set
}

type place struct{ catalog, oid uint32 }

// Read implements [engine.Server].
func (s *server) Read(
	ctx context.Context, name string, reader *engine.Reader,
) (objects.Set, []objects.Obstacle, error) {
	conn, err := s.connect(ctx, name)
	if hasCode(err, noSuchDatabase) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer hangUp(conn)
	r := &reading{
		Reader: reader, server: s, name: name, conn: conn, found: objects.Set{},
		definitions: map[string]*definition{}, needs: map[string][]string{}, names: map[place]string{},
	}
	if err := r.begin(ctx); err != nil {
		return nil, nil, err
	}
	tables, err := list[table](ctx, conn, tablesQuery)
	if err != nil {
		return nil, nil, err
	}
	steps := []func(context.Context) error{
		r.addOwnObjects,
		func(ctx context.Context) error { return r.addDumped(ctx, tables) },
		r.addOwnersOfExtensions,
		r.addGrants,
		func(ctx context.Context) error { return r.addTables(ctx, tables) },
		r.addLargeObjects,
		r.addPositions,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, nil, err
		}
	}
	obstacles, err := r.obstacles(ctx, tables)
	return r.found, obstacles, err
}

func (r *reading) add(name string, d definition, needs []string) {
	r.definitions[name], r.needs[name] = &d, needs
	// A comment or a default is listed under the place of what it belongs to.
	if ownedKinds.Has(d.Kind) || d.Kind == kindExtension {
		r.names[place{d.Catalog, d.OID}] = name
	}
}

// table is a relation that has rows, or is made of such.
type table struct {
	OID                    uint32
	Schema, Name, Relation string
	// Kind is the server's letter for it.
	Kind           string
	Columns, Types []string
	Key            []string
	IsFilled       bool
	// Filter is not nil for an extension's table that may have rows of the user's.
	Filter *string

	MaySelect, HidesRows bool
	MayDestroy           bool
	// WhyNotRestorable says why rows cannot be put back, or is empty.
	WhyNotRestorable string
	// IsReachedByCascade says that a change to another table's rows may change its own.
	IsReachedByCascade bool
	// MayDrop says that the user owns it or its schema.
	MayDrop bool
}

const tablesQuery = `SELECT c.oid, nspname::text, relname::text, c.oid::regclass::text, relkind::text,
	a.names, a.types,
	(SELECT array_agg(attname::text ORDER BY n) FROM pg_index, unnest(indkey::int2[]) WITH ORDINALITY AS k(number, n),
		pg_attribute WHERE indrelid = c.oid AND indisprimary AND n <= indnkeyatts AND attrelid = c.oid AND attnum = number),
	relispopulated,
	(SELECT extcondition[array_position(extconfig, c.oid)] FROM pg_extension WHERE c.oid = ANY (extconfig)),
	has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE'), row_security_active(c.oid),
	has_schema_privilege(relnamespace, 'USAGE')
		AND (has_table_privilege(c.oid, 'DELETE, TRUNCATE') OR has_any_column_privilege(c.oid, 'UPDATE')),
	CASE
		WHEN has_table_privilege(c.oid, 'DELETE, TRUNCATE') AND NOT has_table_privilege(c.oid, 'INSERT')
			THEN 'may not add rows to'
		WHEN NOT pg_has_role(relowner, 'USAGE')
			AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal AND tgenabled IN ('O', 'A'))
			THEN 'may not hold back the triggers of'
		WHEN NOT pg_has_role(relowner, 'USAGE') AND relhasrules THEN 'may not hold back the rules of'
		WHEN NOT has_database_privilege(current_database(), 'TEMP') THEN 'may not make the temporary table that refills'
		ELSE '' END,
	EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f'
		AND (confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd'))
		AND has_table_privilege(confrelid, 'DELETE, UPDATE')),
	pg_has_role(relowner, 'USAGE') OR pg_has_role(nspowner, 'USAGE')
FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace, LATERAL (
	SELECT array_agg(attname::text ORDER BY attnum) AS names,
		array_agg(format_type(atttypid, atttypmod) ORDER BY attnum) AS types
	FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '') AS a
WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'm') AND relpersistence <> 't' AND nspname <> 'information_schema'
ORDER BY c.oid`

func (t table) isReadable() bool { return t.MaySelect && !t.HidesRows }

func (t table) layout() objects.Layout {
	layout := objects.Layout{Unit: "row", Columns: t.Columns, Types: t.Types}
	for _, column := range t.Key {
		layout.Key = append(layout.Key, slices.Index(t.Columns, column))
	}
	// A generated column is not saved.
	if slices.Contains(layout.Key, -1) {
		layout.Key = nil
	}
	return layout
}

// addTables completes all objects that have a definition, and gives the tables their rows.
func (r *reading) addTables(ctx context.Context, tables []table) error {
	for _, t := range tables {
		if d := r.definitions[r.names[place{catalogOfRelations, t.OID}]]; d != nil && t.Kind != "p" {
			d.Relation, d.IsFilled = t.Relation, t.Kind == "m" && t.IsFilled
		}
	}
	// The text of a row depends on these too.
	var typesSum uint64
	for name, d := range r.definitions {
		needs := slices.DeleteFunc(slices.Clone(r.needs[name]), func(need string) bool {
			return r.definitions[need] == nil
		})
		o := d.object(needs...)
		if d.Kind == kindDatabase {
			o.Mark = r.marks.ofCatalogs()
		}
		if r.found[name] = o; wild.OneOf(d.Kind, "TYPE", "DOMAIN", "EXTENSION") {
			typesSum += o.Sum
		}
	}
	for _, t := range tables {
		if err := r.addRows(ctx, t, typesSum); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) addRows(ctx context.Context, t table, typesSum uint64) (err error) {
	name := r.names[place{catalogOfRelations, t.OID}]
	o, isDumped := r.found[name]
	if !isDumped && t.Filter != nil && t.MayDestroy {
		name = "table " + plainName(t.Schema, t.Name)
		o = objects.Define(definition{Kind: kindTable, Relation: t.Relation, Filter: *t.Filter})
		o.IsImplicit = true
	}
	if name == "" || t.Kind != "r" || !t.isReadable() {
		return nil
	}
	if o.Label = plainName(t.Schema, t.Name); r.marks[t.OID] != "" {
		o.Mark = fmt.Sprint(r.marks[t.OID], " ", o.Sum+typesSum)
	}
	if o.Rows = r.Unchanged(name, o.Mark, t.layout()); o.Rows == nil {
		o.Rows, err = readRows(ctx, r.conn, r.Reader, definitionOf(o), t.layout())
	}
	if err == nil && (!o.IsImplicit || o.Rows.Count > 0) {
		r.found[name] = o
	}
	return err
}

// rowWriter is given one row and its newline at a time, since the server sends each in a message of its own.
type rowWriter func(objects.Row) error

func (w rowWriter) Write(line []byte) (int, error) { return len(line), w(line[:len(line)-1]) }

func readRows(
	ctx context.Context, conn *pgx.Conn, r *engine.Reader, d definition, layout objects.Layout,
) (*objects.Rows, error) {
	source := d.Relation + columnList(layout.Columns)
	if d.Filter != "" {
		source = fmt.Sprintf("(SELECT %s FROM %s %s)", columnsOf("", layout.Columns), d.Relation, d.Filter)
	}
	return r.Rows(layout, func(add func(objects.Row) error) error {
		statement := "COPY " + source + " TO STDOUT (ENCODING " + literal(encodingOf(conn)) + ")"
		_, err := conn.PgConn().CopyTo(ctx, rowWriter(add), statement)
		return err
	})
}

// columnsOf lists some columns, each after a prefix.
func columnsOf(prefix string, columns []string) string {
	var quoted []string
	for _, column := range columns {
		quoted = append(quoted, prefix+quote(column))
	}
	return strings.Join(quoted, ", ")
}

func columnList(columns []string) string {
	if len(columns) == 0 {
		return ""
	}
	return " (" + columnsOf("", columns) + ")"
}

const (
	largeObjects = "large objects"
	// largeObjectRows makes a table of those that the user owns.
	largeObjectRows = `(SELECT oid, pg_get_userbyid(lomowner) AS owner, lo_get(oid) AS data
		FROM pg_largeobject_metadata WHERE pg_has_role(lomowner, 'USAGE')) AS objects`
)

func (r *reading) addLargeObjects(ctx context.Context) (err error) {
	d := definition{Kind: kindLargeObjects, Relation: largeObjectRows, Filter: "ORDER BY oid"}
	o := objects.Define(d)
	layout := objects.Layout{Unit: "object", Columns: []string{"oid", "owner", "data"}, Key: []int{0}}
	if o.Rows, err = readRows(ctx, r.conn, r.Reader, d, layout); err == nil && o.Rows.Count > 0 {
		o.IsImplicit = true
		r.found[largeObjects] = o
	}
	return err
}

const sequencesQuery = `SELECT seqrelid, seqrelid::regclass::text, sign(seqincrement)::int8
FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid
WHERE relpersistence <> 't' AND has_schema_privilege(relnamespace, 'USAGE')
	AND has_sequence_privilege(seqrelid, 'SELECT') AND has_sequence_privilege(seqrelid, 'UPDATE')`

// addPositions adds an object for where each sequence is.
func (r *reading) addPositions(ctx context.Context) error {
	sequences, err := list[struct {
		OID       uint32
		Relation  string
		Direction int64
	}](ctx, r.conn, sequencesQuery)
	if err != nil {
		return err
	}
	for _, s := range sequences {
		name := r.names[place{catalogOfRelations, s.OID}]
		if name == "" {
			continue
		}
		d := definition{Kind: kindPosition, Relation: s.Relation}
		row := r.conn.QueryRow(ctx, "SELECT last_value, is_called FROM "+s.Relation, pgx.QueryExecModeExec)
		if err := row.Scan(&d.Value, &d.IsGiven); err != nil {
			return err
		}
		o := objects.Define(d, fmt.Sprint(d.Value, d.IsGiven))
		o.IsMinor, o.Needs, o.Counter = true, []string{name}, new(d.Value*s.Direction)
		if !d.IsGiven {
			*o.Counter--
		}
		r.found["position of "+name] = o
	}
	return nil
}
