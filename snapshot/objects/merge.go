package objects

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Step is a change that is to be taken back.
type Step struct {
	Before, After Set
	// IsCertain says that no one else can have had a part in it. Otherwise only what is gone returns.
	IsCertain bool
	// Force settles each conflict in favour of the version before.
	Force bool
	// IsRepeat says that a part of it may have been taken back already.
	IsRepeat bool
	// At is the time by which rows have expired.
	At time.Time
}

// Conflict is an object that is left alone, in whole or in part, and why.
type Conflict struct{ Name, Reason string }

const (
	changedSince = "it has been changed since"
	mayBeOthers  = "that may be someone else's work"
)

type merger struct {
	Step
	content     Content
	now, merged Set
	conflicts   map[string]string
	// isKept has the objects whose definition stays as it is, though the step changed it.
	isKept map[string]bool
}

// Merge returns what the present version becomes when a step is taken back. All that the step did not change stays.
// The rows of the result may have been added to the content.
func Merge(content Content, step Step, now Set) (Set, []Conflict, error) {
	m := &merger{step, content, now, Set{}, map[string]string{}, map[string]bool{}}
	maps.Copy(m.merged, now)
	changed := Differing(step.Before, step.After)
	for _, name := range changed {
		if err := m.mergeObject(name); err != nil {
			return nil, nil, err
		}
	}
	for m.keepWhatBelongsTogether() {
	}
	var conflicts []Conflict
	for _, name := range slices.Sorted(maps.Keys(m.conflicts)) {
		// An index or the like is not worth a line of its own beside its table's.
		if now[name].IsMinor && slices.ContainsFunc(now[name].Needs, func(need string) bool { return m.isKept[need] }) {
			continue
		}
		conflicts = append(conflicts,
			Conflict{cmp.Or(now[name].Label, step.Before[name].Label, name), m.conflicts[name]})
	}
	m.mergeCounters(changed)
	return m.merged, conflicts, nil
}

func (m *merger) mergeObject(name string) error {
	was, wasThere := m.Before.Find(name, m.After)
	left, wasLeft := m.After.Find(name, m.Before)
	now, isThere := m.now.Find(name, m.Before, m.After)
	isAsLeft := isThere == wasLeft && now.IsSameAs(left)
	switch {
	case isThere == wasThere && now.IsSameAs(was), was.Counter != nil && isThere:
	case wasThere && !wasLeft && !isThere:
		return m.bringBack(name, was)
	case wasThere && isThere && canMergeRows(was, left, now):
		return m.mergeTable(name, was, left, now, wasLeft)
	case m.Force, isAsLeft && m.IsCertain, now.Counter != nil:
		m.put(name, was, wasThere)
	case isAsLeft && wasThere && was.Rows != nil && now.Rows != nil:
		onlyGains, err := m.onlyGains(was.Rows, now.Rows)
		if !onlyGains {
			m.keep(name, mayBeOthers)
			return err
		}
		m.put(name, was, true)
	case isAsLeft:
		m.keep(name, mayBeOthers)
	default:
		m.keep(name, changedSince)
	}
	return nil
}

func canMergeRows(was, left, now Object) bool {
	return was.Rows != nil && now.Rows != nil && was.Rows.Fits(now.Rows.Layout) &&
		(left.Rows == nil || left.Rows.Fits(now.Rows.Layout))
}

// bringBack returns an object that is gone, without the rows that have expired since.
func (m *merger) bringBack(name string, was Object) (err error) {
	if was.Rows != nil && was.Rows.Expiry != 0 {
		was.Rows, _, err = m.mergeRows(was.Rows, nil, &Rows{Layout: was.Rows.Layout})
	}
	m.put(name, was, true)
	return err
}

// mergeTable merges an object's definition and its rows, each for itself.
func (m *merger) mergeTable(name string, was, left, now Object, wasLeft bool) error {
	rows, conflicts, err := m.mergeRows(was.Rows, left.Rows, now.Rows)
	if err != nil {
		return err
	}
	if conflicts > 0 {
		m.conflicts[name] = m.rowsInConflict(conflicts, rows.Unit)
	}
	merged := now
	switch {
	case was.Sum == now.Sum, was.Sum == left.Sum:
	case m.Force, wasLeft && left.Sum == now.Sum && m.IsCertain:
		merged = was
	default:
		m.isKept[name] = true
		m.conflicts[name] = cmp.Or(m.conflicts[name], "its definition may be someone else's work")
	}
	merged.Rows = &Rows{Layout: merged.Rows.Layout, Count: rows.Count, Sum: rows.Sum, Chunks: rows.Chunks}
	m.put(name, merged, true)
	return nil
}

