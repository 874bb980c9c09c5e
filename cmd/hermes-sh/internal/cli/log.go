package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/companion"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

var (
	verdicts = []string{"allowed", "denied", "blocked"}
	deciders = []string{
		"rule", "grant", "checkpoint", "model", "person",
		"timeout", "no-one", "mode", "cron", "session", "agent-prompt",
	}
)

func (in *invocation) eachRecord(visit func(audit.Record)) error {
	reader, err := in.guard.Log().Read(visit)
	reader.Close()
	return err
}

func parseSince(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if days, err := strconv.Atoi(strings.TrimSuffix(text, "d")); err == nil && strings.HasSuffix(text, "d") {
		return time.Now().AddDate(0, 0, -days), nil
	}
	if d, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(-d), nil
	}
	if t, err := time.ParseInLocation(time.DateOnly, text, time.Local); err == nil {
		return t, nil
	}
	return time.Time{}, usagef("--since takes a span such as 90m or 2d, or a date such as 2026-01-31, not %q", text)
}

func (in *invocation) recordFilter() (func(audit.Record) bool, error) {
	since, err := parseSince(in.Since)
	switch {
	case err != nil:
		return nil, err
	case in.Verdict != "" && !slices.Contains(verdicts, in.Verdict):
		return nil, usagef("--verdict is allowed, denied or blocked, not %q", in.Verdict)
	case in.By != "" && !slices.Contains(deciders, in.By):
		return nil, usagef("--by is one of "+strings.Join(deciders, ", ")+", not %q", in.By)
	}
	dir := project.Real(in.path(in.Dir))
	isWanted := func(id classify.RuleID) bool { return wild.Match(in.Rule, string(id)) }
	return func(r audit.Record) bool {
		return !r.Time.Before(since) &&
			strings.HasPrefix(r.Session, in.Session) &&
			(in.Verdict == "" || in.Verdict == string(r.Verdict)) &&
			(in.By == "" || in.By == string(r.By)) &&
			(in.Dir == "" || paths.Within(r.Dir, dir)) &&
			(in.Rule == "" || slices.ContainsFunc(r.Rules, isWanted))
	}, nil
}

type logSummary struct {
	Records     int                     `json:"records"`
	Checkpoints int                     `json:"checkpoints"`
	Verdicts    map[audit.Verdict]int   `json:"verdicts"`
	Deciders    map[audit.Decider]int   `json:"deciders"`
	Rules       map[classify.RuleID]int `json:"rules"`
}

func (s *logSummary) add(r audit.Record) {
	s.Records++
	s.Verdicts[r.Verdict]++
	s.Deciders[r.By]++
	for _, id := range r.Rules {
		s.Rules[id]++
	}
	if r.Checkpoint != "" {
		s.Checkpoints++
	}
}

func printCounts[K ~string](title string, counts map[K]int) {
	fmt.Println(title)
	for _, k := range slices.SortedFunc(maps.Keys(counts), func(a, b K) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	}) {
		fmt.Printf("  %6d  %s\n", counts[k], display.Line(string(k), 100))
	}
}

func verifyLog(in *invocation) error {
	v, err := in.guard.Log().Verify()
	if err != nil {
		return err
	}
	if in.JSON {
		err = printJSON(v)
	} else {
		for _, fault := range v.Faults {
			fmt.Println(display.Text(fault))
		}
		fmt.Printf("%s checked, %s\n", display.Count(v.Chained, "record"), display.Count(len(v.Faults), "fault"))
		if v.Older+v.Torn > 0 {
			fmt.Printf("not checked: %s from before the chain, %s\n",
				display.Count(v.Older, "record"), display.Count(v.Torn, "torn line"))
		}
	}
	if err == nil && len(v.Faults) > 0 {
		return exitStatus(1)
	}
	return err
}

func showLog(in *invocation) error {
	switch in.Verb {
	case cmdline.Verify:
		return verifyLog(in)
	case cmdline.Export:
		return companion.Become(companion.Flush)
	}
	wanted, err := in.recordFilter()
	if err != nil {
		return err
	}
	limit := in.Limit
	summary := logSummary{
		Verdicts: map[audit.Verdict]int{},
		Deciders: map[audit.Decider]int{},
		Rules:    map[classify.RuleID]int{},
	}
	var last []audit.Record
	visit := func(r audit.Record) {
		switch {
		case !wanted(r):
		case in.Summary:
			summary.add(r)
		case limit > 0:
			last = append(last[max(0, len(last)-limit+1):], r)
		default:
			in.printRecord(r)
		}
	}
	reader, err := in.guard.Log().Read(visit)
	if err != nil {
		return err
	}
	defer reader.Close()
	for _, r := range last {
		in.printRecord(r)
	}
	if reader.Torn > 0 {
		fmt.Fprintf(os.Stderr, "hermes-sh: skipped %s that could not be read\n", display.Count(reader.Torn, "line"))
	}
	limit = 0
	switch {
	case in.Summary && in.JSON:
		return printJSON(summary)
	case in.Summary:
		fmt.Printf("%s, %d with a checkpoint\n", display.Count(summary.Records, "record"), summary.Checkpoints)
		printCounts("verdicts", summary.Verdicts)
		printCounts("decided by", summary.Deciders)
		printCounts("rules", summary.Rules)
	case in.Follow:
		return reader.Follow(context.Background(), visit)
	}
	return nil
}

func (in *invocation) printRecord(r audit.Record) {
	if in.JSON {
		_ = printJSON(r) // A closed pipe ends the process by itself.
		return
	}
	var notes []string
	for _, id := range r.Rules {
		notes = append(notes, string(id))
	}
	if r.Checkpoint != "" {
		notes = append(notes, "checkpoint "+r.Checkpoint)
	}
	if r.CommandID != "" && r.Way != audit.Restore {
		notes = append(notes, "command "+r.CommandID)
	}
	if r.Machine != "" {
		notes = append(notes, "on "+r.Machine)
	}
	if r.Reason != "" {
		notes = append(notes, r.Reason)
	}
	command, width := display.Line(r.Command, 120), 600
	if in.Full {
		command, width = cmp.Or(r.Whole, r.Command), math.MaxInt32
	}
	fmt.Println(display.Line(fmt.Sprintf("%s  %-7s by %-10s  %s  %s  [%s]",
		r.Time.Local().Format(time.DateTime), r.Verdict, r.By, r.Dir, command, strings.Join(notes, ", ")), width))
}
