package plan

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

var (
	errNoText  = errors.New("only a text file of up to 256 KiB can be merged")
	errOverlap = errors.New("the same lines have been changed since")
)

// withoutOwnLines returns the text at an edit's path as it is now, and without the changes of the edit's commands.
func (p *planner) withoutOwnLines(e *Edit) (now, merged []byte, err error) {
	if !journal.MayBeMerged(e.Path, e.now) || e.want.Kind != disk.File {
		return nil, nil, errNoText
	}
	if now, err = journal.ReadFile(e.Path, e.now); err != nil {
		return nil, nil, err
	}
	merged = now
	for _, run := range slices.Backward(p.Session.History.Trails[e.Path].RunsOf(e.own)) {
		first, last := run[0], run.Last()
		if last.After == nil || !journal.MayBeMerged(e.Path, first.Before) || !journal.MayBeMerged(e.Path, *last.After) {
			return nil, nil, errNoText
		}
		before, after, err := p.contents.Between(&p.Session.History, e.Path, first, last, journal.LargestText)
		if err != nil {
			return nil, nil, err
		}
		if merged, err = takeOut(before.Content, after.Content, merged); err != nil {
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
	want := e.now
	want.Attributes = disk.AttributesOf(e.Path)
	// The mode goes back too, unless it has been set since.
	if e.now.Mode == e.own.Last().After.Mode {
		want.Mode = e.want.Mode
	}
	if bytes.Equal(merged, now) && want.Mode == e.now.Mode {
		p.drop(e)
		return nil
	}
	want.Size, want.Used, want.Modified = int64(len(merged)), int64(len(merged)), time.Now().UnixNano()
	e.want, e.content = want, &journal.Content{Size: want.Size, Merged: merged}
	e.Action, e.IsMerge = files.Revert, true
	return nil
}

// takeOut returns a text without the change from before to after.
func takeOut(before, after, now []byte) ([]byte, error) {
	if !journal.IsText(before) || !journal.IsText(after) || !journal.IsText(now) {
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
	h := &p.Session.History
	t := h.Trails[e.Path]
	later := t[slices.Index(t, e.own[0])+1:]
	isOthers := func(s *journal.Span) bool { return s.ChangedByOthers || s.IsInDoubt }
	isKnown := t.Last().After == nil && !t.Last().IsTooOldFor(e.now) || h.Explains(t, e.now) || p.merged[journal.MergeResultOf(e.Path, e.now)]
	return isKnown && !slices.ContainsFunc(later, isOthers)
}

// noteMerges lets a later undo of the same session know what this one's merges leave.
func (w *restorer) noteMerges() error {
	var results []journal.MergeResult
	for _, e := range w.Edits {
		if e.IsMerge && e.isSessionsOwn {
			results = append(results, journal.MergeResultOf(e.Path, e.want))
		}
	}
	return w.Session.NoteMergeResults(results)
}
