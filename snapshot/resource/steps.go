package resource

import (
	"path/filepath"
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
func (l Log) stepsOf(h *history, request Request) (steps []step, err error) {
	for i := 1; i < len(h.versions); i++ {
		v := h.versions[i]
		s := step{before: h.versions[i-1], after: v, covers: []int64{v.Time}, isCertain: !v.IsShared, isRepeat: v.IsPartial}
		s.isAside = v.Command == ""
		// A change that ends in a version that has given way can only be taken back together with the next one.
		isNeeded := request.Force || v.isDropped || s.before.isDropped
		if request.IsChosen(v.Command) && (!s.isAside || isNeeded) {
			steps = l.addStep(steps, h, s)
		}
	}
	if h.open != nil && request.IsChosen(h.open.Command) {
		steps = l.addStep(steps, h, step{before: h.latest(), covers: []int64{h.open.Time}, isAside: h.latest().IsPartial})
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
func (l Log) addStep(steps []step, h *history, s step) []step {
	switch l.progressOf(h, s.covers[0]) {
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

// progressOf returns how far the change of the entry with some Time is taken back. With zero, it is that of any entry.
func (l Log) progressOf(h *history, made int64) (furthest progress) {
	for _, mark := range h.undos {
		if made != 0 && !slices.Contains(mark.Undone, made) {
			continue
		}
		undo := Log{l.store, filepath.Join(filepath.Dir(l.dir), filepath.Base(mark.Command))}
		all, _, _ := undo.read() // An undo whose log is gone cannot have been redone since.
		switch redone := undo.progressOf(historyOf(all, h.Description), 0); {
		case redone == undone:
		case redone == partlyUndone || mark.IsPartial:
			furthest = max(furthest, partlyUndone)
		default:
			furthest = undone
		}
	}
	return furthest
}