func (m *merger) put(name string, o Object, isThere bool) {
	if m.merged[name] = o; !isThere || o.IsImplicit && o.Rows.Count == 0 {
		delete(m.merged, name)
	}
}

// keep leaves an object as it is now. Without a reason, that only follows from another object's conflict.
func (m *merger) keep(name, reason string) {
	o, isThere := m.now[name]
	m.put(name, o, isThere)
	if m.isKept[name] = true; reason != "" {
		m.conflicts[name] = reason
	}
}

// isRedefined reports whether the merge makes, drops or redefines an object.
func (m *merger) isRedefined(name string) bool {
	now, isThere := m.now[name]
	merged, stays := m.merged[name]
	return !merged.IsImplicit && !now.IsImplicit && (isThere != stays || now.Sum != merged.Sum)
}

// keepWhatBelongsTogether sees to it that nothing lacks what it needs, and that what stays keeps what serves it.
// It reports whether it has changed anything, after which it must be called again.
func (m *merger) keepWhatBelongsTogether() (hasChanged bool) {
	isKept := func(name string) bool { return m.isKept[name] }
	for _, name := range NamesIn(m.now, m.merged) {
		needs := slices.Concat(m.now[name].Needs, m.merged[name].Needs)
		isReturning := m.now[name].Definition == nil && !slices.ContainsFunc(needs, m.isOtherThanBefore)
		if m.isRedefined(name) && slices.ContainsFunc(needs, isKept) && !isReturning && !m.Force {
			m.keep(name, "")
			hasChanged = true
		}
		for _, need := range m.merged[name].Needs {
			if _, stays := m.merged[need]; !stays {
				m.settleLack(name, need)
				hasChanged = true
				break
			}
		}
	}
	return hasChanged
}

// isOtherThanBefore reports whether an object is kept with another definition than it had before the step.
func (m *merger) isOtherThanBefore(name string) bool {
	return m.isKept[name] && m.merged[name].Sum != m.Before[name].Sum
}

// settleLack is for an object that would be left without another that it needs.
func (m *merger) settleLack(name, need string) {
	_, isThere := m.now[need]
	was, wasThere := m.Before[name]
	o := m.merged[name]
	switch {
	case wasThere && was.Sum == o.Sum && !slices.Contains(was.Needs, need) && !m.isKept[name]:
		// It is the same, but served another object before, as the sequence of a table that has been renamed.
		o.Needs = was.Needs
		m.merged[name] = o
	case isThere && m.Force:
		delete(m.merged, name)
	case !isThere && !m.isRedefined(name):
		// It does without that as it is.
		o.Needs = slices.DeleteFunc(slices.Clone(o.Needs), func(other string) bool { return other == need })
		m.merged[name] = o
	case isThere && m.isKept[name]:
		m.keep(need, "")
	case isThere:
		m.keep(need, name+" needs it")
	default:
		m.keep(name, "it needs "+need+", which is gone")
	}
}

// mergeCounters sets a sequence back only if no row that stays can have a number from it. It always raises one.
func (m *merger) mergeCounters(changed []string) {
	mayLower := m.IsCertain && len(m.conflicts) == 0
	for _, name := range changed {
		was, left, now := m.Before[name], m.After[name], m.now[name]
		if _, stays := m.merged[name]; !stays || was.Counter == nil || now.Counter == nil {
			continue
		}
		if *was.Counter > *now.Counter || mayLower && left.Sum == now.Sum && !m.hasOthersRows(name) {
			m.merged[name] = was
		}
	}
}

// hasOthersRows reports whether a table that a counter serves will have other rows than it had before the step.
func (m *merger) hasOthersRows(name string) bool {
	return slices.ContainsFunc(m.merged[name].Needs, func(need string) bool {
		return !m.merged[need].Rows.AreSame(m.Before[need].Rows) || m.hasOthersRows(need)
	})
}
