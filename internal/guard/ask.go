package guard

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/ask/approve"
	"github.com/hermes-sh/hermes-sh/internal/ask/reviewer"
	"github.com/hermes-sh/hermes-sh/internal/base/answers"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// onlyByPerson are the rules that the model is not asked about.
var onlyByPerson = []classify.RuleID{
	config.PublishRule, config.PathsRule, config.HostRule, config.RemoteDatabaseRule, config.UnsavedDatabaseRule,
	config.OtherWorkRule, config.DiskRule, config.OutwardRule,
}

// seekApproval gets an answer for the findings that nothing covers: from the model if
// it may give one, and otherwise from a person.
func (g *Guard) seekApproval(ctx context.Context, m assessed, r ruling) ruling {
	needsPerson := slices.ContainsFunc(r.findings.With(policy.Uncovered), func(f policy.Finding) bool {
		return f.NeedsPerson() || f.Production || slices.Contains(onlyByPerson, f.Rule)
	})
	// Whoever decides sees the whole line, and then no checkpoint is relied on.
	r.findings = r.findings.Replacing(policy.ByCheckpoint, policy.Uncovered)
	if g.Brief != nil {
		return g.askNearSide(ctx, m, r, !needsPerson)
	}
	if needsPerson || m.Config.Mode != mode.Smart || !reviewer.Configured(m.Config.Model) {
		return g.askPerson(ctx, m, r)
	}
	open := r.findings.With(policy.Uncovered)
	verdict, reason := g.askModel(ctx, m, open)
	if verdict == reviewer.Escalate {
		r.background = append(slices.Clip(r.background), reason)
		return g.askPerson(ctx, m, r)
	}
	r.by = audit.ByModel
	r.reason = reason
	if verdict != reviewer.Approve {
		r.verdict = audit.Denied
		return r
	}
	r.notes = append(r.notes, strings.TrimSuffix("approved by the model: "+reason, ": "))
	if m.Config.SmartSession {
		g.Session.grant(open)
	}
	return r
}

func (g *Guard) askModel(ctx context.Context, m assessed, open policy.Findings) (reviewer.Verdict, string) {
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
	model.Timeout = min(model.Timeout, timeLeft(m.Caller)/3)
	g.status(m, "asking "+model.Name+"…")
	defer g.status(m, "")
	return reviewer.Review(ctx, model, review)
}

// timeLeft returns how long a caller will still wait for a verdict.
func timeLeft(from caller.Caller) time.Duration {
	if from.Deadline.IsZero() {
		return math.MaxInt64
	}
	return max(time.Until(from.Deadline), 0).Round(time.Millisecond)
}

// askPerson asks about the findings that nothing covers.
func (g *Guard) askPerson(ctx context.Context, m assessed, r ruling) ruling {
	if g.Brief != nil {
		return g.askNearSide(ctx, m, r, false)
	}
	open := r.findings.With(policy.Uncovered)
	channels, channelsErr := g.channelsFor(m)
	if channelsErr != nil {
		r.background = append(slices.Clip(r.background), "no channel was asked: "+channelsErr.Error())
	}
	if g.isScheduled(m) && (channels == nil || g.cronApproves(m, open)) {
		return g.answerByCron(m, r, open)
	}
	subject := subjectOf(m, open)
	if denied, wasDenied := g.deniedEarlier(subject, r); wasDenied {
		return denied
	}
	if channels == nil && g.canHandOver(m, open, subject) {
		r.by, r.handedOver = audit.ByAgentsPrompt, handedQuestion(questionOf(m, open, r.background, false))
		return r
	}
	g.Session.count(Tally{Asked: 1})
	answer, r := g.answer(ctx, m, r, open, channels)
	r.by = audit.ByPerson
	r.who = answer.Who
	r.reason = cmp.Or(answer.Withdrawn, answer.Reason)
	r.approvedElsewhere = answer.Approves() && answer.From == approve.FromElsewhere
	r.isOwnAnswer = answer.From == approve.AtTerminal && !m.Caller.IsAgent
	if answer.Withdrawn != "" {
		answer.Choice = ""
	}
	r.choice = answer.Choice
	switch answer.Choice {
	case "":
		r.by = audit.ByNoOne
	case prompt.TimedOut:
		r.by = audit.ByTimeout
	case prompt.Never:
		g.Session.deny(subject, answer.Reason)
	case prompt.Session:
		g.Session.grant(open)
	case prompt.Always:
		if err := g.grantForGood(open, m.At); err != nil {
			r.warnings = append(r.warnings, "approved once, since the grant could not be saved: "+err.Error())
		}
	}
	if !answer.Approves() {
		r.verdict = audit.Denied
	}
	return r
}

