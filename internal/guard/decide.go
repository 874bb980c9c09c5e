package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/ask"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/save"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Decide takes a request through the whole decision, and records it.
// A fault of its own refuses the command, and leaves the session running.
func (g *Guard) Decide(ctx context.Context, req judgement.Request) (v judgement.Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			v = judgement.Failure(judgement.InternalError(fmt.Sprint(cause)))
		}
	}()
	sent := g.SentOf(req)
	// The shell's entry takes the place of the one that the hook has made of the same command.
	req.Continues = cmp.Or(req.Continues, sent.ID)
	a := g.Assess(req)
	if a.Config.Err != nil && !mayMend(a) && a.Level() != classify.Block {
		return judgement.Verdict{Message: ask.BrokenConfig(a.Config)}
	}
	line := g.lineOf(req, a)
	defer func() {
		if v.Allowed {
			v.Message += ask.NoteLines(
				instance.Unwritten(errors.Join(g.NoteStashes(req), g.CountOutward(req, line.ID, a.Findings))))
		}
	}()
	m := judgement.Assessed{Assessment: a, Sent: sent, Turn: line.Turn, ID: line.ID, IsCall: req.IsCall, Host: req.Host}
	r := judgement.Ruling{Verdict: audit.Allowed, By: audit.ByRule, Findings: m.Findings, Background: req.Background}
	if req.Within == nil && !a.Checkpoint && a.Level() != classify.Block {
		r.Warnings = g.StartTurn(req.Situation)
	}
	// What was approved with its line has been recorded with it too.
	if len(a.Findings.With(policy.ByLine)) == len(a.Findings) && !a.Checkpoint {
		v = judgement.Verdict{Allowed: true, Line: line, Command: line.ID}
		if req.Within == nil && !req.Incidental && (line.ID != "" || a.Config.Audit.AllCommands) {
			m.Shown = g.WithoutKnownSecrets(a, g.ShownOf(a, sent.Inner))
			c := g.RecordOf(m, r, g.BeyondFilesOf(m, r.Findings))
			var scanWarnings []string
			v.WantsEnd, scanWarnings = g.BeginCommand(m, nil, &c)
			r.Warnings = slices.Concat(r.Warnings, scanWarnings, g.AddToJournal(m, c))
			if a.Config.Audit.AllCommands {
				r.Warnings = append(r.Warnings, g.AddToLog(m, c)...)
			}
		}
		v.Message = ask.NoteLines(r.Warnings)
		return v
	}
	m.Shown = g.WithoutKnownSecrets(a, g.ShownOf(a, sent.Inner))
	if req.Within != nil && g.SessionOf(a.Caller) != "" {
		m.ID = journal.NewID()
		m.Within = req.Within.ID
	}
	r = g.settle(ctx, m, r)
	// A command that is part of no session is a small one of its own, if it destroys something.
	if r.Taken != nil && g.SessionOf(m.Caller) == "" && judgement.IsScannable(m) {
		m.Caller.Session, m.ID = g.LoneSession(), journal.NewID()
	}
	c := g.RecordOf(m, r, g.BeyondFilesOf(m, r.Findings))
	var isScanned bool
	var scanWarnings []string
	if r.Verdict == audit.Allowed {
		isScanned, scanWarnings = g.BeginCommand(m, r.Taken, &c)
	}
	r.Warnings = slices.Concat(r.Warnings, scanWarnings, g.AddToLog(m, c), g.AddToJournal(m, c))
	if r.Verdict != audit.Allowed {
		return judgement.Verdict{Message: ask.Refusal(m, r) + ask.NoteLines(r.Warnings)}
	}
	said := r.Warnings
	// A program's own output is no place for notes: a test may compare it.
	isInsideLine := req.Within != nil && a.Caller.Way == audit.Exec
	if !a.Config.Quiet && !isInsideLine {
		said = slices.Concat(said, g.CoverNotes(m, r), r.Notes)
	}
	return judgement.Verdict{
		Allowed: true, Line: line.With(m, r), Message: ask.NoteLines(said), Question: r.HandedOver,
		WantsEnd: isScanned, Command: cmp.Or(m.Within, m.ID),
	}
}

// mayMend reports whether a shell goes on, in manual mode, so that a broken file can be mended.
func mayMend(a judgement.Assessment) bool {
	return a.Caller.Way == audit.Interactive &&
		(!a.Config.Policy.IsBroken || os.Geteuid() == 0 || policy.IsWayOut(a.Result))
}

func (g *Guard) settle(ctx context.Context, m judgement.Assessed, r judgement.Ruling) judgement.Ruling {
	if m.Level() != classify.Block {
		r = g.SaveDatabases(ctx, m, r)
	}
	switch (policy.Decision{Findings: r.Findings}).Level() {
	case classify.Block:
		r.Verdict = audit.Blocked
		blocking := m.Findings[slices.IndexFunc(m.Findings, policy.Finding.Blocks)]
		r.Warnings = append(r.Warnings, ask.Notify(m, blocking, "blocked", "")...)
	case classify.Ask:
		var hadPasses bool
		if r, hadPasses = g.UsePasses(m, r); !hadPasses {
			r = g.SeekApproval(ctx, m, g.FindWaysBack(ctx, m, r))
			r.Warnings = append(r.Warnings, g.LeavePasses(m, r)...)
		}
	}
	if r.Verdict == audit.Allowed && m.Checkpoint {
		r = g.saveOrAsk(ctx, m, r)
	}
	return r
}

// saveOrAsk takes the checkpoint, and asks if that lacks something which matters.
func (g *Guard) saveOrAsk(ctx context.Context, m judgement.Assessed, r judgement.Ruling) judgement.Ruling {
	s := g.TakeCheckpoint(m, r.By == audit.ByPerson)
	reliedOn := len(r.Findings.With(policy.ByCheckpoint)) > 0
	if len(s.Unsaved) == 0 || !reliedOn && !g.asksAboutUnsaved(m, s) {
		return s.AddTo(r)
	}
	// The answer may take a minute, so the files are saved afresh after it.
	r.Warnings = slices.Concat(r.Warnings, s.Warnings, g.DiscardCheckpoint(s))
	r.Background = s.Unsaved
	r.Findings = r.Findings.Replacing(policy.Uncovered, policy.ByLine) // They have just been approved.
	r.Findings = r.Findings.Replacing(policy.ByCheckpoint, policy.Uncovered)
	r.Findings = append(r.Findings, policy.Finding{Finding: judgement.Unsaved(m.Text)})
	r = g.AskPerson(ctx, m, r)
	if r.Verdict != audit.Allowed {
		return r
	}
	return g.TakeCheckpoint(m, r.By == audit.ByPerson).AddTo(r)
}

// asksAboutUnsaved reports whether a command that is otherwise allowed must wait
// because its checkpoint is incomplete.
func (g *Guard) asksAboutUnsaved(m judgement.Assessed, s save.Saving) bool {
	// On a full disk, deleting is the way out.
	if s.DiskFull || g.IsScheduled(m) || policy.RunsUnasked(m.Config, g.Yolo(), m.Caller.Limits) {
		return false
	}
	hasPerson := g.Console.Present() || g.Brief != nil && g.Brief.HasPerson
	return m.Caller.IsAgent || m.Caller.Way != audit.Script && hasPerson
}
