package plan

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// A database server's data folder is one thing. Files from two different moments do not make a database, and
// a server that is running goes on from what it has in memory.

// keepDataFoldersWhole takes back all of each data folder, or none of it.
func (p *planner) keepDataFoldersWhole() {
	folders := map[string]bool{"/": true}
	for _, e := range p.sorted() {
		for dir := filepath.Dir(e.Path); !folders[dir]; dir = filepath.Dir(dir) {
			folders[dir] = true
		}
	}
	isOrWasThere := func(path string) bool { return p.edits[path] != nil || p.existsNow(path) }
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		for _, s := range servers {
			if s.isKnownBy(dir, isOrWasThere) {
				p.keepDataFolderWhole(s, dir)
			}
		}
	}
}

func (p *planner) keepDataFolderWhole(s server, dir string) {
	edits := slices.DeleteFunc(slices.Clone(p.sorted()), func(e *Edit) bool { return !s.holds(dir, e.Path) })
	if len(edits) == 0 {
		return
	}
	isPart := func(u files.Unsaved) bool { return s.holds(dir, u.Path) }
	// name stands for all of it.
	name := dir
	if s.parts != nil {
		name = edits[0].Path
	}
	var list *[]files.Unsaved
	var reason string
	switch process := p.Present.ServerIn(s.kind, dir); {
	case process != "" && s.isKnownBy(dir, p.existsNow) && p.TakesBackThrough(s.kind):
		list, reason = &p.Kept,
			fmt.Sprintf("%s runs on it, so its databases are taken back through that server", process)
	case process != "":
		list, reason = &p.Lost, fmt.Sprintf("%s runs on this database's files; stop it, and undo again", process)
	case slices.ContainsFunc(p.Lost, isPart):
		list, reason = &p.Lost, "some of this database's files cannot be brought back, and the rest are of no use alone"
	case slices.ContainsFunc(p.Conflicts, isPart):
		list, reason = &p.Conflicts, "this database has been written since"
	case p.hasOtherWrites(s, dir, earliestOf(edits)):
		list, reason = &p.Lost, "this database has been written since, in files that were not saved"
	default:
		return
	}
	for _, e := range edits {
		p.giveUp(e, true)
	}
	p.Lost, p.Conflicts = slices.DeleteFunc(p.Lost, isPart), slices.DeleteFunc(p.Conflicts, isPart)
	p.Partly = slices.DeleteFunc(p.Partly, isPart)
	*list = append(*list, files.Unsaved{Path: name, Reason: reason})
}

// earliestOf returns the time that some edits go back to, in nanoseconds since 1970.
func earliestOf(edits []*Edit) int64 {
	earliest := int64(math.MaxInt64)
	for _, e := range edits {
		if len(e.own) > 0 {
			earliest = min(earliest, e.own[0].Time)
		} else if e.saved != nil && e.saved.Time != 0 {
			earliest = min(earliest, e.saved.Time)
		}
	}
	return earliest
}

// hasOtherWrites reports whether a part of a server's data was written after some time, and would stay as it is.
func (p *planner) hasOtherWrites(s server, dir string, since int64) bool {
	var visit func(folder string) bool
	visit = func(folder string) bool {
		names, _ := p.Present.List(folder) // What cannot be listed cannot be changed either, which is said.
		return slices.ContainsFunc(names, func(name string) bool {
			path := paths.Child(folder, name)
			info := p.Present.State(path)
			switch {
			case !s.holds(dir, path):
				return false
			case info.Kind == disk.Folder:
				return visit(path)
			}
			stays := p.edits[path] == nil && !p.asWanted[path]
			return info.Kind == disk.File && stays && info.Modified > since
		})
	}
	return visit(dir)
}
