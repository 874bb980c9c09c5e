package plan

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/rebuildable"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// enteredFolders has the mode of each folder that was opened up for its owner.
type enteredFolders map[string]uint32

// enterFolders lets this user list and change the folders at and above some sorted paths.
// A session may have closed them. One that stays closed makes its edits fail, which is said.
// Before is told of each folder that is about to be opened up.
func enterFolders(edits []*Edit, before func(path string)) enteredFolders {
	entered := enteredFolders{}
	if os.Geteuid() == 0 {
		return entered
	}
	seen := map[string]bool{"/": true}
	var enter func(path string)
	enter = func(path string) {
		if !seen[path] {
			seen[path] = true
			enter(filepath.Dir(path))
			entered.enter(path, before)
		}
	}
	for _, e := range edits {
		enter(e.Path)
	}
	return entered
}

func (entered enteredFolders) enter(path string, before func(path string)) {
	me := uint32(os.Geteuid())
	info, err := disk.Stat(path)
	if isClosed := err == nil && info.Kind == disk.Folder && me != 0 && info.UID == me && info.Mode&0o700 != 0o700; !isClosed {
		return
	}
	if before(path); chmod(path, info.Mode|0o700) == nil {
		entered[path] = info.Mode
	}
}

// leave gives the folders their modes, the innermost first, and returns those that failed.
func (entered enteredFolders) leave() (failed map[string]error) {
	failed = map[string]error{}
	for _, path := range slices.Backward(slices.SortedFunc(maps.Keys(entered), files.ComparePaths)) {
		if info, _ := disk.Stat(path); info.Kind != disk.Folder {
			continue
		}
		if err := chmod(path, entered[path]); err != nil {
			failed[path] = err
		}
	}
	return failed
}

func chmod(path string, mode uint32) error {
	return disk.With(path, func(e disk.Entry) error { return unix.Fchmodat(e.Dir, e.Name, mode, 0) })
}

// planFolderTimes gives a folder its time back, unless someone else has used it since.
func (p *planner) planFolderTimes() {
	h := &p.Session.History
	p.folderTimes = map[string]int64{}
	lastSeen := map[string]int64{}
	for path, t := range h.Trails {
		for _, s := range t {
			if !p.isChosen(s.Command) && s.Command != p.resumed {
				continue
			}
			seen := s.SealedAt
			if s.After == nil {
				seen = p.Session.Active.Add(files.UnseenEndGrace).UnixNano()
			}
			if s.Before.Kind == disk.Folder {
				lastSeen[path] = max(lastSeen[path], seen)
			}
			dir := filepath.Dir(path)
			lastSeen[dir] = max(lastSeen[dir], seen)
		}
	}
	for dir, seen := range lastSeen {
		modified, wasFolder := h.FolderTimeBefore(dir, p.isChosen)
		e := p.edits[dir]
		if isChosen := len(p.Paths) == 0 || e != nil; !wasFolder || !isChosen {
			continue
		}
		if e != nil || p.hasOwnTime(dir, seen) {
			p.folderTimes[dir] = modified
		}
	}
	// The undo replaces files where the session only wrote to them. That must not show either.
	for _, e := range p.Edits {
		if e.saved != nil {
			if e.saved.HasDetail && e.want.Kind == disk.Folder && e.Action != files.Chmod {
				p.folderTimes[e.Path] = e.saved.Modified
			}
			continue
		}
		dir := filepath.Dir(e.Path)
		if _, planned := p.folderTimes[dir]; planned || p.edits[dir] != nil && p.edits[dir].Action == files.Remove {
			continue
		}
		if now, err := disk.Stat(dir); err == nil && now.Kind == disk.Folder {
			p.folderTimes[dir] = now.Modified
		}
	}
}

// findMissingOutput lists the folders from which the commands deleted rebuildable output, or in which they installed some.
func (p *planner) findMissingOutput() {
	for dir, commands := range p.Session.History.Output {
		e := p.edits[dir]
		comesBack := e != nil && e.Action == files.Restore
		goes := e != nil && e.Action == files.Remove
		info, _ := disk.Stat(dir) // What cannot be looked at is not named.
		isChosen := slices.ContainsFunc(commands, p.isChosen) && p.isSelected(dir)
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
		if dir != "" && e.Action != files.Chmod && !isNamed && p.edits[dir] == nil && existsNow(dir) {
			p.Outdated = append(p.Outdated, dir)
		}
	}
}

// hasOwnTime reports whether a folder's time is what the commands made it, who last looked at it at some time.
func (p *planner) hasOwnTime(dir string, lastSeen int64) bool {
	now, err := disk.Stat(dir)
	isOwnTime := now.Modified <= lastSeen || p.Session.History.Trails[dir].Last().LeftWithTime(now.Modified)
	return err == nil && now.Kind == disk.Folder && isOwnTime
}
