package resource

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// merge is the taking back of some changes to a database.
type merge struct {
	Database
	steps []step
	force bool

	// now is how the database was last found, when the probe said mark.
	now  Summary
	mark string
	// target is what it is to become, and conflicts is what that leaves alone.
	target    Summary
	conflicts []objects.Conflict
}

// planDatabase adds to a plan what an undo would do to a database. It may add content that nothing refers to.
func (l Log) planDatabase(ctx context.Context, h *history, request Request, p *Plan) {
	m := &merge{force: request.Force, mark: h.mark}
	restore := &Restore{Ref: h.Ref, log: l, merge: m}
	err := l.withPacks(func(packs *objects.Packs) (err error) {
		if m.steps, err = h.stepsOf(request); err != nil || len(m.steps) == 0 {
			return err
		}
		opened, err := request.Open(h.Description)
		if err != nil {
			return err
		}
		m.Database = opened.(Database)
		if m.now, err = readSummary(packs.DB, h.latest().Version); err != nil {
			m.mark = ""
		}
		if err := l.workOut(ctx, packs, m); err != nil {
			return err
		}
		restore.Changes, err = changesBetween(packs, m.now, m.target, time.Now())
		return err
	})
	if err != nil {
		p.Lost = append(p.Lost, Left{Ref: h.Ref, Reason: err.Error()})
		return
	}
	for _, c := range m.conflicts {
		p.Conflicts = append(p.Conflicts, Left{h.Ref, c.Reason, c.Name})
	}
	if len(restore.Changes) > 0 {
		p.Restores = append(p.Restores, restore)
	}
}

// workOut finds the database as it is now, and merges the steps into that.
func (l Log) workOut(ctx context.Context, packs *objects.Packs, m *merge) error {
	// What an undo needs for itself is not held to the store's size, which the next prune restores.
	packs.Room = math.MaxInt64
	status, err := m.Probe(ctx)
	if err != nil {
		return err
	}
	isPruned := slices.ContainsFunc(m.now.Objects.ChunkIDs(), func(id string) bool { return !packs.Has(id) })
	if status.Mark == "" || status.Mark != m.mark || isPruned {
		reading := Reading{MaxBytes: math.MaxInt64, Previous: m.now.Objects}
		if m.now, err = l.readDatabase(ctx, packs, m, reading); err != nil {
			return err
		}
	}
	m.mark = status.Mark
	return m.mergeSteps(packs)
}

func (m *merge) mergeSteps(packs *objects.Packs) error {
	merged := m.now.Objects
	m.conflicts = nil
	for _, s := range m.steps {
		after := m.now
		before, err := readSummary(packs.DB, s.before.Version)
		if err == nil && s.after != nil {
			after, err = readSummary(packs.DB, s.after.Version)
		}
		if err != nil {
			return err
		}
		change := objects.Step{
			Before: before.Objects, After: after.Objects, At: time.Now(),
			IsCertain: s.isCertain, IsRepeat: s.isRepeat, Force: m.force && !s.isAside,
		}
		var conflicts []objects.Conflict
		if merged, conflicts, err = objects.Merge(packs, change, merged); err != nil {
			return err
		}
		for _, c := range conflicts {
			isListed := slices.ContainsFunc(m.conflicts, func(other objects.Conflict) bool {
				return other.Name == c.Name
			})
			if !s.isAside && !isListed {
				m.conflicts = append(m.conflicts, c)
			}
		}
		if err := packs.Flush(); err != nil {
			return err
		}
	}
	m.target = Summary{IsAbsent: len(merged) == 0, Objects: withoutMarks(merged)}
	return nil
}

// withoutMarks returns a version that no server has vouched for.
func withoutMarks(s objects.Set) objects.Set {
	s = maps.Clone(s)
	for name, o := range s {
		o.Mark = ""
		s[name] = o
	}
	return s
}

// undoing is where an undo writes down what it does to one database.
type undoing struct {
	Log
	history *history
	id      string
}

// applyMerge merges anew, since others may go on writing. The undo's log gets the database as it is, and then what it
// is to become. So a redo takes back only what the undo wrote, also if that was stopped.
func (l Log) applyMerge(ctx context.Context, m *merge, undo undoing) error {
	return l.withPacks(func(packs *objects.Packs) error {
		previewed := len(m.conflicts)
		if err := l.workOut(ctx, packs, m); err != nil {
			return fmt.Errorf("what is there cannot be saved first: %w", err)
		}
		err := l.writeMerge(ctx, packs, m, undo, len(m.conflicts) > 0)
		if _, wasRefused := errors.AsType[Refused](err); wasRefused {
			return l.returnWhatIsGone(ctx, packs, m, undo, err)
		}
		if err == nil && len(m.conflicts) > previewed {
			return partly{errors.New("someone has changed the same since the preview, and that is left alone")}
		}
		return err
	})
}

