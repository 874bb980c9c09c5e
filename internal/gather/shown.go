package gather

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// SentOf finds the model's command in a shell's text. That is what the agent's hook has announced,
// or else what a wrapper evaluates.
func (g *Gatherer) SentOf(req judgement.Request) judgement.Sent {
	from := req.Caller
	// A hook is given the command before it is wrapped.
	if from.Way == audit.Hook {
		return judgement.Sent{Announcement: agents.Announcement{Prompt: PromptIDOf(from), Subagent: from.Subagent}}
	}
	startsLine := req.Within == nil && !req.Incidental && len(from.Shell.Args) > 0
	if session := g.SessionOf(from); from.IsAgent && startsLine && session != "" {
		announcement, inner, isFound := agents.AnnouncementsOf(g.Loader.Home, session).Claim(req.Text, from.Shell.Args)
		if isFound {
			return judgement.Sent{Announcement: announcement, Inner: &inner}
		}
	}
	return judgement.Sent{}
}

// ShownOf leaves out a wrapper, unless that has a finding or is seen to change a file of the user's.
func (g *Gatherer) ShownOf(a judgement.Assessment, inner *agents.Inner) judgement.Shown {
	if use := a.Tool.Use; use != nil {
		return judgement.Shown{Text: a.Text, Stable: use.Path() + use.Digest}
	}
	if edits, isEdit := agents.DescribeEdits(a.Text); isEdit && a.Tool.Name != "" {
		return judgement.Shown{Text: edits, Stable: a.Text}
	}
	if inner == nil && a.Caller.IsAgent && a.Caller.Way != audit.Hook {
		if evaluated, isWrapped := agents.Unwrap(a.Text, a.Caller.Shell.Args); isWrapped {
			inner = &evaluated
		}
	}
	if inner == nil {
		return judgement.Shown{Text: a.Text, Stable: a.Text}
	}
	if inner.Command == a.Text || g.isWrapperOfNote(a, *inner) {
		return judgement.Shown{Text: a.Text, Stable: inner.Command, IsModels: true}
	}
	return judgement.Shown{Text: inner.Command, Whole: a.Text, Stable: inner.Command, IsModels: true}
}

func (g *Gatherer) isWrapperOfNote(a judgement.Assessment, inner agents.Inner) bool {
	isInWrapper := func(start, end int) bool { return end <= inner.Start || start >= inner.End }
	hasFinding := slices.ContainsFunc(a.Findings, func(f policy.Finding) bool {
		return f.End > 0 && isInWrapper(f.Start, f.End)
	})
	changesUsersFile := slices.ContainsFunc(a.Result.Uses, func(use classify.Use) bool {
		return !use.Read && isInWrapper(use.Start, use.End) && !g.isAgentsScratch(use.Path, a.At)
	})
	return hasFinding || changesUsersFile
}

// isAgentsScratch reports a path where a wrapper may keep its notes.
func (g *Gatherer) isAgentsScratch(path string, at project.Place) bool {
	if wild.OneOf(path, "/dev/*", "/proc/*") || agents.FindRecords().Hold(path) {
		return true
	}
	return project.IsScratch(path, at.Project, g.RealHome())
}

// IsHousekeeping reports a command that an agent runs for itself, and that its model has not sent.
func (g *Gatherer) IsHousekeeping(m judgement.Assessed) bool {
	agent, nameErr := agents.Named(judgement.AgentOf(m.Caller, g.Platform))
	if nameErr != nil || m.Shown.IsModels || m.Within != "" || m.IsCall || m.Host != "" {
		return false
	}
	switch shell := m.Caller.Shell; {
	case m.Caller.Way != audit.Exec && m.Caller.Way != audit.Command:
		return false
	case len(shell.Args) > 0:
		return agent.SendsForItself(filepath.Base(shell.Args[0]), m.Text)
	}
	return len(m.Result.Commands) > 0 && agent.StartsForItself(filepath.Base(m.Result.Commands[0].Argv[0]), m.Text)
}

// PromptIDOf returns the id of the prompt that a hook's call belongs to, or "" if the agent does not say.
func PromptIDOf(from caller.Caller) string {
	if from.Way != audit.Hook || from.Turn == "" {
		return ""
	}
	return journal.IDOf(fmt.Sprint("prompt ", from.Platform, " ", from.Conversation, " ", from.Turn))
}
