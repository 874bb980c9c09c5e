package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/processes"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// sessions returns all that can be read, and warns of the others.
func (in *invocation) sessions() []*journal.Session {
	voice.WarnOfAll(in.guard.Settle("", in.at))
	all, err := in.guard.Journal().List()
	warnOf(err)
	return all
}

// latestSession returns the one of this project that is latest by some time, or nil. One
// whose time is zero does not count, and a lone command does only where there is no other session.
func (in *invocation) latestSession(timeOf func(*journal.Session) time.Time) *journal.Session {
	here, _ := in.sessionsHere()
	latestOf := func(isLone bool) (latest *journal.Session) {
		var at time.Time
		for _, s := range here {
			if s.IsLone != isLone {
				continue
			}
			if last := timeOf(s); last.After(at) {
				latest, at = s, last
			}
		}
		return latest
	}
	if latest := latestOf(false); latest != nil {
		return latest
	}
	return latestOf(true)
}

func sessions(in *invocation) error {
	if in.Verb == cmdline.Stop {
		return stopSession(in)
	}
	return listSessions(in)
}

// stopGrace is how long a process has to end by itself.
const stopGrace = 5 * time.Second

func stopSession(in *invocation) error {
	session, err := in.loadSession(cmp.Or(in.Operand(0), cmdline.Latest), review.LastNews)
	if err != nil {
		return err
	}
	if !processes.CanBeFound() {
		return errors.New("a session's processes can be found only on Linux")
	}
	ended, err := processes.Family{ID: session.ID, Joined: session.Joined}.Stop(stopGrace)
	if in.JSON {
		return errors.Join(printJSON(append([]processes.Process{}, ended...)), err)
	}
	for _, p := range ended {
		fmt.Println("ended", display.Line(p.String(), 200))
	}
	if len(ended) == 0 && err == nil {
		fmt.Printf("no process of session %s was found running\n", session.ID)
	}
	return err
}

func listSessions(in *invocation) error {
	var sessions []*journal.Session
	elsewhere := 0
	if in.All {
		sessions = in.sessions()
	} else {
		sessions, elsewhere = in.sessionsHere()
	}
	var ids []string
	for _, s := range sessions {
		ids = append(ids, s.ID)
	}
	summaries, err := review.NewSummarizer(in.guard.ReviewSources()).SumUp(ids)
	warnOf(err)
	var rows [][]string
	for _, s := range summaries {
		rows = append(rows, []string{
			s.ID, cmp.Or(s.Agent, "a shell"), display.Ago(s.Start), s.Length(),
			fmt.Sprint(s.Commands), fmt.Sprint(s.Refusals), fmt.Sprint(s.Changed), cmp.Or(s.Worst(), "-"), s.Project,
		})
	}
	heading := []string{"ID", "AGENT", "BEGAN", "LASTED", "COMMANDS", "REFUSED", "FILES", "ATTENTION", "PROJECT"}
	err = printList(in, summaries, heading, rows,
		"no sessions here; `hermes-sh run -- AGENT` starts one, and --all lists every project's")
	if elsewhere > 0 && !in.JSON {
		fmt.Printf("these are of %s; the other worktrees have %d more, which --all lists\n",
			display.Text(in.at.Project), elsewhere)
	}
	return err
}

var errNoSession = errors.New("no session has done anything in this project; " +
	"`hermes-sh sessions --all` lists every project's")

// sessionID returns an id as it is, or the one that [cmdline.Latest] stands for.
func (in *invocation) sessionID(id string, timeOf func(*journal.Session) time.Time) (string, error) {
	if id != cmdline.Latest {
		return id, nil
	}
	latest := in.latestSession(timeOf)
	if latest == nil {
		return "", errNoSession
	}
	return latest.ID, nil
}

func (in *invocation) loadSession(id string, timeOf func(*journal.Session) time.Time) (*journal.Session, error) {
	if id != cmdline.Latest {
		voice.WarnOfAll(in.guard.Settle(id, in.at))
		return in.guard.Journal().Load(id)
	}
	latest := in.latestSession(timeOf)
	if latest == nil {
		return nil, errNoSession
	}
	return latest, in.guard.Journal().Complete(latest)
}
