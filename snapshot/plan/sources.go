package plan

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// findSources settles where each file comes from. The file itself is used if its content
// is nowhere else, or if it has hard links, which must get the old content too.
func (p *planner) findSources() {
	var needing []*Edit
	present := p.presentFiles()
	for _, e := range p.sorted() {
		if e.Want.Kind != disk.File || e.Action == files.Chmod {
			continue
		}
		if e.Content != nil {
			e.Content.FoundAt(present[e.Want.Identity])
			if err := cmp.Or(p.Store.Lack(*e.Content), p.Store.CheckStart(*e.Content)); err != nil {
				p.lose(e, err)
				continue
			}
			if e.Content.IsCheckedOnlyAtItsEnds() {
				const reason = "may differ in its middle: the release that saved it noted only how it began and ended"
				p.Partly = append(p.Partly, files.Unsaved{Path: e.Path, Reason: reason})
			}
		}
		if e.Content == nil || e.Want.Names > 1 {
			needing = append(needing, e)
		}
	}
	if len(needing) == 0 {
		return
	}
	found := p.locate(needing, present)
	names := map[disk.Identity]int{}
	for _, e := range needing {
		names[e.Want.Identity]++
	}
	for _, e := range needing {
		e.Source = found[e.Want.Identity]
		if e.Now.Identity == e.Want.Identity {
			e.Source = e.Path
		} else if e.saved != nil && e.Source != "" && !p.Store.IsAt(e.Source, *e.Content) {
			e.Source = "" // A scan does not know whose work the change under that name is.
		}
		if e.Content != nil {
			p.noteIfUnlinked(e, names[e.Want.Identity])
			continue
		}
		isChanged := p.Present.State(e.Source).Size != e.Want.Size && !p.Force
		switch {
		case e.Source == "":
			p.lose(e, history.ErrMovedAway)
			p.keepSuccessor(e)
		case isChanged && !p.hasConflict(e.Source):
			p.conflict(e, "it is now at "+e.Source+", and someone else has changed it")
		}
	}
}

// keepSuccessor leaves the file that has taken the place of one that was moved, as when an editor has saved it.
// The edit's own file cannot go back, so that one is all that is left of it.
func (p *planner) keepSuccessor(e *Edit) {
	if there := p.edits[p.History.LastSeen(e.Want.Identity)]; there != nil && there.Now.Kind == disk.File {
		p.unmoved[there.Now.Identity] = e.Path
	}
}

// presentFiles returns a name for each file that is now at the path of some edit.
func (p *planner) presentFiles() map[disk.Identity]string {
	present := map[disk.Identity]string{}
	for _, e := range p.sorted() {
		if e.Now.Kind == disk.File {
			present[e.Now.Identity] = e.Path
		}
	}
	return present
}

// locate finds a name for each wanted file that still has one. It adds them to those that have been found.
func (p *planner) locate(needing []*Edit, found map[disk.Identity]string) map[disk.Identity]string {
	missing := map[disk.Identity]bool{}
	near := map[string]bool{}
	for _, e := range needing {
		id := e.Want.Identity
		lastSeen := p.History.LastSeen(id)
		switch {
		case found[id] != "":
		case lastSeen != "" && p.Present.State(lastSeen).Identity == id:
			found[id] = lastSeen
		default:
			missing[id] = true
			near[filepath.Dir(e.Path)] = true
		}
	}
	// No call says where a file's other names are. They are usually close by.
	roots := slices.Concat(slices.Sorted(maps.Keys(near)), p.Projects)
	for _, project := range p.Projects {
		roots = append(roots, filepath.Dir(project))
	}
	maps.Copy(found, p.Present.Search(roots, missing))
	return found
}

// noteIfUnlinked says so if a file comes back as a copy, since its other names cannot be found.
// So many of them come back with the plan.
func (p *planner) noteIfUnlinked(e *Edit, returning int) {
	known := max(returning, p.History.NamesOf(e.Want.Identity))
	if e.Source == "" && known < int(e.Want.Names) {
		const reason = "comes back as a copy: the other names that it had as a hard link cannot be found"
		p.Partly = append(p.Partly, files.Unsaved{Path: e.Path, Reason: reason})
	}
}

// keepWhatCannotGoBack leaves a moved file where it is, if it cannot go back to its old path.
func (p *planner) keepWhatCannotGoBack() {
	for again := len(p.unmoved) > 0; again; {
		again = false
		for _, e := range p.edits {
			if from, isStuck := p.unmoved[e.Now.Identity]; isStuck && e.Displaces() {
				p.conflict(e, "it was moved here from "+from+", and cannot go back")
				again = true
			}
		}
	}
	for _, e := range p.sorted() {
		if _, isStuck := p.unmoved[e.Want.Identity]; !isStuck && e.Source != "" && p.hasConflict(e.Source) {
			p.conflict(e, "it was moved to "+e.Source+", which someone else has changed")
		}
	}
}
