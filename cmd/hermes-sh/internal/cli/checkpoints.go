package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/keep"
)

func checkpoints(in *invocation) error {
	switch in.Verb {
	case cmdline.Status:
		return storeStatus(in)
	case cmdline.Prune:
		return prune(in)
	case cmdline.Verify:
		return verifyStore(in)
	case cmdline.Repair:
		return repair(in)
	case cmdline.Forget:
		return forget(in)
	case cmdline.Export:
		return exportSaved(in)
	case cmdline.Clear:
		if err := in.confirm("Delete the checkpoints and the journal of every project?"); err != nil {
			return err
		}
		return keep.Clear(in.store())
	}
	return listCheckpoints(in)
}

type checkpointReport struct {
	// Number is what rollback takes here; other projects' checkpoints have none.
	Number  int          `json:"number,omitempty"`
	ID      string       `json:"id"`
	Project string       `json:"project"`
	Time    time.Time    `json:"time"`
	Command string       `json:"command"`
	Active  bool         `json:"active"`
	Steps   []stepReport `json:"steps"`
}

type stepReport struct {
	ID string `json:"id"`
	checkpoint.Step
}

func listCheckpoints(in *invocation) error {
	checkpoints := in.checkpoints()
	history, err := checkpoints.List(in.at.Dir, in.at.Project)
	numbers := map[string]int{}
	for i, c := range history {
		numbers[c.ID] = i + 1
	}
	if in.All && err == nil {
		history, err = checkpoints.All()
	}
	if err != nil {
		return err
	}
	reports, rows := []checkpointReport{}, [][]string{}
	for _, c := range history {
		r := checkpointReport{numbers[c.ID], c.ID, c.Project, c.Steps[0].Time, c.Steps[0].Command, !c.Inactive, nil}
		for i, step := range c.Steps {
			number := ""
			changed := in.changed(step)
			r.Steps = append(r.Steps, stepReport{step.ID, step})
			if i == 0 && r.Number > 0 {
				number = fmt.Sprint(r.Number)
			}
			if c.Inactive {
				changed += " (undone, inactive)"
			}
			rows = append(rows, []string{
				number, step.ID, display.Ago(step.Time), display.Line(step.Command, 60), changed,
			})
		}
		reports = append(reports, r)
	}
	return printList(in, reports, []string{"N", "ID", "WHEN", "BEFORE", "CHANGED"}, rows, "no checkpoints here")
}

func (in *invocation) changed(step checkpoint.Step) string {
	var names []string
	for _, t := range step.Targets {
		if !t.Absent {
			names = append(names, in.short(t.Path))
		}
	}
	if len(names) > 3 {
		names = append(names[:3], fmt.Sprintf("and %d more", len(names)-3))
	}
	text := strings.Join(names, ", ")
	if len(step.Rebuildable) > 0 {
		text += " (rebuildable output left out)"
	}
	if len(step.Unsaved) > 0 {
		text += fmt.Sprintf(" (%d not saved)", len(step.Unsaved))
	}
	return text
}
