package plan

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/parallel"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/plan/rules"
)

// look finds how the paths of some sorted edits are now, on all processors.
func (p *planner) look(edits []*Edit, entered enteredFolders) {
	parallel.Parts(len(edits), func(from, to int) {
		var folder disk.Cursor
		defer folder.Close()
		for _, e := range edits[from:to] {
			if p.misspelt[e.Path] {
				continue
			}
			info, err := folder.Stat(e.Path)
			info.Identity = p.Session.History.FirstIdentity(info)
			if mode, wasClosed := entered[e.Path]; wasClosed {
				info.Mode = mode
			}
			e.now, e.lookErr = files.StateOf(e.Path, info), err
		}
	})
}

// compare settles what to do at a path that has been looked at.
func (p *planner) compare(e *Edit) {
	if e.lookErr != nil {
		p.lose(e, e.lookErr)
		return
	}
	if p.bringsBackTheirVersion(e) {
		return
	}
	d := p.decide(e)
	e.Action = d.Action
	e.Folder = e.want.IsFolder() || e.Action == files.Remove && e.now.IsFolder()
	switch {
	case d.Action == "":
		p.asWanted[e.Path] = true
		p.drop(e)
	case d.Conflict == "":
		e.completeWantedState()
	case p.hasBecomeOutput(e):
	case d.MayMerge:
		p.settleConflict(e, d.Conflict)
	default:
		p.conflict(e, d.Conflict)
	}
}

// decide gathers what the rules need to know of a path, and asks them.
func (p *planner) decide(e *Edit) rules.Decision {
	path := rules.Path{
		Wanted: e.want, Present: e.now, IsFromCheckpoint: e.saved != nil, IsOnlyAbove: e.isAbove(), Recorded: p.recordedAt(e),
	}
	if e.want.Exists() && e.want.Kind == e.now.Kind {
		path.HasWantedContent = e.want.IsFile() && p.holdsContent(e)
		path.HasWantedAttributes = e.saved != nil || disk.AttributesOf(e.Path).Equal(e.want.Attributes)
	}
	return rules.Decide(path, rules.Options{Force: p.Force, CanChown: os.Geteuid() == 0})
}

// hasBecomeOutput reports whether a path became rebuildable output after the session made it, and so was no longer followed.
func (p *planner) hasBecomeOutput(e *Edit) bool {
	return e.saved == nil && !e.want.Exists() && p.scope.OutputOf(e.Path) != "" && !p.isAfterSession(e.now.Info)
}

// settleConflict takes back as much of a path as leaves everyone else's work.
func (p *planner) settleConflict(e *Edit, reason string) {
	h := &p.Session.History
	if e.isSessionsOwn = p.isSessionsOwn(e); e.isSessionsOwn || p.Merge {
		err := p.merge(e)
		if err == nil {
			return
		}
		if e.isSessionsOwn {
			reason = "a later command changed it too"
		}
		reason += ", and it cannot be merged: " + err.Error()
	} else if !p.CouldMerge {
		_, _, err := p.withoutOwnLines(e)
		p.CouldMerge = err == nil
	}
	// A command that came back to the file has overwritten their version, which is nowhere else.
	if last := e.own.Last(); last.IsSameCommand && len(e.resumed) == 0 && last.After != nil && e.now.LooksLike(*last.After) {
		wantStartOf(h, e, last)
		if e.Action = p.decide(e).Action; e.Action != "" {
			reason := toTheirVersion + "while the command ran"
			p.Partly = append(p.Partly, files.Unsaved{Path: e.Path, Reason: reason})
			return
		}
	}
	p.conflict(e, reason)
}

// isAfterSession reports a file that was made or changed when the session was over.
func (p *planner) isAfterSession(info disk.Info) bool {
	return info.Kind != disk.Folder && info.Changed > p.Session.Active.UnixNano() && !p.Session.IsLive()
}

