package review

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// Summary is a session in one row.
type Summary struct {
	ID      string `json:"id"`
	Agent   string `json:"agent"`
	Project string `json:"project"`
	// Branch is the one that was checked out there when the session was last active.
	Branch string `json:"branch,omitempty"`
	// Prompt is its first, if the agent's hook has told of any. Otherwise FirstCommand is set.
	Prompt       string    `json:"prompt,omitempty"`
	FirstCommand string    `json:"first_command,omitempty"`
	Start        time.Time `json:"start"`
	// End is zero while it is running.
	End      time.Time `json:"end,omitzero"`
	Commands int       `json:"commands"`
	Refusals int       `json:"refusals"`
	Changed  int       `json:"changed_files"`
	// Attention has what its review lists first, the worst on top.
	Attention []Concern `json:"attention"`
}

// Concern is a row of what needs attention.
type Concern struct {
	Label string `json:"label"`
	Text  string `json:"text"`
	Note  string `json:"note,omitempty"`
	// Request is the id of a question that waits.
	Request string `json:"request,omitempty"`
}

func (c Concern) String() string {
	return c.Label + ": " + Row{Text: c.Text, Note: c.Note}.textWithNote()
}

// gravest has the labels of attention, the worst first. What is not among them comes last.
var gravest = []string{
	labelLostData, labelSecret, labelNotSaved, labelWaits,
	labelLasting, labelRemote, labelEnded, labelGrew, labelDeleted,
	string(audit.Blocked), labelOutside, labelNotByAgent, string(audit.Denied), labelKeptFailing,
}

func (c Concern) gravity() int {
	if i := slices.Index(gravest, c.Label); i >= 0 {
		return len(gravest) - i
	}
	return 0
}

// counts returns a summary with only those.
func (r *Report) counts() Summary {
	s := Summary{ID: r.Session, Agent: r.Agent, Project: r.Project, Start: r.Start, End: r.End}
	for _, c := range r.Commands {
		if c.Within == "" && !c.IsEdit && !c.IsHousekeeping {
			s.Commands++
			s.FirstCommand = cmp.Or(s.FirstCommand, display.Line(c.Text, 200))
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

// Summary sums the report up.
func (r *Report) Summary() Summary {
	s := r.counts()
	if len(r.Prompts) > 0 {
		s.Prompt, s.FirstCommand = r.Prompts[0].Text, ""
	}
	if worktree, isInGit := gitwork.WorktreeAt(r.Project); isInGit {
		s.Branch = worktree.BranchAt(cmp.Or(r.End, time.Now()))
	}
	s.Attention = []Concern{}
	for _, row := range r.attention() {
		if row.Tone == Notable || row.Tone == Bad {
			s.Attention = append(s.Attention, Concern{row.Label, display.Line(row.Text, 200), row.Note, row.Request})
		}
	}
	slices.SortStableFunc(s.Attention, func(a, b Concern) int { return b.gravity() - a.gravity() })
	return s
}

// Length says how long the session lasted.
func (s Summary) Length() string {
	if s.End.IsZero() {
		return "running"
	}
	return s.End.Sub(s.Start).Round(time.Second).String()
}

// Worst names what most needs attention, and counts the rest. It is empty if nothing does.
func (s Summary) Worst() string {
	switch len(s.Attention) {
	case 0:
		return ""
	case 1:
		return s.Attention[0].Label
	}
	return fmt.Sprintf("%s, and %d more", s.Attention[0].Label, len(s.Attention)-1)
}

// isWorse orders sessions by what needs attention, and then the latest first.
func isWorse(a, b Summary) int {
	return cmp.Or(
		slices.CompareFunc(b.Attention, a.Attention, func(b, a Concern) int { return b.gravity() - a.gravity() }),
		b.Start.Compare(a.Start),
	)
}
