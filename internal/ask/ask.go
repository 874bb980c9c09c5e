package ask

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/ask/approve"
	"github.com/hermes-sh/hermes-sh/internal/ask/notify"
	"github.com/hermes-sh/hermes-sh/internal/ask/reviewer"
	"github.com/hermes-sh/hermes-sh/internal/base/answers"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// Asker gets answers to findings.
type Asker struct{ *instance.Instance }

// New returns that of an instance.
func New(inst *instance.Instance) *Asker { return &Asker{inst} }

// onlyByPerson are the rules that the model is not asked about.
var onlyByPerson = []classify.RuleID{
	config.PublishRule, config.PathsRule, config.HostRule, config.RemoteDatabaseRule, config.UnsavedDatabaseRule,
	config.OtherWorkRule, config.DiskRule, config.OutwardRule,
}

// SeekApproval gets an answer for the findings that nothing covers: from the model if
// it may give one, and otherwise from a person.
func (asker *Asker) SeekApproval(ctx context.Context, m judgement.Assessed, r judgement.Ruling) judgement.Ruling {
	needsPerson := slices.ContainsFunc(r.Findings.With(policy.Uncovered), func(f policy.Finding) bool {
		return f.NeedsPerson() || f.Production || slices.Contains(onlyByPerson, f.Rule)
	})
	// Whoever decides sees the whole line, and then no checkpoint is relied on.
	r.Findings = r.Findings.Replacing(policy.ByCheckpoint, policy.Uncovered)
	if asker.Brief != nil {
		return asker.askNearSide(ctx, m, r, !needsPerson)
	}
	if needsPerson || m.Config.Mode != mode.Smart || !reviewer.Configured(m.Config.Model) {
		return asker.AskPerson(ctx, m, r)
	}
	open := r.Findings.With(policy.Uncovered)
	verdict, reason := asker.askModel(ctx, m, open)
	if verdict == reviewer.Escalate {
		r.Background = append(slices.Clip(r.Background), reason)
		return asker.AskPerson(ctx, m, r)
	}
	r.By = audit.ByModel
	r.Reason = reason
	if verdict != reviewer.Approve {
		r.Verdict = audit.Denied
		return r
	}
	r.Notes = append(r.Notes, strings.TrimSuffix("approved by the model: "+reason, ": "))
	if m.Config.SmartSession {
		asker.Session.Grant(open)
	}
	return r
}

func (asker *Asker) askModel(
	ctx context.Context, m judgement.Assessed, open policy.Findings,
) (reviewer.Verdict, string) {
	review := reviewer.Case{
		Command: m.Text,
		Dialect: m.Caller.Shell.Dialect,
		Dir:     m.At.Dir,
		Project: m.At.Project,
		Policy:  m.Config.SmartPolicy,
	}
	for _, f := range open {
		review.Findings = append(review.Findings, f.Finding)
	}
	model := m.Config.Model
	// Most of a caller's patience is kept for the person.
	model.Timeout = min(model.Timeout, judgement.TimeLeft(m.Caller)/3)
	asker.ShowStatus(m, "asking "+model.Name+"…")
	defer asker.ShowStatus(m, "")
	return reviewer.Review(ctx, model, review)
}

