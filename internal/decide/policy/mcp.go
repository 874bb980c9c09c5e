package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/fnmatch"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// This file has the findings against a call to an MCP server's tool.

// toolRuleFor returns the entry of approvals.tools that holds:
// a block or an administrator's question, or else the last that matches.
func toolRuleFor(cmd Command, c config.Config) (holds config.ToolRule) {
	if cmd.Tool.Use == nil {
		return holds
	}
	for _, rule := range c.Tools {
		paths := []string{cmd.Tool.Use.Path()}
		if rule.Level != config.Allow {
			paths = append(paths, cmd.Tool.Use.OtherPaths()...)
		}
		matches := func(p fnmatch.Pattern) bool {
			return slices.ContainsFunc(paths, p.Match) ||
				rule.Level != config.Allow && matchesOnAnyServer(p, cmd.Tool.Use.MCPCall)
		}
		isSettled := holds.Level == classify.Block || holds.IsPolicy && holds.Level == classify.Ask
		if slices.ContainsFunc(rule.Match, matches) && (!isSettled || rule.Level == classify.Block) {
			holds = rule
		}
	}
	return holds
}

// matchesOnAnyServer is for a call whose server the agent does not name.
// A glob for all of a server's tools would match any call.
func matchesOnAnyServer(p fnmatch.Pattern, call toolset.MCPCall) bool {
	server, tools, _ := strings.Cut(p.Text, "/")
	return call.Server == "" && strings.Trim(tools, "*") != "" &&
		p.Match(strings.ReplaceAll(server, "*", "")+"/"+call.Tool)
}

// toolFinding has neither the call's arguments nor its folder, so that a grant covers the tool.
func toolFinding(cmd Command) classify.Finding {
	return classify.Finding{
		Rule:    config.ToolCallRule,
		Level:   classify.Ask,
		Reason:  "calls a tool that destroys something",
		Command: cmd.Tool.Use.Path(),
		End:     len(cmd.Text),
		Argv:    []string{cmd.Tool.Use.Path()},
		// Of a program's path, a grant keeps only the last part.
		Detail: cmd.Tool.Use.Path(),
		Dir:    cmd.At.Scope(),
		Traits: classify.Traits{Waivable: true, Harm: classify.HarmServices},
	}
}

func destroyingTool(cmd Command) []classify.Finding {
	if cmd.Tool.Use == nil || !cmd.Tool.Use.Destroys {
		return nil
	}
	return []classify.Finding{toolFinding(cmd)}
}

// withToolRule applies approvals.tools to the built-in rules' findings.
func withToolRule(found []classify.Finding, cmd Command, c config.Config) []classify.Finding {
	switch rule := toolRuleFor(cmd, c); rule.Level {
	case "":
		return found
	case config.Allow:
		return slices.DeleteFunc(found, func(f classify.Finding) bool {
			return f.Level == classify.Ask && f.Traits.Waivable
		})
	default:
		own := toolFinding(cmd)
		own.Level, own.Traits.Waivable = rule.Level, !rule.IsPolicy
		own.Reason = fmt.Sprintf("calls a tool that approvals.tools names, in %s", rule.Origin.File)
		return append(slices.DeleteFunc(found, func(f classify.Finding) bool {
			return f.Rule == own.Rule && f.Level == classify.Ask
		}), own)
	}
}
