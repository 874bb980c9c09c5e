package history

import (
	"cmp"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// Trail is all that happened at one path, in order.
type Trail []*Span

// Span is what one command did at one path.
type Span struct {
	Command string
	// Began is the number of its first record, and Ended of the one that has its After.
	Began, Ended int
	// Time is when it began, lastCall when its command last came to the path,
	// and SealedAt when that was last looked at.
	Time, lastCall, SealedAt int64

	Before files.State
	// After is nil if the path was never looked at again.
	After *files.State
	// Left is the content that it left, if that was copied or hashed.
	Left *Content
	// ChangedByOthers says that someone else changed the path since the span before. With
	// IsSameCommand, that was in the course of this command.
	ChangedByOthers, IsSameCommand bool
	// IsScanned, IsInDoubt and IsOfUndo are as in its first record.
	IsScanned, IsInDoubt, IsOfUndo bool
	// IsUnlisted says that it began with a folder whose entries are not known.
	IsUnlisted bool
	// isFirst says that it is the first span of its path.
	isFirst bool
}

// Last returns the latest span, or nil.
func (t Trail) Last() *Span {
	if len(t) == 0 {
		return nil
	}
	return t[len(t)-1]
}

// FileTick is the most that the clock which stamps files runs behind.
const FileTick = int64(20 * time.Millisecond)

// isIdle reports whether the span certainly changed nothing.
func (s *Span) isIdle() bool {
	switch {
	case s.After == nil || !s.Before.LooksLike(*s.After):
		return false
	case !s.Before.Exists() || s.Before.Staged != "":
		return true
	}
	// A change within one tick of the last leaves no trace in the times.
	wasSettled := s.Before.Changed < s.Time-FileTick
	return wasSettled && s.Before.Identity == s.After.Identity && s.Before.Changed == s.After.Changed
}

// Choice says whether a command is among those that are meant.
type Choice func(command string) bool

// EveryCommand is the choice of all.
func EveryCommand(string) bool { return true }

// Of returns the spans of some commands that changed something. It reports whether anyone else
// changed the path between the first and the last of them.
func (t Trail) Of(isChosen Choice) (own Trail, isOthers bool) {
	between := false
	for _, s := range t {
		between = between || s.ChangedByOthers
		switch {
		case s.isIdle():
		case !isChosen(s.Command):
			between = true
		default:
			isOthers = isOthers || between && len(own) > 0
			between = false
			own = append(own, s)
		}
	}
	return own, isOthers
}

// LeftWithTime reports whether the span left its path with some time of modification. It may be nil.
func (s *Span) LeftWithTime(modified int64) bool {
	return s != nil && s.After != nil && s.After.Modified == modified
}

// RunsOf splits some of a trail's spans wherever anyone else has changed the path in between.
func (t Trail) RunsOf(own Trail) (runs []Trail) {
	isBroken := true
	for _, s := range t {
		switch {
		case len(own) > 0 && s == own[0]:
			if own = own[1:]; isBroken || s.ChangedByOthers {
				runs = append(runs, nil)
			}
			runs[len(runs)-1] = append(runs[len(runs)-1], s)
			isBroken = false
		case !s.isIdle() || s.ChangedByOthers:
			isBroken = true
		}
	}
	return runs
}

// AfterOthersLastChange returns the one of some spans that came first to what someone else last left at the
// path. It returns nil if no one else changed the path between the first and the last of them.
func (t Trail) AfterOthersLastChange(own Trail) (found *Span) {
	hasBegun, isOthers := false, false
	for _, s := range t {
		isOthers = isOthers || hasBegun && s.ChangedByOthers
		if len(own) == 0 || s != own[0] {
			continue
		}
		if isOthers {
			found = s
		}
		own, hasBegun, isOthers = own[1:], true, false
	}
	return found
}

// IsTooOldFor reports whether a state came too late to be the work of a scanned command whose end no one saw.
func (s *Span) IsTooOldFor(state files.State) bool {
	isLate := state.Changed > s.Time+int64(files.UnseenEndGrace)
	return s.IsScanned && s.After == nil && state.Kind != disk.Folder && isLate
}

// ContentLeft returns nil unless the hash is known of what the span left in a file.
func (s *Span) ContentLeft() *Content {
	if s.Left == nil || s.Left.Sum == "" {
		return nil
	}
	return s.Left
}

// WasWrittenLongAfter reports whether a file was written long after both the span's last call and its command's end.
// If the span has not been sealed, that goes by the file's present state.
func (s *Span) WasWrittenLongAfter(ended time.Time, now files.State) bool {
	left := cmp.Or(s.After, &now)
	lastKnownWork := max(s.lastCall, ended.UnixNano())
	return !s.IsScanned && left.IsFile() && min(left.Modified, left.Changed) > lastKnownWork+int64(files.UnseenEndGrace)
}