// AskPerson asks about the findings that nothing covers.
func (asker *Asker) AskPerson(ctx context.Context, m judgement.Assessed, r judgement.Ruling) judgement.Ruling {
	if asker.Brief != nil {
		return asker.askNearSide(ctx, m, r, false)
	}
	open := r.Findings.With(policy.Uncovered)
	channels, channelsErr := asker.channelsFor(m)
	if channelsErr != nil {
		r.Background = append(slices.Clip(r.Background), "no channel was asked: "+channelsErr.Error())
	}
	if asker.IsScheduled(m) && (channels == nil || asker.cronApproves(m, open)) {
		return asker.answerByCron(m, r, open)
	}
	subject := subjectOf(m, open)
	if denied, wasDenied := asker.deniedEarlier(subject, r); wasDenied {
		return denied
	}
	if channels == nil && asker.canHandOver(m, open, subject) {
		r.By, r.HandedOver = audit.ByAgentsPrompt, handedQuestion(questionOf(m, open, r.Background, false))
		return r
	}
	asker.Session.Count(instance.Tally{Asked: 1})
	answer, r := asker.answer(ctx, m, r, open, channels)
	r.By = audit.ByPerson
	r.Who = answer.Who
	r.Reason = cmp.Or(answer.Withdrawn, answer.Reason)
	r.ApprovedElsewhere = answer.Approves() && answer.From == approve.FromElsewhere
	r.IsOwnAnswer = answer.From == approve.AtTerminal && !m.Caller.IsAgent
	if answer.Withdrawn != "" {
		answer.Choice = ""
	}
	r.Choice = answer.Choice
	switch answer.Choice {
	case "":
		r.By = audit.ByNoOne
	case prompt.TimedOut:
		r.By = audit.ByTimeout
	case prompt.Never:
		asker.Session.Deny(subject, answer.Reason)
	case prompt.Session:
		asker.Session.Grant(open)
	case prompt.Always:
		if err := asker.grantForGood(open, m.At); err != nil {
			r.Warnings = append(r.Warnings, "approved once, since the grant could not be saved: "+err.Error())
		}
	}
	if !answer.Approves() {
		r.Verdict = audit.Denied
	}
	return r
}

// canHandOver reports whether a question goes to the agent's own prompt, for want of any other way to ask. One that
// guards hermes-sh itself never does, since another of the agent's hooks could answer it.
// Nor does one whose answer must be known.
func (asker *Asker) canHandOver(m judgement.Assessed, open policy.Findings, subject string) bool {
	_, isAnswered := asker.answers().Look(answers.DigestOf(subject))
	return m.Caller.CanAsk && !caller.UnderRun() && asker.Session == nil &&
		!asker.IsScheduled(m) && !asker.Waiting().IsWatched() && !isAnswered &&
		!slices.ContainsFunc(open, policy.Finding.NeedsPerson) && !slices.Contains(open.Rules(), config.OutwardRule)
}

func handedQuestion(q prompt.Question) string {
	var reasons []string
	for _, c := range q.Concerns {
		reasons = append(reasons,
			strings.TrimSuffix(fmt.Sprintf("%s (%s), in %s", c.Reason, c.Rule, c.Context), ", in "))
	}
	return display.Line(fmt.Sprintf("hermes-sh: this %s. %s", strings.Join(reasons, "; "), q.Undo), 1000)
}

// deniedEarlier returns the ruling on what has been denied for the session.
func (asker *Asker) deniedEarlier(subject string, r judgement.Ruling) (_ judgement.Ruling, wasDenied bool) {
	reason, wasDenied := asker.Session.Denial(subject)
	r.Verdict = audit.Denied
	r.By = audit.ByPerson
	r.Reason = strings.TrimSuffix("denied for this session: "+reason, ": ")
	return r, wasDenied
}

// channelsFor returns nil if no channel is set, or none can be used.
func (asker *Asker) channelsFor(m judgement.Assessed) (*approve.Channels, error) {
	if len(m.Config.Via) == 0 {
		return nil, nil
	}
	channels, err := asker.Channels(m.Config, m.At,
		string(cmp.Or(m.Caller.Platform, asker.Platform)), asker.SessionOf(m.Caller))
	if err != nil {
		return nil, err
	}
	return &channels, nil
}

func (asker *Asker) cronApproves(m judgement.Assessed, open policy.Findings) bool {
	// A caller may declare itself a scheduled job, but gains nothing by it.
	return m.Config.CronApproves && asker.Flags.Cron && !slices.ContainsFunc(open, policy.Finding.NeedsPerson)
}

func (asker *Asker) answerByCron(m judgement.Assessed, r judgement.Ruling, open policy.Findings) judgement.Ruling {
	r.By = audit.ByCron
	if !asker.cronApproves(m, open) {
		r.Verdict = audit.Denied
		return r
	}
	r.Notes = append(r.Notes, "approved by cron_mode: "+ruleList(open))
	return r
}

