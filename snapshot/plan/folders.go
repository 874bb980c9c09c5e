package plan

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/rebuildable"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// planFolderTimes gives a folder its time back, unless someone else has used it since.
func (p *planner) planFolderTimes() {
	h := p.History
	p.FolderTimes = map[string]int64{}
	lastSeen := map[string]int64{}
	for path, t := range h.Trails {
		for _, s := range t {
			if !p.IsChosen(s.Command) && s.Command != p.Resumed {
				continue
			}
			seen := s.SealedAt
			if s.After == nil {
				seen = p.Active.Add(files.UnseenEndGrace).UnixNano()
			}
			if s.Before.Kind == disk.Folder {
				lastSeen[path] = max(lastSeen[path], seen)
			}
			dir := filepath.Dir(path)
			lastSeen[dir] = max(lastSeen[dir], seen)
		}
	}
	for dir, seen := range lastSeen {
		modified, wasFolder := h.FolderTimeBefore(dir, p.IsChosen)
		e := p.edits[dir]
		if isChosen := len(p.Paths) == 0 || e != nil; !wasFolder || !isChosen {
			continue
		}
		if e != nil || p.hasOwnTime(dir, seen) {
			p.FolderTimes[dir] = modified
		}
	}
	// The undo replaces files where the session only wrote to them. That must not show either.
	for _, e := range p.Edits {
		if e.saved != nil {
			if e.saved.HasDetail && e.Want.Kind == disk.Folder && e.Action != files.Chmod {
				p.FolderTimes[e.Path] = e.saved.Modified
			}
			continue
		}
		dir := filepath.Dir(e.Path)
		if _, planned := p.FolderTimes[dir]; planned || p.edits[dir] != nil && p.edits[dir].Action == files.Remove {
			continue
		}
		if now := p.Present.State(dir); now.Kind == disk.Folder {
			p.FolderTimes[dir] = now.Modified
		}
	}
}

// findMissingOutput lists the folders from which the commands deleted rebuildable output,
// or in which they installed some.
func (p *planner) findMissingOutput() {
	for dir, commands := range p.History.Output {
		e := p.edits[dir]
		comesBack := e != nil && e.Action == files.Restore
		goes := e != nil && e.Action == files.Remove
		info := p.Present.State(dir)
		isChosen := slices.ContainsFunc(commands, p.IsChosen) && p.IsSelected(dir)
		// Python compiles its files again by itself.
		if filepath.Base(dir) != "__pycache__" && (comesBack || isChosen && info.Exists() && !goes) {
			p.Rebuildable = append(p.Rebuildable, dir)
		}
	}
	slices.Sort(p.Rebuildable)
	p.Rebuildable = slices.Compact(p.Rebuildable)
	for _, e := range p.Edits {
		dir := rebuildable.ListedIn(e.Path)
		isNamed := slices.Contains(p.Rebuildable, dir) || slices.Contains(p.Outdated, dir)
		if dir != "" && e.Action != files.Chmod && !isNamed && p.edits[dir] == nil && p.existsNow(dir) {
			p.Outdated = append(p.Outdated, dir)
		}
	}
}

// hasOwnTime reports whether a folder's time is what the commands made it, who last looked at it at some time.
func (p *planner) hasOwnTime(dir string, lastSeen int64) bool {
	now := p.Present.State(dir)
	isOwnTime := now.Modified <= lastSeen || p.History.Trails[dir].Last().LeftWithTime(now.Modified)
	return now.Kind == disk.Folder && isOwnTime
}

// keepFoldersInUse leaves each folder that holds something which is not being removed.
func (p *planner) keepFoldersInUse() {
	isReported := map[string]bool{}
	for _, e := range slices.Backward(p.sorted()) {
		if e.Now.Kind != disk.Folder || !e.Displaces() {
			continue
		}
		stays, onlyReported := p.leftIn(e.Path, isReported)
		if !stays {
			continue
		}
		isReported[e.Path] = true
		const reason = "it holds files that were not taken back"
		if e.Action != files.Remove {
			p.conflict(e, reason)
			continue
		}
		p.drop(e)
		if !onlyReported {
			p.Kept = append(p.Kept, files.Unsaved{Path: e.Path, Reason: reason})
		}
	}
}

// leftIn reports whether something stays in a folder, and whether all that does has been
// reported already. Rebuildable output and sockets go with the folder, unless they came after the session.
func (p *planner) leftIn(dir string, isReported map[string]bool) (stays, onlyReported bool) {
	names, err := p.Present.List(dir)
	stays, onlyReported = err != nil, err == nil
	var output []string
	for _, name := range names {
		path := paths.Child(dir, name)
		if e := p.edits[path]; e != nil && e.Action == files.Remove {
			continue
		}
		info := p.Present.State(path).Info // What cannot be looked at stays.
		if info.Kind == disk.Socket && !p.isAfterSession(info) || p.Present.OutputOf(path) != "" && !isReported[path] {
			output = append(output, path)
			continue
		}
		stays = true
		onlyReported = onlyReported && isReported[path]
	}
	if stays {
		return stays, onlyReported
	}
	for _, path := range output {
		stays = !p.removeOutput(path) || stays
	}
	return stays, true
}

// removeOutput plans the removal of rebuildable output, and reports whether all of it goes.
func (p *planner) removeOutput(path string) (goes bool) {
	if e := p.edits[path]; e != nil {
		return e.Action == files.Remove
	}
	now := p.Present.State(path)
	if !now.Exists() {
		return false // It was listed, but cannot be looked at.
	}
	info := now.Info
	// Python writes these whenever anyone runs what the session installed.
	isCompiled := strings.HasSuffix(filepath.Dir(path), "/__pycache__") && strings.HasSuffix(path, ".pyc")
	isTheirs := max(info.Born, info.Modified) > p.Active.UnixNano() && p.isAfterSession(info)
	if isTheirs && !isCompiled {
		p.Kept = append(p.Kept, files.Unsaved{Path: path, Reason: "it was put there or changed after the session"})
		return false
	}
	goes = true
	if info.Kind == disk.Folder {
		names, err := p.Present.List(path)
		goes = err == nil
		for _, name := range names {
			goes = p.removeOutput(paths.Child(path, name)) && goes
		}
	}
	if goes {
		p.add(&Edit{Action: files.Remove, Path: path, Folder: info.Kind == disk.Folder, Now: now, IsOutput: true})
	}
	return goes
}

// ErrBeneathLink says that a path could come back only by writing through a link.
var ErrBeneathLink = errors.New("a folder above it is now a link or a file")

// loseBeneathLinks gives up what could come back only by writing through a link.
func (p *planner) loseBeneathLinks() {
	known := map[string]bool{"/": false}
	var isBlocked func(dir string) bool
	isBlocked = func(dir string) bool {
		if _, isKnown := known[dir]; !isKnown {
			info := p.Present.State(dir) // What cannot be looked at fails when it is restored.
			isInTheWay := info.Exists() && info.Kind != disk.Folder && p.edits[dir] == nil
			known[dir] = isInTheWay || !info.Exists() && isBlocked(filepath.Dir(dir))
		}
		return known[dir]
	}
	for _, e := range p.sorted() {
		switch {
		case e.Action != files.Restore || !isBlocked(filepath.Dir(e.Path)):
		case e.isAbove():
			p.drop(e)
		default:
			p.lose(e, ErrBeneathLink)
		}
	}
}
