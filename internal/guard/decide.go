package guard

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/reviewer"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/sys/secrets"
	"github.com/hermes-sh/hermes-sh/snapshot"
)

// decision is one request on its way through.
type decision struct {
	*Guard
	*Assessment
	ctx context.Context // It lives for one call.

	by audit.Decider
	// why is the decider's own reason, and hint says how a person can approve.
	why, hint string
	// context holds what a person should know besides the findings.
	context []string
	notes   []string
	// warnings are notes that quiet does not drop.
	warnings []string
	taken    *snapshot.Taken

	answeredElsewhere bool
}

// Decide takes a request through the whole decision, and records it.
// A fault of its own refuses the command, and leaves the session running.
func (g *Guard) Decide(ctx context.Context, req Request) (v Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			v = Failure(fmt.Errorf("internal error (%v); please report it with this command", cause))
		}
	}()
	line := &Line{Turn: req.Turn, Began: time.Now(), outer: req.Within}
	if req.Within != nil {
		line.Turn, line.Began = req.Within.Turn, req.Within.Began
	}
	d := &decision{Guard: g, Assessment: g.Assess(req), ctx: ctx, by: audit.ByRule}
	if err := d.Assessment.Config.Err; err != nil && req.Way != audit.Interactive && d.Level() != classify.Block {
		return Verdict{Message: brokenConfig(err)}
	}
	if line.Turn == "" && g.Session != nil {
		line.Turn = rand.Text()
	}
	if len(d.Findings) == 0 && !d.Checkpoint {
		return Verdict{Allowed: true, Line: line}
	}
	d.req.Turn = line.Turn
	verdict := d.settle()
	d.record(verdict)
	if verdict != audit.Allowed {
		return Verdict{Message: d.refusal(verdict) + noteLines(d.warnings)}
	}
	line.approve(d.Findings, req.At)
	if d.taken != nil {
		for _, t := range d.taken.Targets {
			line.saved = append(line.saved, t.Path)
		}
	}
	if d.Assessment.Config.Quiet {
		return Verdict{Allowed: true, Line: line, Message: noteLines(d.warnings)}
	}
	return Verdict{Allowed: true, Line: line, Message: noteLines(slices.Concat(d.warnings, d.coverNotes(), d.notes))}
}

func (d *decision) settle() audit.Verdict {
	if d.Level() == classify.Block {
		return audit.Blocked
	}
	if d.Level() == classify.Ask && !d.approval() {
		return audit.Denied
	}
	if !d.Checkpoint {
		return audit.Allowed
	}
	unsaved, err := d.takeCheckpoint()
	if len(unsaved) == 0 {
		return audit.Allowed
	}
	relied := len(d.with(byCheckpoint)) > 0
	if !relied && !d.asksAboutUnsaved(err) {
		d.notes = append(d.notes, unsaved...)
		return audit.Allowed
	}
	// The answer may take a minute, so the files are saved afresh after it.
	d.discardCheckpoint()
	for i, f := range d.Findings {
		switch f.cover {
		case byCheckpoint:
			d.Findings[i].cover = uncovered
		case uncovered:
			d.Findings[i].cover = byLine // It has just been approved.
		}
	}
	d.context = unsaved
	d.Findings = append(d.Findings, Finding{Finding: classify.Finding{
		Rule: unsavedRule, Level: classify.Ask, Command: d.req.Text, End: len(d.req.Text), Reason: "destroys something that cannot be saved first",
	}})
	if !d.askPerson() {
		return audit.Denied
	}
	d.notes, _ = d.takeCheckpoint()
	return audit.Allowed
}

// asksAboutUnsaved reports whether a command that is otherwise allowed must
// wait because its checkpoint is incomplete.
func (d *decision) asksAboutUnsaved(err error) bool {
	c := d.Assessment.Config
	if durable.IsFull(err) || c.Mode == config.Off || d.Yolo() || d.cron() {
		return false
	}
	return d.req.Agent || d.req.Way != audit.Script && d.Person != nil && d.Person.Present()
}

func (d *decision) cron() bool { return d.Flags.Cron || d.req.Cron }

