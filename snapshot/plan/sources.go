package plan

import (
	"cmp"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// findSources settles where each file comes from. The file itself is used if its content
// is nowhere else, or if it has hard links, which must get the old content too.
func (p *planner) findSources() {
	var needing []*Edit
	present := p.presentFiles()
	for _, e := range p.sorted() {
		if e.want.Kind != disk.File || e.Action == files.Chmod {
			continue
		}
		if e.content != nil {
			e.content.FoundAt(present[e.want.Identity])
			if err := cmp.Or(p.contents.Lack(*e.content), p.contents.CheckStart(*e.content)); err != nil {
				p.lose(e, err)
				continue
			}
			if e.content.IsCheckedOnlyAtItsEnds() {
				const reason = "may differ in its middle: the release that saved it noted only how it began and ended"
				p.Partly = append(p.Partly, files.Unsaved{Path: e.Path, Reason: reason})
			}
		}
		if e.content == nil || e.want.Names > 1 {
			needing = append(needing, e)
		}
	}
	if len(needing) == 0 {
		return
	}
	found := p.locate(needing, present)
	names := map[disk.Identity]int{}
	for _, e := range needing {
		names[e.want.Identity]++
	}
	for _, e := range needing {
		e.source = found[e.want.Identity]
		if e.now.Identity == e.want.Identity {
			e.source = e.Path
		} else if e.saved != nil && e.source != "" && !p.contents.IsAt(e.source, *e.content) {
			e.source = "" // A scan does not know whose work the change under that name is.
		}
		if e.content != nil {
			p.noteIfUnlinked(e, names[e.want.Identity])
			continue
		}
		info, _ := p.Session.History.Stat(e.source) // One that cannot be looked at has no size.
		isChanged := info.Size != e.want.Size && !p.Force
		switch {
		case e.source == "":
			p.lose(e, journal.ErrMovedAway)
			p.keepSuccessor(e)
		case isChanged && !p.hasConflict(e.source):
			p.conflict(e, "it is now at "+e.source+", and someone else has changed it")
		}
	}
}

// keepSuccessor leaves the file that has taken the place of one that was moved, as when an editor has saved it.
// The edit's own file cannot go back, so that one is all that is left of it.
func (p *planner) keepSuccessor(e *Edit) {
	if there := p.edits[p.Session.History.LastSeen(e.want.Identity)]; there != nil && there.now.Kind == disk.File {
		p.unmoved[there.now.Identity] = e.Path
	}
}

// presentFiles returns a name for each file that is now at the path of some edit.
func (p *planner) presentFiles() map[disk.Identity]string {
	present := map[disk.Identity]string{}
	for _, e := range p.sorted() {
		if e.now.Kind == disk.File {
			present[e.now.Identity] = e.Path
		}
	}
	return present
}

// locate finds a name for each wanted file that still has one. It adds them to those that have been found.
func (p *planner) locate(needing []*Edit, found map[disk.Identity]string) map[disk.Identity]string {
	missing := map[disk.Identity]bool{}
	near := map[string]bool{}
	for _, e := range needing {
		id := e.want.Identity
		lastSeen := p.Session.History.LastSeen(id)
		switch {
		case found[id] != "":
		case lastSeen != "" && p.isAt(lastSeen, id):
			found[id] = lastSeen
		default:
			missing[id] = true
			near[filepath.Dir(e.Path)] = true
		}
	}
	// No call says where a file's other names are. They are usually close by.
	projects := p.Session.Projects()
	if p.Past != nil && p.Past.Project != "" {
		projects = append(projects, p.Past.Project)
	}
	roots := slices.Concat(slices.Sorted(maps.Keys(near)), projects)
	for _, project := range projects {
		roots = append(roots, filepath.Dir(project))
	}
	p.search(roots, missing, found)
	return found
}

func (p *planner) isAt(path string, id disk.Identity) bool {
	info, err := p.Session.History.Stat(path)
	return err == nil && info.Identity == id
}

// maxSearched bounds the search for hard links to about a second.
const maxSearched = 200_000

func (p *planner) search(roots []string, missing map[disk.Identity]bool, found map[disk.Identity]string) {
	visited := map[string]bool{}
	left := maxSearched
	for _, root := range roots {
		// A folder that cannot be listed is passed over.
		_ = filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
			left--
			switch {
			case len(missing) == 0 || left < 0:
				return filepath.SkipAll
			case err != nil:
			case e.IsDir() && (visited[path] || path == p.store.JournalDir):
				return filepath.SkipDir
			case e.IsDir():
				visited[path] = true
			default:
				if info, err := p.Session.History.Stat(path); err == nil && missing[info.Identity] {
					found[info.Identity] = path
					delete(missing, info.Identity)
				}
			}
			return nil
		})
	}
}

// noteIfUnlinked says so if a file comes back as a copy, since its other names cannot be found.
// So many of them come back with the plan.
func (p *planner) noteIfUnlinked(e *Edit, returning int) {
	known := max(returning, p.Session.History.NamesOf(e.want.Identity))
	if e.source == "" && known < int(e.want.Names) {
		const reason = "comes back as a copy: the other names that it had as a hard link cannot be found"
		p.Partly = append(p.Partly, files.Unsaved{Path: e.Path, Reason: reason})
	}
}
