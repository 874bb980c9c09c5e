package policy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/fnmatch"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// This file has the findings that come from the settings, not from the classifier.

// normal is a command as globs see it: the program's bare name, single spaces.
func normal(argv []string) string {
	if len(argv) == 0 {
		return ""
	}
	return strings.Join(append([]string{path.Base(argv[0])}, argv[1:]...), " ")
}

// findingAt returns a finding, as yet without a rule, against one command of a line.
func findingAt(cmd Command, c classify.Command) classify.Finding {
	text := normal(c.Argv)
	f := classify.Finding{
		Command:         text,
		Argv:            c.Argv,
		Dir:             c.Dir,
		Context:         c.Context,
		OnDefaultBranch: c.OnDefaultBranch,
	}
	f.Vague = hasUnknown(text) || hasUnknown(c.Context.String())
	f.Start, f.End = display.Span(cmd.Text, text)
	return f
}

// matches tries globs on each command of a line, and failing that on the whole line.
// Each command is a finding of its own, so that a grant for one covers no other.
func matches(cmd Command, patterns ...fnmatch.Pattern) (found []classify.Finding) {
	isMatch := func(text string) bool {
		return slices.ContainsFunc(patterns, func(p fnmatch.Pattern) bool { return p.Match(text) })
	}
	for _, c := range cmd.Result.Commands {
		if isMatch(normal(c.Argv)) || isMatch(strings.Join(c.Argv, " ")) {
			found = append(found, findingAt(cmd, c))
		}
	}
	if found != nil {
		return found
	}
	if line := strings.Join(strings.Fields(cmd.Text), " "); isMatch(line) || isMatch(cmd.Text) {
		return []classify.Finding{{Command: line, Detail: line, End: len(cmd.Text)}}
	}
	return nil
}

func blocking(f classify.Finding, rule classify.RuleID, reason string) classify.Finding {
	f.Rule = rule
	f.Level = classify.Block
	f.Reason = reason
	return f
}

func matchDeny(cmd Command, globs []config.Deny) (findings []classify.Finding) {
	for _, deny := range globs {
		if found := matches(cmd, deny.Pattern); found != nil {
			reason := fmt.Sprintf("matches %q of approvals.deny in %s", deny.Text, deny.File)
			findings = append(findings, blocking(found[0], config.DenyRule, reason))
		}
	}
	return findings
}

// Matches returns a finding, as yet without a rule, for each command that a user's rule finds.
func Matches(cmd Command, rule config.Rule) (found []classify.Finding) {
	for _, c := range cmd.Result.Commands {
		if slices.ContainsFunc(rule.When, func(p classify.Pattern) bool { return p.Match(c) }) {
			found = append(found, findingAt(cmd, c))
		}
	}
	if len(rule.Match) == 0 {
		return found
	}
	byPattern := len(found)
	for _, f := range matches(cmd, rule.Match...) {
		if !slices.ContainsFunc(found[:byPattern], func(
			other classify.Finding,
		) bool {
			return other.Command == f.Command
		}) {
			found = append(found, f)
		}
	}
	return found
}

func matchRules(cmd Command, rules []config.Rule) (findings []classify.Finding) {
	for _, rule := range rules {
		for _, f := range Matches(cmd, rule) {
			f.Rule = rule.ID
			f.Level = rule.Level
			f.Reason = rule.Reason
			f.Safer = rule.Safer
			f.Traits = classify.Traits{Waivable: true}
			findings = append(findings, f)
		}
	}
	return findings
}

// Platforms returns those whose toolsets apply. What a caller says of itself can add
// to a session's, but not replace it.
func Platforms(from caller.Caller, session Standing) []toolset.Platform {
	own := cmp.Or(session.Platform, from.Platform, toolset.Script)
	switch {
	case from.Way == audit.Interactive && session.Platform == "":
		own = toolset.Interactive
	case own == toolset.Script && session.Cron:
		own = toolset.Cron
	}
	list := []toolset.Platform{own}
	if from.Platform != "" && from.Platform.IsAgent() {
		list = append(list, from.Platform)
	}
	if from.Limits.Cron || session.Cron {
		list = append(list, toolset.Cron)
	}
	return list
}

// matchToolsets blocks the first use of each toolset that is off.
func matchToolsets(cmd Command, settings config.Toolsets, session Standing) (findings []classify.Finding) {
	if !settings.AnyOff() {
		return nil
	}
	platforms := Platforms(cmd.Caller, session)
	var seen []toolset.Name
	use := func(sets []toolset.Name, f classify.Finding) {
		for _, set := range sets {
			key := settings.Why(set, platforms...)
			if key == "" || slices.Contains(seen, set) {
				continue
			}
			seen = append(seen, set)
			reason := fmt.Sprintf("uses the %s toolset, which %s turns off", set, key)
			findings = append(findings, blocking(f, config.ToolsetRule, reason))
		}
	}
	use(cmd.Tool.Sets(), classify.Finding{Command: cmd.Tool.Name, End: len(cmd.Text)})
	for _, c := range cmd.Result.Commands {
		if sets := toolset.Of(c.Argv); sets != nil {
			use(sets, findingAt(cmd, c))
		}
	}
	return findings
}

// injections has the finding for an agent's tool that sends input to the desktop.
func injections(cmd Command) []classify.Finding {
	if !cmd.Tool.Injects() {
		return nil
	}
	rule, _ := config.ClassifierRule("input.inject")
	return []classify.Finding{{
		Rule:    rule.ID,
		Level:   rule.Level,
		Reason:  rule.Reason,
		Traits:  rule.Traits,
		Command: cmd.Text,
		End:     len(cmd.Text),
		Argv:    strings.Fields(cmd.Text),
		Dir:     cmd.At.Dir,
	}}
}

// matchBackend blocks a command that is about to run on the host, although the
// settings put it in a sandbox.
func matchBackend(cmd Command, backend string, session Standing) []classify.Finding {
	doesSomething := len(cmd.Result.Commands)+len(cmd.Result.Changes) > 0 && !IsWayOut(cmd.Result)
	// A run has chosen where all that is beneath it goes.
	isPlaced := sandbox.IsLocal(backend) || cmd.Caller.Sandbox != nil || session.Platform != ""
	var reason string
	switch {
	case cmd.OutsideSandbox:
		reason = "would run in a shell on the host, outside the sandbox; " +
			"start it through $SHELL, or have a person drop --commands-only"
	case isPlaced || !doesSomething:
		return nil
	case cmd.Caller.Way == audit.Interactive:
		reason = "belongs in the " + backend +
			" sandbox, and this shell is on the host; type `hermes-sh` for one inside"
	case cmd.Caller.Way == audit.Hook && cmd.Tool.Name == "":
		reason = "belongs in the " + backend + " sandbox, where a hook cannot move it; " +
			"a person must start the agent with `hermes-sh run`"
	default:
		return nil
	}
	return []classify.Finding{
		blocking(classify.Finding{Command: cmd.Text, End: len(cmd.Text)}, config.BackendRule, reason),
	}
}
