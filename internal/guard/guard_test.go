package guard_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/ask/approve"
	"github.com/hermes-sh/hermes-sh/internal/ask/reviewer"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/companion"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// person gives the same answer to each question.
type person struct {
	approve.Nobody
	answer prompt.Answer
	asked  []prompt.Question
}

func (p *person) Present() bool { return true }

func (p *person) Ask(_ context.Context, q approve.Question) (approve.Answer, error) {
	p.asked = append(p.asked, q.Question)
	return approve.Answer{Answer: p.answer, From: approve.AtTerminal}, nil
}

type sink struct {
	records []audit.Record
	err     error
}

func (s *sink) Append(r audit.Record) error {
	s.records = append(s.records, r)
	return s.err
}

// fixture is a guard in a project of its own. The guard only decides, so nothing runs.
type fixture struct {
	*guard.Guard
	t      *testing.T
	from   caller.Caller
	person *person
	log    *sink
}

func newFixture(t *testing.T, settings string, choice prompt.Choice) *fixture {
	home := project.Real(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("HERMES_HOME", "")
	f := &fixture{t: t, person: &person{answer: prompt.Answer{Choice: choice}}, log: &sink{}}
	f.from = caller.Caller{Way: audit.Command, Dir: home + "/app", Env: []string{"HOME=" + home}}
	f.write("../.hermes/config.yaml", settings)
	f.write("go.mod", "")
	f.write("src/a", "precious")
	f.Guard = guard.New(cmdline.Flags{}, f.person)
	f.Sinks = []audit.Sink{f.log}
	return f
}

func (f *fixture) write(name, content string) {
	path := filepath.Join(f.from.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) decide(text string) judgement.Verdict {
	return f.Converse(f.SituationOf(f.from)).Decide(f.t.Context(), guard.Submission{Text: text}, nil)
}

func TestEachOutcomeIsRecorded(t *testing.T) {
	for _, c := range []struct {
		text, settings string
		choice         prompt.Choice
		record, says   string
	}{
		{"rm -rf /", "", prompt.Once, "blocked by rule", "hardline"},
		{"git push -f", "", prompt.Once, "allowed by person", ""},
		{"git push -f", "", prompt.Deny, "denied by person", "(git.force-push)\n"},
		{"git push -f", "", prompt.TimedOut, "denied by timeout", "in time"},
		{"git push -f", "approvals: {mode: off}", prompt.Deny, "allowed by mode", "unasked"},
		{"rm -rf src", "", prompt.Deny, "allowed by checkpoint, saved", "saved first"},
		{"rm -rf src; git push -f", "", prompt.Once, "allowed by person, saved", ""},
		{"rm src/a", "", prompt.Deny, "allowed by rule, saved", ""},
		{"rm -rf src", "checkpoints: {max_total_size_mb: 0.000001}", prompt.Deny, "denied by person", "checkpoint.incomplete"},
	} {
		f := newFixture(t, c.settings, c.choice)
		v := f.decide(c.text)
		r := f.log.records[0]
		got := fmt.Sprint(r.Verdict, " by ", r.By)
		if r.Checkpoint != "" {
			got += ", saved"
		}
		if got != c.record || v.Allowed != (r.Verdict == audit.Allowed) || !strings.Contains(v.Message, c.says) {
			t.Errorf("%s with %q: %s, %+v", c.text, c.settings, got, v)
		}
	}
}

func TestHowLongAnAnswerLasts(t *testing.T) {
	for choice, want := range map[prompt.Choice]int{prompt.Once: 3, prompt.Session: 2, prompt.Always: 1} {
		f := newFixture(t, "", choice)
		f.Begin(mode.Smart, false)
		f.decide("git push -f")
		f.decide("git push -f")
		f.Begin(mode.Smart, false)
		f.decide("git push -f")
		if len(f.person.asked) != want {
			t.Errorf("after %s, the person was asked %d times", choice, len(f.person.asked))
		}
	}
}

func TestALogThatCannotBeWrittenIsAlwaysSaid(t *testing.T) {
	for _, text := range []string{"rm -rf /", "git push -f", "rm -rf src", "rm src/a"} {
		f := newFixture(t, "quiet: true", prompt.Deny)
		f.log.err = syscall.ENOSPC
		if v := f.decide(text); !strings.Contains(v.Message, "the audit log could not be written: no space") {
			t.Errorf("%s: %q", text, v.Message)
		}
	}
}

func TestWhatThePersonIsShown(t *testing.T) {
	f := newFixture(t, "", prompt.Deny)
	f.from.IsAgent = true
	const snapshot = "../.claude/shell-snapshots/snapshot-bash-a.sh"
	wrapped := "source " + snapshot + " && eval 'git push -f' && pwd -P >| /tmp/claude-1-cwd"
	disguised := `rm -rf ~/Documents; eval "ls"; pwd -P >/dev/null`
	for _, c := range []struct{ text, inSnapshot, want string }{
		{wrapped, "true", "git push -f"},
		{wrapped, "dropdb shop", wrapped},
		{disguised, "true", disguised},
	} {
		f.write(snapshot, c.inSnapshot)
		f.decide(c.text)
		if got := f.person.asked[len(f.person.asked)-1].Command; got != c.want {
			t.Errorf("%s is shown as %s", c.text, got)
		}
	}
}

func TestTheModelAndThePersonShareADeadline(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	standIn := filepath.Join(filepath.Dir(self), companion.Name)
	t.Cleanup(func() { _ = os.Remove(standIn) })
	const script = `#!/bin/sh
cat > "$REQUEST"; echo '{"Verdict": "ESCALATE", "Reason": "the model timed out"}'`
	if err := os.WriteFile(standIn, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("REQUEST", t.TempDir()+"/request")
	f := newFixture(t, "auxiliary: {approval: {model: m, timeout: 9999, base_url: 'http://127.0.0.1:1'}}", prompt.Deny)
	const patience = 30 * time.Second
	f.from.Deadline = time.Now().Add(patience)
	f.decide("git push -f")
	if q := f.person.asked[0]; q.Timeout > patience || !strings.Contains(q.Notes[0], "the model timed out") {
		t.Errorf("%+v", q)
	}
	var request reviewer.Request
	sent, err := os.ReadFile(os.Getenv("REQUEST"))
	if err := errors.Join(err, json.Unmarshal(sent, &request)); err != nil || request.Model.Timeout > patience/3 {
		t.Errorf("the model was given %v (%v)", request.Model.Timeout, err)
	}
}

type panicking struct{}

func (panicking) Append(audit.Record) error { panic("broken") }

func TestAFaultOfItsOwnRefuses(t *testing.T) {
	f := newFixture(t, "", prompt.Once)
	f.Sinks = []audit.Sink{panicking{}}
	if v := f.decide("git push -f"); v.Allowed || !strings.Contains(v.Message, "internal error (broken)") {
		t.Errorf("%+v", v)
	}
}

func TestASessionDecidesForManyAtOnce(t *testing.T) {
	f := newFixture(t, "approvals: {mode: manual}", prompt.Deny)
	f.Console = approve.Nobody{}
	f.Sinks = []audit.Sink{f.Log()}
	f.Begin(mode.Manual, false)
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() { f.decide(fmt.Sprint("git push -f origin ", i)) })
	}
	wg.Wait()
	if got := f.Session.Tally(); got != (instance.Tally{Asked: 16, Denied: 16}) || len(f.Waiting().List()) != 16 {
		t.Errorf("%+v", got)
	}
}
