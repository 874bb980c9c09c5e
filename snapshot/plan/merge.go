package plan

import (
	"bytes"
	"errors"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

var (
	errNoText  = errors.New("only a text file of up to 256 KiB can be merged")
	errOverlap = errors.New("the same lines have been changed since")
)

// withoutOwnLines returns the text at an edit's path as it is now, and without the changes of the edit's commands.
func (p *planner) withoutOwnLines(e *Edit) (now, merged []byte, err error) {
	if !history.MayBeMerged(e.Path, e.Now) || e.Want.Kind != disk.File {
		return nil, nil, errNoText
	}
	if now, err = p.Present.Read(e.Path, e.Now); err != nil {
		return nil, nil, err
	}
	merged = now
	for _, run := range slices.Backward(p.History.Trails[e.Path].RunsOf(e.own)) {
		first, last := run[0], run.Last()
		if last.After == nil || !history.MayBeMerged(e.Path, first.Before) ||
			!history.MayBeMerged(e.Path, *last.After) {
			return nil, nil, errNoText
		}
		before, after, err := p.Store.Between(e.Path, first, last)
		if err != nil {
			return nil, nil, err
		}
		if merged, err = takeOut(before, after, merged); err != nil {
			return nil, nil, err
		}
	}
	return now, merged, nil
}

// merge turns an edit into the taking out of just its own lines.
func (p *planner) merge(e *Edit) error {
	now, merged, err := p.withoutOwnLines(e)
	if err != nil {
		return err
	}
	want := e.Now
	want.Attributes = p.Present.Attributes(e.Path)
	// The mode goes back too, unless it has been set since.
	if e.Now.Mode == e.own.Last().After.Mode {
		want.Mode = e.Want.Mode
	}
	if bytes.Equal(merged, now) && want.Mode == e.Now.Mode {
		p.drop(e)
		return nil
	}
	want.Size, want.Used, want.Modified = int64(len(merged)), int64(len(merged)), p.Now.UnixNano()
	e.Want, e.Content = want, &history.Content{Size: want.Size, Merged: merged}
	e.Action, e.IsMerge = files.Revert, true
	return nil
}

// takeOut returns a text without the change from before to after.
func takeOut(before, after, now []byte) ([]byte, error) {
	if !history.IsText(before) || !history.IsText(after) || !history.IsText(now) {
		return nil, errNoText
	}
	edits, isClean := udiff.Merge(udiff.Lines(string(after), string(before)), udiff.Lines(string(after), string(now)))
	if !isClean {
		return nil, errOverlap
	}
	return udiff.ApplyBytes(after, edits)
}

// isSessionsOwn reports whether all that has happened at an edit's path since its first command was
// the session's doing, or that of an undo of it.
func (p *planner) isSessionsOwn(e *Edit) bool {
	h := p.History
	t := h.Trails[e.Path]
	later := t[slices.Index(t, e.own[0])+1:]
	isOthers := func(s *history.Span) bool { return s.ChangedByOthers || s.IsInDoubt }
	if t.Last().IsOfUndo && t.Last().After == nil {
		return false
	}
	isKnown := h.AccountsFor(e.Path, e.Now) || p.Merged[history.MergeResultOf(e.Path, e.Now)]
	return isKnown && !slices.ContainsFunc(later, isOthers)
}
