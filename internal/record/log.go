package record

import (
	"cmp"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/ask"
	"github.com/hermes-sh/hermes-sh/internal/base/companion"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather"
	"github.com/hermes-sh/hermes-sh/internal/gather/probe"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

const maxRecordedFindings = 20

// Record adds a record to each sink, and returns a warning for each that failed.
func (keeper *Keeper) Record(r audit.Record) (warnings []string) {
	r = r.Signed()
	r.Session = cmp.Or(r.Session, keeper.Session.ID(), keeper.LoneSession())
	r.Agent = cmp.Or(r.Agent, string(keeper.Platform), audit.NoAgent)
	for _, sink := range keeper.Sinks {
		if err := sink.Append(r); err != nil {
			warnings = append(warnings, "the audit log could not be written: "+err.Error())
		}
	}
	if keeper.Brief != nil {
		warnings = append(warnings, ask.RecordNear(r)...)
	}
	if err := keeper.startExport(); err != nil {
		warnings = append(warnings, "the audit log is not being exported: "+err.Error())
	}
	return warnings
}

// startExport has the companion send the new records on, unless it is doing so. Behind a gate
// that is left to the next record of the gate's own.
func (keeper *Keeper) startExport() error {
	log := keeper.Log()
	if audit.DestinationsOf(keeper.Config(project.Place{}).Audit) == nil ||
		durable.IsLocked(log.ExporterLock()) || probe.Gated() {
		return nil
	}
	return companion.Launch(companion.Export, log.Path+".export.log",
		[]string{"HERMES_HOME=" + string(keeper.Loader.Home)})
}

// TimedOut records a command whose caller could wait no longer, and returns its refusal.
func (keeper *Keeper) TimedOut(s judgement.Situation, text string, cause error) judgement.Verdict {
	warnings := keeper.Record(audit.Record{
		Session: s.Caller.Session,
		Agent:   judgement.AgentOf(s.Caller, keeper.Platform),
		Dir:     s.At.Dir,
		Project: s.At.Project,
		Way:     s.Caller.Way,
		Command: audit.Text(text),
		Verdict: audit.Denied,
		By:      audit.ByTimeout,
		Reason:  cause.Error(),
	})
	return judgement.Verdict{Message: voice.Failure(cause) + ask.NoteLines(warnings)}
}

// BeyondFiles says what a command does to a server, a service or another machine.
type BeyondFiles struct {
	IsChanged bool
	// HasWayBack says that all of that can be taken back.
	HasWayBack bool
	// MayHitDatabase says that it may go to a saved database, which is known only once it connects.
	MayHitDatabase bool
}

// RecordOf returns the record of a command that has been decided.
func (keeper *Keeper) RecordOf(m judgement.Assessed, r judgement.Ruling, beyond BeyondFiles) Command {
	entry := journal.Command{
		ID:             m.ID,
		Within:         m.Within,
		Prompt:         m.Sent.Prompt,
		Subagent:       m.Sent.Subagent,
		Text:           audit.Text(m.Shown.Text),
		Whole:          audit.Text(m.Shown.Whole),
		IsHousekeeping: keeper.IsHousekeeping(m),
		Dir:            files.Path(m.At.Dir),
		Project:        files.Path(m.At.Project),
		IsEdit:         m.Tool.Name != "" && !m.Tool.MCP,
		AtHook:         m.Caller.Way == audit.Hook && m.Tool.Name == "",
		Verdict:        r.Verdict,
		By:             r.Decider(),
		Reason:         audit.Text(r.Reason),
		Unwatched:      !m.Caller.Watched && m.Host == "" && (!m.Tool.MCP || r.Taken != nil),
		Leaks:          gather.LeaksOf(r.Findings),
		Host:           m.Host,
		Request:        r.Request,
		Elsewhere:      beyond.IsChanged,
		HasWayBack:     beyond.HasWayBack,
		MayHitDatabase: beyond.MayHitDatabase,
	}
	c := Command{
		Command:    entry,
		Rules:      r.Findings.Rules(),
		Way:        m.Caller.Way,
		Who:        r.Who,
		Background: audit.Text(strings.Join(r.Background, "; ")),
	}
	if m.Caller.Turn != "" {
		c.Turn = journal.IDOf(m.Caller.Turn)
	}
	if use := m.Tool.Use; use != nil {
		c.MCP = new(use.MCPCall)
		c.MCP.Arguments = m.Shown.Hidden(c.MCP.Arguments)
		c.Elsewhere = c.Elsewhere || use.Destroys
	}
	if len(r.Findings) > 0 {
		c.Concern = audit.Text(r.Findings[0].Reason)
	}
	for _, f := range r.Findings[:min(len(r.Findings), maxRecordedFindings)] {
		finding := judgement.EntryOf(f)
		finding.Command = m.Shown.Hidden(finding.Command)
		if m.Tool.Name != "" {
			finding.Command = c.Text
		}
		c.Findings = append(c.Findings, finding)
	}
	if r.Taken != nil {
		c.Checkpoint = r.Taken.ID
	}
	return c
}

// AddToLog adds a command to the audit log.
func (keeper *Keeper) AddToLog(m judgement.Assessed, c Command) (warnings []string) {
	keeper.Session.Count(TallyOf(c.Verdict, c.Checkpoint))
	return keeper.Record(c.LogLine(m.Caller.Session, judgement.AgentOf(m.Caller, keeper.Platform)))
}

// TallyOf returns what one command adds to its session's counts.
func TallyOf(verdict audit.Verdict, checkpoint string) instance.Tally {
	switch {
	case verdict == audit.Blocked:
		return instance.Tally{Blocked: 1}
	case verdict == audit.Denied:
		return instance.Tally{Denied: 1}
	case checkpoint != "" && !strings.Contains(checkpoint, "."):
		// A later step of the same turn has a dot in its id.
		return instance.Tally{Checkpoints: 1}
	}
	return instance.Tally{}
}
