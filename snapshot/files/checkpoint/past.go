package checkpoint

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// Past is what some steps know of how paths were. An undo or a rollback goes back to it.
type Past struct {
	// Step is the oldest of them, and Steps has the ids of all.
	Step  Step
	Steps []string
	Paths []files.Saved
	// Lost lists what cannot be brought back, and why.
	Lost []files.Unsaved
	// TargetsOnly says that a rollback's checkpoint does not hold the project's other files.
	TargetsOnly bool
	// Rebuildable lists the folders that were left out, and are still missing.
	Rebuildable []string
	// Git holds the commands that would also take back what happened to a
	// repository's branch, index or stash. They are never run.
	Git [][]string

	Project string
	// Cause says whether going back is a rollback or an undo.
	Cause Cause
	// Undone are the checkpoints that then become inactive.
	Undone []string

	// later are the steps that stay, and ended is as in [Undoing].
	later []Step
	ended time.Time
}

// Reactivated returns the checkpoints that count again once a rollback has been taken back.
func (past *Past) Reactivated() []string {
	if len(past.Undone) == 0 {
		return nil
	}
	return past.Step.undid
}

// ErrNotFound says that there is no such checkpoint.
var ErrNotFound = errors.New("no such checkpoint")

// PastAt returns what a rollback to the step with this id goes back to: the project's
// files as they were then, and whatever that and later commands destroyed.
// With only, it is limited to what lies within those absolute paths.
func (s *Store) PastAt(h History, id string, only []string) (*Past, error) {
	for _, c := range h {
		for _, step := range c.Steps {
			if step.ID != id {
				continue
			}
			past := &Past{Project: c.Project, Cause: BeforeRollback}
			var steps []Step
			for _, other := range h {
				later := slices.DeleteFunc(slices.Clone(other.Steps), func(o Step) bool { return o.Time.Before(step.Time) })
				if other.ID != c.ID && (other.Project != c.Project || other.unfinished) {
					continue
				}
				if steps = append(steps, later...); len(later) == len(other.Steps) && len(only) == 0 && !other.Inactive {
					past.Undone = append(past.Undone, other.ID)
				}
			}
			past.TargetsOnly = c.Project != "" && step.Cause == BeforeCommand && !step.Whole
			if past.TargetsOnly && len(only) == 0 && s.hasShrunk(c, h) {
				past.Lost = []files.Unsaved{{Path: c.Project, Reason: "its other files gave way to newer checkpoints, and stay as they are now"}}
			}
			return past, s.recall(past, steps, only)
		}
	}
	return nil, fmt.Errorf("%w: %s", ErrNotFound, id)
}

// hasShrunk reports whether a checkpoint once held its project's files. The first release
// left no mark of that, so there it is told by the checkpoint's place.
func (s *Store) hasShrunk(c Checkpoint, h History) bool {
	newer := 0
	for _, other := range h {
		if other.Project == c.Project && other.Time().After(c.Time()) {
			newer++
		}
	}
	return c.Steps[0].Shrunk || !c.Steps[0].Whole && newer >= s.MaxCheckpoints
}

// Undoing says which commands to take back.
type Undoing struct {
	// Steps are their ids. Without any, it is the last so many active Turns.
	Steps []string
	Turns int
	// Only, if not empty, limits it to what lies within these absolute paths.
	Only []string
	// Ended, if not zero, is when they were over. What has changed since is a conflict,
	// and so is what a later command hit.
	Ended time.Time
	// Force takes back conflicts too.
	Force bool
}

// PastOf returns how things were that some commands hit, and nothing else.
func (s *Store) PastOf(h History, u Undoing) (*Past, error) {
	if len(u.Steps) == 0 {
		return s.pastOfTurns(h, u.Turns, u.Only)
	}
	past := &Past{Cause: BeforeUndo}
	var steps, others []Step
	for _, c := range h {
		before := len(steps)
		for _, step := range c.Steps {
			if slices.Contains(u.Steps, step.ID) {
				steps = append(steps, step)
				past.Project = c.Project
			} else if !c.Inactive && step.Cause == BeforeCommand && step.hitsAnything() {
				others = append(others, step)
			}
		}
		leavesNone := len(others) == 0 || !strings.HasPrefix(others[len(others)-1].ID, c.ID)
		if len(steps) > before && leavesNone && len(u.Only) == 0 {
			past.Undone = append(past.Undone, c.ID)
		}
	}
	if len(steps) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrNotFound, u.Steps[0])
	}
	err := s.recall(past, steps, u.Only)
	if !u.Force {
		past.later = slices.DeleteFunc(others, func(o Step) bool { return o.Time.Before(past.Step.Time) })
		past.ended = u.Ended
	}
	return past, err
}

func (step Step) hitsAnything() bool { return len(step.Targets)+len(step.git) > 0 }

// ConflictAt says why what is at a path now is someone's later work, or returns "".
func (past *Past) ConflictAt(path string, now disk.Info) (reason string) {
	if !now.Exists() {
		return ""
	}
	if !past.ended.IsZero() && now.Changed > past.ended.UnixNano() {
		reason = "it has been changed since"
	}
	for _, step := range past.later {
		if slices.ContainsFunc(step.Targets, func(t Target) bool { return paths.Within(path, t.Path) }) {
			reason = "a later command changed it too: " + step.ID
		}
	}
	return reason
}

func (s *Store) pastOfTurns(h History, n int, only []string) (*Past, error) {
	turns := slices.DeleteFunc(slices.Clone(h), func(c Checkpoint) bool {
		return c.Inactive || c.unfinished || c.Steps[0].Cause == BeforeUndo || !slices.ContainsFunc(c.Steps, Step.hitsAnything)
	})
	if n < 1 || n > len(turns) {
		return nil, fmt.Errorf("%w: the number of turns that can be undone is %d", ErrNotFound, len(turns))
	}
	past := &Past{Project: turns[0].Project, Cause: BeforeUndo}
	var steps []Step
	for _, c := range turns[:n] {
		steps, past.Undone = append(steps, c.Steps...), append(past.Undone, c.ID)
	}
	if len(only) > 0 {
		past.Undone = nil
	}
	return past, s.recall(past, steps, only)
}
