package ask

import (
	"context"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/ssh"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// This file is a guard on the far side of the ssh backend. It judges and saves here, by the
// near side's policy, and leaves asking and the log to that.

// FarQuestion asks for an answer to the findings that nothing covers.
type FarQuestion struct {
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

// FarRequest has one of its fields.
type FarRequest struct {
	Question *FarQuestion
	Record   *audit.Record
}

// NearAnswer has the fields of a ruling that asking sets.
type NearAnswer struct {
	Verdict                        audit.Verdict
	By                             audit.Decider
	Choice                         prompt.Choice
	Who, Reason, Hint, Request     string
	ApprovedElsewhere, IsOwnAnswer bool
	Background, Notes, Warnings    []string
}

func askNear(ctx context.Context, request FarRequest) (NearAnswer, error) {
	data, err := wire.Marshal(request)
	if err == nil {
		data, err = ssh.FindNear().Ask(ctx, data)
	}
	if err != nil {
		return NearAnswer{}, err
	}
	return wire.Unmarshal[NearAnswer](data)
}

// askNearSide has the near side ask a person, or first its model.
func (asker *Asker) askNearSide(
	ctx context.Context, m judgement.Assessed, r judgement.Ruling, isForModel bool,
) judgement.Ruling {
	open := r.Findings.With(policy.Uncovered)
	subject := subjectOf(m, open)
	if denied, wasDenied := asker.deniedEarlier(subject, r); wasDenied {
		return denied
	}
	q := questionOf(m, open, nil, asker.Session != nil || asker.Brief.InSession)
	from := m.Caller
	from.Env = nil
	a, err := askNear(ctx, FarRequest{Question: &FarQuestion{
		Text: m.Text, Shown: m.Shown.Text, Stable: m.Shown.Stable, At: m.At, Caller: from, Findings: r.Findings,
		Background: r.Background, Question: q, Lasting: q.Lasting,
		IsForModel: isForModel, ApprovedElsewhere: r.ApprovedElsewhere,
	}})
	if err != nil {
		a = NearAnswer{Verdict: audit.Denied, By: audit.ByNoOne, Reason: err.Error(), Background: r.Background}
	}
	r.Verdict, r.By, r.Who, r.Reason, r.Hint, r.Request = a.Verdict, a.By, a.Who, a.Reason, a.Hint, a.Request
	r.ApprovedElsewhere, r.IsOwnAnswer, r.Background = a.ApprovedElsewhere, a.IsOwnAnswer, a.Background
	r.Notes = slices.Concat(r.Notes, a.Notes)
	r.Warnings = slices.Concat(r.Warnings, a.Warnings)
	// A shell that stays open gets no new brief.
	switch a.Choice {
	case prompt.Never:
		asker.Session.Deny(subject, a.Reason)
	case prompt.Session, prompt.Always:
		asker.Session.Grant(open)
	}
	return r
}

// RecordNear adds a record to the near side's log.
func RecordNear(r audit.Record) (warnings []string) {
	a, err := askNear(context.Background(), FarRequest{Record: &r})
	if err != nil {
		return []string{"only this machine's log has the record: " + err.Error()}
	}
	return a.Warnings
}
