package plan

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// resume adds to a plan's history what a stopped undo has done of it.
func (p *planner) resume(stopped *journal.Session) error {
	p.resumed = stopped.ID
	p.undo.Replaced = stopped.Undo.Replaced
	return errors.Join(p.Session.AddProgressOf(stopped), stopped.SeparateCopies())
}

// cleanUpAfter plans the removal of what a stopped undo, which has this id, had only made on its way.
func (p *planner) cleanUpAfter(stopped string) {
	folders := map[string]bool{}
	for path, t := range p.Session.History.Trails {
		own, _ := t.Of(func(command string) bool { return command == stopped })
		if len(own) == 0 {
			continue
		}
		folders[filepath.Dir(path)] = true
		e, before := p.edits[path], own[0].Before
		wasOpenedUp := before.Kind == disk.Folder && before.Mode&0o700 != 0o700
		switch {
		case e != nil && p.resumed != "":
			e.resumed = own
		case e != nil:
		case strings.HasPrefix(filepath.Base(path), files.TempName), wasOpenedUp:
			p.edits[path] = &Edit{Path: path, own: own, want: before}
		}
	}
	for dir := range folders {
		// This one is not recorded. It is a part of a copy that the store has, or another name for a file.
		path := filepath.Join(dir, files.TempName)
		if info, _ := disk.Stat(path); info.Exists() {
			p.leftovers = append(p.leftovers, &Edit{Action: files.Remove, Path: path, now: files.StateOf(path, info), isLeftover: true})
		}
	}
}