// canHandOver reports whether a question goes to the agent's own prompt, for want of any other way to ask. One that
// guards hermes-sh itself never does, since another of the agent's hooks could answer it. Nor does one whose answer must be known.
func (g *Guard) canHandOver(m assessed, open policy.Findings, subject string) bool {
	_, isAnswered := g.answers().Look(answers.DigestOf(subject))
	return m.Caller.CanAsk && !caller.UnderRun() && g.Session == nil && !g.isScheduled(m) && !g.Waiting().IsWatched() && !isAnswered &&
		!slices.ContainsFunc(open, policy.Finding.NeedsPerson) && !slices.Contains(open.Rules(), config.OutwardRule)
}

func handedQuestion(q prompt.Question) string {
	var reasons []string
	for _, c := range q.Concerns {
		reasons = append(reasons, strings.TrimSuffix(fmt.Sprintf("%s (%s), in %s", c.Reason, c.Rule, c.Context), ", in "))
	}
	return display.Line(fmt.Sprintf("hermes-sh: this %s. %s", strings.Join(reasons, "; "), q.Undo), 1000)
}

// deniedEarlier returns the ruling on what has been denied for the session.
func (g *Guard) deniedEarlier(subject string, r ruling) (_ ruling, wasDenied bool) {
	reason, wasDenied := g.Session.denial(subject)
	r.verdict = audit.Denied
	r.by = audit.ByPerson
	r.reason = strings.TrimSuffix("denied for this session: "+reason, ": ")
	return r, wasDenied
}

// channelsFor returns nil if no channel is set, or none can be used.
func (g *Guard) channelsFor(m assessed) (*approve.Channels, error) {
	if len(m.Config.Via) == 0 {
		return nil, nil
	}
	channels, err := g.Channels(m.Config, m.At, string(cmp.Or(m.Caller.Platform, g.Platform)), g.sessionOf(m.Caller))
	if err != nil {
		return nil, err
	}
	return &channels, nil
}

func (g *Guard) cronApproves(m assessed, open policy.Findings) bool {
	// A caller may declare itself a scheduled job, but gains nothing by it.
	return m.Config.CronApproves && g.Flags.Cron && !slices.ContainsFunc(open, policy.Finding.NeedsPerson)
}

func (g *Guard) answerByCron(m assessed, r ruling, open policy.Findings) ruling {
	r.by = audit.ByCron
	if !g.cronApproves(m, open) {
		r.verdict = audit.Denied
		return r
	}
	r.notes = append(r.notes, "approved by cron_mode: "+ruleList(open))
	return r
}

// answer returns what a person says, and the ruling with how they can still say it.
// The channels may be nil.
func (g *Guard) answer(ctx context.Context, m assessed, r ruling, open policy.Findings, channels *approve.Channels) (approve.Answer, ruling) {
	beside := approve.Beside{Console: g.Console, Elsewhere: approve.Elsewhere{Waiting: g.Waiting()}}
	if g.isScheduled(m) {
		beside.Console = approve.Nobody{}
	}
	subject := subjectOf(m, open)
	// A channel may have answered an earlier attempt, even if none can be asked now.
	if answer, found, err := (approve.Everywhere{Beside: beside, Channels: approve.Channels{Box: g.Mailbox()}}).Earlier(subject); found {
		if err != nil {
			r.warnings = append(r.warnings, "the question could not be closed everywhere: "+err.Error())
		}
		return answer, r
	}
	if r.approvedElsewhere {
		// They cannot be asked twice for one attempt; the notes say what was not saved.
		return approve.Answer{Answer: prompt.Answer{Choice: prompt.Once}, From: approve.FromElsewhere, Who: r.who}, r
	}
	q := approve.Question{Question: questionOf(m, open, r.background, g.Session != nil), Subject: subject}
	q.Session = g.sessionOf(m.Caller)
	q.Announce = func(id string) { r.warnings = append(r.warnings, notify(m, open[0], "asked", id)...) }
	var approver approve.Approver = beside
	if channels != nil {
		approver = approve.Everywhere{Beside: beside, Channels: *channels}
		// A caller with a deadline is refused in time, and its question stays open.
		if m.Caller.Deadline.IsZero() || channels.Lasts < q.Timeout {
			q.Timeout = channels.Lasts
		}
	}
	answer, err := approver.Ask(ctx, q)
	r.request = answer.RequestID
	r.background = slices.Concat(r.background, answer.Faults)
	switch {
	case len(answer.StillAsked) > 0:
		r.hint = fmt.Sprintf("a person has been asked on %s; once they agree, this same command runs once, so try it again later",
			display.List(answer.StillAsked))
	case err != nil && answer.IsFromPerson():
		// The folder of requests was not needed.
	case err != nil:
		r.hint = fmt.Sprintf("a person can run this command in a terminal (the request could not be saved: %v)", err)
	case answer.RequestID != "":
		r.hint = "a person can run `hermes-sh approvals approve " + answer.RequestID +
			"` in another terminal; this same command then runs once"
	}
	return answer, r
}

func (g *Guard) grantForGood(open policy.Findings, at project.Place) error {
	for _, f := range open {
		entry := entryOf(f)
		err := g.Loader.Home.AddGrant(config.Grant{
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
	if g.Loader.Frozen {
		g.Session.grant(open)
	}
	return nil
}
