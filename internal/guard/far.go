package guard

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/ssh"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// This file is a guard on the far side of the ssh backend. It judges and saves here, by the
// near side's policy, and leaves asking and the log to that.

// Brief is what the near side tells of itself.
type Brief struct {
	// Machine is its name for this one.
	Machine  string
	Settings config.Carried
	// Grants are those for this machine, and SessionGrants the ids of its session's.
	Grants        []config.Grant
	SessionGrants []string
	Flags         cmdline.Flags
	// HasPerson says that someone is at its terminal, and InSession that it remembers answers.
	HasPerson, InSession bool

	// RunOf is the agent of its run. The rest is as in [caller.Caller].
	RunOf, Platform toolset.Platform
	IsAgent         bool
	Turn, Session   string
}

// farQuestion asks for an answer to the findings that nothing covers.
type farQuestion struct {
	Text, Shown, Stable string
	At                  project.Place
	Caller              caller.Caller
	Findings            policy.Findings
	Background          []string
	// Question was made here, where the files are. Its Lasting does not travel in it.
	Question          prompt.Question
	Lasting           []prompt.Choice
	IsForModel        bool
	ApprovedElsewhere bool
}

// farRequest has one of its fields.
type farRequest struct {
	Question *farQuestion
	Record   *audit.Record
}

// nearAnswer has the fields of a ruling that asking sets.
type nearAnswer struct {
	Verdict                        audit.Verdict
	By                             audit.Decider
	Choice                         prompt.Choice
	Who, Reason, Hint, Request     string
	ApprovedElsewhere, IsOwnAnswer bool
	Background, Notes, Warnings    []string
}

// Adopt makes the guard that of a far side.
func (g *Guard) Adopt(b *Brief) {
	g.Brief = b
	g.Loader.Carried = &b.Settings
	g.Platform = b.RunOf
	// This process's own flags can only tighten, as its caller's limits.
	b.Flags.Shell = cmp.Or(g.Flags.Shell, b.Flags.Shell)
	g.Flags = b.Flags
}

// findBrief returns nil anywhere but on a far side. What outlives its connection is this
// machine's own again.
func findBrief() *Brief {
	near := ssh.FindNear()
	if near == "" {
		return nil
	}
	data, err := near.Brief()
	if err != nil {
		return nil
	}
	brief, _ := wire.Unmarshal[*Brief](data) // Both sides have the same protocol.
	return brief
}

// Introduce adds to a caller what the near side knows of it.
func (g *Guard) Introduce(from caller.Caller) caller.Caller {
	if b := g.Brief; b != nil && b.Session != "" {
		from.Platform = cmp.Or(b.Platform, b.RunOf)
		from.IsAgent = b.IsAgent
		from.Turn = b.Turn
		from.Session = b.Session
	}
	return from
}

// Program returns how a person calls hermes-sh, to reach what this guard has saved.
func (g *Guard) Program() string {
	if g.Brief != nil {
		return "hermes-sh --backend ssh"
	}
	return "hermes-sh"
}

// onMachine gives all that a command does the context of a machine.
func onMachine(result classify.Result, machine string) classify.Result {
	with := func(c classify.Context) classify.Context {
		all := classify.Context{classify.SSH: machine}
		maps.Copy(all, c)
		return all
	}
	result.Commands = slices.Clone(result.Commands)
	for i, c := range result.Commands {
		result.Commands[i].Context = with(c.Context)
	}
	for _, list := range []*[]classify.Finding{&result.Findings, &result.Routine} {
		*list = slices.Clone(*list)
		for i, f := range *list {
			(*list)[i].Context = with(f.Context)
		}
	}
	return result
}

func askNear(ctx context.Context, request farRequest) (nearAnswer, error) {
	data, err := wire.Marshal(request)
	if err == nil {
		data, err = ssh.FindNear().Ask(ctx, data)
	}
	if err != nil {
		return nearAnswer{}, err
	}
	return wire.Unmarshal[nearAnswer](data)
}

// askNearSide has the near side ask a person, or first its model.
func (g *Guard) askNearSide(ctx context.Context, m assessed, r ruling, isForModel bool) ruling {
	open := r.findings.With(policy.Uncovered)
	subject := subjectOf(m, open)
	if denied, wasDenied := g.deniedEarlier(subject, r); wasDenied {
		return denied
	}
	q := questionOf(m, open, nil, g.Session != nil || g.Brief.InSession)
	from := m.Caller
	from.Env = nil
	a, err := askNear(ctx, farRequest{Question: &farQuestion{
		Text: m.Text, Shown: m.shown.text, Stable: m.shown.stable, At: m.At, Caller: from, Findings: r.findings,
		Background: r.background, Question: q, Lasting: q.Lasting, IsForModel: isForModel, ApprovedElsewhere: r.approvedElsewhere,
	}})
	if err != nil {
		a = nearAnswer{Verdict: audit.Denied, By: audit.ByNoOne, Reason: err.Error(), Background: r.background}
	}
	r.verdict, r.by, r.who, r.reason, r.hint, r.request = a.Verdict, a.By, a.Who, a.Reason, a.Hint, a.Request
	r.approvedElsewhere, r.isOwnAnswer, r.background = a.ApprovedElsewhere, a.IsOwnAnswer, a.Background
	r.notes = slices.Concat(r.notes, a.Notes)
	r.warnings = slices.Concat(r.warnings, a.Warnings)
	// A shell that stays open gets no new brief.
	switch a.Choice {
	case prompt.Never:
		g.Session.deny(subject, a.Reason)
	case prompt.Session, prompt.Always:
		g.Session.grant(open)
	}
	return r
}

// recordNear adds a record to the near side's log.
func recordNear(r audit.Record) (warnings []string) {
	a, err := askNear(context.Background(), farRequest{Record: &r})
	if err != nil {
		return []string{"only this machine's log has the record: " + err.Error()}
	}
	return a.Warnings
}
