package review

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// addForeseen gives the commands of which the journal knows no path the targets of their checkpoints.
func (r *Report) addForeseen(checkpoints func() (checkpoint.History, error)) error {
	isOnlyForeseen := func(c *Command) bool {
		return c.Unwatched && c.Checkpoint != "" && !r.session.History.Knows(cmp.Or(c.Within, c.ID))
	}
	if !slices.ContainsFunc(r.Commands, isOnlyForeseen) {
		return nil
	}
	history, err := checkpoints()
	steps := map[string]checkpoint.Step{}
	for _, c := range history {
		for _, step := range c.Steps {
			steps[step.ID] = step
		}
	}
	for _, c := range r.Commands {
		if !isOnlyForeseen(c) {
			continue
		}
		step := steps[c.Checkpoint]
		c.Undone = r.standings[c.ID] == journal.WhollyUndone
		changes, failure := r.changesOf(step, c.Undone)
		err = errors.Join(err, failure)
		c.Changes = append(c.Changes, changes...)
		for _, change := range changes {
			if _, listed := r.heldIn[change.Path]; !listed && r.session.History.FirstTouched(change.Path) == 0 {
				r.heldIn[change.Path] = step
				r.Changes = append(r.Changes, change)
			}
		}
	}
	slices.SortFunc(r.Changes, byPath)
	return err
}

// foreseen tells from a target, and from the disk as it is now, what a command did to it.
func foreseen(target checkpoint.Target, step checkpoint.Step, isUndone bool) (c journal.Change, isChange bool) {
	c = journal.Change{Path: target.Path, Kind: journal.Modified, Saved: true}
	now, err := os.Lstat(target.Path)
	switch {
	case err != nil && target.Absent:
		return c, false
	case err != nil, isUndone && target.Deleted:
		c.Kind = journal.Deleted
	case target.Absent:
		c.Kind = journal.Created
		c.Folder = now.IsDir()
	}
	for _, u := range step.Unsaved {
		if paths.Within(u.Path, target.Path) {
			c.Saved = false
			c.Reason = "it was not saved: " + u.Reason
		}
	}
	return c, true
}

func byPath(a, b journal.Change) int { return files.ComparePaths(a.Path, b.Path) }

// changesOf returns one for each file of a step's targets.
func (r *Report) changesOf(step checkpoint.Step, isUndone bool) (changes []journal.Change, err error) {
	for _, target := range step.Targets {
		held, failure := checkpoint.In(r.sources.Store).Files(step, target.Path)
		err = errors.Join(err, failure)
		if len(held) == 0 {
			held = []string{target.Path}
		}
		for _, target.Path = range held {
			if change, isChange := foreseen(target, step, isUndone); isChange {
				changes = append(changes, change)
			}
		}
	}
	return changes, err
}
