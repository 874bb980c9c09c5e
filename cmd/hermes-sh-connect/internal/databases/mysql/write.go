package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// writing is one change in the making.
type writing struct {
	*server
	engine.Change
	// differing has the names of the objects that differ.
	differing []string
	// staged has the name under which each table has been built that is to take another's place.
	staged map[string]string
	// hasWritten says that something has changed for good.
	hasWritten bool
}

func engineRefused(err error) bool {
	_, isRefusal := errors.AsType[*mysql.MySQLError](err)
	return isRefusal
}

// Write implements [engine.Server].
func (s *server) Write(ctx context.Context, name string, c engine.Change) error {
	if err := s.connect(ctx); err != nil {
		return engine.Refuse(err)
	}
	// That also lets go of whatever lock a failure has left.
	defer s.Close()
	if len(c.To) == 0 {
		return engine.Refuse(s.dropDatabase(ctx, name, c.From))
	}
	w := &writing{server: s, Change: c, differing: objects.Differing(c.From, c.To), staged: map[string]string{}}
	err := w.writeAll(ctx, name)
	for _, staged := range w.staged {
		err = errors.Join(err, w.run(ctx, "UNLOCK TABLES", "DROP TABLE IF EXISTS "+quote(staged)))
	}
	if !w.hasWritten {
		return engine.Refuse(err)
	}
	return err
}

func (s *server) dropDatabase(ctx context.Context, name string, expected objects.Set) error {
	if err := engine.CheckBeforeDropping(ctx, s, name, expected); err != nil {
		return err
	}
	return s.run(ctx, "DROP DATABASE "+quote(name))
}

func (w *writing) writeAll(ctx context.Context, name string) error {
	options := " " + quote(name) + " " + string(definitionOf(w.To[objects.Root]).Create)
	if len(w.From) == 0 {
		if err := w.change(ctx, "CREATE DATABASE"+options); err != nil {
			return err
		}
	}
	if err := w.run(ctx, "USE "+quote(name)); err != nil {
		return err
	}
	// What is most likely to be refused comes first.
	steps := []func(context.Context) error{w.stageTables, w.editRows, w.dropPrograms, w.placeTables, w.makePrograms}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if len(w.From) > 0 && w.isRedefined(objects.Root) {
		return w.change(ctx, "ALTER DATABASE"+options)
	}
	return nil
}

// change runs statements that no transaction takes back.
func (w *writing) change(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		err := w.run(ctx, statement)
		if w.hasWritten = w.hasWritten || !engineRefused(err); err != nil {
			return err
		}
	}
	return nil
}

// isRedefined reports whether an object is to be made, dropped, or both.
func (w *writing) isRedefined(name string) bool {
	return w.From[name].Sum != w.To[name].Sum || w.From[name].Rows != nil && w.To[name].Rows != nil &&
		!w.From[name].Rows.Fits(w.To[name].Rows.Layout)
}

// redefined returns the names of such objects that are of some kinds in one of the two versions.
func (w *writing) redefined(version objects.Set, kinds ...string) []string {
	return slices.DeleteFunc(slices.Clone(w.differing), func(name string) bool {
		return !w.isRedefined(name) || !slices.Contains(kinds, definitionOf(version[name]).Kind)
	})
}

// stageTables builds and checks each table that is to take the place of another.
func (w *writing) stageTables(ctx context.Context) error {
	for i, name := range w.redefined(w.To, kindTable) {
		if _, isThere := w.From[name]; !isThere {
			continue
		}
		w.staged[name] = fmt.Sprint(stagingPrefix, i)
		create, _ := definitionOf(w.To[name]).under(w.staged[name])
		if err := w.run(ctx, "DROP TABLE IF EXISTS "+quote(w.staged[name]), create); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := w.fill(ctx, w.staged[name], w.To[name].Rows); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := w.holds(ctx, w.staged[name], w.To[name].Rows); err != nil {
			return fmt.Errorf("the new %s does not hold the rows that were saved: %w", name, err)
		}
	}
	return nil
}

func (w *writing) fill(ctx context.Context, table string, rows *objects.Rows) error {
	if rows == nil {
		return nil
	}
	return insertAll(table, w.Content, rows, func(statement string) error { return w.run(ctx, statement) })
}

// holds returns nil if a table has just some rows.
func (w *writing) holds(ctx context.Context, table string, rows *objects.Rows) error {
	if rows == nil {
		return nil
	}
	found, err := w.readRows(ctx, engine.Counter(), table, rows.Layout)
	if err == nil && !found.AreSame(rows) {
		return engine.ErrChanged
	}
	return err
}

