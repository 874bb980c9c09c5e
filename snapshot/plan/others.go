package plan

import (
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/plan/rules"
)

// This file tells from the record whether someone else has had a part in what is at a path.

// recordedAt returns what the record says of other people's work at an edit's path.
func (p *planner) recordedAt(e *Edit) rules.Recorded {
	// What a stopped undo found there counts, and then whether anyone has come after it.
	found := e.now
	if len(e.resumed) > 0 {
		found = e.resumed[0].Before
	}
	if e.saved != nil {
		return rules.Recorded{LaterWork: e.conflictAt(e.Path, found.Info)}
	}
	isExplained := p.explains(e.own, found)
	if len(e.resumed) > 0 {
		isExplained = isExplained && p.explains(e.resumed, e.now)
	} else {
		isExplained = isExplained && !p.isDisguised(e)
	}
	wasScannedInDoubt := slices.ContainsFunc(e.own, func(s *journal.Span) bool { return s.IsInDoubt })
	return rules.Recorded{
		IsUnexplained:      !isExplained,
		IsChangedMeanwhile: e.isChangedMeanwhile,
		WasMovedHere:       e.wasMovedHere,
		IsInDoubt:          wasScannedInDoubt || p.wasEditedWhileHeldOpen(e),
	}
}

// explains reports whether some spans account for a state. Where the last was never sealed, that goes by time.
func (p *planner) explains(t journal.Trail, now files.State) bool {
	switch last := t.Last(); {
	case last.After != nil:
		return p.Session.History.Explains(t, now)
	case last.IsScanned:
		return !last.IsTooOldFor(now)
	}
	return !time.Unix(0, now.Changed).After(p.Session.Active.Add(files.UnseenEndGrace)) || p.Session.IsLive()
}

// isDisguised reports whether a file only looks as the commands left it, since it has been given other content
// of the same size and time. Its hash tells that, where one was taken, and otherwise its inode's time of change.
func (p *planner) isDisguised(e *Edit) bool {
	last := e.own.Last()
	looksAsLeft := last.After != nil && e.now.IsFile() && e.now.Staged == "" && e.now.LooksLike(*last.After)
	if !looksAsLeft || e.now.Size == 0 || e.now.Changed == last.After.Changed {
		return false
	}
	// An undo may have gone back to an earlier version.
	if slices.ContainsFunc(e.own, func(s *journal.Span) bool { return e.now.LooksLike(s.Before) }) {
		return false
	}
	if left := last.ContentLeft(); left != nil {
		return !p.contents.IsAt(e.Path, *left)
	}
	// A hard link that comes or goes changes that time too, and so does a move to another machine.
	if last.After.Names != 1 || e.now.Names != 1 || p.Session.WasCopied() {
		return false
	}
	return !p.Session.History.ExplainsChangeTime(e.Path, e.now) && !p.wasAnUndoAtWork(time.Unix(0, e.now.Changed))
}

func (p *planner) wasAnUndoAtWork(at time.Time) bool {
	return slices.ContainsFunc(p.undos(), func(undo *journal.Session) bool { return undo.WasAtWork(at) })
}

// wasEditedWhileHeldOpen reports whether a text file that was there before changed long after its command had ended,
// while a process that the command left behind had it open. No call tells who writes to such a file.
func (p *planner) wasEditedWhileHeldOpen(e *Edit) bool {
	isLate := func(s *journal.Span) bool {
		c := p.Session.Command(s.Command)
		return c != nil && !c.Ended.IsZero() && s.WasWrittenLongAfter(c.Ended, e.now)
	}
	if !e.want.IsFile() || e.want.Size == 0 || !journal.MayBeMerged(e.Path, e.now) {
		return false
	}
	if !slices.ContainsFunc(e.own, isLate) {
		return false
	}
	content, err := journal.ReadFile(e.Path, e.now)
	return err != nil || journal.IsText(content)
}
