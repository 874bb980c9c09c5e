package cli

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/companion"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
)

func showReview(in *invocation) error {
	forms := 0
	for _, isAsked := range []bool{in.JSON, in.Patch, in.Stat, in.Page != ""} {
		if isAsked {
			forms++
		}
	}
	if forms > 1 {
		return usageError{errors.New("choose one of --json, --diff, --stat and --html")}
	}
	if in.All && (in.Operand(0) != "" || in.Patch || in.Stat || in.Full) {
		return usageError{errors.New("--all goes with --json or --html, and with no id")}
	}
	if forms == 0 && !in.Full && term.IsTerminal(0) && term.IsTerminal(1) && os.Getenv("TERM") != "dumb" {
		if err := in.showFullScreen(); !errors.Is(err, companion.ErrMissing) {
			return err
		}
		defer voice.Warn("there is no full-screen view: " + companion.ErrMissing.Error())
	}
	if in.All {
		return in.showOverview()
	}
	return in.showSession()
}

func (in *invocation) showOverview() error {
	overview, readErr := in.overview()
	switch {
	case in.JSON:
		return errors.Join(printJSON(overview), readErr)
	case in.Page != "":
		return errors.Join(in.writePage(func(w io.Writer) error {
			return overview.WritePage(w, in.guard.ReviewSources())
		}), readErr)
	}
	return errors.Join(overview.WriteText(os.Stdout), readErr)
}

func (in *invocation) overview() (review.Overview, error) {
	voice.WarnOfAll(in.guard.Settle("", project.Place{}))
	return review.OverviewOf(in.guard.ReviewSources())
}

func (in *invocation) showSession() error {
	session, err := in.loadSession(cmp.Or(in.Operand(0), cmdline.Latest), review.LastNews)
	if err != nil {
		return err
	}
	report, err := review.Of(session, in.guard.ReviewSources())
	if err != nil {
		return err
	}
	report.IsFull = in.Full
	switch {
	case in.Patch:
		return writePatch(report)
	case in.Stat:
		return report.WriteStat(os.Stdout)
	}
	report.FindProcesses()
	switch {
	case in.JSON:
		return printJSON(report)
	case in.Page != "":
		err = in.writePage(report.WritePage)
	default:
		err = report.WriteText(os.Stdout)
	}
	if err == nil {
		warnOf(in.guard.MarkReviewed(session))
	}
	return err
}

func (in *invocation) writePage(write func(io.Writer) error) error {
	var page bytes.Buffer
	if err := write(&page); err != nil {
		return err
	}
	return os.WriteFile(in.Page, page.Bytes(), 0o600)
}

// showFullScreen returns only if it cannot become the companion.
func (in *invocation) showFullScreen() error {
	if in.All {
		voice.WarnOfAll(in.guard.Settle("", project.Place{}))
		return companion.Become(companion.Overview)
	}
	id, err := in.sessionID(cmp.Or(in.Operand(0), cmdline.Latest), review.LastNews)
	if err != nil {
		return err
	}
	return companion.Become(companion.Review, id)
}

func writePatch(report *review.Report) error {
	var patch bytes.Buffer
	leftOut, err := report.WritePatch(&patch)
	if err != nil {
		return err
	}
	text := patch.String()
	if term.IsTerminal(1) {
		text = display.Text(text)
	}
	_, err = os.Stdout.WriteString(text)
	for _, line := range leftOut {
		voice.Warn("the patch leaves out " + line)
	}
	return err
}
