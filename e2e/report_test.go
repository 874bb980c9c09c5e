package e2e

import "encoding/json"

// These are the JSON of `sessions` and `review`, as another program would read it.

type sessionSummary struct {
	ID, Agent, Project string
	Commands, Refusals int
	Changed            int `json:"changed_files"`
}

type change struct {
	Path, Kind, From string
	Saved            bool
}

type reportedCommand struct {
	ID, Command, Verdict, Whole     string
	Status                          *int
	Unwatched, Undone, Housekeeping bool
	Changes                         []change
}

type report struct {
	Session, Agent string
	Commands       []reportedCommand
	Changes        []change
	NotCovered     []string `json:"not_covered"`
}

func (w *world) sessions() (all []sessionSummary) {
	w.Helper()
	w.must(json.Unmarshal([]byte(w.hermes("sessions", "--json").is(0).stdout), &all))
	return all
}

func (w *world) review(id ...string) (r report) {
	w.Helper()
	w.must(json.Unmarshal([]byte(w.hermes(append([]string{"review", "--json"}, id...)...).is(0).stdout), &r))
	return r
}
