package journal

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// A rollback names no commands. So what it has taken back of each, or put back in force, is worked out from
// how it left their paths.

// CheckpointOf returns the id of the checkpoint that a step belongs to. A later step has a dot in its id.
func CheckpointOf(step string) string {
	id, _, _ := strings.Cut(step, ".")
	return id
}

// RolledBack has each path whose latest edit by any undo was that of a rollback, or of taking one back.
type RolledBack map[string]placed

// placed is how an undo left a path.
type placed struct {
	files.State
	// sum is the hash of a file's content, if that is known.
	sum  string
	time int64
}

// ReadRollbacks reads what some undos have edited. They are those of [Store.Undos], the latest first.
func ReadRollbacks(undos []*Session) (paths RolledBack, err error) {
	paths = RolledBack{}
	isOfRollback := map[string]bool{}
	for _, undo := range slices.Backward(undos) {
		u := undo.Undo
		isOfRollback[undo.ID] = u.IsRollback || u.Session == "" || u.IsRedo && isOfRollback[u.Session]
		if !isOfRollback[undo.ID] && len(paths) == 0 {
			continue
		}
		// Of another undo, which may be large, only those paths matter.
		// The filter runs on another goroutine, and so has a copy.
		isRollback, soFar := isOfRollback[undo.ID], maps.Clone(paths)
		isWanted := PathFilter(func(path string) bool { return isRollback || soFar[path].time != 0 })
		_, failure := readSomeChanges(undo.dir, isWanted.acceptsLine, func(r *history.Entry) {
			path := string(r.Path)
			// A path that is sealed a second time has its hash in the first entry.
			isSealedAgain := paths[path].time >= undo.Began.UnixNano() && paths[path].LooksLike(r.State)
			switch {
			case r.Op != history.OpAfter || isSealedAgain:
			case isRollback:
				paths[path] = placed{r.State, r.Sum, r.Time}
			default:
				delete(paths, path)
			}
		})
		err = errors.Join(err, failure)
	}
	return paths, err
}

// Concerns reports whether a session has changed any of the paths.
func (rolledBack RolledBack) Concerns(session *Session) bool {
	for path := range session.History.Trails {
		if _, isRolledBack := rolledBack[path]; isRolledBack {
			return true
		}
	}
	return false
}

// outcomeAtPath is what has become of a command's change to one path.
type outcomeAtPath uint8

const (
	// cancelledOut is for a change that later commands took back, as by deleting a new file.
	cancelledOut outcomeAtPath = iota
	// notRolledBack is for one that no rollback has come to.
	notRolledBack
	// takenBack says that a rollback has left the path as before the change, and inForce as after it.
	takenBack
	inForce
)

// Revise corrects the standings that [Standings] has worked out for a session's commands.
func (rolledBack RolledBack) Revise(standings map[string]Standing, session *Session) {
	if !rolledBack.Concerns(session) {
		return
	}
	type outcomes [inForce + 1]bool
	byCommand := map[string]outcomes{}
	for path, trail := range session.History.Trails {
		own, _ := trail.Of(history.EveryCommand)
		// A file that was only given another name has a span too.
		own = slices.DeleteFunc(own, func(s *history.Span) bool {
			return s.After != nil && s.After.LooksLike(s.Before) && !session.History.IsRewritten(s, s)
		})
		for i, outcome := range rolledBack.outcomesAt(path, own, &session.History) {
			has := byCommand[own[i].Command]
			has[outcome] = true
			byCommand[own[i].Command] = has
		}
	}
	for id, has := range byCommand {
		hasSomeBack := has[takenBack] || has[notRolledBack] && standings[id] != NotUndone
		hasSomeLeft := has[inForce] || has[notRolledBack] && standings[id] != WhollyUndone
		switch {
		case !has[takenBack] && !has[inForce]:
		case !hasSomeBack:
			standings[id] = NotUndone
		case hasSomeLeft:
			standings[id] = PartlyUndone
		default:
			standings[id] = WhollyUndone
		}
	}
}

// outcomesAt returns one for each of a path's spans.
func (rolledBack RolledBack) outcomesAt(path string, own history.Trail, h *history.History) []outcomeAtPath {
	outcomes := slices.Repeat([]outcomeAtPath{notRolledBack}, len(own))
	now, isRolledBack := rolledBack[path]
	if !isRolledBack {
		if len(own) > 0 && own.Last().After != nil {
			first, _ := placed{State: *own.Last().After}.foundBy(own, h)
			copy(outcomes[first:], slices.Repeat([]outcomeAtPath{cancelledOut}, len(own)))
		}
		return outcomes
	}
	earlier := slices.DeleteFunc(slices.Clone(own), func(span *history.Span) bool { return span.Time > now.time })
	first, last := now.foundBy(earlier, h)
	for i := range earlier {
		switch {
		case i >= last:
			outcomes[i] = takenBack
		case i >= first:
			outcomes[i] = cancelledOut
		default:
			outcomes[i] = inForce
		}
	}
	return outcomes
}

// foundBy returns the first and the last of some spans that found their path so. If none did, both are past the end.
func (p placed) foundBy(spans history.Trail, h *history.History) (first, last int) {
	first, last = len(spans), len(spans)
	for i, span := range spans {
		if p.isAsFoundBy(span, h) {
			first, last = min(first, i), i
		}
	}
	return first, last
}

// isAsFoundBy goes by content, since a rollback gives a file a new time.
func (p placed) isAsFoundBy(span *history.Span, h *history.History) bool {
	found, wasCopied := h.ContentBefore(span)
	// Content that the session never copied is content that it never changed.
	isHashed := p.sum != "" && (found.Sum != "" || !wasCopied)
	if isHashed {
		p.Modified = span.Before.Modified
	}
	hasOtherContent := isHashed && wasCopied && found.Sum != p.sum
	return p.LooksLike(span.Before) && !hasOtherContent
}
