package guard

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/ask"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/hosts"
)

// overseer decides what comes up while a sandbox's jobs run.
type overseer struct {
	*Guard
	situation *judgement.Situation
}

// Oversee returns the overseer for a situation, which must be settled before a job starts.
func (g *Guard) Oversee(s *judgement.Situation) sandbox.Overseer { return overseer{g, s} }

// onHost is the situation for what this process does itself, on a job's behalf.
func (o overseer) onHost() judgement.Situation {
	s := *o.situation
	s.Caller.Way = audit.Exec
	s.Caller.Sandbox = nil
	s.Caller.Watched = false
	s.Caller.Dir = s.At.Dir
	return s
}

// MayReach implements [sandbox.Overseer].
func (o overseer) MayReach(ctx context.Context, to hosts.Target, isListed bool) (message string, isAllowed bool) {
	req := judgement.Request{Situation: o.onHost(), Text: "connect to " + to.String(), Host: to.String(), IsCall: true}
	// A connection changes no file, so nothing is saved for it.
	req.Config.Checkpoints.Enabled = false
	req.Caller.Limits.Checkpoints = false
	if !isListed {
		req.Result.Findings = []classify.Finding{{
			Rule:    config.HostRule,
			Level:   classify.Ask,
			Reason:  "connects to a host that terminal.allowed_hosts does not list",
			Command: req.Text,
			End:     len(req.Text),
			Argv:    []string{"connect", "to", req.Host},
			Dir:     req.At.Scope(),
			Traits:  classify.Traits{Waivable: true},
		}}
	}
	v := o.Decide(ctx, req)
	return v.Message, v.Allowed
}

// MayReturn implements [sandbox.Overseer].
func (o overseer) MayReturn(cloud string, paths []string) (message string, isAllowed bool) {
	text := fmt.Sprintf("(%s back from %s)", display.Count(len(paths), "change"), cloud)
	req := judgement.Request{Situation: o.onHost(), Text: text, IsCall: true}
	for _, path := range paths {
		req.Result.Changes = append(req.Result.Changes, classify.Change{Kind: classify.Overwrite, Path: path})
		req.Result.Uses = append(req.Result.Uses,
			classify.Use{Path: path, Written: path, Command: text, End: len(text)})
	}
	v := o.Decide(context.Background(), req)
	return v.Message, v.Allowed
}

// Brief implements [sandbox.Overseer].
func (o overseer) Brief(machine string) ([]byte, error) {
	from := o.situation.Caller
	c := o.Config(o.situation.At)
	if c.Err != nil {
		return nil, fmt.Errorf("the configuration is broken: %w", c.Err)
	}
	settings, err := o.Loader.Carry(config.RCFiles(o.situation.At.Dir, o.situation.At.Project))
	if err != nil {
		return nil, err
	}
	b := instance.Brief{
		Machine:  machine,
		Settings: settings,
		Grants: slices.DeleteFunc(slices.Clone(c.Grants), func(g config.Grant) bool {
			return g.Context[classify.SSH] != machine
		}),
		SessionGrants: o.Session.Grants(),
		Flags:         o.Flags,
		HasPerson:     o.Console.Present(),
		InSession:     o.Session != nil,
		RunOf:         o.Platform,
		Platform:      from.Platform,
		IsAgent:       from.IsAgent,
		Turn:          from.Turn,
		Session:       o.SessionOf(from),
	}
	b.Flags.Backend = ""
	b.Flags.Yolo = o.Yolo()
	return wire.Marshal(b)
}

// Answer implements [sandbox.Overseer]. What cannot be read gets no answer, which denies.
func (o overseer) Answer(ctx context.Context, machine string, data []byte) []byte {
	var a ask.NearAnswer
	switch request, err := wire.Unmarshal[ask.FarRequest](data); {
	case err == nil && request.Record != nil:
		a.Warnings = o.recordFar(machine, *request.Record)
	case err == nil && request.Question != nil && len(request.Question.Findings.With(policy.Uncovered)) > 0:
		a = o.answerFarSide(ctx, machine, *request.Question)
	default:
		return nil
	}
	answer, _ := wire.Marshal(a) // It is plain data.
	return answer
}

func (o overseer) recordFar(machine string, r audit.Record) (warnings []string) {
	r.Machine = machine
	o.Session.Count(record.TallyOf(r.Verdict, r.Checkpoint))
	if r.Verdict == audit.Blocked && len(r.Rules) > 0 {
		m := judgement.Assessed{Shown: judgement.Shown{Text: r.Command}}
		m.Config, m.At = o.situation.Config, project.Place{Dir: machine + ":" + r.Dir}
		warnings = ask.Notify(m, policy.Finding{Finding: classify.Finding{Rule: r.Rules[0], Reason: r.Reason}},
			"blocked", "")
	}
	return append(warnings, o.Record(r)...)
}

// answerFarSide asks about a far side's command as about one of this machine's.
func (o overseer) answerFarSide(ctx context.Context, machine string, p ask.FarQuestion) ask.NearAnswer {
	m := judgement.Assessed{Shown: judgement.Shown{Text: p.Shown, Stable: p.Stable}, Question: &p.Question}
	m.Text = p.Text
	m.Config = policy.Tighten(o.Config(o.situation.At), p.Caller.Limits)
	m.Caller = caller.Caller{
		Way: p.Caller.Way, Platform: p.Caller.Platform,
		IsAgent: p.Caller.IsAgent, Shell: p.Caller.Shell, Limits: p.Caller.Limits,
		Session: cmp.Or(o.situation.Caller.Session, p.Caller.Session),
	}
	m.At = project.Place{Dir: machine + ":" + p.At.Dir, Project: machine + ":" + p.At.Scope()}
	p.Question.Dir = m.At.Dir
	p.Question.Lasting = p.Lasting
	// The ids are worked out here, so that no machine can get a grant for another.
	for i, f := range p.Findings {
		p.Findings[i].GrantID = ""
		if f.GrantID != "" && f.Context[classify.SSH] == machine {
			p.Findings[i].GrantID = policy.Identity(f.Finding, p.At)
		}
	}
	r := judgement.Ruling{
		Verdict:           audit.Allowed,
		Findings:          p.Findings,
		Background:        p.Background,
		ApprovedElsewhere: p.ApprovedElsewhere,
	}
	if p.IsForModel {
		r = o.SeekApproval(ctx, m, r)
	} else {
		r = o.AskPerson(ctx, m, r)
	}
	return ask.NearAnswer{
		Verdict: r.Verdict, By: r.By, Choice: r.Choice, Who: r.Who, Reason: r.Reason, Hint: r.Hint, Request: r.Request,
		ApprovedElsewhere: r.ApprovedElsewhere, IsOwnAnswer: r.IsOwnAnswer,
		Background: r.Background, Notes: r.Notes, Warnings: r.Warnings,
	}
}
