package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/agents"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/policy"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// shown is a command as people are shown it.
type shown struct {
	// text lacks an agent's wrapper, if that can be left out safely.
	text string
	// stable lacks it in any case. A wrapper differs from one attempt to the next.
	stable string
}

// shownOf shortens a command only when all that this hides is a known wrapper, and no
// finding lies there.
func shownOf(a Assessment) shown {
	if edits, isEdit := agents.DescribeEdits(a.Text); isEdit && a.Tool.Name != "" {
		return shown{text: edits, stable: a.Text}
	}
	if command, found := agents.Parameter(a.Text, a.Caller.Shell.Args); found {
		return shown{text: command, stable: command}
	}
	inner, wrapped := agents.Unwrap(a.Text)
	if !wrapped {
		return shown{text: a.Text, stable: a.Text}
	}
	for _, f := range a.Findings {
		if f.Start < inner.Start || f.End > inner.End {
			return shown{text: a.Text, stable: inner.Command}
		}
	}
	return shown{text: inner.Command, stable: inner.Command}
}

// subjectOf identifies what is asked, so that an answer fits a retry and nothing else.
func subjectOf(m matter, open policy.Findings) string {
	subject := m.shown.stable + "\x00" + m.At.Dir
	for _, f := range open {
		if f.Rule != config.UnsavedRule {
			subject += policy.Identity(f.Finding, m.At)
		}
	}
	return subject
}

func questionOf(m matter, open policy.Findings, background []string, inSession bool) prompt.Question {
	if m.question != nil {
		q := *m.question
		q.Notes = background
		q.Timeout = m.Config.Timeout
		return q
	}
	q := prompt.Question{
		Command: m.shown.text,
		Dir:     m.At.Dir,
		Notes:   background,
		Undo:    undoability(m, open),
		Timeout: min(m.Config.Timeout, timeLeft(m.Caller)),
	}
	budget := maxCounted
	for _, f := range open {
		c := prompt.Concern{
			Rule:    string(f.Rule),
			Reason:  f.Reason,
			Part:    f.Command,
			Start:   f.Start,
			End:     f.End,
			Hits:    append(hits(f, &budget), lostCommits(f)...),
			Safer:   f.Safer,
			Context: f.Where(),
		}
		if q.Command != m.Text {
			c.Start, c.End = display.Span(q.Command, f.Command)
		}
		// Behind the gate, the part has the program's whole path.
		if f.Rule == config.UnsavedRule || m.Tool.Name != "" || filepath.IsAbs(f.Command) && strings.HasSuffix(f.Command, "/"+q.Command) {
			c.Part = ""
		}
		q.Concerns = append(q.Concerns, c)
	}
	if inSession {
		q.Lasting = append(q.Lasting, prompt.Never)
	}
	if slices.ContainsFunc(open, func(f policy.Finding) bool { return f.GrantID == "" }) {
		return q
	}
	if inSession {
		q.Lasting = append(q.Lasting, prompt.Session)
	}
	q.Lasting = append(q.Lasting, prompt.Always)
	return q
}
