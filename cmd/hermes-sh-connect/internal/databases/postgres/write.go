package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// Write implements [engine.Server].
func (s *server) Write(ctx context.Context, name string, c engine.Change) (err error) {
	switch {
	case len(c.To) == 0:
		return engine.Refuse(s.dropDatabase(ctx, name, c.From))
	case len(c.From) > 0:
		return s.writeInside(ctx, name, c)
	}
	if err := s.execute(ctx, name, definitionOf(c.To[objects.Root]).Create); err != nil {
		return engine.Refuse(err)
	}
	if c.From, _, err = s.Read(ctx, name, engine.Counter()); err == nil {
		err = s.writeInside(ctx, name, c)
	}
	if err != nil {
		return fmt.Errorf("it was made again, but not filled: %s", err.Error())
	}
	return nil
}

func (s *server) execute(ctx context.Context, name, statement string) error {
	return s.onServer(ctx, name, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, statement)
		return err
	})
}

func (s *server) dropDatabase(ctx context.Context, name string, expected objects.Set) error {
	if err := engine.CheckBeforeDropping(ctx, s, name, expected); err != nil {
		return err
	}
	return s.execute(ctx, name, definitionOf(expected[objects.Root]).Drop)
}

// writing is one transaction.
type writing struct {
	engine.Change
	conn *pgx.Conn
	// from and to have the definitions of the two versions.
	from, to map[string]definition
	// isDropped has the objects that go, for good or to be made anew.
	isDropped map[string]bool
}

// notInPlace is the failure to change the object with this name in place.
type notInPlace string

func (n notInPlace) Error() string { return string(n) + " cannot be changed in place" }

func (s *server) writeInside(ctx context.Context, name string, c engine.Change) error {
	conn, err := s.connect(ctx, name)
	if err != nil {
		return engine.Refuse(err)
	}
	defer hangUp(conn)
	w := &writing{Change: c, conn: conn, from: definitionsOf(c.From), to: definitionsOf(c.To)}
	w.isDropped = map[string]bool{}
	for name, now := range w.from {
		wanted, stays := w.to[name]
		isRedefined := stays && now.body() != wanted.body() && wanted.replacing() == ""
		w.isDropped[name] = now.Create != "" && (!stays || isRedefined)
	}
	for {
		c.From.WithDependents(w.isDropped)
		err := w.writeAll(ctx)
		name, mustBeDropped := errors.AsType[notInPlace](err)
		if !mustBeDropped {
			return w.finish(ctx, err)
		}
		w.isDropped[string(name)] = true
		if err := w.run(ctx, "ROLLBACK"); err != nil {
			return engine.Refuse(err)
		}
	}
}

// finish commits, unless the transaction has failed.
func (w *writing) finish(ctx context.Context, failure error) error {
	if failure != nil {
		return engine.Refuse(failure)
	}
	err := w.run(ctx, "COMMIT")
	if _, isRefusal := errors.AsType[*pgconn.PgError](err); isRefusal {
		return engine.Refuse(err)
	} else if err != nil {
		return err
	}
	// No transaction would take this back, so it comes last.
	return w.setPositions(ctx, func(name string) bool { return !w.isMade(name) && !w.isRaised(name) })
}

func definitionsOf(s objects.Set) map[string]definition {
	all := map[string]definition{}
	for name, o := range s {
		all[name] = definitionOf(o)
	}
	return all
}

// inOrder returns the names of a version's objects in the order in which they can be made.
func inOrder(s objects.Set, definitions map[string]definition) []string {
	// pg_dump does not list all that an object needs, so a grant or the like must not pull its table forward.
	positionOf := func(name string) int {
		if definitions[name].Create == "" {
			return math.MaxInt
		}
		return definitions[name].Position
	}
	return s.InOrder(slices.SortedFunc(maps.Keys(s), func(a, b string) int {
		return cmp.Or(cmp.Compare(positionOf(a), positionOf(b)), cmp.Compare(a, b))
	}))
}

// phasesOf divides a version's objects into those that are made before the rows are loaded, and after.
func phasesOf(s objects.Set, definitions map[string]definition) (early, late []string) {
	isLate := map[string]bool{}
	for name, d := range definitions {
		isLate[name] = d.IsLate
	}
	s.WithDependents(isLate)
	for _, name := range inOrder(s, definitions) {
		if isLate[name] {
			late = append(late, name)
		} else {
			early = append(early, name)
		}
	}
	return early, late
}

const hasDependents = "2BP01"

func (w *writing) run(ctx context.Context, statements string) error {
	_, err := w.conn.PgConn().Exec(ctx, statements).ReadAll()
	if refusal, isOne := errors.AsType[*pgconn.PgError](err); isOne && refusal.Code == hasDependents {
		return fmt.Errorf("%w: %s", err, refusal.Detail)
	}
	return err
}

func (w *writing) isMade(name string) bool {
	_, isThere := w.From[name]
	_, isWanted := w.To[name]
	return isWanted && !w.To[name].IsImplicit && (!isThere || w.isDropped[name])
}

