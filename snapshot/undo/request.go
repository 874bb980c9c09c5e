package undo

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// Request says what to take back: a session or a part of it, a past, or both.
type Request struct {
	// Session may be nil.
	Session *journal.Session
	// Command is empty for all of the session's. With Since, those after it are meant too.
	Command string
	Since   bool
	// Commands are meant instead, if there are any.
	Commands []string
	// Steps are meant besides. They are those of checkpoints that no session knows of.
	Steps []string
	// LeavesAlone, if not nil, accepts the paths that are no part of the undo, such as an agent's own state.
	LeavesAlone func(path string) bool
	// Past may be nil. For the commands of a session that no gate saw, [Make] finds it by itself.
	Past *checkpoint.Past
	// IsRedo says that the session is an undo.
	IsRedo bool
	// Paths, if any, limit it to what lies within them.
	Paths []string
	// Force takes back what someone else has changed too, and what cannot be saved first.
	Force bool
	// Remote also takes back what is not on this machine.
	Remote bool
	// Open, if not nil, finds the session's resources again. Otherwise only files are taken back.
	Open resource.Opener
	// Merge keeps other people's later edits to a text file, where they are to other lines.
	// Those of the session's own later commands are kept in any case.
	Merge bool
}

// MeanTheSameAs has the request be about the turns of an earlier undo.
func (r *Request) MeanTheSameAs(sessions journal.Store, earlier journal.Undo) (err error) {
	ids := earlier.Sessions
	if len(ids) == 0 {
		ids = []string{earlier.Session}
	}
	parts := make([]*journal.Session, len(ids))
	for i, id := range ids {
		if parts[i], err = sessions.Load(id); err != nil {
			return err
		}
	}
	r.Commands, r.Steps = earlier.Commands, earlier.Steps
	r.Session, err = journal.Join(parts)
	return err
}

// chosenCommands returns those that are meant, with what they started.
func (p *Plan) chosenCommands(isChosen history.Choice) []*journal.Command {
	return slices.DeleteFunc(slices.Clone(p.Session.Commands), func(c *journal.Command) bool {
		return !isChosen(c.ID) && !isChosen(c.Within)
	})
}

// describe returns what the undo's own session says of it.
func (p *Plan) describe() journal.Undo {
	u := journal.Undo{
		Session: p.Session.ID, Command: p.Command, Since: p.Since, Commands: p.Commands, Steps: p.Steps,
		IsRedo: p.IsRedo,
	}
	for _, part := range p.Session.Parts {
		u.Sessions = append(u.Sessions, part.ID)
	}
	u.Partial = len(p.Paths) > 0
	for _, path := range p.Paths {
		u.Paths = append(u.Paths, files.Path(path))
	}
	if undone := p.Session.Undo; undone != nil {
		u.Reactivated = undone.Checkpoints
		u.Checkpoints = slices.Clone(undone.Reactivated)
		if undone.Replaced != "" {
			u.Checkpoints = append(u.Checkpoints, undone.Replaced)
		}
		return u
	}
	if p.Past != nil {
		u.IsRollback = p.Past.Cause == checkpoint.BeforeRollback
		u.Steps = p.Past.Steps
		if u.IsRollback {
			u.Steps = u.Steps[:1]
		}
	}
	for _, c := range p.chosenCommands(u.Choice(p.Session)) {
		isFirstStep := c.Checkpoint != "" && c.Checkpoint == journal.CheckpointOf(c.Checkpoint)
		if !u.Partial && !c.Unwatched && isFirstStep {
			u.Checkpoints = append(u.Checkpoints, c.Checkpoint)
		}
	}
	return u
}
