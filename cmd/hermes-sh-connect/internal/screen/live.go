package screen

import (
	"fmt"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file keeps a view up to date with sessions that are running.

// lookEvery is how often the store is looked at, which takes no more than the listing of some folders.
const lookEvery = 250 * time.Millisecond

// content is what a view shows.
type content struct {
	view     review.View
	sections []review.Section
	// session and report are nil for the overview.
	session *journal.Session
	report  *review.Report
	// fingerprint is that of the store before it was read.
	fingerprint string
}

// wanted says what to read.
type wanted struct {
	// id is that of the session, or empty for the overview.
	id     string
	isFull bool
}

func (s *screen) read(w wanted) (c content, err error) {
	c = content{fingerprint: s.fingerprint(w.id)}
	sources := s.guard.ReviewSources()
	if w.id == "" {
		c.view, err = review.OverviewOf(sources)
		c.sections = c.view.Sections()
		if err != nil {
			failure := review.Row{Label: "error", Text: display.Line(err.Error(), 2000), Tone: review.Bad}
			c.sections = append(c.sections, review.Section{Title: "Not read", Rows: []review.Row{failure}})
		}
		return c, nil
	}
	if c.session, err = s.guard.Journal().Load(w.id); err != nil {
		return c, err
	}
	if c.report, err = review.Of(c.session, sources); err != nil {
		return c, err
	}
	c.report.IsFull = w.isFull
	c.report.FindProcesses()
	c.view, c.sections = c.report, c.report.Sections()
	return c, nil
}

// fingerprint changes when there is something new to show of a session, or with "", of any.
func (s *screen) fingerprint(id string) string {
	sessions := s.guard.Journal()
	running := sessions.Running()
	text := fmt.Sprint(running, sessions.UndosBegun())
	for _, request := range s.guard.Waiting().List() {
		text += request.ID
	}
	if id != "" {
		return text + sessions.Fingerprint(id)
	}
	ids, _ := sessions.IDs() // The overview says what cannot be read.
	for _, r := range running {
		text += sessions.Fingerprint(r.Session)
	}
	return fmt.Sprint(text, len(ids))
}

// follow shows what is new, for as long as the program runs.
func (s *screen) follow() {
	for pause := lookEvery; ; {
		time.Sleep(pause)
		var w wanted
		var shown string
		s.app.QueueUpdate(func() { w, shown = s.wanted, s.content.fingerprint })
		began := time.Now()
		if s.fingerprint(w.id) != shown {
			c, err := s.read(w)
			s.app.QueueUpdateDraw(func() {
				// The person may have gone on to something else.
				if s.wanted == w && s.content.fingerprint == shown {
					s.show(c, err)
				}
			})
		}
		// A huge session must not keep a processor busy.
		pause = max(lookEvery, time.Since(began))
	}
}
