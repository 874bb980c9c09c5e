package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// reading is one version in the making.
type reading struct {
	*server
	reader *engine.Reader
	powers
	found     objects.Set
	obstacles []objects.Obstacle
}

// The numbers of the server's errors.
const (
	noSuchDatabase = 1049
	deniedOnTable  = 1142
	deniedOnColumn = 1143
)

// Read implements [engine.Server].
func (s *server) Read(
	ctx context.Context, name string, reader *engine.Reader,
) (objects.Set, []objects.Obstacle, error) {
	if err := s.connect(ctx); err != nil {
		return nil, nil, err
	}
	if err := s.run(ctx, "USE "+quote(name)); hasNumber(err, noSuchDatabase) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	r := &reading{server: s, reader: reader, found: objects.Set{}}
	err := r.readAll(ctx, name)
	if err != nil || s.run(ctx, "ROLLBACK") != nil {
		s.Close()
	}
	return r.found, r.obstacles, err
}

func (r *reading) readAll(ctx context.Context, name string) (err error) {
	err = r.run(ctx, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION WITH CONSISTENT SNAPSHOT")
	if err != nil {
		return err
	}
	if r.powers, err = r.powersIn(ctx, name); err != nil {
		return err
	}
	facts, err := r.query(ctx, "SELECT @@character_set_database AS charset, @@collation_database AS collation")
	if err != nil {
		return err
	}
	options := fmt.Sprintf("CHARACTER SET %s COLLATE %s", facts[0]["charset"], facts[0]["collation"])
	r.found[objects.Root] = definition{Kind: kindDatabase, Name: name, Create: bytes(options)}.object()
	r.obstacles = r.powers.obstacles(r.isMariaDB)
	if err := r.addTables(ctx); err != nil {
		return err
	}
	return r.addPrograms(ctx)
}

const (
	tablesQuery = `SELECT table_name, table_type, engine FROM information_schema.tables
		WHERE table_schema = DATABASE() AND table_type NOT IN ('VIEW', 'TEMPORARY')`
	columnsQuery = `SELECT table_name, column_name, data_type, column_type, collation_name, column_key, extra
		FROM information_schema.columns WHERE table_schema = DATABASE() ORDER BY ordinal_position`
)

var generated = wild.Set{"*VIRTUAL*", "*STORED*", "*PERSISTENT*"}

func (r *reading) layouts(ctx context.Context) (map[string]objects.Layout, error) {
	columns, err := r.query(ctx, columnsQuery)
	layouts, hasGeneratedKey := map[string]objects.Layout{}, map[string]bool{}
	for _, c := range columns {
		table, isKey := c["table_name"], c["column_key"] == "PRI"
		layout := layouts[table]
		if generated.Has(c["extra"]) {
			hasGeneratedKey[table] = hasGeneratedKey[table] || isKey
		} else {
			if isKey {
				layout.Key = append(layout.Key, len(layout.Columns))
			}
			layout.Columns = append(layout.Columns, c["column_name"])
			layout.Types = append(layout.Types, typeOf(c["data_type"], c["collation_name"], c["column_type"]))
		}
		if layout.Unit = "row"; hasGeneratedKey[table] {
			layout.Key = nil
		}
		layouts[table] = layout
	}
	return layouts, err
}

// stagingPrefix begins the name of a table that an undo is building.
const stagingPrefix = "hermes_sh_new_"

func (r *reading) addTables(ctx context.Context) error {
	layouts, err := r.layouts(ctx)
	if err != nil {
		return err
	}
	tables, err := r.query(ctx, tablesQuery)
	for _, t := range tables {
		name := t["table_name"]
		switch {
		case strings.HasPrefix(name, stagingPrefix):
		case t["table_type"] == kindSequence:
			err = r.addSequence(ctx, name)
		default:
			err = r.addTable(ctx, definition{Kind: kindTable, Name: name, Engine: t["engine"]}, layouts[name])
		}
		if t["table_type"] == "SYSTEM VERSIONED" {
			r.addObstacle(objects.ToObjects, "the history of the table "+name+" is not saved", name)
		}
		if hasNumber(err, deniedOnTable, deniedOnColumn) {
			r.addObstacle(r.harmTo(name), "its user may not read the table "+name, name)
		} else if err != nil {
			return err
		}
		err = nil
	}
	return err
}

func (r *reading) addObstacle(harm objects.Harm, reason string, names ...string) {
	o := objects.Obstacle{Harm: harm, Names: names, Reason: reason, Fix: objects.AsAdministrator}
	r.obstacles = append(r.obstacles, o)
}

var nextNumber = regexp.MustCompile(`(\n\) ENGINE=\w+) AUTO_INCREMENT=(\d+)`)

// borrowingEngines show rows that are kept elsewhere.
var borrowingEngines = []string{"MRG_MyISAM", "MRG_MYISAM", "FEDERATED", "CONNECT", "SPIDER"}

func (r *reading) addTable(ctx context.Context, d definition, layout objects.Layout) error {
	shown, err := r.query(ctx, "SHOW CREATE TABLE "+quote(d.Name))
	if err != nil {
		return err
	}
	create, next := shown[0]["create table"], "1"
	if match := nextNumber.FindStringSubmatch(create); match != nil {
		next = match[2]
	}
	d.Create = bytes(nextNumber.ReplaceAllString(create, "$1"))
	o := d.object(objects.Root)
	if o.Label = d.Name; !slices.Contains(borrowingEngines, d.Engine) {
		if o.Rows, err = r.readRows(ctx, r.reader, d.Name, layout); err != nil {
			return err
		}
	}
	r.found[nameOf(kindTable, d.Name)] = o
	if r.may("DELETE", d.Name) && !r.may("INSERT", d.Name) {
		r.addObstacle(objects.ToRows, "its user may not add rows to the table "+d.Name, d.Name)
	}
	if strings.Contains(string(d.Create), " AUTO_INCREMENT") && r.may("ALTER", d.Name) {
		r.addPosition(d, next, "ALTER TABLE "+quote(d.Name)+" AUTO_INCREMENT = "+next)
	}
	return nil
}

func (s *server) readRows(
	ctx context.Context, reader *engine.Reader, table string, layout objects.Layout,
) (*objects.Rows, error) {
	list := joinEach(columnsOf(layout), ", ", func(_ int, c column) string { return c.reading() })
	return reader.Rows(layout, func(add func(objects.Row) error) error {
		var row objects.Row
		return s.each(ctx, "SELECT "+list+" FROM "+quote(table), new([]string), func(values [][]byte) error {
			row = objects.AppendRow(row[:0], values...)
			return add(row)
		})
	})
}

func (r *reading) addPosition(of definition, next, statement string) {
	o := definition{Kind: kindPosition, Name: of.Name, Create: bytes(statement)}.object(nameOf(of.Kind, of.Name))
	number, _ := strconv.ParseInt(next, 10, 64) // One that is too large counts as the largest.
	o.Counter = &number
	r.found["position of "+nameOf(of.Kind, of.Name)] = o
}

func (r *reading) addSequence(ctx context.Context, name string) error {
	shown, err := r.query(ctx, "SHOW CREATE SEQUENCE "+quote(name))
	if err != nil {
		return err
	}
	state, err := r.query(ctx, "SELECT next_not_cached_value AS next FROM "+quote(name))
	if err != nil {
		return err
	}
	d := definition{Kind: kindSequence, Name: name, Create: bytes(shown[0]["create table"])}
	r.found[nameOf(kindSequence, name)] = d.object(objects.Root)
	r.addPosition(d, state[0]["next"], "ALTER SEQUENCE "+quote(name)+" RESTART WITH "+state[0]["next"])
	return nil
}

const programsQuery = `SELECT 'VIEW' AS kind, table_name AS name, definer, '' AS subject, '' AS event, 0 AS place,
	CONCAT(view_definition, check_option, security_type, definer) AS gist
	FROM information_schema.views WHERE table_schema = DATABASE()
UNION ALL SELECT routine_type, routine_name, definer, '', '', 0, ''
	FROM information_schema.routines WHERE routine_schema = DATABASE()
UNION ALL SELECT 'TRIGGER', trigger_name, definer, event_object_table, event_manipulation, action_order, ''
	FROM information_schema.triggers WHERE trigger_schema = DATABASE()
UNION ALL SELECT 'EVENT', event_name, definer, '', '', 0, ''
	FROM information_schema.events WHERE event_schema = DATABASE()`

// addPrograms adds the views, routines, triggers and events.
func (r *reading) addPrograms(ctx context.Context) error {
	programs, err := r.query(ctx, programsQuery)
	for _, p := range programs {
		d := definition{Kind: p["kind"], Name: p["name"], Definer: p["definer"], Table: p["subject"], Event: p["event"]}
		d.Order, _ = strconv.Atoi(p["place"]) // It is a number.
		shown, err := r.query(ctx, "SHOW CREATE "+d.Kind+" "+quote(d.Name))
		if err != nil && !engineRefused(err) {
			return err
		}
		for _, s := range shown {
			d.Create = bytes(s["create "+strings.ToLower(d.Kind)] + s["sql original statement"])
			d.Settings = settingsOf(s)
		}
		d.Gist = bytes(p["gist"])
		if d.Kind == kindView && r.run(ctx, "SELECT 1 FROM "+quote(d.Name)+" LIMIT 0") != nil {
			r.addObstacle(objects.ToObjects, "the view "+d.Name+" does not work, so it could not be made again", d.Name)
		}
		r.addProgram(d)
	}
	return err
}

// settingsOf returns the statement that sets what the server shows beside a definition.
func settingsOf(shown record) string {
	var terms []string
	for _, name := range []string{"sql_mode", "time_zone", "collation_connection"} {
		if value, isShown := shown[name]; isShown {
			terms = append(terms, name+" = "+quoteText([]byte(value)))
		}
	}
	// The server has given the text as UTF-8, which another character set can stand for only if it is all ASCII.
	isASCII := !strings.ContainsFunc(fmt.Sprint(shown), func(r rune) bool { return r > 127 })
	if charset := shown["character_set_client"]; charset != "" && isASCII {
		terms = append(terms, "character_set_client = "+quoteText([]byte(charset)))
	}
	return "SET " + strings.Join(terms, ", ")
}

func (r *reading) addProgram(d definition) {
	name, need := nameOf(d.Kind, d.Name), objects.Root
	if d.Kind == kindTrigger {
		need = nameOf(kindTable, d.Table)
	}
	if _, isThere := r.found[need]; isThere {
		r.found[name] = d.object(need)
	}
	switch {
	case d.Create != "" && r.mayMake(d):
	case d.firesOnEdits():
		// Another table's trigger or foreign key may change the rows of this one.
		r.addObstacle(objects.ToRows, "its user may not hold back the "+name+" while rows come back")
	default:
		r.addObstacle(objects.ToObjects, "its user may not make the "+name+" again", d.Name, d.Table)
	}
}

// firesOnEdits reports a trigger that an undo would set off. It changes a row by deleting it and adding another.
func (d definition) firesOnEdits() bool { return d.Kind == kindTrigger && d.Event != "UPDATE" }