func (w *writing) writeAll(ctx context.Context) error {
	early, late := phasesOf(w.To, w.to)
	start := fmt.Sprint("BEGIN; SET CONSTRAINTS ALL IMMEDIATE; SET lock_timeout = ", engine.LockPatience.Milliseconds())
	steps := []func(context.Context) error{
		func(ctx context.Context) error { return w.run(ctx, start) },
		w.checkDroppedTables,
		w.drop,
		func(ctx context.Context) error { return w.make(ctx, early) },
		w.writeRows,
		func(ctx context.Context) error { return w.make(ctx, late) },
		w.refreshViews,
		w.setGrants,
		func(ctx context.Context) error {
			return w.setPositions(ctx, func(name string) bool { return w.isMade(name) || w.isRaised(name) })
		},
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// checkDroppedTables locks each table that is to go, and sees that it holds only what has been saved.
func (w *writing) checkDroppedTables(ctx context.Context) error {
	for _, name := range inOrder(w.From, w.from) {
		d, saved := w.from[name], w.From[name].Rows
		if !w.isDropped[name] || d.Kind != kindTable || d.Relation == "" {
			continue
		}
		if saved == nil {
			return fmt.Errorf("the rows of the %s could not be saved", name)
		}
		if err := w.run(ctx, "LOCK ONLY "+d.Relation); err != nil {
			return err
		}
		found, err := readRows(ctx, w.conn, engine.Counter(), d, saved.Layout)
		if err != nil {
			return err
		}
		if !found.AreSame(saved) {
			return engine.ErrChanged
		}
	}
	return nil
}

// drop never cascades, so it fails rather than take away what is not known.
func (w *writing) drop(ctx context.Context) error {
	early, late := phasesOf(w.From, w.from)
	isDroppedTable := func(name string) bool { return w.isDropped[name] && w.from[name].Kind == kindTable }
	for _, name := range slices.Backward(slices.Concat(early, late)) {
		d := w.from[name]
		// A partition's share of these cannot be dropped by itself.
		goesWithTable := wild.OneOf(d.Kind, "INDEX", "CONSTRAINT", "CHECK CONSTRAINT") &&
			slices.ContainsFunc(w.From[name].Needs, isDroppedTable)
		if !w.isDropped[name] || goesWithTable {
			continue
		}
		if err := w.run(ctx, d.dropping()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (w *writing) make(ctx context.Context, names []string) (err error) {
	for _, name := range names {
		d := w.to[name]
		switch {
		case d.Create == "":
		case w.isMade(name) && d.Kind == kindTable && d.Relation != "" && w.To[name].Rows == nil:
			err = errors.New("its rows could not be saved")
		case w.isMade(name):
			err = w.run(ctx, d.making())
		case d.body() != w.from[name].body():
			if w.run(ctx, d.replacing()) != nil {
				return notInPlace(name)
			}
		case d.Owner != w.from[name].Owner:
			err = w.run(ctx, d.owning())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (w *writing) refreshViews(ctx context.Context) error {
	script := ""
	for _, name := range inOrder(w.To, w.to) {
		if d := w.to[name]; d.IsFilled && w.isMade(name) {
			script += "REFRESH MATERIALIZED VIEW " + d.Relation + ";\n"
		}
	}
	return w.run(ctx, script)
}

func (w *writing) setGrants(ctx context.Context) error {
	targets := map[string]bool{}
	for name, d := range w.to {
		if d.Target != "" && (w.isMade(name) || w.To[name].Sum != w.From[name].Sum) {
			targets[d.Target] = true
		}
	}
	for name, d := range w.from {
		if _, stays := w.To[name]; !stays && d.Kind == kindGrants {
			targets[d.Target] = true
		}
	}
	return setGrants(ctx, w.conn, targets, w.To)
}

func (w *writing) isRaised(name string) bool {
	return w.From[name].Counter != nil && *w.To[name].Counter > *w.From[name].Counter
}

// setPositions sets some of the sequences. One that has given out a number meanwhile is never set back below that.
func (w *writing) setPositions(ctx context.Context, isMeant func(name string) bool) error {
	script := ""
	for name, d := range w.to {
		if d.Kind != kindPosition || !isMeant(name) || !w.isMade(name) && w.To[name].Sum == w.From[name].Sum {
			continue
		}
		script += d.positioning()
		if now := w.from[name]; !w.isMade(name) {
			low, high := min(now.Value, d.Value), max(now.Value, d.Value)
			if !w.isRaised(name) {
				low, high = now.Value, now.Value
			}
			script += fmt.Sprintf(" FROM %s WHERE last_value BETWEEN %d AND %d", d.Relation, low, high)
		}
		script += ";\n"
	}
	return w.run(ctx, script)
}

func (d definition) positioning() string {
	return fmt.Sprintf("SELECT pg_catalog.setval(%s, %d, %t)", literal(d.Relation), d.Value, d.IsGiven)
}
