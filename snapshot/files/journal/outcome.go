package journal

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// Outcome is what came of an undo. What it took back is in its log of changes, and Left has the rest.
type Outcome struct {
	// Made counts its changes.
	Made int    `json:"made"`
	Left []Left `json:"left,omitempty"`
	// Commands is set for an undo of only some paths. It has those whose changes there it took back.
	Commands []string `json:"commands,omitempty"`
	// HasFailed says that some change which was planned could not be made.
	HasFailed bool `json:"failed,omitempty"`
	// CanGoOn says that the cause may pass, as that of a full disk does. The undo is then half done.
	CanGoOn bool `json:"can_go_on,omitempty"`
}

// Left is a thing that an undo did not take back.
type Left struct {
	// Thing is a path, or the name of a database or the like. It is empty for a gap in what was seen.
	Thing  files.Path `json:"thing,omitempty"`
	Reason string     `json:"reason"`
	// Commands are those that changed it. If they are not known, all of the undo's count.
	Commands []string `json:"commands,omitempty"`
	// IsOthers says that none did, but something else.
	IsOthers bool `json:"others,omitempty"`
}

// NoteOutcome ends a try at an undo.
func (r *Recorder) NoteOutcome(o Outcome) error { return r.addEvent(event{Outcome: &o}) }

// Standing says how far a command has been taken back.
type Standing uint8

// The standings, from the least taken back to the most.
const (
	NotUndone Standing = iota
	PartlyUndone
	WhollyUndone
)

// Standings works out how far each of a session's commands stands taken back. The undos are those of
// [Store.Undos], the latest first.
func Standings(session *Session, undos []*Session) map[string]Standing {
	standings := map[string]Standing{}
	redone := map[string]bool{}
	for _, undo := range undos {
		switch u := undo.Undo; {
		case u == nil || redone[undo.ID]:
		case u.Partial && !u.IsRedo && undo.Outcome != nil:
			for _, id := range undo.Outcome.Commands {
				standings[id] = max(standings[id], PartlyUndone)
			}
		case u.Partial || u.IsRedo && undo.HasChangedNothing() && undo.Outcome.HasFailed:
		case u.IsRedo:
			redone[u.Session] = true
		case !u.IsAbout(session.ID):
		case undo.HasChangedNothing() && len(redone) > 0:
			// It found the files as they had been, but a redo has changed them since.
		default:
			isChosen := u.Choice(session)
			for _, c := range session.Commands {
				if isChosen(c.ID) && !c.Time.After(undo.Active) {
					standings[c.ID] = max(standings[c.ID], undo.standingOf(c.ID))
				}
			}
		}
	}
	return standings
}

// standingOf returns how far an undo took back one of its commands.
func (s *Session) standingOf(command string) Standing {
	if s.IsUnfinished() || s.Outcome == nil {
		return PartlyUndone
	}
	for _, left := range s.Outcome.Left {
		if len(left.Commands) == 0 && !left.IsOthers || slices.Contains(left.Commands, command) {
			return PartlyUndone
		}
	}
	return WhollyUndone
}

// HasChangedNothing reports whether the session is an undo that left a redo nothing to do,
// or a redo that failed altogether.
func (s *Session) HasChangedNothing() bool {
	if s.Outcome == nil || s.Outcome.Made > 0 || s.IsUnfinished() {
		return false
	}
	return !s.HasChanges() || s.Undo.IsRedo && s.Outcome.HasFailed
}

// IsAbout reports whether the undo took back some of a session's work.
func (u Undo) IsAbout(session string) bool {
	return u.Session == session || slices.Contains(u.Sessions, session)
}

// Choice returns the commands of a session that the undo is about.
func (u Undo) Choice(session *Session) history.Choice {
	ids := map[string]bool{}
	switch {
	case u.Since:
		ids = session.Since(u.Command)
	case u.Command != "":
		ids[u.Command] = true
	case len(u.Commands) == 0:
		return history.EveryCommand
	}
	for _, id := range u.Commands {
		ids[id] = true
	}
	return func(command string) bool { return ids[command] }
}

// IsSettledBy reports whether the undo's turns count as taken back, given what it has left. After a plain undo
// they stand until all is back, so that the next one tries the rest again.
func (u Undo) IsSettledBy(left []Left) bool { return u.IsRollback || u.IsRedo || len(left) == 0 }
