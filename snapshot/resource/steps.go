package resource

import (
	"slices"
)

// This file picks the changes of a database that an undo takes back.

// step is a change between two versions.
type step struct {
	// after is nil if it was never seen. Then it is the database as it is now.
	before, after *entry
	// covers has the Times of the entries that made it.
	covers []int64

	isCertain, isRepeat bool
	// isAside says that it is not the chosen commands' own. What it lost returns, and the rest is not mentioned.
	isAside bool
}

// progress is how far a change has been taken back.
type progress int

const (
	notUndone progress = iota
	partlyUndone
	undone
)

// stepsOf returns the changes that a request means, the latest first.
func (h *history) stepsOf(request Request) (steps []step, err error) {
	undos := undosOf(h.Description, request.Undos)
	for i := 1; i < len(h.versions); i++ {
		v := h.versions[i]
		s := step{
			before:    h.versions[i-1],
			after:     v,
			covers:    []int64{v.Time},
			isCertain: !v.IsShared,
			isRepeat:  v.IsPartial,
		}
		s.isAside = v.Command == ""
		// A change that ends in a version that has given way can only be taken back together with the next one.
		isNeeded := request.Force || v.isDropped || s.before.isDropped
		if request.IsChosen(v.Command) && (!s.isAside || isNeeded) {
			steps = undos.addStep(steps, s)
		}
	}
	if h.open != nil && request.IsChosen(h.open.Command) {
		steps = undos.addStep(steps,
			step{before: h.latest(), covers: []int64{h.open.Time}, isAside: h.latest().IsPartial})
	}
	if stopped := request.stoppedAt(h.Description); stopped != nil {
		steps = append(steps, step{before: stopped, isAside: true})
	}
	hasGivenWay := func(s step) bool { return s.before.isDropped || s.after != nil && s.after.isDropped }
	if slices.ContainsFunc(steps, hasGivenWay) {
		return nil, errGaveWay
	}
	slices.Reverse(steps)
	return steps, nil
}

// addStep joins a step to the one before it, if they are alike or the version between them has given way.
func (all undos) addStep(steps []step, s step) []step {
	switch all.progressOf(s.covers) {
	case undone:
		return steps
	case partlyUndone:
		s.isRepeat = true
	}
	s.isCertain = s.isCertain && !s.isAside
	if len(steps) == 0 || s.after == nil {
		return append(steps, s)
	}
	last := &steps[len(steps)-1]
	isAlike := last.isCertain == s.isCertain && last.isRepeat == s.isRepeat && last.isAside == s.isAside
	if last.after != s.before || !isAlike && !s.before.isDropped {
		return append(steps, s)
	}
	last.after, last.covers = s.after, append(last.covers, s.covers...)
	last.isCertain, last.isAside = last.isCertain && s.isCertain, last.isAside && s.isAside
	last.isRepeat = last.isRepeat || s.isRepeat
	return steps
}

// undos has one resource's history in each undo and redo that has met it.
type undos []*history

func undosOf(d Description, logs []Log) (found undos) {
	for _, log := range logs {
		all, _, _ := log.read() // `checkpoints verify` says what cannot be read.
		if h := historyOf(all, d); len(h.undone) > 0 {
			found = append(found, h)
		}
	}
	return found
}

// progressOf returns how far the changes of the entries with some Times are taken back.
func (all undos) progressOf(times []int64) (furthest progress) {
	isMeant := func(time int64) bool { return slices.Contains(times, time) }
	for _, undo := range all {
		for _, outcome := range undo.undone {
			if !slices.ContainsFunc(outcome.Undone, isMeant) {
				continue
			}
			switch redone := all.progressOf(undo.times()); {
			case redone == undone:
			case redone == partlyUndone || outcome.IsPartial:
				furthest = max(furthest, partlyUndone)
			default:
				furthest = undone
			}
		}
	}
	return furthest
}

// times returns those by which an undo can name the history's changes.
func (h *history) times() (times []int64) {
	for _, e := range slices.Concat(h.versions, h.begins) {
		times = append(times, e.Time)
	}
	return times
}
