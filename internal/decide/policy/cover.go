package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/fnmatch"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// Cover is why a finding needs no question.
type Cover uint8

// The covers.
const (
	Uncovered Cover = iota
	// ByLine is an approval of the line that the command belongs to.
	ByLine
	ByMode
	BySessionGrant
	ByGrant
	ByAllowlist
	ByCheckpoint
	// ByOwnProcesses is for a signal that reaches only what the session started.
	ByOwnProcesses
)

// Finding is a classifier's finding as policy sees it.
type Finding struct {
	classify.Finding
	// GrantID is the id of the grant that would cover it, or "" if none can.
	GrantID string
	Cover   Cover
	Effect  Effect
	// Production says that it acts there, or on a protected branch. No model allows that.
	Production bool
	// HasWayBack says that what it changes elsewhere can be saved first.
	HasWayBack bool
	// IsEnforced says that it is due to the administrator's policy.
	IsEnforced bool
	// Victims describes the processes that it would signal, if they are known.
	Victims    []string
	VictimPIDs []int
}

// Blocks reports whether no one can approve the finding.
func (f Finding) Blocks() bool { return f.Level == classify.Block }

// NeedsPerson reports whether no mode, grant or model can allow the finding.
func (f Finding) NeedsPerson() bool { return !f.Traits.Waivable }

// AllowedBy returns what lets the finding run without a question, if anything.
func (f Finding) AllowedBy() audit.Decider {
	switch f.Cover {
	case Uncovered:
		return ""
	case ByMode:
		return audit.ByMode
	case ByCheckpoint:
		return audit.ByCheckpoint
	case ByOwnProcesses:
		return audit.BySession
	}
	return audit.ByGrant
}

// Findings are those of one command.
type Findings []Finding

// With returns the findings that have a cover.
func (all Findings) With(c Cover) Findings {
	return slices.DeleteFunc(slices.Clone(all), func(f Finding) bool { return f.Cover != c })
}

// Replacing returns the findings with one cover in place of another.
func (all Findings) Replacing(from, to Cover) Findings {
	changed := slices.Clone(all)
	for i := range changed {
		if changed[i].Cover == from {
			changed[i].Cover = to
		}
	}
	return changed
}

// Rules lists the rules of the findings, each once.
func (all Findings) Rules() (ids []classify.RuleID) {
	for _, f := range all {
		if !slices.Contains(ids, f.Rule) {
			ids = append(ids, f.Rule)
		}
	}
	return ids
}

// RunsUnasked reports whether YOLO or mode off is in force for a caller.
func RunsUnasked(c config.Config, yolo bool, limits caller.Limits) bool {
	return c.Err == nil && limits.Mode != mode.Manual && (c.Mode == mode.Off || yolo && !c.Policy.Locks(config.ModeKey))
}

// covering is what can cover the findings of one command.
type covering struct {
	at      project.Place
	limits  caller.Limits
	grants  []config.Grant
	session Standing
	machine Machine

	unasked, allowlisted, isSmart, savesFiles bool
}

func newCovering(cmd Command, c config.Config, session Standing, machine Machine) covering {
	savesAll := c.Checkpoints.Enabled && !cmd.Result.UnknownChanges
	isSmart := c.Mode == mode.Smart && c.SmartLocal
	return covering{
		at:          cmd.At,
		limits:      cmd.Caller.Limits,
		grants:      c.Grants,
		session:     session,
		machine:     machine,
		unasked:     RunsUnasked(c, session.Yolo, cmd.Caller.Limits),
		allowlisted: allowlisted(cmd.Result.Commands, c.Allowlist),
		isSmart:     isSmart,
		savesFiles:  savesAll,
	}
}

func (c covering) isGranted(id string) bool {
	return id != "" && slices.ContainsFunc(c.grants, func(g config.Grant) bool { return g.ID == id })
}

// grantIDOf returns the id of the grant that covers a finding, or that would.
func (c covering) grantIDOf(f Finding) string {
	if len(f.Context) > 0 && !f.Production {
		if anywhere := grantIDAnywhere(f.Finding, c.at); c.isGranted(anywhere) {
			return anywhere
		}
	}
	return grantID(f.Finding, c.at)
}

func (c covering) of(f Finding) Cover {
	victims, victimsAreKnown := c.machine.victimsOf(f.Chooser)
	switch {
	case f.Blocks():
		return Uncovered
	case c.session.Approved.cover(f, c.at, c.limits):
		return ByLine
	case f.NeedsPerson():
		return Uncovered
	case c.unasked:
		return ByMode
	case c.isGranted(f.GrantID):
		return ByGrant
	case f.GrantID != "" && slices.Contains(c.session.Grants, f.GrantID):
		return BySessionGrant
	case c.allowlisted && f.Argv != nil && f.Rule != config.PathsRule:
		return ByAllowlist
	case c.isSmart && c.canSave(f):
		return ByCheckpoint
	case c.isSmart && victimsAreKnown && victims.areOwn():
		return ByOwnProcesses
	}
	return Uncovered
}

// plainWrappers change neither the user nor the machine.
var plainWrappers = wild.Set{
	"sh", "bash", "zsh", "dash", "eval", "env", "command", "exec", "nice", "nohup", "time", "timeout",
}

// allowlisted reports whether each command has its own match. A match covers
// what its command runs; a plain wrapper needs none.
func allowlisted(commands []classify.Command, patterns []fnmatch.Pattern) bool {
	covered := -1
	for _, c := range commands {
		if covered >= 0 && c.Depth > covered {
			continue
		}
		covered = -1
		if slices.ContainsFunc(patterns, func(p fnmatch.Pattern) bool { return p.Match(strings.Join(c.Argv, " ")) }) {
			covered = c.Depth
		} else if !c.Wrapper || !plainWrappers.Has(path.Base(c.Argv[0])) {
			return false
		}
	}
	return len(patterns) > 0
}
