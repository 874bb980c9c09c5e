package plan

import (
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// This file plans the paths that a scan knows of: those of checkpoints, and what something else
// changed in the course of a session.

// ChangedBySomethingElse is the reason of a conflict that no command has a part in.
const ChangedBySomethingElse = "something else changed it while the session ran"

// gatherScans adds them to what the history knows. Whichever knows a path's earlier state wins.
func (p *planner) gatherScans() {
	p.wantScan(p.Past, func(known *Edit, saved *files.Saved) bool { return saved.Time < known.own[0].Time })
	unseen := p.Unseen
	unseen.ConflictAt = func(string, disk.Info) string {
		if p.Force {
			return ""
		}
		return ChangedBySomethingElse
	}
	p.wantScan(unseen, func(known *Edit, _ *files.Saved) bool { return p.Force && known.saved != nil })
}

// wantScan adds an edit for each path of a scan. Where there is one already, overrules decides.
func (p *planner) wantScan(scan Scan, overrules func(*Edit, *files.Saved) bool) {
	for _, lost := range scan.Lost {
		if p.edits[lost.Path] == nil {
			p.Lost = append(p.Lost, lost)
		}
	}
	p.Kept = append(p.Kept, scan.Kept...)
	p.Rebuildable = append(p.Rebuildable, scan.Rebuildable...)
	for i := range scan.Paths {
		saved := new(scan.Paths[i])
		if !p.IsSelected(saved.Path) {
			saved.IsAbove = true
		}
		known := p.edits[saved.Path]
		isWeaker := known != nil && !known.isAbove() && (saved.IsAbove || !overrules(known, saved))
		if isWeaker || saved.IsAbove && saved.Kind != disk.Folder {
			continue
		}
		e := &Edit{Path: saved.Path, Want: saved.State, saved: saved, conflictAt: scan.ConflictAt}
		if saved.Kind == disk.File {
			e.Content = history.ContentOf(*saved)
		}
		p.add(e)
	}
}

func (e *Edit) isAbove() bool { return e.saved != nil && e.saved.IsAbove }

// completeWantedState fills in what a checkpoint did not note of a path.
func (p *planner) completeWantedState(e *Edit) {
	if e.saved == nil || e.saved.HasDetail && e.Action != files.Chmod {
		return
	}
	// New content must get a new time, or no build would notice it.
	e.Want.Modified = p.Now.UnixNano()
	if e.Action == files.Chmod {
		e.Want.Modified = e.Now.Modified
	}
	if e.Now.Kind == e.Want.Kind {
		e.Want.Attributes = p.Present.Attributes(e.Path)
	}
}

// emptyScannedFolders plans the removal of all that is in a folder where a scan found none.
func (p *planner) emptyScannedFolders() {
	var empty func(folder *Edit)
	empty = func(folder *Edit) {
		names, _ := p.Present.List(folder.Path) // What cannot be listed keeps its folder, which is said.
		for _, name := range names {
			path := paths.Child(folder.Path, name)
			if p.edits[path] != nil || p.hasConflict(path) || name == files.TempName {
				continue
			}
			e := &Edit{Path: path, saved: &files.Saved{}, conflictAt: folder.conflictAt}
			p.add(e)
			p.look([]*Edit{e})
			if p.compare(e); p.edits[path] != nil && e.Now.Kind == disk.Folder {
				empty(e)
			}
		}
	}
	for _, e := range p.sorted() {
		if e.saved != nil && e.Now.Kind == disk.Folder && e.Displaces() {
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
