package review

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// Overview has each session, in any project, that is running or has not been reviewed. The worst is first.
// Its JSON is what `review --all --json` prints.
type Overview []Summary

// OverviewOf sums up a store. A session that cannot be read is left out, and named in the error.
func OverviewOf(sources Sources) (Overview, error) {
	s := NewSummarizer(sources)
	ids, err := s.sessions.IDs()
	isAsking := map[string]bool{}
	for _, request := range s.waiting() {
		isAsking[request.Session] = true
	}
	isDue := map[string]bool{}
	ids = slices.DeleteFunc(ids, func(id string) bool {
		isDue[id] = isAsking[id] || !s.sessions.IsReviewed(id)
		return !isDue[id] && !s.running[id]
	})
	all, failure := s.SumUp(ids)
	all = slices.DeleteFunc(all, func(one Summary) bool {
		// A person's shell is news only if something has happened in it.
		isIdleShell := one.Agent == "" && one.Changed+len(one.Attention) == 0
		return isIdleShell || !isDue[one.ID] && !one.End.IsZero()
	})
	slices.SortFunc(all, isWorse)
	return all, errors.Join(err, failure)
}

// NeedingAttention returns the sessions that do.
func (o Overview) NeedingAttention() Overview {
	return slices.DeleteFunc(slices.Clone(o), func(s Summary) bool { return len(s.Attention) == 0 })
}

// Heading returns the two lines that open the overview.
func (o Overview) Heading() (title, counts string) {
	running := 0
	for _, s := range o {
		if s.End.IsZero() {
			running++
		}
	}
	counts = fmt.Sprintf("%s, %d running, %d with something that needs attention",
		display.Count(len(o), "session"), running, len(o.NeedingAttention()))
	return "the sessions of all projects that are running or have not been reviewed", counts
}

// mostConcerns is how many of one session's the overview shows.
const mostConcerns = 3

// Sections has a row for each session, with rows beneath it for what it was asked and for what needs attention.
func (o Overview) Sections() []Section {
	var needy, others []Row
	home := project.Real(config.UserHome())
	for _, s := range o {
		if len(s.Attention) > 0 {
			needy = append(needy, s.rows(home)...)
		} else {
			others = append(others, s.rows(home)...)
		}
	}
	return []Section{{"Needs attention", needy}, {"The others", others}}
}

func (s Summary) rows(home string) []Row {
	where := cmp.Or(s.Project, "no project")
	if paths.Beneath(where, home) {
		where = "~" + where[len(home):]
	}
	if s.Branch != "" {
		where += " on " + s.Branch
	}
	state := "running"
	if !s.End.IsZero() {
		state = "ended " + display.Ago(s.End)
	}
	rows := []Row{
		{
			Label: s.ID,
			Text:  display.Line(cmp.Or(s.Agent, "a shell")+" in "+where, maxCommand),
			Note:  state,
			Tone:  Heading,
		},
	}
	if s.Prompt != "" {
		rows = append(rows, Row{Label: "first prompt", Text: display.Line(s.Prompt, 120)})
	} else if s.FirstCommand != "" {
		rows = append(rows, Row{Label: "first command", Text: display.Line(s.FirstCommand, 120)})
	}
	left := 0
	for i, c := range s.Attention {
		// A question is never left out, since it can be answered here.
		if i >= mostConcerns && c.Request == "" {
			left++
			continue
		}
		row := Row{Label: c.Label, Text: c.Text, Note: c.Note, Tone: Notable, Request: c.Request}
		if c.gravity() >= (Concern{Label: labelLasting}).gravity() {
			row.Tone = Bad
		}
		rows = append(rows, row)
	}
	if left > 0 {
		rows = append(rows, Row{Text: fmt.Sprintf("and %d more", left)})
	}
	for i := range rows {
		rows[i].Session = s.ID
	}
	return rows
}

// WriteText writes the overview as plain text.
func (o Overview) WriteText(w io.Writer) error {
	if len(o) == 0 {
		_, err := fmt.Fprintln(w,
			"no session is running, and all have been reviewed; `hermes-sh sessions --all` lists them")
		return err
	}
	out := bufio.NewWriter(w)
	writeSections(out, display.ColumnsOf(w), o)
	fmt.Fprint(out, "\nto see one:            hermes-sh review ID\nto see who did what:   hermes-sh blame PATH\n")
	return out.Flush()
}

// WritePage writes the overview, and after it the review of each session, as one page like that of [Report.WritePage].
func (o Overview) WritePage(w io.Writer, sources Sources) error {
	p := &page{Writer: bufio.NewWriter(w)}
	p.head(o)
	p.add(o)
	shared := shareOf(sources)
	for _, s := range o {
		session, err := shared.sessions.Timeline(s.ID)
		if err == nil {
			err = shared.complete(session)
		}
		if err != nil {
			return err
		}
		r, err := shared.wholeReportOn(session)
		if err != nil {
			return err
		}
		r.FindProcesses()
		if err := p.addReport(r); err != nil {
			return err
		}
	}
	return p.Flush()
}