var programKinds = []string{kindSequence, kindFunction, "PROCEDURE", kindView, "EVENT", kindTrigger}

// dropPrograms removes those that are not wanted.
func (w *writing) dropPrograms(ctx context.Context) error {
	for _, name := range w.redefined(w.From, programKinds...) {
		if _, stays := w.To[name]; stays {
			continue
		}
		d := definitionOf(w.From[name])
		if d.Create == "" {
			return fmt.Errorf("the %s could not be saved", name)
		}
		if err := w.change(ctx, d.dropping()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// placeTables drops, replaces and makes tables. A sequence may be in one's definition, so those come first.
func (w *writing) placeTables(ctx context.Context) error {
	for _, name := range w.redefined(w.To, kindSequence) {
		if err := w.makeProgram(ctx, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, name := range w.redefined(w.From, kindTable) {
		if err := w.dropOrReplace(ctx, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, name := range w.redefined(w.To, kindTable) {
		if _, wasThere := w.From[name]; wasThere {
			continue
		}
		d := definitionOf(w.To[name])
		if err := w.change(ctx, d.making()...); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := w.fill(ctx, d.Name, w.To[name].Rows); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// dropOrReplace drops a table once it is sure to hold only what has been saved. A rename would take other tables'
// foreign keys along, so the old one cannot be put aside.
func (w *writing) dropOrReplace(ctx context.Context, name string) error {
	old := definitionOf(w.From[name])
	if err := w.run(ctx, "LOCK TABLES "+quote(old.Name)+" WRITE"); err != nil {
		return err
	}
	if err := w.holds(ctx, old.Name, w.From[name].Rows); err != nil {
		return err
	}
	if err := w.change(ctx, old.dropping(), "UNLOCK TABLES"); err != nil || w.staged[name] == "" {
		return err
	}
	staged := w.staged[name]
	// From now on it is the only copy in the server.
	delete(w.staged, name)
	statements := []string{"RENAME TABLE " + quote(staged) + " TO " + quote(old.Name)}
	if _, constraints := definitionOf(w.To[name]).under(staged); len(constraints) > 0 {
		statements = append(statements, "ALTER TABLE "+quote(old.Name)+" "+strings.Join(constraints, ", "))
	}
	return w.change(ctx, statements...)
}

// inOrder returns the definitions of some kinds, in the order of those. Triggers keep the order in which they fire.
func inOrder(version objects.Set, kinds ...string) (all []definition) {
	for _, o := range version {
		if d := definitionOf(o); slices.Contains(kinds, d.Kind) {
			all = append(all, d)
		}
	}
	slices.SortFunc(all, func(a, b definition) int {
		return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind),
			a.Order-b.Order, cmp.Compare(a.Name, b.Name))
	})
	return all
}

// makePrograms makes the routines, views, events and triggers, and sets the next numbers. A view may need another, so
// those that fail are tried again for as long as any succeeds.
func (w *writing) makePrograms(ctx context.Context) error {
	var waiting []string
	for _, d := range inOrder(w.To, programKinds[1:]...) {
		name := nameOf(d.Kind, d.Name)
		if w.isRedefined(name) || d.Kind == kindTrigger && w.isRedefined(w.To[name].Needs[0]) {
			waiting = append(waiting, name)
		}
	}
	for len(waiting) > 0 {
		var failure error
		count := len(waiting)
		waiting = slices.DeleteFunc(waiting, func(name string) bool {
			err := w.makeProgram(ctx, name)
			if err != nil {
				failure = cmp.Or(failure, fmt.Errorf("%s: %w", name, err))
			}
			return err == nil
		})
		if len(waiting) == count {
			return failure
		}
	}
	for name, o := range w.To {
		if o.Counter == nil || !w.isRedefined(name) && !w.isRedefined(o.Needs[0]) {
			continue
		}
		// The server does not go below a row that is there.
		if err := w.change(ctx, definitionOf(o).making()...); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// makeProgram puts the old one back if the new one is refused.
func (w *writing) makeProgram(ctx context.Context, name string) error {
	old, wanted := definitionOf(w.From[name]), definitionOf(w.To[name])
	if wanted.Create == "" {
		return errors.New("its definition could not be saved")
	}
	if err := w.change(ctx, wanted.dropping()); err != nil {
		return err
	}
	err := w.change(ctx, wanted.making()...)
	if err != nil && old.Create != "" {
		return errors.Join(err, w.run(ctx, old.making()...), w.run(ctx, settings))
	} else if err != nil {
		return errors.Join(err, w.run(ctx, settings))
	}
	return nil
}
