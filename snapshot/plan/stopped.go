package plan

import (
	"path/filepath"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// cleanUpAfter plans the removal of what a stopped undo, which has this id, had only made on its way.
func (p *planner) cleanUpAfter(stopped string) {
	if stopped == "" {
		return
	}
	folders := map[string]bool{}
	for path, t := range p.History.Trails {
		own, _ := t.Of(func(command string) bool { return command == stopped })
		if len(own) == 0 {
			continue
		}
		folders[filepath.Dir(path)] = true
		e, before := p.edits[path], own[0].Before
		wasOpenedUp := before.Kind == disk.Folder && before.Mode&0o700 != 0o700
		switch {
		case e != nil && stopped == p.Resumed:
			e.resumed = own
		case e != nil:
		case strings.HasPrefix(filepath.Base(path), files.TempName), wasOpenedUp:
			p.add(&Edit{Path: path, own: own, Want: before})
		}
	}
	for dir := range folders {
		// This one is not recorded. It is a part of a copy that the store has, or another name for a file.
		path := filepath.Join(dir, files.TempName)
		if now := p.Present.State(path); now.Exists() {
			p.leftovers = append(p.leftovers, &Edit{Action: files.Remove, Path: path, Now: now, IsLeftover: true})
		}
	}
}
