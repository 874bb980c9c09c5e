package guard

import (
	"fmt"
	"io/fs"
	"os"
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
	q := prompt.Question{
		Command: m.shown.text,
		Dir:     m.At.Dir,
		Notes:   background,
		Timeout: min(m.Config.Timeout, timeLeft(m.Caller)),
	}
	budget := maxCounted
	for _, f := range open {
		c := prompt.Concern{
			Rule:   string(f.Rule),
			Reason: f.Reason,
			Part:   f.Command,
			Start:  f.Start,
			End:    f.End,
			Hits:   hits(f, &budget),
			Safer:  f.Safer,
		}
		if q.Command != m.Text {
			c.Start, c.End = display.Span(q.Command, f.Command)
		}
		if f.Rule == config.UnsavedRule {
			c.Part = ""
		}
		q.Concerns = append(q.Concerns, c)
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

const (
	maxCounted = 50_000
	maxHits    = 5
)

// hits describes what a finding affects. It looks at no more than budget files.
func hits(f policy.Finding, budget *int) (list []string) {
	// Git hits only some of the files in its folders.
	isGit := len(f.Argv) > 0 && filepath.Base(f.Argv[0]) == "git"
	for _, path := range f.Targets[:min(len(f.Targets), maxHits)] {
		info, err := os.Lstat(path)
		switch {
		case !f.Local || !filepath.IsAbs(path) || strings.Contains(path, "<unknown>"):
		case err != nil:
			path += " (does not exist)"
		case info.IsDir() && !isGit:
			path += " (" + countFiles(path, budget) + ")"
		}
		list = append(list, path)
	}
	if more := len(f.Targets) - maxHits; more > 0 {
		list = append(list, fmt.Sprintf("and %d more", more))
	}
	if f.Detail != "" && f.Detail != f.Command {
		list = append(list, f.Detail)
	}
	return list
}

func countFiles(dir string, budget *int) string {
	n := 0
	_ = filepath.WalkDir(dir, func(_ string, e fs.DirEntry, err error) error {
		*budget--
		if *budget < 0 {
			return filepath.SkipAll
		}
		if err == nil && !e.IsDir() {
			n++
		}
		return nil
	})
	if *budget < 0 {
		return "over " + display.Count(n, "file")
	}
	return display.Count(n, "file")
}
