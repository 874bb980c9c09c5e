package guard

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// askPerson asks about the findings that nothing covers.
func (d *decision) askPerson() bool {
	open := d.with(uncovered)
	if d.cron() {
		// A request may declare itself a scheduled job, but gains nothing by it.
		approves := d.Assessment.Config.CronApproves && d.Flags.Cron && !slices.ContainsFunc(open, Finding.loosens)
		if d.by = audit.ByCron; approves {
			d.notes = append(d.notes, "approved by cron_mode: "+ruleList(open))
		}
		return approves
	}
	d.Session.locked(func() { d.Session.tally.Asked++ })
	answer := d.answer(open)
	d.by, d.why = audit.ByPerson, answer.Reason
	switch answer.Choice {
	case "":
		d.by = audit.ByNoOne
	case prompt.TimedOut:
		d.by = audit.ByTimeout
	case prompt.Session:
		d.grantForSession()
	case prompt.Always:
		d.grantForGood()
	}
	return answer.Approves()
}

// answer returns an empty choice when there was no one to ask.
func (d *decision) answer(open []Finding) prompt.Answer {
	command, _ := Inner(d.req.Text)
	subject := command + "\x00" + d.req.At.Dir
	for _, f := range open {
		if f.Rule != unsavedRule {
			subject += identity(f.Finding, d.req.At)
		}
	}
	if answer, ok := d.Waiting().Claim(subject); ok {
		d.answeredElsewhere = answer.Approves()
		return answer
	}
	if d.answeredElsewhere {
		// They cannot be asked twice for one attempt; the notes say what was not saved.
		return prompt.Answer{Choice: prompt.Once}
	}
	q := d.question(open)
	d.notify(q)
	if d.Person != nil {
		if answer, err := d.Person.Ask(d.ctx, q); err == nil {
			return answer
		}
	}
	id, answer, err := d.Waiting().Post(d.ctx, subject, withoutSecrets(q))
	d.answeredElsewhere = answer.Approves()
	d.hint = fmt.Sprintf("a person can run `hermes-sh approvals approve %s` in another terminal; this same command then runs once", id)
	if err != nil {
		d.hint = fmt.Sprintf("a person can run this command in a terminal (the request could not be saved: %v)", err)
	}
	return answer
}

func withoutSecrets(q prompt.Question) prompt.Question {
	q.Command, q.Concerns = masked(q.Command), slices.Clone(q.Concerns[:min(len(q.Concerns), 100)])
	for i := range q.Concerns {
		c := &q.Concerns[i]
		c.Part = masked(c.Part)
		c.Start, c.End = span(q.Command, c.Part)
		for j, hit := range c.Hits {
			c.Hits[j] = masked(hit)
		}
	}
	return q
}

func (d *decision) question(open []Finding) prompt.Question {
	command, wrapped := Inner(d.req.Text)
	q := prompt.Question{Command: command, Dir: d.req.At.Dir, Notes: d.context, Timeout: d.Assessment.Config.Timeout}
	if d.req.Patience > 0 {
		q.Timeout = min(q.Timeout, d.req.Patience)
	}
	budget := maxCounted
	for _, f := range open {
		c := prompt.Concern{Rule: string(f.Rule), Reason: f.Reason, Part: f.Command, Start: f.Start, End: f.End, Safer: f.Safer}
		if wrapped {
			c.Start, c.End = span(command, f.Command)
		}
		if f.Rule == unsavedRule {
			c.Part = ""
		}
		c.Hits = hits(f, &budget)
		q.Concerns = append(q.Concerns, c)
	}
	if !slices.ContainsFunc(open, func(f Finding) bool { return f.grant == "" }) {
		if q.Lasting = []prompt.Choice{prompt.Always}; d.Session != nil {
			q.Lasting = []prompt.Choice{prompt.Session, prompt.Always}
		}
	}
	return q
}

const (
	maxCounted = 50_000
	maxHits    = 5
)

// hits describes what a finding affects. It looks at no more than budget files.
func hits(f Finding, budget *int) (list []string) {
	for _, path := range f.Targets[:min(len(f.Targets), maxHits)] {
		info, err := os.Lstat(path)
		switch {
		case !f.Local || !filepath.IsAbs(path) || strings.Contains(path, "<unknown>"):
		case err != nil:
			path += " (does not exist)"
		case info.IsDir() && !strings.HasPrefix(string(f.Rule), "git."):
			path += " (" + countFiles(path, budget) + ")"
		}
		list = append(list, path)
	}
	if more := len(f.Targets) - maxHits; more > 0 {
		list = append(list, fmt.Sprintf("and %d more", more))
	}
	if f.Detail != "" && f.Detail != f.Command {
		list = append(list, f.Detail)
	}
	return list
}

func countFiles(dir string, budget *int) string {
	n := 0
	_ = filepath.WalkDir(dir, func(_ string, e fs.DirEntry, err error) error {
		if *budget--; *budget < 0 {
			return filepath.SkipAll
		}
		if err == nil && !e.IsDir() {
			n++
		}
		return nil
	})
	if *budget < 0 {
		return "over " + display.Count(n, "file")
	}
	return display.Count(n, "file")
}

// notify starts the user's notify command. The question reaches it only through
// variables, so nothing in it is ever run.
func (d *decision) notify(q prompt.Question) {
	text := d.Assessment.Config.NotifyCommand
	if text == "" {
		return
	}
	cmd := exec.Command("/bin/sh", "-c", text)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(os.Environ(), "HERMES_COMMAND="+display.Line(masked(q.Command), 400), "HERMES_DIR="+display.Line(q.Dir, 400),
		"HERMES_RULE="+q.Concerns[0].Rule, "HERMES_REASON="+display.Line(q.Concerns[0].Reason, 400))
	if err := cmd.Start(); err != nil {
		d.warnings = append(d.warnings, "the notify command did not start: "+err.Error())
		return
	}
	go func() { _ = cmd.Wait() }()
}
