package judgement

import (
	"net"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// Line is a command that was allowed, with what its verdict means for the commands that
// it starts. It never changes, and is plain data.
type Line struct {
	// ID is the command's in the journal.
	ID      string
	Project string
	// Turn and Began are those of its checkpoint.
	Turn  string
	Began time.Time

	Limits   caller.Limits
	Approved *policy.Approvals
	// Held are the targets of its checkpoint.
	Held []string
	// Permits are for the system calls that it goes on to make.
	Permits []Permit
	// IsPartlyUnread says that not all of its redirections have been judged.
	IsPartlyUnread bool
}

// Permit is a finding that was allowed, as far as it concerns files and processes.
type Permit struct {
	Rule classify.RuleID
	// Targets has "/" for files that were not known.
	Targets  []string
	ByPerson bool
	// Writes says that it is for a change to them.
	Writes bool
	// PIDs are the processes that may be signalled. SignalsAny stands for ones that were not known.
	PIDs       []int
	SignalsAny bool
	// Database is the one that it was allowed to change, though that is not saved.
	Database string
	// HasWayBack says that whoever allowed it was told that it could be taken back.
	HasWayBack bool
}

// Has reports whether the line has a permit for a rule. The line may be nil.
func (l *Line) Has(rule classify.RuleID) bool {
	return l != nil && slices.ContainsFunc(l.Permits, func(p Permit) bool { return p.Rule == rule })
}

// WasPromisedWayBack reports whether some permit of the line has one. The line may be nil.
func (l *Line) WasPromisedWayBack() bool {
	return l != nil && slices.ContainsFunc(l.Permits, func(p Permit) bool { return p.HasWayBack })
}

// HasMore reports whether the line has been allowed something that the one it went on from, which may be nil, had not.
func (l *Line) HasMore(earlier *Line) bool {
	if earlier == nil {
		return l.Approved != nil
	}
	return l.Approved != earlier.Approved
}

// MaySignal reports whether a signal to a process was allowed with the line, which may be nil.
func (l *Line) MaySignal(pid int) bool {
	return l != nil && slices.ContainsFunc(l.Permits, func(p Permit) bool {
		return p.SignalsAny || slices.Contains(p.PIDs, pid)
	})
}

// MayReach reports whether a change to a remote database was allowed with the line, which may be nil.
func (l *Line) MayReach(hostAndPort string) bool {
	host, _, _ := net.SplitHostPort(hostAndPort) // Then no permit fits.
	return l != nil && slices.ContainsFunc(l.Permits, func(p Permit) bool {
		server, _, _ := strings.Cut(p.Database, "/")
		return server != "" && (server == host || server == hostAndPort)
	})
}

// Permitted reports whether a permit that accepts takes has a path within its targets.
// The line may be nil.
func (l *Line) Permitted(path string, accepts func(Permit) bool) bool {
	return l != nil && slices.ContainsFunc(l.Permits, func(p Permit) bool {
		return accepts(p) && slices.ContainsFunc(p.Targets, func(dir string) bool { return paths.Within(path, dir) })
	})
}

func permitsOf(m Assessed, r Ruling) (permits []Permit) {
	for _, f := range r.Findings {
		p := Permit{Rule: f.Rule, Targets: f.Targets, ByPerson: r.By == audit.ByPerson}
		p.Writes = f.Traits.Harm == classify.HarmFiles
		p.PIDs, p.HasWayBack = f.VictimPIDs, f.HasWayBack
		if !f.Effect.IsWhole {
			p.Database = f.Context[classify.Database]
		}
		// Whoever allows the stopping of a service allows the signal that does it.
		isUnlisted := f.VictimPIDs == nil && f.Cover != policy.ByOwnProcesses && f.Cover != policy.ByLine
		p.SignalsAny = isUnlisted && f.Traits.Harm == classify.HarmSystem
		if f.Vague && p.Writes {
			p.Targets = []string{"/"}
			p.ByPerson = false
		}
		permits = append(permits, p)
	}
	if r.RunsUnsaved {
		p := Permit{Rule: config.UnsavedRule}
		for _, c := range m.Result.Changes {
			p.Targets = append(p.Targets, c.Path)
		}
		permits = append(permits, p)
	}
	return permits
}

// With returns the line with what a ruling approved and saved as well.
func (l Line) With(m Assessed, r Ruling) *Line {
	l.Permits = slices.Concat(l.Permits, permitsOf(m, r))
	l.Approved = l.Approved.With(r.Findings, m.At, r.By)
	if r.Taken != nil {
		l.Held = slices.Clip(l.Held)
		for _, t := range r.Taken.Targets {
			l.Held = append(l.Held, t.Path)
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
	if l.Approved == nil && len(l.Held) == 0 {
		same := *earlier
		same.ID = l.ID
		same.IsPartlyUnread = same.IsPartlyUnread || l.IsPartlyUnread
		return &same
	}
	joined := *l
	joined.Approved = l.Approved.After(earlier.Approved)
	joined.Held = slices.Concat(earlier.Held, l.Held)
	joined.Permits = slices.Concat(earlier.Permits, l.Permits)
	return &joined
}

// Saved reports whether the line's checkpoint holds a path.
func (l *Line) Saved(path string) bool {
	return l != nil && slices.ContainsFunc(l.Held, func(dir string) bool { return paths.Within(path, dir) })
}

// MayHarmDatabases reports whether a person has allowed the line, which may be nil, to destroy data in one.
func (l *Line) MayHarmDatabases() bool {
	return l != nil && slices.ContainsFunc(l.Permits, func(p Permit) bool {
		return p.ByPerson && databaseRules.Has(string(p.Rule))
	})
}
