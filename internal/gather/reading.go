package gather

import (
	"maps"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// AsMCPCall turns what the lines of a call's arguments would do into what the call does, and adds its SQL.
// The server may run a line anywhere, so no copy that is saved here makes a question needless.
func AsMCPCall(result classify.Result, use *toolset.MCPUse, at project.Place) classify.Result {
	if use.SQL != "" {
		ofSQL := classify.Argv([]string{"psql", "-c", use.SQL}, classify.Surroundings{})
		for i := range ofSQL.Findings {
			f := &ofSQL.Findings[i]
			f.Command, f.Argv, f.Dir = use.Path(), []string{use.Server, use.Tool}, at.Scope()
		}
		result.Findings = slices.Concat(result.Findings, ofSQL.Findings)
		result.Routine = slices.Concat(result.Routine, ofSQL.Routine)
	}
	for _, findings := range [][]classify.Finding{result.Findings, result.Routine} {
		for i := range findings {
			f := &findings[i]
			f.Contained, f.Recoverable, f.Server = false, false, nil
			f.Start, f.End = 0, len(use.String())
		}
	}
	return result
}

// Unseen classifies a text for a machine whose disk cannot be looked at, as `ssh` would run it.
func Unseen(text, machine string) classify.Result {
	result := classify.Argv([]string{"ssh", machine, " " + text}, classify.Surroundings{})
	result.Commands = result.Commands[min(1, len(result.Commands)):]
	for _, findings := range [][]classify.Finding{result.Findings, result.Routine} {
		for i, f := range findings {
			findings[i].Start, findings[i].End = display.Span(text, f.Command)
		}
	}
	return result
}

// Unreadable makes a text in another language a question. What reading it as sh has found still counts.
func Unreadable(result classify.Result, text, language string) classify.Result {
	rule, _ := config.ClassifierRule("code.unparsed")
	result.UnknownChanges = true
	result.Findings = slices.DeleteFunc(result.Findings, func(f classify.Finding) bool { return f.Rule == rule.ID })
	result.Findings = append(result.Findings, classify.Finding{
		Rule: rule.ID, Level: rule.Level, Traits: rule.Traits,
		Reason: "is " + language + ", which cannot be read", Command: text, End: len(text),
	})
	return result
}

// OnMachine gives all that a command does the context of a machine.
func OnMachine(result classify.Result, machine string) classify.Result {
	with := func(c classify.Context) classify.Context {
		all := classify.Context{classify.SSH: machine}
		maps.Copy(all, c)
		return all
	}
	result.Commands = slices.Clone(result.Commands)
	for i, c := range result.Commands {
		result.Commands[i].Context = with(c.Context)
	}
	for _, list := range []*[]classify.Finding{&result.Findings, &result.Routine} {
		*list = slices.Clone(*list)
		for i, f := range *list {
			(*list)[i].Context = with(f.Context)
		}
	}
	return result
}
