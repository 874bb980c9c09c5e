package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/prompt"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Verdict is what the way in must do.
type Verdict struct {
	Allowed bool
	// Message goes to stderr: the refusal, or notes on a command that may run.
	Message string
	// Question, if not empty, must be put to the person by the caller's own prompt before the command runs.
	Question string `json:"-"`
	// ForModel, if not empty, is a line that the agent's hook adds to the prompt.
	ForModel string `json:"-"`
	// WantsEnd says that the command is scanned, so that its [End] should be told. Command is then its id.
	WantsEnd bool   `json:"-"`
	Command  string `json:"-"`
	// Line remembers what was approved, for the commands that this one starts.
	Line *Line `json:"-"`
}

// Failure is the refusal of a command that could not be judged.
func Failure(cause error) Verdict { return Verdict{Message: voice.Failure(cause)} }

// assessed is the command that is being decided. No step changes it.
type assessed struct {
	Assessment
	sent  sent
	shown shown
	turn  string
	// id is its own in the journal, and within that of its line. Both may be empty.
	id, within string
	isCall     bool
	host       string
	// question, if not nil, was made by another machine, where the files are.
	question *prompt.Question
}

// ruling is how an assessed command stands. Each step takes one and returns the next.
type ruling struct {
	verdict audit.Verdict
	by      audit.Decider
	// choice is the person's.
	choice prompt.Choice
	// who is the person, if a channel knows them.
	who string
	// reason is the decider's own, and hint says how a person can approve.
	reason, hint string
	findings     policy.Findings
	// approvedElsewhere says that the person who agreed is not here to ask again.
	approvedElsewhere bool
	// isOwnAnswer says that whoever answered had typed the command.
	isOwnAnswer bool
	// handedOver is the question that the caller is to ask.
	handedOver string
	// request is the id under which the question still waits.
	request string
	taken   *checkpoint.Taken
	// runsUnsaved says that it runs although its checkpoint lacks something.
	runsUnsaved bool

	// background holds what a person should know besides the findings.
	background []string
	// notes go with a command that runs, unless quiet is set. Warnings are always shown.
	notes, warnings []string
}

// Decide takes a request through the whole decision, and records it.
// A fault of its own refuses the command, and leaves the session running.
func (g *Guard) Decide(ctx context.Context, req Request) (v Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			v = Failure(InternalError(fmt.Sprint(cause)))
		}
	}()
	sent := g.sentOf(req)
	// The shell's entry takes the place of the one that the hook has made of the same command.
	req.Continues = cmp.Or(req.Continues, sent.ID)
	a := g.Assess(req)
	if a.Config.Err != nil && !mayMend(a) && a.Level() != classify.Block {
		return Verdict{Message: brokenConfig(a.Config)}
	}
	line := g.lineOf(req, a)
	defer func() {
		if v.Allowed {
			v.Message += noteLines(unwritten(errors.Join(g.noteStashes(req), g.countOutward(req, line.ID, a.Findings))))
		}
	}()
	m := assessed{Assessment: a, sent: sent, turn: line.Turn, id: line.ID, isCall: req.IsCall, host: req.Host}
	r := ruling{verdict: audit.Allowed, by: audit.ByRule, findings: m.Findings, background: req.Background}
	if req.Within == nil && !a.Checkpoint && a.Level() != classify.Block {
		r.warnings = g.StartTurn(req.Situation)
	}
	// What was approved with its line has been recorded with it too.
	if len(a.Findings.With(policy.ByLine)) == len(a.Findings) && !a.Checkpoint {
		v = Verdict{Allowed: true, Line: line, Command: line.ID}
		if req.Within == nil && !req.Incidental && (line.ID != "" || a.Config.Audit.AllCommands) {
			m.shown = g.withoutKnownSecrets(a, g.shownOf(a, sent.inner))
			c := g.recordOf(m, r)
			var scanWarnings []string
			v.WantsEnd, scanWarnings = g.beginScan(m, nil, &c)
			r.warnings = slices.Concat(r.warnings, scanWarnings, g.note(m, c))
			if a.Config.Audit.AllCommands {
				r.warnings = append(r.warnings, g.log(m, c)...)
			}
		}
		v.Message = noteLines(r.warnings)
		return v
	}
	m.shown = g.withoutKnownSecrets(a, g.shownOf(a, sent.inner))
	if req.Within != nil && g.sessionOf(a.Caller) != "" {
		m.id = journal.NewID()
		m.within = req.Within.ID
	}
	r = g.settle(ctx, m, r)
	// A command that is part of no session is a small one of its own, if it destroys something.
	if r.taken != nil && g.sessionOf(m.Caller) == "" && isScannable(m) {
		m.Caller.Session, m.id = g.loneSession(), journal.NewID()
	}
	c := g.recordOf(m, r)
	var isScanned bool
	var scanWarnings []string
	if r.verdict == audit.Allowed {
		isScanned, scanWarnings = g.beginScan(m, r.taken, &c)
	}
	r.warnings = slices.Concat(r.warnings, scanWarnings, g.log(m, c), g.note(m, c))
	if r.verdict != audit.Allowed {
		return Verdict{Message: refusal(m, r) + noteLines(r.warnings)}
	}
	said := r.warnings
	// A program's own output is no place for notes: a test may compare it.
	isInsideLine := req.Within != nil && a.Caller.Way == audit.Exec
	if !a.Config.Quiet && !isInsideLine {
		said = slices.Concat(said, g.coverNotes(m, r), r.notes)
	}
	return Verdict{
		Allowed: true, Line: line.with(m, r), Message: noteLines(said), Question: r.handedOver,
		WantsEnd: isScanned, Command: cmp.Or(m.within, m.id),
	}
}

