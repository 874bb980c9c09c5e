// Package policy turns findings, settings and grants into a decision. [Decide] is a
// pure function: it reads nothing and changes nothing, so all that it needs is handed in.
package policy

import (
	"path"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// Command is what is about to run.
type Command struct {
	Caller caller.Caller
	At     project.Place
	Text   string
	// Result has the host's paths; see [OnHost].
	Result classify.Result
	// Protected has the findings of approvals.paths.
	Protected []classify.Finding
	// Tool is the agent's own tool that is called, unless that is its shell.
	Tool toolset.Tool
	// OutsideSandbox marks a shell on the host, under a run that has a sandbox for its shells.
	OutsideSandbox bool
}

// Standing is what holds for all the commands of this hermes-sh.
type Standing struct {
	Yolo, Cron bool
	// Platform is the agent, under run.
	Platform toolset.Platform
	// Grants are the ids of those that were given for the session.
	Grants []string
	// Approved is what was allowed in the line that started this command, or nil.
	Approved *Approvals
}

// Machine is what policy must know of the host.
type Machine struct {
	// Mounts are the mount points. They matter only to a finding that a checkpoint can undo.
	Mounts  []string
	TempDir string
	Victims []Victims
	// EffectOf, if not nil, returns that of a finding against a database.
	EffectOf func(classify.Finding) Effect
	// StashOf, if not nil, says whose stash a finding would drop.
	StashOf func(classify.Finding) Stash
}

// Decision is what policy makes of a command before anyone is asked.
type Decision struct {
	Findings Findings
	// Sandboxed are the findings that a sandbox has made harmless.
	Sandboxed []classify.Finding
	// Checkpoint says that one is taken if the command runs.
	Checkpoint bool
	// IsPartlyUnread says that some of it could not be read, and is left to the gate.
	IsPartlyUnread bool
}

// Level returns block, ask, or allow.
func (d Decision) Level() classify.Level {
	switch {
	case slices.ContainsFunc(d.Findings, Finding.Blocks):
		return classify.Block
	case len(d.Findings.With(Uncovered)) > 0:
		return classify.Ask
	}
	return config.Allow
}

// Tighten returns the settings with what a caller asks for besides.
func Tighten(c config.Config, limits caller.Limits) config.Config {
	c.Mode = mode.Stricter(c.Mode, limits.Mode)
	c.Checkpoints.Enabled = c.Checkpoints.Enabled || limits.Checkpoints
	return c
}

// Decide applies the rules, the mode and the grants.
func Decide(cmd Command, c config.Config, session Standing, machine Machine) Decision {
	d := Decision{Checkpoint: c.Checkpoints.Enabled && destroysFiles(cmd)}
	own := levelled(matchRules(cmd, c.Rules), c)
	found := slices.Concat(
		withoutOwnStashes(cmd, machine),
		routineInProduction(cmd, c.Production),
		signalsToOthers(cmd, machine),
		destroyingTool(cmd),
	)
	found, d.IsPartlyUnread = leaveUnreadToGate(cmd, levelled(found, c), c)
	injected := levelled(injections(cmd), c)
	enforced := enforcedBy(c, cmd, session, slices.Concat(found, injected, own))
	found, d.Sandboxed = setAsideSandboxed(cmd, withoutGuesses(notEnforced(found, c), own))
	found = withToolRule(found, cmd, c)
	// Deny globs, toolsets and the backend have no level that could turn them off.
	found = slices.Concat(
		enforced,
		found,
		notEnforced(slices.Concat(injected, matchDeny(cmd, c.Deny[c.Policy.Denies:]), own, cmd.Protected), c),
		without(matchToolsets(cmd, c.Toolsets, session), enforced),
		matchBackend(cmd, c.Backend, session),
	)
	if len(found) == 0 {
		return d
	}
	covers := newCovering(cmd, c, session, machine)
	for i, f := range found {
		victims, _ := machine.victimsOf(f.Chooser)
		finding := Finding{Finding: f, Production: inProduction(f, c.Production), IsEnforced: i < len(enforced)}
		finding.Victims, finding.VictimPIDs = victims.Listed, victims.PIDs
		if finding.Production && f.Rule == forcePushRule {
			finding.Safer = pushElsewhere
		}
		finding.Effect = machine.effectOf(f, cmd.At)
		finding.GrantID = covers.grantIDOf(finding)
		finding.Cover = covers.of(finding)
		d.Findings = append(d.Findings, finding)
		// A new file destroys nothing, but only a checkpoint can take it back.
		d.Checkpoint = d.Checkpoint || finding.Cover == ByCheckpoint && f.Recoverable
	}
	return d
}

// The rules for code that the classifier could not read to its end.
const (
	limitRule    classify.RuleID = "code.limit"
	unparsedRule classify.RuleID = "code.unparsed"
)

// leaveUnreadToGate drops the findings against unread code, where a gate is about to judge all
// that the code does. A level that someone has set for such a rule holds.
func leaveUnreadToGate(cmd Command, found []classify.Finding, c config.Config) (kept []classify.Finding, dropped bool) {
	if !cmd.Caller.Gated {
		return found, false
	}
	kept = slices.DeleteFunc(found, func(f classify.Finding) bool {
		_, hasOwnLevel := c.Levels[f.Rule]
		return (f.Rule == limitRule || f.Rule == unparsedRule) && f.Local && !hasOwnLevel
	})
	return kept, len(kept) < len(found)
}

// unlistedRule guesses at what a program with no rule does.
const unlistedRule classify.RuleID = "unlisted.destroy"

// withoutGuesses leaves out the guess at a command that one of the user's own rules has found.
func withoutGuesses(found, own []classify.Finding) []classify.Finding {
	return slices.DeleteFunc(found, func(guess classify.Finding) bool {
		return guess.Rule == unlistedRule && guess.Level == classify.Ask &&
			slices.ContainsFunc(own, func(f classify.Finding) bool { return slices.Equal(f.Argv, guess.Argv) })
	})
}

func destroysFiles(cmd Command) bool {
	mayHitProject := cmd.Result.UnknownChanges && cmd.At.Project != ""
	// With no gate, only a checkpoint can tell later that a file tool made a file.
	isUnseenEdit := cmd.Tool.Name != "" && !cmd.Caller.Watched && len(cmd.Result.Changes) > 0
	return mayHitProject || isUnseenEdit || slices.ContainsFunc(cmd.Result.Changes, classify.Change.Destroys)
}

// mcpRule is the rule that approvals.mcp_reload_confirm turns off.
const mcpRule classify.RuleID = "agent.mcp-change"

// levelled gives findings the user's levels, and leaves out those that are turned off.
func levelled(findings []classify.Finding, c config.Config) (kept []classify.Finding) {
	for _, f := range findings {
		if level, changed := c.Levels[f.Rule]; changed {
			f.Level = level
		} else if f.Rule == mcpRule && !c.MCPConfirm {
			f.Level = config.Allow
		}
		if f.Level != config.Allow {
			kept = append(kept, f)
		}
	}
	return kept
}

// IsWayOut reports whether a result is one command that leaves a folder or a shell, or
// manages hermes-sh. A project's file must never trap someone, so it does not apply then.
func IsWayOut(r classify.Result) bool {
	if len(r.Commands) != 1 || r.UnknownChanges || len(r.Changes) > 0 {
		return false
	}
	only := r.Commands[0]
	return wild.OneOf(only.Argv[0], "cd", "exit", "logout") || path.Base(only.Argv[0]) == "hermes-sh" && !only.Wrapper
}
