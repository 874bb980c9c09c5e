package ask

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// subjectOf identifies what is asked, so that an answer fits a retry and nothing else.
func subjectOf(m judgement.Assessed, open policy.Findings) string {
	// Whatever a loop goes on to try, it is one question.
	if len(open) == 1 && open[0].Rule == config.OutwardRule {
		return open[0].Detail
	}
	subject := m.Shown.Stable + "\x00" + m.At.Dir
	for _, f := range open {
		if f.Rule != config.UnsavedRule {
			subject += policy.Identity(f.Finding, m.At)
		}
	}
	return subject
}

func questionOf(m judgement.Assessed, open policy.Findings, background []string, inSession bool) prompt.Question {
	if m.Question != nil {
		q := *m.Question
		q.Notes = background
		q.Timeout = m.Config.Timeout
		return q
	}
	q := prompt.Question{
		Command: m.Shown.Text,
		Whole:   m.Shown.Whole,
		Dir:     m.At.Dir,
		Notes:   background,
		Undo:    undoability(m, open),
		Timeout: min(m.Config.Timeout, judgement.TimeLeft(m.Caller)),
	}
	budget := maxCounted
	for _, f := range open {
		c := prompt.Concern{
			Rule:    string(f.Rule),
			Reason:  f.Reason,
			Part:    m.Shown.Hidden(f.Command),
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
		if f.Rule == config.UnsavedRule || m.Tool.Name != "" ||
			filepath.IsAbs(f.Command) && strings.HasSuffix(f.Command, "/"+q.Command) {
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
