package policy

import (
	"path"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// Approvals is what was allowed in a line, for the commands that it starts. It never
// changes, and nil holds nothing. It is plain data.
type Approvals struct {
	Latest  []approval
	Earlier *Approvals
}

// approval is one finding that was allowed.
type approval struct {
	Identity string
	// Program is set if it was allowed with arguments not yet known.
	Program string
	// HoldsIn is the strictest mode that would have allowed it too.
	HoldsIn mode.Mode
	// InProduction says that whoever allowed it knew that it might be there.
	InProduction bool
}

// With returns the approvals with those of a command added, which a decider allowed.
func (a *Approvals) With(findings Findings, at project.Place, by audit.Decider) *Approvals {
	if len(findings) == 0 {
		return a
	}
	more := &Approvals{Earlier: a}
	for _, f := range findings {
		one := approval{
			Identity:     Identity(f.Finding, at),
			HoldsIn:      strictestMode(f.Cover, by),
			InProduction: f.Production,
		}
		if slices.ContainsFunc(f.Argv, hasUnknown) || len(f.Argv) > 0 && hasUnknown(f.Context.String()) {
			one.Program = path.Base(f.Argv[0])
		}
		more.Latest = append(more.Latest, one)
	}
	return more
}

// WithOwnWork returns the approvals with the removals of what a command has itself made. Each
// would be a finding when its program is judged alone.
func (a *Approvals) WithOwnWork(cmd Command) *Approvals {
	if len(cmd.Result.OwnWork) == 0 {
		return a
	}
	more := &Approvals{Earlier: a}
	for _, f := range cmd.Result.OwnWork {
		more.Latest = append(more.Latest, approval{Identity: Identity(f, cmd.At), HoldsIn: mode.Manual})
	}
	return more
}

func strictestMode(cover Cover, by audit.Decider) mode.Mode {
	switch {
	case by == audit.ByPerson, cover == ByGrant, cover == BySessionGrant, cover == ByAllowlist:
		return mode.Manual
	case by == audit.ByModel, cover == ByCheckpoint, cover == ByOwnProcesses:
		return mode.Smart
	}
	return mode.Off
}

// After returns the latest of a's approvals, on top of some earlier ones.
func (a *Approvals) After(earlier *Approvals) *Approvals {
	if a == nil {
		return earlier
	}
	return &Approvals{Latest: a.Latest, Earlier: earlier}
}

// cover reports whether a finding was allowed in a way that a caller's limits accept.
func (a *Approvals) cover(f Finding, at project.Place, limits caller.Limits) bool {
	if a == nil {
		return false
	}
	identity := Identity(f.Finding, at)
	covers := func(one approval) bool {
		sameProgram := len(f.Argv) > 0 && one.Program == path.Base(f.Argv[0]) && !f.NeedsPerson() &&
			(one.InProduction || !f.Production)
		return (one.Identity == identity || sameProgram) && mode.Stricter(one.HoldsIn, limits.Mode) == one.HoldsIn
	}
	for ; a != nil; a = a.Earlier {
		if slices.ContainsFunc(a.Latest, covers) {
			return true
		}
	}
	return false
}
