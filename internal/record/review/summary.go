package review

import (
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// Summary is a line of `sessions`.
type Summary struct {
	ID       string    `json:"id"`
	Agent    string    `json:"agent"`
	Project  string    `json:"project"`
	Start    time.Time `json:"start"`
	End      time.Time `json:"end,omitzero"`
	Commands int       `json:"commands"`
	Refusals int       `json:"refusals"`
	Changed  int       `json:"changed_files"`
}

// Summarizer returns a function that sums up a session of [journal.Store.List]. What all
// sessions share is read only once.
func Summarizer(sources Sources) func(*journal.Session) (Summary, error) {
	checkpoints := sync.OnceValues(checkpoint.In(sources.Store).All)
	return func(listed *journal.Session) (Summary, error) {
		session := *listed // Its changes need not outlast this call.
		if err := session.ReadChanges(); err != nil {
			return Summary{}, err
		}
		r := timelineOf(&session, session.Changes(), resource.Reports{}, sources, nil)
		err := r.addForeseen(checkpoints)
		return r.Summary(), err
	}
}

// Summary counts what is in the report.
func (r *Report) Summary() Summary {
	s := Summary{ID: r.Session, Agent: r.Agent, Project: r.Project, Start: r.Start, End: r.End}
	for _, c := range r.Commands {
		if c.Within == "" && !c.IsEdit && !c.IsHousekeeping {
			s.Commands++
		}
		if c.Verdict != audit.Allowed {
			s.Refusals++
		}
	}
	for _, c := range r.Changes {
		if !c.Folder {
			s.Changed++
		}
	}
	return s
}

// Length says how long the session lasted.
func (s Summary) Length() string {
	if s.End.IsZero() {
		return "running"
	}
	return s.End.Sub(s.Start).Round(time.Second).String()
}
