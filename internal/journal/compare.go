package journal

import (
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot"
)

// compare looks at a path, and settles what to do there.
func (p *planner) compare(e *Edit, entered enteredFolders) {
	info, err := p.session.history.stat(e.Path)
	if err != nil {
		p.lose(e, err)
		return
	}
	if mode, wasClosed := entered[e.Path]; wasClosed {
		info.Mode = mode
	}
	e.now = stateOf(e.Path, info)
	e.Action = p.actionFor(e)
	e.Folder = e.want.Kind == disk.Folder || e.Action == snapshot.Remove && info.Kind == disk.Folder
	switch {
	case e.Action == "":
		p.drop(e)
	case p.selection.Force || !p.isConflict(e):
	case !e.want.Exists() && p.scope.OutputOf(e.Path) != "":
		// It became rebuildable output after it was made, and was no longer followed.
	case e.meddled:
		p.conflict(e, "someone else changed it meanwhile")
	case !e.now.Exists():
		p.conflict(e, "it has been deleted since")
	default:
		p.conflict(e, "it has been changed since")
	}
}

// actionFor returns "" if the path is as it should be.
func (p *planner) actionFor(e *Edit) snapshot.Action {
	switch {
	case !e.want.Exists() && !e.now.Exists():
		return ""
	case !e.want.Exists():
		return snapshot.Remove
	case e.want.Kind == disk.Socket || e.want.Kind == disk.Device:
		return "" // Only the program that made one can make it again.
	case !e.now.Exists():
		return snapshot.Restore
	case e.want.Kind != e.now.Kind || e.want.Target != e.now.Target || e.want.Kind == disk.File && !p.holdsContent(e):
		return snapshot.Revert
	case e.want.Staged != "":
		return ""
	}
	sameTime := e.want.Kind == disk.Folder || e.want.Modified == e.now.Modified
	if sameTime && e.now.looksLike(e.want) && disk.AttributesOf(e.Path).Equal(e.want.Attributes) {
		return ""
	}
	return snapshot.Chmod
}

// holdsContent reports whether the file that is there need not be replaced.
func (p *planner) holdsContent(e *Edit) bool {
	isSameFile := e.now.Identity == e.want.Identity
	switch {
	case e.want.Staged != "":
		return e.want.Staged == e.now.Staged
	case e.want.Size != e.now.Size:
		return false
	case e.content == nil:
		return isSameFile
	case p.contents.lack(*e.content) != nil:
		return isSameFile && e.want.Modified == e.now.Modified
	case e.want.IsSparse() != e.now.IsSparse():
		return false
	}
	// Another file will do, as when a person has put it back, unless the session knows it.
	isStranger := e.want.Names == 1 && e.now.Names == 1 && p.session.history.files[e.now.Identity] == nil
	return (isSameFile || isStranger) && p.contents.isAt(e.Path, *e.content)
}

// unsealedGrace is how long after a session's last record a file that it had open may
// still have been written by it.
const unsealedGrace = time.Minute

func (p *planner) isConflict(e *Edit) bool {
	if e.meddled {
		return true
	}
	if e.own.last().after == nil {
		isLater := time.Unix(0, e.now.Changed).After(p.session.Active.Add(unsealedGrace))
		return isLater && !p.session.IsLive()
	}
	return !p.session.history.explains(e.own, e.now)
}

// keepWhatCannotGoBack leaves a moved file where it is, if it cannot go back to its old path.
func (p *planner) keepWhatCannotGoBack() {
	for again := len(p.unmoved) > 0; again; {
		again = false
		for _, e := range p.edits {
			if from, isStuck := p.unmoved[e.now.Identity]; isStuck && e.displaces() {
				p.conflict(e, "it was moved here from "+from+", and cannot go back")
				again = true
			}
		}
	}
	for _, e := range p.sorted() {
		if _, isStuck := p.unmoved[e.want.Identity]; !isStuck && e.source != "" && p.hasConflict(e.source) {
			p.conflict(e, "it was moved to "+e.source+", which someone else has changed")
		}
	}
}

func (p *planner) hasConflict(path string) bool {
	return slices.ContainsFunc(p.Conflicts, func(c snapshot.Unsaved) bool { return c.Path == path })
}

// displaces reports whether the edit takes away the name of what is there.
func (e *Edit) displaces() bool {
	return e.Action == snapshot.Remove || e.Action == snapshot.Revert && e.now.Identity != e.want.Identity
}

// keepFoldersInUse leaves each folder that holds something which is not being removed.
func (p *planner) keepFoldersInUse() {
	isReported := map[string]bool{}
	for _, e := range slices.Backward(p.sorted()) {
		if e.now.Kind != disk.Folder || !e.displaces() {
			continue
		}
		stays, onlyReported := p.leftIn(e.Path, isReported)
		if !stays {
			continue
		}
		isReported[e.Path] = true
		const reason = "it holds files that were not taken back"
		if e.Action != snapshot.Remove {
			p.conflict(e, reason)
			continue
		}
		p.drop(e)
		if !onlyReported {
			p.Kept = append(p.Kept, snapshot.Unsaved{Path: e.Path, Reason: reason})
		}
	}
}

// leftIn reports whether something stays in a folder, and whether all that does has been
// reported already. Rebuildable output and sockets go with the folder.
func (p *planner) leftIn(dir string, isReported map[string]bool) (stays, onlyReported bool) {
	names, err := disk.List(dir)
	stays, onlyReported = err != nil, err == nil
	var output []*Edit
	for _, name := range names {
		path := paths.Child(dir, name)
		if e := p.edits[path]; e != nil && e.Action == snapshot.Remove {
			continue
		}
		info, _ := disk.Stat(path) // What cannot be looked at stays.
		isStaleSocket := info.Kind == disk.Socket && info.Changed <= p.session.Active.UnixNano()
		if isStaleSocket || name == restoreTemp || p.scope.OutputOf(path) != "" && !isReported[path] {
			output = append(output, &Edit{
				Action: snapshot.Remove, Path: path, Folder: info.Kind == disk.Folder, now: State{Info: info}, isOutput: true,
			})
			continue
		}
		stays = true
		onlyReported = onlyReported && isReported[path]
	}
	for _, e := range output {
		if !stays {
			p.edits[e.Path] = e
		}
	}
	return stays, onlyReported
}
