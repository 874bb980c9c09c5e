package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
)

// This file has the words of everything that a command's caller is told.

const width = 300

func noteLines(notes []string) string {
	var b strings.Builder
	for _, note := range notes {
		fmt.Fprintf(&b, "hermes-sh: %s\n", display.Line(note, 2*width))
	}
	return b.String()
}

// Failure is the refusal of a command that could not be judged.
func Failure(cause error) Verdict {
	return Verdict{Message: "hermes-sh: blocked: " + display.Line(cause.Error(), 2*width) + "\n  Nothing ran.\n"}
}

func brokenConfig(err error) string {
	return "hermes-sh: blocked: the configuration is broken: " + strings.ReplaceAll(display.Text(err.Error()), "\n", "\n  ") +
		"\n  Nothing ran. Mend the file; an interactive hermes-sh still opens.\n"
}

func ruleList(findings []Finding) string {
	var rules []string
	for _, f := range findings {
		if !slices.Contains(rules, string(f.Rule)) {
			rules = append(rules, string(f.Rule))
		}
	}
	return strings.Join(rules, ", ")
}

func (d *decision) refusal(verdict audit.Verdict) string {
	findings := d.with(uncovered)
	if verdict == audit.Blocked {
		findings = slices.DeleteFunc(findings, func(f Finding) bool { return f.Level != classify.Block })
	}
	var b strings.Builder
	field := func(name, text string) {
		if text != "" {
			fmt.Fprintf(&b, "  %-8s %s\n", name+":", display.Line(text, width))
		}
	}
	fmt.Fprintf(&b, "hermes-sh: %s: this command %s\n", verdict, display.Line(findings[0].Reason, width))
	for i, f := range findings[:min(len(findings), 5)] {
		if i == 0 {
			field("rule", string(f.Rule))
		} else {
			field("rule", fmt.Sprintf("%s (%s)", f.Rule, f.Reason))
		}
		command, _ := Inner(f.Command)
		field("part", command)
		field("hits", strings.Join(f.Targets[:min(len(f.Targets), maxHits)], ", "))
		field("safer", f.Safer)
	}
	if len(findings) > 5 {
		field("also", ruleList(findings[5:]))
	}
	for _, line := range d.context {
		field("note", line)
	}
	field("by", d.refuser(findings[0]))
	if d.by != audit.ByPerson {
		field("approve", d.hint)
	}
	if ignored := d.Assessment.Config.Untrusted; len(ignored) > 0 && verdict == audit.Denied {
		field("note", fmt.Sprintf("%s in %s is ignored until a person runs `hermes-sh trust`", ignored[0].Key, ignored[0].File))
	}
	return b.String() + "  Nothing ran. Do not retry it in other words or by other means.\n"
}

func (d *decision) refuser(first Finding) string {
	switch d.by {
	case audit.ByPerson:
		return strings.TrimSuffix("a person: "+d.why, ": ")
	case audit.ByModel:
		return strings.TrimSuffix("the model: "+d.why, ": ")
	case audit.ByTimeout:
		return "a timeout: no one answered in time"
	case audit.ByNoOne:
		return "no one to ask: there is no terminal"
	case audit.ByCron:
		return "cron_mode: a scheduled job has no one to ask; a person can grant this command with `always`, or set approvals.cron_mode"
	}
	if slices.ContainsFunc(classify.Rules(), func(r classify.Rule) bool { return r.ID == first.Rule && r.Level == classify.Block }) {
		return "a hardline rule, which no one can approve in any mode"
	}
	return "a rule of the configuration, which holds in every mode"
}

// coverNotes says why findings ran unasked.
func (d *decision) coverNotes() (notes []string) {
	if found := d.with(byMode); len(found) > 0 {
		mode := "mode off"
		if d.Yolo() {
			mode = "YOLO"
		}
		notes = append(notes, fmt.Sprintf("%s: running %s unasked", mode, ruleList(found)))
	}
	if found := d.with(byGrant); len(found) > 0 {
		for _, g := range d.Assessment.Config.Grants {
			if g.ID == found[0].grant {
				notes = append(notes, fmt.Sprintf("%s allowed by the grant of %s; to end it: hermes-sh approvals revoke %s", ruleList(found), g.Date, g.ID[:8]))
				break
			}
		}
	}
	if found := d.with(bySessionGrant); len(found) > 0 {
		notes = append(notes, ruleList(found)+" allowed by a grant for this session")
	}
	if found := d.with(byAllowlist); len(found) > 0 {
		notes = append(notes, ruleList(found)+" allowed by command_allowlist")
	}
	if d.taken == nil || d.taken.Kept == 0 {
		return notes
	}
	if len(d.with(byCheckpoint)) > 0 {
		notes = append(notes, "saved first; to undo: hermes-sh rollback "+d.taken.ID)
	}
	if i := slices.IndexFunc(d.req.Result.Changes, func(c classify.Change) bool { return c.Kind == classify.Shred }); i >= 0 {
		notes = append(notes, fmt.Sprintf("a copy was kept in checkpoint %s; to purge it: hermes-sh checkpoints forget %s",
			d.taken.ID, display.Words([]string{d.req.Result.Changes[i].Path})))
	}
	return notes
}
