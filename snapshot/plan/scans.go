package plan

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file plans the paths that a scan knows of: those of checkpoints, and what something else
// changed in the course of a session.

// gatherScans adds them to what the journal knows. Whichever knows a path's earlier state wins.
func (p *planner) gatherScans() (err error) {
	checkpoints := checkpoint.In(p.store.Store)
	if p.Past == nil {
		if p.Past, err = p.pastOfUnwatched(checkpoints); err != nil {
			return err
		}
	}
	if p.Past != nil {
		isEarlier := func(known *Edit, saved *files.Saved) bool { return saved.Time < known.own[0].Time }
		p.wantPast(p.Past, p.Past.ConflictAt, isEarlier)
	}
	if p.Command != "" || len(p.Commands) > 0 || p.Session.ID == "" || p.Session.Undo != nil {
		return nil
	}
	unseen, err := checkpoints.Unseen(p.Session.ID, p.store.IsKnownWork(p.Session))
	if err != nil {
		p.Lost = append(p.Lost, files.Unsaved{Path: unseen.Dir, Reason: "what something else changed there is not known: " + err.Error()})
	}
	if len(unseen.Targets) == 0 {
		return nil
	}
	past, err := checkpoints.PastOfScan(unseen)
	if err != nil {
		return err
	}
	reason := "something else changed it while the session ran"
	if p.Force {
		reason = ""
	}
	isEarlier := func(known *Edit, _ *files.Saved) bool { return p.Force && known.saved != nil }
	p.wantPast(past, func(string, disk.Info) string { return reason }, isEarlier)
	return nil
}

// pastOfUnwatched returns nil if a gate saw all the commands that are meant.
func (p *planner) pastOfUnwatched(checkpoints *checkpoint.Store) (*checkpoint.Past, error) {
	undoing := checkpoint.Undoing{Steps: slices.Clone(p.Steps), Only: p.Paths, Ended: p.Session.Ended, Force: p.Force}
	for _, c := range p.chosenCommands(p.isChosen) {
		if c.Unwatched && c.Checkpoint != "" {
			undoing.Steps = append(undoing.Steps, c.Checkpoint)
			if p.Session.History.Knows(cmp.Or(c.Within, c.ID)) {
				undoing.Recorded = append(undoing.Recorded, c.Checkpoint)
			}
		}
	}
	if len(undoing.Steps) == 0 {
		return nil, nil
	}
	history, err := checkpoints.All()
	if err != nil {
		return nil, err
	}
	past, err := checkpoints.PastOf(history, undoing)
	if errors.Is(err, checkpoint.ErrNotFound) && len(undoing.Recorded) == len(undoing.Steps) {
		return nil, nil
	}
	return past, err
}

// wantPast adds an edit for each path of a past. Where there is one already, overrules decides.
func (p *planner) wantPast(past *checkpoint.Past, conflictAt func(string, disk.Info) string, overrules func(*Edit, *files.Saved) bool) {
	for _, lost := range past.Lost {
		if p.edits[lost.Path] == nil && (past == p.Past || p.isSelected(lost.Path)) {
			p.Lost = append(p.Lost, lost)
		}
	}
	p.Kept = append(p.Kept, past.Kept...)
	p.Rebuildable = append(p.Rebuildable, past.Rebuildable...)
	for i := range past.Paths {
		saved := &past.Paths[i]
		if !p.isSelected(saved.Path) {
			saved.IsAbove = true
		}
		known := p.edits[saved.Path]
		isWeaker := known != nil && !known.isAbove() && (saved.IsAbove || !overrules(known, saved))
		if isWeaker || saved.IsAbove && saved.Kind != disk.Folder {
			continue
		}
		e := &Edit{Path: saved.Path, want: saved.State, saved: saved, conflictAt: conflictAt}
		if saved.Kind == disk.File {
			e.content = journal.ContentOf(*saved)
		}
		p.add(e)
	}
}

func (e *Edit) isAbove() bool { return e.saved != nil && e.saved.IsAbove }

// completeWantedState fills in what a checkpoint did not note of a path.
func (e *Edit) completeWantedState() {
	if e.saved == nil || e.saved.HasDetail && e.Action != files.Chmod {
		return
	}
	// New content must get a new time, or no build would notice it.
	e.want.Modified = time.Now().UnixNano()
	if e.Action == files.Chmod {
		e.want.Modified = e.now.Modified
	}
	if e.now.Kind == e.want.Kind {
		e.want.Attributes = disk.AttributesOf(e.Path)
	}
}

// emptyScannedFolders plans the removal of all that is in a folder where a scan found none.
func (p *planner) emptyScannedFolders(entered enteredFolders) {
	var empty func(folder *Edit)
	empty = func(folder *Edit) {
		entered.enter(folder.Path, func(string) {})
		names, _ := disk.List(folder.Path) // What cannot be listed keeps its folder, which is said.
		for _, name := range names {
			path := paths.Child(folder.Path, name)
			if p.edits[path] != nil || p.hasConflict(path) || name == files.TempName {
				continue
			}
			e := &Edit{Path: path, saved: &files.Saved{}, conflictAt: folder.conflictAt}
			p.add(e)
			p.look([]*Edit{e}, entered)
			if p.compare(e); p.edits[path] != nil && e.now.Kind == disk.Folder {
				empty(e)
			}
		}
	}
	for _, e := range p.sorted() {
		if e.saved != nil && e.now.Kind == disk.Folder && e.displaces() {
			empty(e)
		}
	}
}

// dropUnneededFolders leaves out those above, in which nothing comes back.
func (p *planner) dropUnneededFolders() {
	if !slices.ContainsFunc(p.sorted(), (*Edit).isAbove) {
		return
	}
	isNeeded := map[string]bool{}
	for _, e := range slices.Backward(p.sorted()) {
		if e.isAbove() && !isNeeded[e.Path] {
			p.drop(e)
		} else if e.Action != files.Remove {
			isNeeded[filepath.Dir(e.Path)] = true
		}
	}
}