// answer returns what a person says, and the ruling with how they can still say it.
// The channels may be nil.
func (asker *Asker) answer(
	ctx context.Context, m judgement.Assessed, r judgement.Ruling, open policy.Findings, channels *approve.Channels,
) (approve.Answer, judgement.Ruling) {
	beside := approve.Beside{Console: asker.Console, Elsewhere: approve.Elsewhere{Waiting: asker.Waiting()}}
	if asker.IsScheduled(m) {
		beside.Console = approve.Nobody{}
	}
	subject := subjectOf(m, open)
	// A channel may have answered an earlier attempt, even if none can be asked now.
	everywhere := approve.Everywhere{Beside: beside, Channels: approve.Channels{Box: asker.Mailbox()}}
	if answer, found, err := everywhere.Earlier(subject); found {
		if err != nil {
			r.Warnings = append(r.Warnings, "the question could not be closed everywhere: "+err.Error())
		}
		return answer, r
	}
	if r.ApprovedElsewhere {
		// They cannot be asked twice for one attempt; the notes say what was not saved.
		return approve.Answer{Answer: prompt.Answer{Choice: prompt.Once}, From: approve.FromElsewhere, Who: r.Who}, r
	}
	q := approve.Question{Question: questionOf(m, open, r.Background, asker.Session != nil), Subject: subject}
	q.Session = asker.SessionOf(m.Caller)
	q.Announce = func(id string) { r.Warnings = append(r.Warnings, Notify(m, open[0], "asked", id)...) }
	var approver approve.Approver = beside
	if channels != nil {
		approver = approve.Everywhere{Beside: beside, Channels: *channels}
		// A caller with a deadline is refused in time, and its question stays open.
		if m.Caller.Deadline.IsZero() || channels.Lasts < q.Timeout {
			q.Timeout = channels.Lasts
		}
	}
	answer, err := approver.Ask(ctx, q)
	r.Request = answer.RequestID
	r.Background = slices.Concat(r.Background, answer.Faults)
	switch {
	case len(answer.StillAsked) > 0:
		r.Hint = fmt.Sprintf("a person has been asked on %s; once they agree, "+
			"this same command runs once, so try it again later",
			display.List(answer.StillAsked))
	case err != nil && answer.IsFromPerson():
		// The folder of requests was not needed.
	case err != nil:
		r.Hint = fmt.Sprintf("a person can run this command in a terminal (the request could not be saved: %v)", err)
	case answer.RequestID != "":
		r.Hint = "a person can run `hermes-sh approvals approve " + answer.RequestID +
			"` in another terminal; this same command then runs once"
	}
	return answer, r
}

func (asker *Asker) grantForGood(open policy.Findings, at project.Place) error {
	for _, f := range open {
		entry := judgement.EntryOf(f)
		err := asker.Loader.Home.AddGrant(config.Grant{
			ID:      f.GrantID,
			Rule:    f.Rule,
			Command: entry.Command,
			Targets: entry.Targets,
			Context: entry.Context,
			Project: at.Scope(),
			Date:    time.Now().Format(time.DateOnly),
		})
		if err != nil {
			return err
		}
	}
	// Settings that are frozen do not see the new grants.
	if asker.Loader.Frozen {
		asker.Session.Grant(open)
	}
	return nil
}

// Notify tells of a command that is asked about or blocked, if the user has a notify command.
func Notify(m judgement.Assessed, first policy.Finding, event, requestID string) (warnings []string) {
	if m.Config.NotifyCommand == "" {
		return nil
	}
	n := notify.Notice{
		Event:   event,
		Request: requestID,
		Command: audit.Text(m.Shown.Text),
		Dir:     m.At.Dir,
		Reason:  first.Reason,
		Rule:    first.Rule,
	}
	if err := n.Send(m.Config.NotifyCommand); err != nil {
		return []string{err.Error()}
	}
	return nil
}
