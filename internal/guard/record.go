package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/companion"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/probe"
	"github.com/hermes-sh/hermes-sh/internal/record"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

const (
	maxRecordedFindings = 20
	maxRecordedTargets  = 10
)

// Record adds a record to each sink, and returns a warning for each that failed.
func (g *Guard) Record(r audit.Record) (warnings []string) {
	r = r.Signed()
	r.Session = cmp.Or(r.Session, g.Session.ID(), g.loneSession())
	r.Agent = cmp.Or(r.Agent, string(g.Platform), audit.NoAgent)
	for _, sink := range g.Sinks {
		if err := sink.Append(r); err != nil {
			warnings = append(warnings, "the audit log could not be written: "+err.Error())
		}
	}
	if g.Brief != nil {
		warnings = append(warnings, recordNear(r)...)
	}
	if err := g.startExport(); err != nil {
		warnings = append(warnings, "the audit log is not being exported: "+err.Error())
	}
	return warnings
}

// startExport has the companion send the new records on, unless it is doing so. Behind a gate
// that is left to the next record of the gate's own.
func (g *Guard) startExport() error {
	log := g.Log()
	if audit.DestinationsOf(g.Config(project.Place{}).Audit) == nil || durable.IsLocked(log.ExporterLock()) || probe.Gated() {
		return nil
	}
	return companion.Launch(companion.Export, log.Path+".export.log", []string{"HERMES_HOME=" + string(g.Loader.Home)})
}

func agentOf(from caller.Caller, run toolset.Platform) string {
	if name := cmp.Or(run, from.Platform); name != "" || !from.IsAgent {
		return string(name)
	}
	return audit.UnknownAgent
}

// TimedOut records a command whose caller could wait no longer, and returns its refusal.
func (g *Guard) TimedOut(s Situation, text string, cause error) Verdict {
	warnings := g.Record(audit.Record{
		Session: s.Caller.Session,
		Agent:   agentOf(s.Caller, g.Platform),
		Dir:     s.At.Dir,
		Project: s.At.Project,
		Way:     s.Caller.Way,
		Command: audit.Text(text),
		Verdict: audit.Denied,
		By:      audit.ByTimeout,
		Reason:  cause.Error(),
	})
	return Verdict{Message: voice.Failure(cause) + noteLines(warnings)}
}

// recordOf returns the record of a command that has been decided.
func (g *Guard) recordOf(m assessed, r ruling) record.Command {
	entry := journal.Command{
		ID:             m.id,
		Within:         m.within,
		Prompt:         m.sent.Prompt,
		Subagent:       m.sent.Subagent,
		Text:           audit.Text(m.shown.text),
		Whole:          audit.Text(m.shown.whole),
		IsHousekeeping: g.isHousekeeping(m),
		Dir:            files.Path(m.At.Dir),
		Project:        files.Path(m.At.Project),
		IsEdit:         m.Tool.Name != "" && !m.Tool.MCP,
		AtHook:         m.Caller.Way == audit.Hook && m.Tool.Name == "",
		Verdict:        r.verdict,
		By:             r.decider(),
		Reason:         audit.Text(r.reason),
		Unwatched:      !m.Caller.Watched && m.host == "" && (!m.Tool.MCP || r.taken != nil),
		Leaks:          leaksOf(r.findings),
		Host:           m.host,
		Request:        r.request,
		Elsewhere:      g.actsElsewhere(m, r.findings, func([]string, string) bool { return false }),
	}
	c := record.Command{
		Command:    entry,
		Rules:      r.findings.Rules(),
		Way:        m.Caller.Way,
		Who:        r.who,
		Background: audit.Text(strings.Join(r.background, "; ")),
	}
	foreseen := slices.DeleteFunc(slices.Clone(r.findings), func(f policy.Finding) bool { return mayHitSavedDatabase(m, f) })
	c.MayHitDatabase = len(foreseen) < len(r.findings)
	c.HasWayBack = c.Elsewhere && !g.actsElsewhere(m, foreseen, func(argv []string, dir string) bool { return hasWayBack(m, argv, dir) })
	if m.Caller.Turn != "" {
		c.Turn = journal.IDOf(m.Caller.Turn)
	}
	if use := m.Tool.Use; use != nil {
		c.MCP = new(use.MCPCall)
		c.MCP.Arguments = m.shown.hidden(c.MCP.Arguments)
		c.Elsewhere = c.Elsewhere || use.Destroys
	}
	if len(r.findings) > 0 {
		c.Concern = audit.Text(r.findings[0].Reason)
	}
	for _, f := range r.findings[:min(len(r.findings), maxRecordedFindings)] {
		finding := entryOf(f)
		finding.Command = m.shown.hidden(finding.Command)
		if m.Tool.Name != "" {
			finding.Command = c.Text
		}
		c.Findings = append(c.Findings, finding)
	}
	if r.taken != nil {
		c.Checkpoint = r.taken.ID
	}
	return c
}

// log adds a command to the audit log.
func (g *Guard) log(m assessed, c record.Command) (warnings []string) {
	g.Session.count(tallyOf(c.Verdict, c.Checkpoint))
	return g.Record(c.LogLine(m.Caller.Session, agentOf(m.Caller, g.Platform)))
}

// decider names the cover of a command that no one was asked about.
func (r ruling) decider() audit.Decider {
	switch {
	case r.by != audit.ByRule || r.verdict != audit.Allowed || len(r.findings) == 0:
		return r.by
	case len(r.findings.With(policy.ByCheckpoint)) > 0:
		return audit.ByCheckpoint
	}
	// What was approved with its line has that record, and nothing new was decided of it.
	for _, f := range slices.Backward(r.findings) {
		if f.Cover != policy.ByLine {
			return f.AllowedBy()
		}
	}
	return audit.ByRule
}

func tallyOf(verdict audit.Verdict, checkpoint string) Tally {
	switch {
	case verdict == audit.Blocked:
		return Tally{Blocked: 1}
	case verdict == audit.Denied:
		return Tally{Denied: 1}
	case checkpoint != "" && !strings.Contains(checkpoint, "."):
		// A later step of the same turn has a dot in its id.
		return Tally{Checkpoints: 1}
	}
	return Tally{}
}

func entryOf(f policy.Finding) audit.Finding {
	command := f.Command
	if f.Argv != nil {
		command = display.Words(f.Argv)
	}
	if f.Detail != "" && !strings.Contains(strings.ToLower(command), strings.ToLower(f.Detail)) {
		command += " (" + f.Detail + ")"
	}
	return audit.Finding{
		Rule:    f.Rule,
		Command: audit.Text(command),
		Targets: f.Targets[:min(len(f.Targets), maxRecordedTargets)],
		Context: f.Context,
		Grant:   f.GrantID,
		Granted: f.Cover == policy.ByGrant,
	}
}