// approval gets an answer for the findings that nothing covers.
func (d *decision) approval() bool {
	c, open := d.Assessment.Config, d.with(uncovered)
	// Whoever decides sees the whole line, and then no checkpoint is relied on.
	for i, f := range d.Findings {
		if f.cover == byCheckpoint {
			d.Findings[i].cover = uncovered
		}
	}
	if c.Mode != config.Smart || !reviewer.Configured(c.Model) || slices.ContainsFunc(open, Finding.loosens) {
		return d.askPerson()
	}
	review := reviewer.Case{Command: d.req.Text, Dialect: d.req.Dialect, Dir: d.req.At.Dir, Project: d.req.At.Project, Policy: c.SmartPolicy}
	for _, f := range d.with(uncovered) {
		review.Findings = append(review.Findings, f.Finding)
	}
	d.status("asking " + c.Model.Name + "…")
	verdict, reason := reviewer.Review(d.ctx, c.Model, review)
	d.status("")
	if verdict == reviewer.Escalate {
		d.context = append(d.context, reason)
		return d.askPerson()
	}
	d.by, d.why = audit.ByModel, reason
	if verdict == reviewer.Approve {
		d.notes = append(d.notes, strings.TrimSuffix("approved by the model: "+reason, ": "))
		if c.SmartSession {
			d.grantForSession()
		}
	}
	return verdict == reviewer.Approve
}

func (d *decision) status(line string) {
	if d.Person != nil && !d.Assessment.Config.Quiet {
		d.Person.Status(line)
	}
}

func (d *decision) grantForSession() {
	d.Session.locked(func() {
		for _, f := range d.with(uncovered) {
			if f.grant != "" {
				d.Session.grants[f.grant] = true
			}
		}
	})
}

func (d *decision) grantForGood() {
	for _, f := range d.with(uncovered) {
		entry := f.entry()
		err := d.Loader.Home.AddGrant(config.Grant{
			ID: f.grant, Rule: f.Rule, Command: entry.Command, Targets: entry.Targets, Project: d.req.At.scope(), Date: time.Now().Format(time.DateOnly),
		})
		if err != nil {
			d.warnings = append(d.warnings, "approved once, since the grant could not be saved: "+err.Error())
			return
		}
	}
	if d.Loader.Frozen {
		d.grantForSession()
	}
}

const maxRecorded = 4000

// masked is command text as it is stored.
func masked(text string) string {
	if len(text) <= maxRecorded {
		return secrets.Mask(text)
	}
	// Masking a little more than is kept leaves no half of a secret at the cut.
	text = secrets.Mask(text[:min(len(text), 2*maxRecorded)])
	return text[:min(len(text), maxRecorded)] + "…"
}

func (f Finding) entry() audit.Finding {
	command := f.Command
	if f.Argv != nil {
		command = display.Words(f.Argv)
	}
	if f.Detail != "" && !strings.Contains(strings.ToLower(command), strings.ToLower(f.Detail)) {
		command += " (" + f.Detail + ")"
	}
	return audit.Finding{
		Rule: f.Rule, Command: masked(command), Targets: f.Targets[:min(len(f.Targets), 10)], Grant: f.grant, Granted: f.cover == byGrant,
	}
}

func (d *decision) record(verdict audit.Verdict) {
	if d.by == audit.ByRule && verdict == audit.Allowed {
		for _, f := range d.Findings {
			if d.by != audit.ByCheckpoint {
				d.by = f.AllowedBy()
			}
		}
	}
	r := audit.Record{
		Dir: d.req.At.Dir, Project: d.req.At.Project, Way: d.req.Way, Command: masked(d.req.Text), Verdict: verdict, By: d.by,
		Reason: masked(cmp.Or(d.why, strings.Join(d.context, "; "))),
	}
	for i, f := range d.Findings {
		if !slices.Contains(r.Rules, f.Rule) {
			r.Rules = append(r.Rules, f.Rule)
		}
		if i < 20 {
			r.Findings = append(r.Findings, f.entry())
		}
	}
	if d.taken != nil {
		r.Checkpoint = d.taken.ID
	}
	d.Session.locked(func() {
		r.Session = d.Session.ID
		switch t := &d.Session.tally; {
		case verdict == audit.Blocked:
			t.Blocked++
		case verdict == audit.Denied:
			t.Denied++
		case d.taken != nil && !strings.Contains(d.taken.ID, "."):
			t.Checkpoints++
		}
	})
	if err := d.Log().Append(r); err != nil && len(d.Findings) > 0 {
		d.notes = append(d.notes, fmt.Sprint("the audit log could not be written: ", err))
	}
}
