package restore

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/parallel"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/plan"
)

// saveAll saves each file that is about to go, and flushes that to the disk, before the first
// does. It returns the edits that can go on.
func (w *restorer) saveAll(edits []*plan.Edit) []*plan.Edit {
	w.Recorder.Gather()
	edits = slices.DeleteFunc(edits, func(e *plan.Edit) bool {
		if !w.isSavedAhead(e) {
			return false
		}
		// An empty file has nothing to copy, so it is looked at only as it goes.
		now, err := journal.Place{Path: e.Path, Info: e.Now.Info}, error(nil)
		if e.Now.Size > 0 || len(w.held) > 0 {
			now, err = w.expendable(e)
		}
		if now.IsOutput = e.IsOutput; err == nil && now.Exists() {
			err = w.Recorder.Delete(w.actor(true), now)
			w.saved[e.Path] = err == nil
		}
		return !w.try(e.Path, err)
	})
	if err := w.flush(); err != nil {
		hasFailed := func(e *plan.Edit) bool {
			return w.saved[e.Path] && !w.try(e.Path, &journal.UnsavedError{Cause: err})
		}
		edits = slices.DeleteFunc(edits, hasFailed)
		clear(w.saved)
	}
	return edits
}

// isSavedAhead reports whether an edit takes away a file that is saved before the first edit is made.
func (w *restorer) isSavedAhead(e *plan.Edit) bool {
	switch {
	case e.Now.Kind != disk.File || e.IsLeftover:
		return false
	case e.Now.Size == 0:
		return e.Action == files.Remove && !w.IsUnrecorded
	}
	return e.Displaces() || e.Action == files.Revert && e.Source == ""
}

// removeSaved removes the files that have been saved and get nothing in their place, on all
// processors. It returns the other edits.
func (w *restorer) removeSaved(edits []*plan.Edit) []*plan.Edit {
	isRemoval := func(e *plan.Edit) bool { return e.Action == files.Remove && w.saved[e.Path] }
	removals := slices.DeleteFunc(slices.Clone(edits), func(e *plan.Edit) bool { return !isRemoval(e) })
	failures := make([]error, len(removals))
	parallel.Parts(len(removals), func(from, to int) {
		var folder disk.Cursor
		defer folder.Close()
		for i := from; i < to; i++ {
			failures[i] = folder.With(removals[i].Path, func(at disk.Entry) error {
				return w.unlink(at, removals[i].Now)
			})
			if from == 0 && w.Store.Progress != nil {
				w.Store.Progress(i*len(removals)/to, len(w.Edits))
			}
		}
	})
	for i, err := range failures {
		if !disk.IsAbsent(err) {
			w.try(removals[i].Path, err)
		}
	}
	w.tried += len(removals)
	edits = slices.DeleteFunc(edits, isRemoval)
	for _, e := range removals {
		delete(w.saved, e.Path)
	}
	return edits
}

// unlink removes a file, unless it is no longer what the plan saw.
func (w *restorer) unlink(at disk.Entry, planned files.State) error {
	now, err := at.Stat()
	if err != nil || !now.Exists() {
		return err
	}
	if !files.StateOf(at.Path, now).HoldsSameAs(planned) {
		return errChangedAgain
	}
	if err := w.Store.MayWrite(); err != nil {
		return err
	}
	return unix.Unlinkat(at.Dir, at.Name, 0)
}

// deleting records that what is at a place is about to lose its name, unless that has been.
func (w *restorer) deleting(now journal.Place) error {
	if w.saved[now.Path] {
		delete(w.saved, now.Path)
		return w.Store.MayWrite()
	}
	return w.Recorder.Delete(w.actor(now.Kind == disk.File && now.Size > 0 || now.Kind == disk.Link), now)
}

func (w *restorer) remove(e *plan.Edit) error {
	now, err := w.expendable(e)
	if err != nil || !now.Exists() {
		return err
	}
	if !e.IsLeftover {
		if err := w.deleting(now); err != nil {
			return err
		}
	}
	flags := 0
	if now.Kind == disk.Folder {
		flags = unix.AT_REMOVEDIR
	}
	if err := disk.With(e.Path, func(
		at disk.Entry,
	) error {
		return unix.Unlinkat(at.Dir, at.Name, flags)
	}); err != nil {
		return err
	}
	delete(w.entered.Modes, e.Path)
	return nil
}
