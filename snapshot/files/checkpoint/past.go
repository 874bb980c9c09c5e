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
	// Kept lists the newer files that a rollback leaves on purpose.
	Kept []files.Unsaved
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

	// recorded is as in [Undoing].
	recorded []string
	// chosen are the steps that are taken back, oldest first, and later are those that stay. Both are empty
	// if nothing counts as a conflict. ended is as in [Undoing].
	chosen, later []Step
	ended         time.Time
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
				later := slices.DeleteFunc(slices.Clone(other.Steps), func(o Step) bool {
					return o.Time.Before(step.Time)
				})
				if other.ID != c.ID && (other.Project != c.Project || other.unfinished) {
					continue
				}
				steps = append(steps, later...)
				isWhollyLater := len(later) == len(other.Steps)
				if isWhollyLater && len(only) == 0 && !other.Inactive {
					past.Undone = append(past.Undone, other.ID)
				}
			}
			past.TargetsOnly = c.Project != "" && step.Cause == BeforeCommand && !step.Whole
			if past.TargetsOnly && len(only) == 0 && s.hasShrunk(c, h) {
				past.Lost = []files.Unsaved{
					{
						Path:   c.Project,
						Reason: "its other files gave way to newer checkpoints, and stay as they are now",
					},
				}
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
	// Recorded are those among them whose paths a session has on record. Only the rest of what they know is recalled.
	Recorded []string
	// Only, if not empty, limits it to what lies within these absolute paths.
	Only []string
	// Ended, if not zero, is when they were over. What has changed since is a conflict,
	// and so is what a later command hit.
	Ended time.Time
	// Force takes back conflicts too.
	Force bool
}

// PastOf returns how things were that some commands hit, and nothing else.
func (s *Store) PastOf(h History, u Undoing) (_ *Past, err error) {
	if len(u.Steps) == 0 {
		if u.Steps, err = h.stepsOfTurns(u.Turns); err != nil {
			return nil, err
		}
	}
	past := &Past{Cause: BeforeUndo, recorded: u.Recorded}
	var steps, others []Step
	for _, c := range h {
		before := len(steps)
		for _, step := range c.Steps {
			if slices.Contains(u.Steps, step.ID) {
				steps = append(steps, step)
				past.Project = c.Project
			} else if !c.Inactive && step.Cause == BeforeCommand && step.HitsAnything() {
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
	err = s.recall(past, steps, u.Only)
	if !u.Force {
		past.chosen = steps
		past.later = slices.DeleteFunc(others, func(o Step) bool { return o.Time.Before(past.Step.Time) })
		past.ended = u.Ended
	}
	return past, err
}

// HitsAnything reports whether the step's command names a path or a repository that it changes.
func (step Step) HitsAnything() bool { return len(step.Targets)+len(step.git) > 0 }

// ConflictAt says why what is at a path now is someone's later work, or returns "".
func (past *Past) ConflictAt(path string, now disk.Info) (reason string) {
	if !now.Exists() {
		return ""
	}
	if !past.ended.IsZero() && now.Changed > past.ended.UnixNano() {
		reason = "it has been changed since"
	}
	if now.Kind != disk.Folder && past.isWrittenLongAfter(path, now) {
		reason = "it has been changed since"
	}
	for _, step := range past.later {
		if step.hits(path) {
			reason = "a later command changed it too: " + step.ID
		}
	}
	return reason
}

// CanBeUndone reports whether the checkpoint is that of a turn which changed something, and still stands.
func (c Checkpoint) CanBeUndone() bool {
	isStanding := !c.Inactive && !c.unfinished
	return isStanding && c.Steps[0].Cause != BeforeUndo && slices.ContainsFunc(c.Steps, Step.HitsAnything)
}

// stepsOfTurns returns the ids of the steps of the last n turns that can be undone.
func (h History) stepsOfTurns(n int) (ids []string, err error) {
	turns := slices.DeleteFunc(slices.Clone(h), func(c Checkpoint) bool { return !c.CanBeUndone() })
	if n < 1 || n > len(turns) {
		return nil, fmt.Errorf("%w: the number of turns that can be undone is %d", ErrNotFound, len(turns))
	}
	for _, c := range turns[:n] {
		for _, step := range c.Steps {
			ids = append(ids, step.ID)
		}
	}
	return ids, nil
}

func (step Step) hits(path string) bool {
	return slices.ContainsFunc(step.Targets, func(t Target) bool { return paths.Within(path, t.Path) })
}

// isWrittenLongAfter reports whether a file is too new to be the work of the last command that hit it.
func (past *Past) isWrittenLongAfter(path string, now disk.Info) bool {
	for _, step := range slices.Backward(past.chosen) {
		if step.hits(path) {
			return now.Modified > step.Time.Add(files.UnseenEndGrace).UnixNano()
		}
	}
	return false
}

// IsRecorded reports whether a session has the paths of some of the steps on record.
func (past *Past) IsRecorded() bool { return len(past.recorded) > 0 }

// HitsRepository reports whether the step's command may change some branch, index or stash.
func (step Step) HitsRepository() bool { return len(step.git) > 0 }
