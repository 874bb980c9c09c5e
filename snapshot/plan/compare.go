package plan

import (
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/plan/rules"
)

// look finds how the paths of some edits are now.
func (p *planner) look(edits []*Edit) {
	all := make([]string, len(edits))
	for i, e := range edits {
		all[i] = e.Path
	}
	states, failures := p.Present.Look(all)
	for i, e := range edits {
		e.Now, e.lookErr = states[i], failures[i]
	}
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
	e.Folder = e.Want.IsFolder() || e.Action == files.Remove && e.Now.IsFolder()
	switch {
	case d.Action == "":
		p.asWanted[e.Path] = true
		p.drop(e)
	case d.Conflict == "":
		p.completeWantedState(e)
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
		Wanted: e.Want, Present: e.Now, IsFromCheckpoint: e.saved != nil,
		IsOnlyAbove: e.isAbove(), Recorded: p.recordedAt(e),
	}
	if e.Want.Exists() && e.Want.Kind == e.Now.Kind {
		path.HasWantedContent = e.Want.IsFile() && p.holdsContent(e)
		path.HasWantedAttributes = e.saved != nil || p.Present.Attributes(e.Path).Equal(e.Want.Attributes)
	}
	return rules.Decide(path, p.Options.Options)
}

// hasBecomeOutput reports whether a path became rebuildable output after the session made it,
// and so was no longer followed.
func (p *planner) hasBecomeOutput(e *Edit) bool {
	return e.saved == nil && !e.Want.Exists() && p.Present.OutputOf(e.Path) != "" && !p.isAfterSession(e.Now.Info)
}

// settleConflict takes back as much of a path as leaves everyone else's work.
func (p *planner) settleConflict(e *Edit, reason string) {
	h := p.History
	if e.IsSessionsOwn = p.isSessionsOwn(e); e.IsSessionsOwn || p.Merge {
		err := p.merge(e)
		if err == nil {
			return
		}
		if e.IsSessionsOwn {
			reason = "a later command changed it too"
		}
		reason += ", and it cannot be merged: " + err.Error()
	} else if !p.CouldMerge {
		_, _, err := p.withoutOwnLines(e)
		p.CouldMerge = err == nil
	}
	// A command that came back to the file has overwritten their version, which is nowhere else.
	last := e.own.Last()
	isAsLeft := last.After != nil && e.Now.LooksLike(*last.After)
	if last.IsSameCommand && isAsLeft && len(e.resumed) == 0 {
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
	return info.Kind != disk.Folder && info.Changed > p.Active.UnixNano() && !p.IsLive
}

// holdsContent reports whether the file that is there need not be replaced.
func (p *planner) holdsContent(e *Edit) bool {
	isSameFile := e.Now.Identity == e.Want.Identity
	switch {
	case e.Want.Staged != "":
		return e.Want.Staged == e.Now.Staged
	case e.Want.Size != e.Now.Size:
		return false
	case e.saved != nil:
		return p.Store.IsAt(e.Path, *e.Content) // A checkpoint goes by content alone.
	case e.Content == nil:
		return isSameFile
	case p.Store.Lack(*e.Content) != nil:
		return isSameFile && e.Want.Modified == e.Now.Modified
	case e.Want.IsSparse() != e.Now.IsSparse():
		return false
	}
	// Another file will do, as when a person has put it back, unless the session knows it.
	isStranger := e.Want.Names == 1 && e.Now.Names == 1 && p.History.Files[e.Now.Identity] == nil
	return (isSameFile || isStranger) && p.Store.IsAt(e.Path, *e.Content)
}

const toTheirVersion = "goes back only to their version: someone else changed it "

// bringsBackTheirVersion plans the return of a file that someone else changed, and that the commands then
// deleted. Their version is the newest, and is nowhere else. It reports whether the path is such a one.
func (p *planner) bringsBackTheirVersion(e *Edit) bool {
	if e.saved != nil || e.Now.Exists() || !e.wasLeftAs(disk.Absent) || e.Want.Kind == disk.Folder {
		return false
	}
	theirs := p.History.Trails[e.Path].AfterOthersLastChange(e.own)
	if theirs == nil || theirs.Before.Kind != disk.File {
		return false
	}
	// A file that was only moved away has not lost their work, and is a conflict where it is now.
	if _, wasSaved := p.History.ContentBefore(theirs); !wasSaved {
		return false
	}
	wantStartOf(p.History, e, theirs)
	e.Action = files.Restore
	p.Partly = append(p.Partly, files.Unsaved{Path: e.Path, Reason: toTheirVersion + "before it was deleted"})
	return true
}
