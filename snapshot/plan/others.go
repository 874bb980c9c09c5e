package plan

import (
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/plan/rules"
)

// This file tells from the record whether someone else has had a part in what is at a path.

// recordedAt returns what the record says of other people's work at an edit's path.
func (p *planner) recordedAt(e *Edit) rules.Recorded {
	// What a stopped undo found there counts, and then whether anyone has come after it.
	found := e.Now
	if len(e.resumed) > 0 {
		found = e.resumed[0].Before
	}
	if e.saved != nil {
		return rules.Recorded{LaterWork: e.conflictAt(e.Path, found.Info)}
	}
	isExplained := p.explains(e.Path, e.own, found)
	if len(e.resumed) > 0 {
		isExplained = isExplained && p.explains(e.Path, e.resumed, e.Now)
	} else {
		isExplained = isExplained && !p.isDisguised(e)
	}
	wasScannedInDoubt := slices.ContainsFunc(e.own, func(s *history.Span) bool { return s.IsInDoubt })
	return rules.Recorded{
		IsUnexplained:      !isExplained,
		IsChangedMeanwhile: e.isChangedMeanwhile,
		WasMovedHere:       e.wasMovedHere,
		IsInDoubt:          wasScannedInDoubt || p.wasEditedWhileHeldOpen(e),
	}
}

// explains reports whether some spans account for a state. Where the last was never sealed, that goes by time.
func (p *planner) explains(path string, t history.Trail, now files.State) bool {
	switch last := t.Last(); {
	case last.After != nil:
		return p.History.Explains(t, now)
	case last.IsOfUndo:
		return p.History.MayBeOfStoppedUndo(path, t, now)
	case last.IsScanned:
		return !last.IsTooOldFor(now)
	}
	return !time.Unix(0, now.Changed).After(p.Active.Add(files.UnseenEndGrace)) || p.IsLive
}

// isDisguised reports whether a file only looks as the commands left it, since it has been given other content
// of the same size and time. Its hash tells that, where one was taken, and otherwise its inode's time of change.
func (p *planner) isDisguised(e *Edit) bool {
	last := e.own.Last()
	if last.After == nil || !e.Now.IsFile() || e.Now.Staged != "" || e.Now.Size == 0 {
		return false
	}
	if !e.Now.LooksLike(*last.After) {
		return p.onlyLooksAsFound(e)
	}
	// An undo may have gone back to an earlier version.
	looksAsFound := slices.ContainsFunc(e.own, func(s *history.Span) bool { return e.Now.LooksLike(s.Before) })
	if looksAsFound || e.Now.Changed == last.After.Changed {
		return false
	}
	if left := last.ContentLeft(); left != nil {
		return !p.Store.IsAt(e.Path, *left)
	}
	// A hard link that comes or goes changes that time too, and so does a move to another machine.
	if last.After.Names != 1 || e.Now.Names != 1 || p.WasCopied {
		return false
	}
	return !p.History.ExplainsChangeTime(e.Path, e.Now) && !p.WasAnUndoAtWork(time.Unix(0, e.Now.Changed))
}

// onlyLooksAsFound reports whether a file has the size and time of a version that the commands found, but other
// content. The files of one checkout or archive often have the same time, and a move keeps it.
func (p *planner) onlyLooksAsFound(e *Edit) (onlyLooks bool) {
	for _, s := range e.own {
		if !e.Now.LooksLike(s.Before) {
			continue
		}
		found, wasCopied := p.History.ContentBefore(s)
		if !wasCopied || found.Ends != "" || p.Store.Lack(found) != nil || p.Store.IsAt(e.Path, found) {
			return false
		}
		onlyLooks = true
	}
	return onlyLooks
}

// wasEditedWhileHeldOpen reports whether a text file that was there before changed long after its command had ended,
// while a process that the command left behind had it open. No call tells who writes to such a file.
func (p *planner) wasEditedWhileHeldOpen(e *Edit) bool {
	isLate := func(s *history.Span) bool {
		ended := p.Ends[s.Command]
		return !ended.IsZero() && s.WasWrittenLongAfter(ended, e.Now)
	}
	if !e.Want.IsFile() || e.Want.Size == 0 || !history.MayBeMerged(e.Path, e.Now) {
		return false
	}
	if !slices.ContainsFunc(e.own, isLate) {
		return false
	}
	content, err := p.Present.Read(e.Path, e.Now)
	return err != nil || history.IsText(content)
}
