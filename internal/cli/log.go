package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/project"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

var (
	verdicts = []string{"allowed", "denied", "blocked"}
	deciders = []string{"rule", "grant", "checkpoint", "model", "person", "timeout", "no-one", "mode", "cron"}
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
	value := func(name string) string {
		text, _ := in.Value(name)
		return text
	}
	verdict, by, rule, session, dir := value("--verdict"), value("--by"), value("--rule"), value("--session"), value("--dir")
	since, err := parseSince(value("--since"))
	if verdict != "" && !slices.Contains(verdicts, verdict) {
		err = usagef("--verdict is allowed, denied or blocked, not %q", verdict)
	}
	if by != "" && !slices.Contains(deciders, by) {
		err = usagef("--by is one of "+strings.Join(deciders, ", ")+", not %q", by)
	}
	if dir != "" {
		dir = project.Real(in.path(dir))
	}
	return func(r audit.Record) bool {
		return !r.Time.Before(since) && (verdict == "" || verdict == string(r.Verdict)) && (by == "" || by == string(r.By)) &&
			strings.HasPrefix(r.Session, session) && (dir == "" || paths.Within(r.Dir, dir)) &&
			(rule == "" || slices.ContainsFunc(r.Rules, func(id classify.RuleID) bool { return wild.Match(rule, string(id)) }))
	}, cmp.Or(err, in.atMost(0))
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
	for _, k := range slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		fmt.Printf("  %6d  %s\n", counts[k], display.Line(string(k), 100))
	}
}

func showLog(in *invocation) error {
	wanted, err := in.recordFilter()
	if err != nil {
		return err
	}
	limit := 0
	if text, ok := in.Value("-n", "--limit"); ok {
		if limit, err = strconv.Atoi(text); err != nil || limit < 1 {
			return usagef("-n takes a number above 0, not %q", text)
		}
	}
	summary := logSummary{Verdicts: map[audit.Verdict]int{}, Deciders: map[audit.Decider]int{}, Rules: map[classify.RuleID]int{}}
	var last []audit.Record
	visit := func(r audit.Record) {
		switch {
		case !wanted(r):
		case in.Has("--summary"):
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
	switch limit = 0; {
	case in.Has("--summary") && in.Has("--json"):
		return printJSON(summary)
	case in.Has("--summary"):
		fmt.Printf("%s, %d with a checkpoint\n", display.Count(summary.Records, "record"), summary.Checkpoints)
		printCounts("verdicts", summary.Verdicts)
		printCounts("decided by", summary.Deciders)
		printCounts("rules", summary.Rules)
	case in.Has("--follow", "-f"):
		return reader.Follow(context.Background(), visit)
	}
	return nil
}

func (in *invocation) printRecord(r audit.Record) {
	if in.Has("--json") {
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
	if r.Reason != "" {
		notes = append(notes, r.Reason)
	}
	fmt.Println(display.Line(fmt.Sprintf("%s  %-7s by %-10s  %s  %s  [%s]",
		r.Time.Local().Format(time.DateTime), r.Verdict, r.By, r.Dir, display.Line(r.Command, 120), strings.Join(notes, ", ")), 600))
}
