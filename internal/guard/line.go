package guard

import (
	"crypto/rand"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/caller"
	"github.com/hermes-sh/hermes-sh/internal/policy"
	"github.com/hermes-sh/hermes-sh/internal/project"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
)

// Line is a command that was allowed, with what its verdict means for the commands that
// it starts. It never changes.
type Line struct {
	// Turn and Began are those of its checkpoint.
	Turn  string
	Began time.Time

	limits   caller.Limits
	approved *policy.Approvals
	saved    []string
}

// lineOf returns the line that a command starts, or the one that it goes on with.
func (g *Guard) lineOf(from caller.Caller, within *Line) *Line {
	line := Line{Turn: from.Turn, Began: time.Now()}
	if within != nil {
		line = *within
	}
	line.limits = from.Limits
	if line.Turn == "" && g.Session != nil {
		line.Turn = rand.Text()
	}
	return &line
}

// with returns the line with what a ruling approved and saved as well.
func (l Line) with(r ruling, at project.Place) *Line {
	l.approved = l.approved.With(r.findings, at, r.by)
	if r.taken != nil {
		l.saved = slices.Clip(l.saved)
		for _, t := range r.taken.Targets {
			l.saved = append(l.saved, t.Path)
		}
	}
	return &l
}

// After returns l with what an earlier line approved and saved as well, for a shell
// that may still be running that one.
func (l *Line) After(earlier *Line) *Line {
	if earlier == nil {
		return l
	}
	if l.approved == nil && len(l.saved) == 0 {
		return earlier
	}
	joined := *l
	joined.approved = l.approved.After(earlier.approved)
	joined.saved = slices.Concat(earlier.saved, l.saved)
	return &joined
}

// Saved reports whether the line's checkpoint holds a path.
func (l *Line) Saved(path string) bool {
	return l != nil && slices.ContainsFunc(l.saved, func(dir string) bool { return paths.Within(path, dir) })
}
