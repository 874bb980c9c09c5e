package guard

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
)

// Line is a command that was allowed, and what was approved in it.
type Line struct {
	// Turn and Began are those of its checkpoint.
	Turn  string
	Began time.Time

	outer    *Line
	approved map[string]bool
	// programs holds those that were approved with arguments not yet known.
	programs map[string]bool
	saved    []string
}

func (l *Line) covers(f Finding, at Place) bool {
	if l == nil {
		return false
	}
	return l.approved[identity(f.Finding, at)] || len(f.Argv) > 0 && l.programs[path.Base(f.Argv[0])] && !f.loosens() || l.outer.covers(f, at)
}

// After returns l with what an earlier line approved and saved as well, for a
// shell that may still be running that one.
func (l *Line) After(earlier *Line) *Line {
	if earlier == nil {
		return l
	}
	if len(l.approved)+len(l.saved) == 0 {
		return earlier
	}
	joined := *l
	joined.outer = earlier
	return &joined
}

// Saved reports whether the line's checkpoint holds a path.
func (l *Line) Saved(path string) bool {
	return l != nil && (slices.ContainsFunc(l.saved, func(dir string) bool { return paths.Within(path, dir) }) || l.outer.Saved(path))
}

func (l *Line) approve(findings []Finding, at Place) {
	l.approved, l.programs = map[string]bool{}, map[string]bool{}
	for _, f := range findings {
		l.approved[identity(f.Finding, at)] = true
		if len(f.Argv) > 0 && slices.ContainsFunc(f.Argv, func(w string) bool { return strings.Contains(w, "<unknown>") }) {
			l.programs[path.Base(f.Argv[0])] = true
		}
	}
}
