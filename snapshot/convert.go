package snapshot

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
)

// This package's types are a promise to other programs, and the engine's are free to change.
// The functions here carry values from one to the other.

func convertEach[From, To any](list []From, convert func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

func targetOf(t checkpoint.Target) Target { return Target(t) }

func (t Target) forEngine() checkpoint.Target { return checkpoint.Target(t) }

func unsavedOf(u files.Unsaved) Unsaved { return Unsaved(u) }

func (u Unsaved) forEngine() files.Unsaved { return files.Unsaved(u) }

func (r Request) forEngine() checkpoint.Request {
	repositories := append([]string{r.Repository}, r.Repositories...)
	return checkpoint.Request{
		Command:      r.Command,
		Dir:          r.Dir,
		Project:      r.Project,
		Turn:         r.Turn,
		Session:      r.Session,
		Targets:      convertEach(r.Targets, Target.forEngine),
		Repositories: slices.DeleteFunc(repositories, func(root string) bool { return root == "" }),
		Approved:     r.Approved,
	}
}

func stepOf(s checkpoint.Step) Step {
	return Step{
		ID:          s.ID,
		Time:        s.Time,
		Cause:       Cause(s.Cause),
		Command:     s.Command,
		Dir:         s.Dir,
		Approved:    s.Approved,
		Whole:       s.Whole,
		Shrunk:      s.Shrunk,
		Session:     s.Session,
		Targets:     convertEach(s.Targets, targetOf),
		Unsaved:     convertEach(s.Unsaved, unsavedOf),
		Rebuildable: s.Rebuildable,
		stored:      s,
	}
}

// forEngine keeps what the caller has changed in the step.
func (s Step) forEngine() checkpoint.Step {
	step := s.stored
	step.ID = s.ID
	step.Time = s.Time
	step.Cause = checkpoint.Cause(s.Cause)
	step.Command = s.Command
	step.Dir = s.Dir
	step.Approved = s.Approved
	step.Whole = s.Whole
	step.Shrunk = s.Shrunk
	step.Session = s.Session
	step.Targets = convertEach(s.Targets, Target.forEngine)
	step.Unsaved = convertEach(s.Unsaved, Unsaved.forEngine)
	step.Rebuildable = s.Rebuildable
	return step
}

func checkpointOf(c checkpoint.Checkpoint) Checkpoint {
	return Checkpoint{ID: c.ID, Project: c.Project, Steps: convertEach(c.Steps, stepOf), Inactive: c.Inactive, stored: c}
}

// forEngine keeps what the caller has changed in the checkpoint.
func (c Checkpoint) forEngine() checkpoint.Checkpoint {
	changed := c.stored
	changed.ID = c.ID
	changed.Project = c.Project
	changed.Steps = convertEach(c.Steps, Step.forEngine)
	changed.Inactive = c.Inactive
	return changed
}

func (h History) forEngine() checkpoint.History { return convertEach(h, Checkpoint.forEngine) }
