package guard

import (
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// sent is what the agent's model sent, as far as that is known of a request.
type sent struct {
	// The announcement has no ID unless the agent's hook has announced the command.
	agents.Announcement
	// inner is nil unless the command has been found in the request's text.
	inner *agents.Inner
}

// sentOf finds the model's command in a shell's text. That is what the agent's hook has announced,
// or else what a wrapper evaluates.
func (g *Guard) sentOf(req Request) sent {
	from := req.Caller
	// A hook is given the command before it is wrapped.
	if from.Way == audit.Hook {
		return sent{Announcement: agents.Announcement{Prompt: promptIDOf(from), Subagent: from.Subagent}}
	}
	startsLine := req.Within == nil && !req.Incidental && len(from.Shell.Args) > 0
	if session := g.sessionOf(from); from.IsAgent && startsLine && session != "" {
		announcement, inner, isFound := agents.AnnouncementsOf(g.Loader.Home, session).Claim(req.Text, from.Shell.Args)
		if isFound {
			return sent{announcement, &inner}
		}
	}
	return sent{}
}

// shown is a command as people are shown it.
type shown struct {
	// text lacks an agent's wrapper, unless there is something to see in that. Whole is then the text with it.
	text, whole string
	// stable is the same at each attempt, although a wrapper differs.
	stable string
	// isModels says that the agent's model is known to have sent it.
	isModels bool
	// hide, if not nil, has taken known secrets out of the text.
	hide func(string) string
}

// shownOf leaves out a wrapper, unless that has a finding or is seen to change a file of the user's.
func (g *Guard) shownOf(a Assessment, inner *agents.Inner) shown {
	if use := a.Tool.Use; use != nil {
		return shown{text: a.Text, stable: use.Path() + use.Digest}
	}
	if edits, isEdit := agents.DescribeEdits(a.Text); isEdit && a.Tool.Name != "" {
		return shown{text: edits, stable: a.Text}
	}
	if inner == nil && a.Caller.IsAgent && a.Caller.Way != audit.Hook {
		if evaluated, isWrapped := agents.Unwrap(a.Text, a.Caller.Shell.Args); isWrapped {
			inner = &evaluated
		}
	}
	if inner == nil {
		return shown{text: a.Text, stable: a.Text}
	}
	if inner.Command == a.Text || g.isWrapperOfNote(a, *inner) {
		return shown{text: a.Text, stable: inner.Command, isModels: true}
	}
	return shown{text: inner.Command, whole: a.Text, stable: inner.Command, isModels: true}
}

func (g *Guard) isWrapperOfNote(a Assessment, inner agents.Inner) bool {
	isInWrapper := func(start, end int) bool { return end <= inner.Start || start >= inner.End }
	hasFinding := slices.ContainsFunc(a.Findings, func(f policy.Finding) bool { return f.End > 0 && isInWrapper(f.Start, f.End) })
	changesUsersFile := slices.ContainsFunc(a.Result.Uses, func(use classify.Use) bool {
		return !use.Read && isInWrapper(use.Start, use.End) && !g.isAgentsScratch(use.Path, a.At)
	})
	return hasFinding || changesUsersFile
}

// isAgentsScratch reports a path where a wrapper may keep its notes.
func (g *Guard) isAgentsScratch(path string, at project.Place) bool {
	if wild.OneOf(path, "/dev/*", "/proc/*") || agents.FindRecords().Hold(path) {
		return true
	}
	return project.IsScratch(path, at.Project, g.realHome())
}

// isHousekeeping reports a command that an agent runs for itself, and that its model has not sent.
func (g *Guard) isHousekeeping(m assessed) bool {
	agent, nameErr := agents.Named(agentOf(m.Caller, g.Platform))
	if nameErr != nil || m.shown.isModels || m.within != "" || m.isCall || m.host != "" {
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
