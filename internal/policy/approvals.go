package policy

import (
	"path"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/caller"
	"github.com/hermes-sh/hermes-sh/internal/mode"
	"github.com/hermes-sh/hermes-sh/internal/project"
)

// Approvals is what was allowed in a line, for the commands that it starts. It never
// changes, and nil holds nothing.
type Approvals struct {
	latest  []approval
	earlier *Approvals
}

// approval is one finding that was allowed.
type approval struct {
	identity string
	// program is set if it was allowed with arguments not yet known.
	program string
	// holdsIn is the strictest mode that would have allowed it too.
	holdsIn mode.Mode
}

// With returns the approvals with those of a command added, which a decider allowed.
func (a *Approvals) With(findings Findings, at project.Place, by audit.Decider) *Approvals {
	if len(findings) == 0 {
		return a
	}
	more := &Approvals{earlier: a}
	for _, f := range findings {
		one := approval{identity: Identity(f.Finding, at), holdsIn: strictestMode(f.Cover, by)}
		if slices.ContainsFunc(f.Argv, hasUnknown) {
			one.program = path.Base(f.Argv[0])
		}
		more.latest = append(more.latest, one)
	}
	return more
}

func strictestMode(cover Cover, by audit.Decider) mode.Mode {
	switch {
	case by == audit.ByPerson, cover == ByGrant, cover == BySessionGrant, cover == ByAllowlist:
		return mode.Manual
	case by == audit.ByModel, cover == ByCheckpoint:
		return mode.Smart
	}
	return mode.Off
}

// After returns the latest of a's approvals, on top of some earlier ones.
func (a *Approvals) After(earlier *Approvals) *Approvals {
	if a == nil {
		return earlier
	}
	return &Approvals{latest: a.latest, earlier: earlier}
}

// cover reports whether a finding was allowed in a way that a caller's limits accept.
func (a *Approvals) cover(f Finding, at project.Place, limits caller.Limits) bool {
	if a == nil {
		return false
	}
	identity := Identity(f.Finding, at)
	covers := func(one approval) bool {
		sameProgram := len(f.Argv) > 0 && one.program == path.Base(f.Argv[0]) && !f.NeedsPerson()
		return (one.identity == identity || sameProgram) && mode.Stricter(one.holdsIn, limits.Mode) == one.holdsIn
	}
	for ; a != nil; a = a.earlier {
		if slices.ContainsFunc(a.latest, covers) {
			return true
		}
	}
	return false
}