// returnWhatIsGone is for a merge that the server has refused. Others' rows may refer to a row that was to be removed,
// or have the unique value of one that was to return. So it tries only what is gone, and then each table by itself.
func (l Log) returnWhatIsGone(ctx context.Context, packs *objects.Packs, m *merge, undo undoing, refusal error) error {
	whole := m.target.Objects
	for i := range m.steps {
		m.steps[i].isCertain, m.steps[i].isAside = false, true
	}
	if err := m.mergeSteps(packs); err != nil {
		return errors.Join(refusal, err)
	}
	gone, found := m.target.Objects, m.now.Objects
	try := func(target objects.Set) error {
		if target.IsSameAs(whole) {
			return nil
		}
		m.target = Summary{Objects: target}
		err := l.writeMerge(ctx, packs, m, undo, true)
		if _, wasRefused := errors.AsType[Refused](err); wasRefused {
			return nil
		}
		m.now = m.target
		return err
	}
	err := try(gone)
	// One table's rows may refer to another's, so this goes on for as long as any comes back.
	for left := math.MaxInt; err == nil && len(objects.Differing(m.now.Objects, gone)) < left; {
		differing := objects.Differing(m.now.Objects, gone)
		left = len(differing)
		for _, name := range differing {
			if target, isTable := m.now.Objects.WithRowsOf(name, gone); isTable && err == nil {
				err = try(withoutMarks(target))
			}
		}
	}
	switch {
	case err != nil:
		return err
	case m.now.Objects.IsSameAs(found):
		return fmt.Errorf("%w; it is as it was before the undo", refusal)
	case m.now.Objects.IsSameAs(gone):
		return partly{fmt.Errorf("what was gone is back, but the rest was refused: %w", refusal)}
	}
	return partly{fmt.Errorf("some tables have their rows back, but the rest was refused: %w", refusal)}
}

// partly is the failure of a merge of which some has been written. It counts as [ErrInDoubt].
type partly struct{ error }

func (partly) Is(target error) bool { return target == ErrInDoubt }

func (l Log) writeMerge(ctx context.Context, packs *objects.Packs, m *merge, undo undoing, isPartial bool) error {
	if m.target.Objects.IsSameAs(m.now.Objects) {
		return nil
	}
	mark := entry{Op: opUndone, IsPartial: true}
	for _, s := range m.steps {
		mark.Undone = append(mark.Undone, s.covers...)
	}
	if err := undo.begin(packs, m); err != nil {
		return err
	}
	if err := undo.write(undo.history, mark); err != nil {
		return err
	}
	failure := m.Write(ctx, Writing{Store: l.store.Dir, From: m.now.Objects, To: m.target.Objects})
	if _, wasRefused := errors.AsType[Refused](failure); wasRefused {
		if err := undo.end(packs, m.now); err != nil {
			return err
		}
		return failure
	}
	if failure != nil {
		// If the server still answers, going on would only fail in the same way.
		if _, err := m.Probe(ctx); err == nil {
			return partly{fmt.Errorf("only some of it was written, which a redo takes back: %w", failure)}
		}
		return fmt.Errorf("%w; it is %w", failure, ErrHalfRestored)
	}
	result, doubt := l.check(ctx, packs, m)
	mark.IsPartial = isPartial || doubt != nil
	return errors.Join(doubt, undo.end(packs, result), undo.write(undo.history, mark))
}

func (u undoing) begin(packs *objects.Packs, m *merge) error {
	if err := u.addVersion(packs, u.history, m.now, entry{Description: m.Describe()}); err != nil {
		return err
	}
	if err := u.addVersion(packs, u.history, m.target, entry{Command: u.id, IsPartial: true}); err != nil {
		return err
	}
	return u.write(u.history, entry{Op: opBegin, Command: u.id})
}

// end puts what has come of the undo in the place of what it aimed at.
func (u undoing) end(packs *objects.Packs, result Summary) error {
	v, err := u.storeSummary(packs, result)
	if err != nil {
		return err
	}
	return u.write(u.history, entry{Op: opSame, Version: v})
}

// check reads the database again, and sees whether all that was written is there. It returns the target with the
// definitions as the server has respelled them.
func (l Log) check(ctx context.Context, packs *objects.Packs, m *merge) (Summary, error) {
	// The sums are enough, unless someone else has written meanwhile.
	reading := Reading{MaxBytes: math.MaxInt64, Previous: m.now.Objects}
	read, err := m.Read(ctx, reading)
	found := read.Summary
	hasOtherRows := func(name string) bool { return !found.Objects[name].Rows.AreSame(m.target.Objects[name].Rows) }
	if err == nil && slices.ContainsFunc(objects.Differing(found.Objects, m.target.Objects), hasOtherRows) {
		found, err = l.readDatabase(ctx, packs, m, reading)
	}
	if err != nil {
		return m.target, fmt.Errorf("%w: it could not be read afterwards: %w", ErrInDoubt, err)
	}
	for name, o := range m.target.Objects {
		made, isThere := found.Objects[name]
		isMadeAnew := isThere && o.Counter == nil && made.Sum != m.now.Objects[name].Sum
		if isMadeAnew && made.Owner == o.Owner {
			o.Sum, o.Definition = made.Sum, made.Definition
			m.target.Objects[name] = o
		}
	}
	again := objects.Step{
		Before: m.target.Objects, After: m.now.Objects, At: time.Now(), IsCertain: true, IsRepeat: true, Force: true,
	}
	mended, _, err := objects.Merge(packs, again, found.Objects)
	var missing []Change
	if err = errors.Join(err, packs.Flush()); err == nil {
		missing, err = changesBetween(packs, Summary{Objects: mended}, Summary{Objects: found.Objects}, time.Now())
	}
	switch {
	case err != nil:
		return m.target, fmt.Errorf("%w: %w", ErrInDoubt, err)
	case len(missing) > 0:
		return m.target, fmt.Errorf("%w: %s", ErrInDoubt, InWords(missing, 3))
	}
	return m.target, nil
}
