package objects

import (
	"errors"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
)

// The sides of a merge, as indexes of a row's states.
const (
	before = iota
	after
	present
)

// decision says how many rows with one identity are taken from the version before, and how many of the present one go.
type decision struct {
	returned, removed uint64
	// isConflict says that it is not what taking the change back would give.
	isConflict bool
}

// decideByKey takes the sums of the row with one key.
func (s Step) decideByKey(states [3]state) decision {
	switch {
	case states[before] == states[after], states[before] == states[present]:
		return decision{}
	case s.Force, states[present] == states[after] && (s.IsCertain || states[present] == 0):
		return decision{returned: 1, removed: 1}
	}
	return decision{isConflict: true}
}

// decideByValue takes the numbers of the rows with one value.
func (s Step) decideByValue(counts [3]state) decision {
	was, left, now := counts[before], counts[after], counts[present]
	if was >= left {
		lost := was - left
		if s.IsRepeat {
			lost = min(lost, was-min(was, now))
		}
		return decision{returned: lost}
	}
	// Someone may have deleted one of the added rows since, and none that was there before goes in its place.
	added := min(left-was, now-min(was, now))
	if !s.IsCertain && !s.Force {
		return decision{isConflict: added > 0}
	}
	return decision{removed: added}
}

// mergeRows returns the present rows with a change taken back, and the number that it has left alone as conflicts.
// The layouts must fit each other. The rows after the change may be nil.
func (m *merger) mergeRows(was, left, now *Rows) (_ *Rows, conflicts int, _ error) {
	switch {
	case was.AreSame(left), was.AreSame(now):
		return now, 0, nil
	case left.AreSame(now) && (m.IsCertain || now.Count == 0) && was.Expiry+now.Expiry == 0:
		return was, 0, nil
	}
	c := compare(m.content, layoutOf(now, was, left), was, left, now)
	decide := m.decideByValue
	if c.isKeyed() {
		decide = m.decideByKey
	}
	out := NewWriter(m.content, now.Layout)
	// The shared chunks stay as they are, so their count and sum are what is left of the present ones.
	sharedCount, sharedSum := now.Count, now.Sum
	err := c.eachPass(func() error {
		if err := m.passOverExpired(c, was.Layout); err != nil {
			return err
		}
		for id, states := range c.states {
			d := decide(states)
			if c.states[id] = ([3]state{before: d.returned, present: d.removed}); d.isConflict {
				conflicts++
			}
		}
		isPicked := func(side int, id identity) bool {
			quota := c.states[id]
			if quota[side] == 0 {
				return false
			}
			quota[side]--
			c.states[id] = quota
			return true
		}
		err := c.each(present, func(row Row, id identity) error {
			if sharedCount, sharedSum = sharedCount-1, sharedSum-now.SumOf(row); isPicked(present, id) {
				return nil
			}
			return out.Add(row)
		})
		if err != nil || !c.hasAny(before) {
			return err
		}
		return c.each(before, func(row Row, id identity) error {
			if !isPicked(before, id) {
				return nil
			}
			return out.Add(row)
		})
	})
	merged, failure := out.Finish()
	merged.Count, merged.Sum = merged.Count+sharedCount, merged.Sum+sharedSum
	merged.Chunks = slices.Concat(c.shared, merged.Chunks)
	return merged, conflicts, errors.Join(err, failure)
}

// passOverExpired has the rows left alone that would have gone by themselves, had nothing happened to them.
func (m *merger) passOverExpired(c *comparison, layout Layout) error {
	if layout.Expiry == 0 {
		return nil
	}
	return c.each(before, func(row Row, id identity) error {
		if states, differs := c.states[id]; differs && layout.HasExpired(row, m.At) {
			states[before] = states[after]
			c.states[id] = states
		}
		return nil
	})
}

// onlyGains reports whether some rows hold all that the present ones do, and more columns besides.
func (m *merger) onlyGains(was, now *Rows) (bool, error) {
	var indexes []int
	for i, column := range now.Columns {
		index := slices.Index(was.Columns, column)
		if index < 0 || was.Types[index] != now.Types[i] {
			return false, nil
		}
		indexes = append(indexes, index)
	}
	narrowed := Rows{Layout: now.Layout}
	err := was.Each(m.content, func(row Row) error {
		var fields []string
		for _, index := range indexes {
			fields = append(fields, string(row.field(index)))
		}
		narrowed.Count++
		narrowed.Sum += now.SumOf(Row(strings.Join(fields, "\t")))
		return nil
	})
	return narrowed.AreSame(now), err
}

func (m *merger) rowsInConflict(count int, unit string) string {
	if m.IsCertain {
		return "someone else has changed " + display.Count(count, unit) + " of the same since"
	}
	return display.Count(count, unit) + " may be someone else's work"
}