// mayMend reports whether a shell goes on, in manual mode, so that a broken file can be mended.
func mayMend(a Assessment) bool {
	return a.Caller.Way == audit.Interactive && (!a.Config.Policy.IsBroken || os.Geteuid() == 0 || policy.IsWayOut(a.Result))
}

// InternalError is a fault of hermes-sh's own.
type InternalError string

func (e InternalError) Error() string {
	return "internal error (" + string(e) + "); please report it with this command"
}

func (g *Guard) settle(ctx context.Context, m assessed, r ruling) ruling {
	if m.Level() != classify.Block {
		r = g.saveDatabases(ctx, m, r)
	}
	switch (policy.Decision{Findings: r.findings}).Level() {
	case classify.Block:
		r.verdict = audit.Blocked
		blocking := m.Findings[slices.IndexFunc(m.Findings, policy.Finding.Blocks)]
		r.warnings = append(r.warnings, notify(m, blocking, "blocked", "")...)
	case classify.Ask:
		var hadPasses bool
		if r, hadPasses = g.usePasses(m, r); !hadPasses {
			r = g.seekApproval(ctx, m, g.findWaysBack(ctx, m, r))
			r.warnings = append(r.warnings, g.leavePasses(m, r)...)
		}
	}
	if r.verdict == audit.Allowed && m.Checkpoint {
		r = g.saveOrAsk(ctx, m, r)
	}
	return r
}

// saveOrAsk takes the checkpoint, and asks if that lacks something which matters.
func (g *Guard) saveOrAsk(ctx context.Context, m assessed, r ruling) ruling {
	s := g.save(m, r.by == audit.ByPerson)
	reliedOn := len(r.findings.With(policy.ByCheckpoint)) > 0
	if len(s.unsaved) == 0 || !reliedOn && !g.asksAboutUnsaved(m, s) {
		return r.withCheckpoint(s)
	}
	// The answer may take a minute, so the files are saved afresh after it.
	r.warnings = slices.Concat(r.warnings, s.warnings, g.discard(s))
	r.background = s.unsaved
	r.findings = r.findings.Replacing(policy.Uncovered, policy.ByLine) // They have just been approved.
	r.findings = r.findings.Replacing(policy.ByCheckpoint, policy.Uncovered)
	r.findings = append(r.findings, policy.Finding{Finding: Unsaved(m.Text)})
	r = g.askPerson(ctx, m, r)
	if r.verdict != audit.Allowed {
		return r
	}
	return r.withCheckpoint(g.save(m, r.by == audit.ByPerson))
}

// Unsaved is the finding against a command whose harm could not be taken back.
func Unsaved(text string) classify.Finding {
	return classify.Finding{
		Rule:    config.UnsavedRule,
		Level:   classify.Ask,
		Reason:  "destroys something that cannot be saved first",
		Command: text,
		End:     len(text),
		Traits:  classify.Traits{Waivable: true},
	}
}

func (r ruling) withCheckpoint(s saving) ruling {
	r.taken = s.taken
	r.runsUnsaved = len(s.unsaved) > 0
	r.notes = slices.Concat(r.notes, s.unsaved)
	r.warnings = slices.Concat(r.warnings, s.warnings)
	return r
}

// asksAboutUnsaved reports whether a command that is otherwise allowed must wait
// because its checkpoint is incomplete.
func (g *Guard) asksAboutUnsaved(m assessed, s saving) bool {
	// On a full disk, deleting is the way out.
	if s.diskFull || g.isScheduled(m) || policy.RunsUnasked(m.Config, g.Yolo(), m.Caller.Limits) {
		return false
	}
	hasPerson := g.Console.Present() || g.Brief != nil && g.Brief.HasPerson
	return m.Caller.IsAgent || m.Caller.Way != audit.Script && hasPerson
}

func (g *Guard) isScheduled(m assessed) bool { return g.Flags.Cron || m.Caller.Limits.Cron }

func (g *Guard) status(m assessed, line string) {
	if !m.Config.Quiet {
		g.Console.Status(line)
	}
}
