package ask

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// This file has the words of everything that a command's caller is told.

const width = 300

// NoteLines returns some notes as they are printed.
func NoteLines(notes []string) string {
	var b strings.Builder
	for _, note := range notes {
		fmt.Fprintf(&b, "hermes-sh: %s\n", display.Line(note, 2*width))
	}
	return b.String()
}

// BrokenConfig returns the refusal of a command under settings that have a fault.
func BrokenConfig(c config.Config) string {
	faults := strings.ReplaceAll(display.Text(c.Err.Error()), "\n", "\n  ")
	if c.Policy.IsBroken {
		return "hermes-sh: blocked: " + display.Line(c.Policy.Cite("is broken"), width) + "\n  " + faults +
			"\n  Nothing ran. Root must mend it, and can still use an interactive hermes-sh.\n"
	}
	return "hermes-sh: blocked: the configuration is broken: " + faults +
		"\n  Nothing ran. Mend the file; an interactive hermes-sh still opens.\n"
}

// policysPart says what the administrator's policy has to do with a refusal, if anything.
func policysPart(m judgement.Assessed, r judgement.Ruling, findings policy.Findings) string {
	p := m.Config.Policy
	switch {
	case slices.ContainsFunc(findings, func(f policy.Finding) bool { return f.IsEnforced }):
		return p.Cite("has this rule")
	case findings[0].Rule == config.BackendRule && p.Locks(config.BackendKey):
		return p.Cite("locks the backend")
	case r.Verdict == audit.Denied && p.Locks(config.ModeKey):
		return p.Cite("locks the mode at " + string(p.Mode))
	}
	return ""
}

func ruleList(findings policy.Findings) string { return display.List(findings.Rules()) }

// Refusal returns the message for a command that was blocked or denied.
func Refusal(m judgement.Assessed, r judgement.Ruling) string {
	findings := r.Findings.With(policy.Uncovered)
	if r.Verdict == audit.Blocked {
		findings = slices.DeleteFunc(findings, func(f policy.Finding) bool { return !f.Blocks() })
	}
	if r.By == audit.ByPerson && r.IsOwnAnswer {
		why := findings[0].Reason + " (" + ruleList(findings) + ")"
		if r.Reason != "" {
			why += "; " + refuser(r, findings[0])
		}
		return "hermes-sh: denied: this command " + display.Line(why, 2*width) + "\n"
	}
	var b strings.Builder
	field := func(name, text string) {
		if text != "" {
			fmt.Fprintf(&b, "  %-8s %s\n", name+":", display.Line(text, width))
		}
	}
	fmt.Fprintf(&b, "hermes-sh: %s: this command %s\n", r.Verdict, display.Line(findings[0].Reason, width))
	for i, f := range findings[:min(len(findings), 5)] {
		if i == 0 {
			field("rule", string(f.Rule))
		} else {
			field("rule", fmt.Sprintf("%s (%s)", f.Rule, f.Reason))
		}
		if f.Command == m.Text || m.Tool.Name != "" {
			f.Command = m.Shown.Text
		}
		field("part", m.Shown.Hidden(f.Command))
		field("hits", strings.Join(f.Targets[:min(len(f.Targets), judgement.MaxHits)], ", "))
		field("context", f.Where())
		for _, victim := range f.Victims[:min(len(f.Victims), judgement.MaxHits)] {
			field("hits", victim)
		}
		if f.Rule == config.SignalRule || f.Traits.Harm == classify.HarmSecrets {
			field("hits", f.Detail)
		}
		field("safer", f.Safer)
	}
	if len(findings) > 5 {
		field("also", ruleList(findings[5:]))
	}
	for _, line := range r.Background {
		field("note", line)
	}
	field("by", refuser(r, findings[0]))
	field("cause", policysPart(m, r, findings))
	if r.By != audit.ByPerson {
		field("approve", r.Hint)
	}
	if ignored := m.Config.Untrusted; len(ignored) > 0 && r.Verdict == audit.Denied {
		field("note",
			fmt.Sprintf("%s in %s is ignored until a person runs `hermes-sh trust`", ignored[0].Key, ignored[0].File))
	}
	if findings[0].Rule == config.DiskRule {
		return b.String() + "  It has been ended. Remove what it wrote, or make room, before you try again.\n"
	}
	if findings[0].Rule == config.MaskRule {
		return b.String() + "  Nothing ran.\n"
	}
	isDatabase := findings[0].Rule == config.RemoteDatabaseRule || findings[0].Rule == config.UnsavedDatabaseRule
	if m.Host != "" || isDatabase || m.IsCall && findings[0].Rule == config.SendRule {
		return b.String() + "  That connection was not made. Do not retry it by other means.\n"
	}
	if m.IsCall && findings[0].Rule == config.SignalRule {
		return b.String() + "  That signal was not sent. Do not retry it in other words or by other means.\n"
	}
	if m.IsCall {
		return b.String() + "  That change was not made. Do not retry it in other words or by other means.\n"
	}
	return b.String() + "  Nothing ran. Do not retry it in other words or by other means.\n"
}