// holdsContent reports whether the file that is there need not be replaced.
func (p *planner) holdsContent(e *Edit) bool {
	isSameFile := e.now.Identity == e.want.Identity
	switch {
	case e.want.Staged != "":
		return e.want.Staged == e.now.Staged
	case e.want.Size != e.now.Size:
		return false
	case e.saved != nil:
		return p.contents.IsAt(e.Path, *e.content) // A checkpoint goes by content alone.
	case e.content == nil:
		return isSameFile
	case p.contents.Lack(*e.content) != nil:
		return isSameFile && e.want.Modified == e.now.Modified
	case e.want.IsSparse() != e.now.IsSparse():
		return false
	}
	// Another file will do, as when a person has put it back, unless the session knows it.
	isStranger := e.want.Names == 1 && e.now.Names == 1 && p.Session.History.Files[e.now.Identity] == nil
	return (isSameFile || isStranger) && p.contents.IsAt(e.Path, *e.content)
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

func (p *planner) hasConflict(path string) bool { return p.conflicted[path] }

// displaces reports whether the edit takes away the name of what is there.
func (e *Edit) displaces() bool {
	return e.Action == files.Remove || e.Action == files.Revert && e.now.Identity != e.want.Identity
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
	names, err := disk.List(dir)
	stays, onlyReported = err != nil, err == nil
	var output []string
	for _, name := range names {
		path := paths.Child(dir, name)
		if e := p.edits[path]; e != nil && e.Action == files.Remove {
			continue
		}
		info, _ := disk.Stat(path) // What cannot be looked at stays.
		if info.Kind == disk.Socket && !p.isAfterSession(info) || p.scope.OutputOf(path) != "" && !isReported[path] {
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
	info, err := p.Session.History.Stat(path)
	if e := p.edits[path]; err != nil || e != nil {
		return err == nil && e.Action == files.Remove
	}
	// Python writes these whenever anyone runs what the session installed.
	isCompiled := strings.HasSuffix(filepath.Dir(path), "/__pycache__") && strings.HasSuffix(path, ".pyc")
	if isTheirs := max(info.Born, info.Modified) > p.Session.Active.UnixNano() && p.isAfterSession(info); isTheirs && !isCompiled {
		p.Kept = append(p.Kept, files.Unsaved{Path: path, Reason: "it was put there or changed after the session"})
		return false
	}
	goes = true
	if info.Kind == disk.Folder {
		names, err := disk.List(path)
		goes = err == nil
		for _, name := range names {
			goes = p.removeOutput(paths.Child(path, name)) && goes
		}
	}
	if goes {
		p.add(&Edit{Action: files.Remove, Path: path, Folder: info.Kind == disk.Folder, now: files.StateOf(path, info), isOutput: true})
	}
	return goes
}

var errBeneathLink = errors.New("a folder above it is now a link or a file")

// loseBeneathLinks gives up what could come back only by writing through a link.
func (p *planner) loseBeneathLinks() {
	known := map[string]bool{"/": false}
	var isBlocked func(dir string) bool
	isBlocked = func(dir string) bool {
		if _, isKnown := known[dir]; !isKnown && !p.misspelt[dir] {
			info, _ := disk.Stat(dir) // What cannot be looked at fails when it is restored.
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
			p.lose(e, errBeneathLink)
		}
	}
}

const toTheirVersion = "goes back only to their version: someone else changed it "

// bringsBackTheirVersion plans the return of a file that someone else changed, and that the commands then
// deleted. Their version is the newest, and is nowhere else. It reports whether the path is such a one.
func (p *planner) bringsBackTheirVersion(e *Edit) bool {
	if e.saved != nil || e.now.Exists() || !e.wasLeftAs(disk.Absent) || e.want.Kind == disk.Folder {
		return false
	}
	theirs := p.Session.History.Trails[e.Path].AfterOthersLastChange(e.own)
	if theirs == nil || theirs.Before.Kind != disk.File {
		return false
	}
	// A file that was only moved away has not lost their work, and is a conflict where it is now.
	if _, wasSaved := p.Session.History.ContentBefore(theirs); !wasSaved {
		return false
	}
	wantStartOf(&p.Session.History, e, theirs)
	e.Action = files.Restore
	p.Partly = append(p.Partly, files.Unsaved{Path: e.Path, Reason: toTheirVersion + "before it was deleted"})
	return true
}

func (p *planner) findMisspelt() {
	all := slices.Collect(maps.Keys(p.edits))
	for _, path := range p.Paths {
		if own := disk.OwnSpelling(path); own != path {
			all = append(all, own)
		}
	}
	p.misspelt = disk.Misspelt(all)
}
