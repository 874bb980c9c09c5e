package undo

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/plan"
)

// This file reads what checkpoints and a session's scan know.

// readPast returns what the request's checkpoints know, and those of its commands that no gate saw.
func (p *Plan) readPast() (scan plan.Scan, err error) {
	if p.Past == nil {
		p.Past, err = p.pastOfUnwatched(checkpoint.In(p.store.Store))
	}
	if p.Past == nil || err != nil {
		return scan, err
	}
	return scanOf(p.Past), nil
}

// readUnseen returns what something else changed in the course of the session, if all of that is taken back.
func (p *Plan) readUnseen() (scan plan.Scan, err error) {
	if p.Command != "" || len(p.Commands) > 0 || p.Session.ID == "" || p.Session.Undo != nil {
		return scan, nil
	}
	checkpoints := checkpoint.In(p.store.Store)
	unseen, failure := checkpoints.Unseen(p.Session.ID, p.store.IsKnownWork(p.Session))
	if len(unseen.Targets) > 0 {
		past, err := checkpoints.PastOfScan(unseen)
		if err != nil {
			return scan, err
		}
		scan = scanOf(past)
		scan.Lost = slices.DeleteFunc(scan.Lost, func(u files.Unsaved) bool { return !p.options().IsSelected(u.Path) })
	}
	if failure != nil {
		reason := "what something else changed there is not known: " + failure.Error()
		scan.Lost = append(scan.Lost, files.Unsaved{Path: unseen.Dir, Reason: reason})
	}
	return scan, nil
}

func scanOf(past *checkpoint.Past) plan.Scan {
	return plan.Scan{
		Paths: past.Paths, Lost: past.Lost, Kept: past.Kept, Rebuildable: past.Rebuildable, ConflictAt: past.ConflictAt,
	}
}

// pastOfUnwatched returns nil if a gate saw all the commands that are meant.
func (p *Plan) pastOfUnwatched(checkpoints *checkpoint.Store) (*checkpoint.Past, error) {
	undoing := checkpoint.Undoing{Steps: slices.Clone(p.Steps), Only: p.Paths, Ended: p.Session.Ended, Force: p.Force}
	for _, c := range p.chosenCommands(p.isChosen) {
		if c.Unwatched && c.Checkpoint != "" {
			undoing.Steps = append(undoing.Steps, c.Checkpoint)
			if p.Session.History.Knows(cmp.Or(c.Within, c.ID)) {
				undoing.Recorded = append(undoing.Recorded, c.Checkpoint)
			}
		}
	}
	if len(undoing.Steps) == 0 {
		return nil, nil
	}
	all, err := checkpoints.All()
	if err != nil {
		return nil, err
	}
	past, err := checkpoints.PastOf(all, undoing)
	if errors.Is(err, checkpoint.ErrNotFound) && len(undoing.Recorded) == len(undoing.Steps) {
		return nil, nil
	}
	return past, err
}

// dropNeedlessGitCommands leaves out the way back for a repository whose own files go back.
func (p *Plan) dropNeedlessGitCommands() {
	if p.Past == nil {
		return
	}
	p.Past.Git = slices.DeleteFunc(p.Past.Git, func(argv []string) bool {
		return slices.ContainsFunc(p.Repositories, func(root string) bool { return slices.Contains(argv, root) })
	})
}