func refuser(r judgement.Ruling, first policy.Finding) string {
	switch r.By {
	case audit.ByPerson:
		return strings.TrimSuffix("a person: "+r.Reason, ": ")
	case audit.ByModel:
		return strings.TrimSuffix("the model: "+r.Reason, ": ")
	case audit.ByTimeout:
		return "a timeout: no one answered in time"
	case audit.ByNoOne:
		return cmp.Or(r.Reason, "no one to ask: there is no terminal")
	case audit.ByCron:
		return "cron_mode: a scheduled job has no one to ask; a person can grant this command with `always`, or set " +
			"approvals.cron_mode"
	}
	if rule, _ := config.ClassifierRule(first.Rule); rule.Level == classify.Block {
		return "a hardline rule, which no one can approve in any mode"
	}
	if first.Rule == config.MaskRule {
		return "a rule that keeps a secret from being overwritten with its mask"
	}
	if first.IsEnforced {
		return "a rule that no user, mode or grant can loosen"
	}
	return "a rule of the configuration, which holds in every mode"
}

// CoverNotes says why findings ran unasked.
func (asker *Asker) CoverNotes(m judgement.Assessed, r judgement.Ruling) (notes []string) {
	if found := r.Findings.With(policy.ByMode); len(found) > 0 {
		why := "mode off"
		if asker.Yolo() {
			why = "YOLO"
		}
		notes = append(notes, fmt.Sprintf("%s: running %s unasked", why, ruleList(found)))
	}
	if found := r.Findings.With(policy.ByGrant); len(found) > 0 {
		for _, grant := range m.Config.Grants {
			if grant.ID == found[0].GrantID {
				notes = append(notes,
					fmt.Sprintf("%s allowed by the grant of %s; to end it: hermes-sh approvals revoke %s",
						ruleList(found), grant.Date, grant.ID[:8]))
				break
			}
		}
	}
	if found := r.Findings.With(policy.BySessionGrant); len(found) > 0 {
		notes = append(notes, ruleList(found)+" allowed by a grant for this session")
	}
	if found := r.Findings.With(policy.ByAllowlist); len(found) > 0 {
		notes = append(notes, ruleList(found)+" allowed by command_allowlist")
	}
	if slices.ContainsFunc(r.Findings.With(policy.ByCheckpoint), func(
		f policy.Finding,
	) bool {
		return len(f.Effect.Databases) > 0
	}) {
		return append(notes, "saved first; to undo: "+asker.Program()+" undo "+cmp.Or(m.Within, m.ID))
	}
	if r.Taken == nil {
		return notes
	}
	// Outside the project, even a new file is worth knowing how to take back.
	isWorthUndoing := func(f policy.Finding) bool { return r.Taken.Kept > 0 || f.Recoverable }
	if slices.ContainsFunc(r.Findings.With(policy.ByCheckpoint), isWorthUndoing) {
		notes = append(notes, "saved first; to undo: "+asker.Program()+" undo "+r.Taken.ID)
	}
	i := slices.IndexFunc(m.Result.Changes, func(c classify.Change) bool { return c.Kind == classify.Shred })
	if i >= 0 && r.Taken.Kept > 0 {
		notes = append(notes, fmt.Sprintf("a copy was kept in checkpoint %s; to purge it: %s checkpoints forget %s",
			r.Taken.ID, asker.Program(), display.Words([]string{m.Result.Changes[i].Path})))
	}
	return notes
}
