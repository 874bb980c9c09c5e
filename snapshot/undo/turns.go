package undo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Turn is a prompt with its commands, or a command line where there is none.
type Turn struct {
	// ID is that of its prompt, or else of its first command that changed something.
	ID string
	// Text is the prompt's, or that command's.
	Text     string
	IsPrompt bool
	// Began is when the prompt or that command came.
	Began time.Time

	// lastChange is when the last of its commands that changed something began.
	lastChange time.Time
	members    []member
	// steps are set instead of members for a checkpoint that no session knows of.
	steps []string
}

// member is a command of a turn.
type member struct {
	session *journal.Session
	command string
}

// Picker finds the turns that can be undone at a place.
type Picker struct {
	Store store.Store
	At    project.Place
	// Sessions are those of [journal.Store.List].
	Sessions []*journal.Session
	// IsNoise accepts a change that no one would ask to have undone, such as one to an agent's own state.
	IsNoise func(c *journal.Command, change journal.Change) bool
}

// ErrTooFewTurns says that fewer turns can be undone than were asked for.
var ErrTooFewTurns = errors.New("there are not so many turns to undo here")

// Last returns the last n turns that changed something and have not been wholly taken back, the latest first.
func (p Picker) Last(n int) ([]Turn, error) {
	history, err := checkpoint.In(p.Store).List(p.At.Dir, p.At.Project)
	if err != nil {
		return nil, err
	}
	search := turnSearch{Picker: p, turns: map[string]*Turn{}, steps: map[string]checkpoint.Step{}}
	search.addCheckpoints(history)
	for _, session := range p.Sessions {
		found := search.found()
		// The sessions come latest first, so all the rest are older than what has been found.
		if n >= 1 && len(found) >= n && session.Active.Before(found[n-1].Began) {
			break
		}
		if err := search.addSession(session); err != nil {
			return nil, err
		}
	}
	found := search.found()
	if n < 1 || n > len(found) {
		return nil, fmt.Errorf("%w: the number of turns that can be undone is %d", ErrTooFewTurns, len(found))
	}
	return found[:n], nil
}

// turnSearch is one search of a [Picker].
type turnSearch struct {
	Picker
	// turns also has those that have changed nothing so far.
	turns map[string]*Turn
	// steps are those of the place's checkpoints.
	steps map[string]checkpoint.Step
	// rolledBack has the checkpoints that a rollback has gone back past.
	rolledBack map[string]bool
}

func (s *turnSearch) addCheckpoints(history checkpoint.History) {
	isKnown, wasPassed := map[string]bool{}, map[string]bool{}
	for _, session := range s.Sessions {
		for _, c := range session.Commands {
			isKnown[journal.CheckpointOf(c.Checkpoint)] = true
		}
		if u := session.Undo; u != nil && u.IsRollback {
			for _, id := range u.Checkpoints {
				wasPassed[id] = true
			}
		}
	}
	s.rolledBack = map[string]bool{}
	for _, c := range history {
		s.rolledBack[c.ID] = c.Inactive && wasPassed[c.ID]
		turn := &Turn{ID: c.ID, Text: c.Steps[0].Command, Began: c.Steps[0].Time, lastChange: c.Time()}
		for _, step := range c.Steps {
			s.steps[step.ID] = step
			turn.steps = append(turn.steps, step.ID)
		}
		if !isKnown[c.ID] && c.CanBeUndone() {
			s.turns["checkpoint "+c.ID] = turn
		}
	}
}

// isHere reports whether a command ran in the worktree, or with no project, hit something in it.
func (s *turnSearch) isHere(c *journal.Command) bool {
	_, hasStepHere := s.steps[c.Checkpoint]
	return hasStepHere || s.At.IsIn(string(c.Project)) || c.Project == "" && string(c.Dir) == s.At.Dir
}

func (s *turnSearch) addSession(listed *journal.Session) error {
	if listed.Undo != nil || !slices.ContainsFunc(listed.Commands, s.isHere) {
		return nil
	}
	sessions := journal.In(s.Store)
	session, err := sessions.Load(listed.ID)
	if err != nil {
		return err
	}
	resources, err := sessions.Resources(session.ID).Reports()
	if err != nil {
		return err
	}
	changes := session.Changes().ByCommand
	standings := journal.Standings(session, s.Sessions)
	for _, c := range session.Commands {
		line := cmp.Or(session.Command(c.Within), c)
		if standings[line.ID] == journal.WhollyUndone || s.rolledBack[journal.CheckpointOf(c.Checkpoint)] {
			continue
		}
		turn := s.turnOf(line)
		if c == line {
			turn.members = append(turn.members, member{session, c.ID})
		}
		isThis := func(id string) bool { return id == c.ID }
		isWork := func(change journal.Change) bool { return !s.IsNoise(c, change) }
		hasChanged := slices.ContainsFunc(changes[c.ID], isWork) || len(resources.ByCommand[c.ID]) > 0
		hasGap := len(session.GapsOf(isThis)) > 0 && !c.IsHousekeeping
		mayHaveChanged := c.Unwatched && (s.isKnownOnlyByItsText(session, c) || hasGap)
		if s.isHere(line) && (hasChanged || mayHaveChanged) {
			turn.noteChange(session, line)
		}
	}
	return nil
}

// isKnownOnlyByItsText reports whether a command's checkpoint knows of changes that its session does not.
func (s *turnSearch) isKnownOnlyByItsText(session *journal.Session, c *journal.Command) bool {
	step := s.steps[c.Checkpoint]
	if session.History.Knows(cmp.Or(c.Within, c.ID)) {
		return step.HitsRepository() && !c.IsSurveyed
	}
	return step.HitsAnything()
}

func (s *turnSearch) turnOf(line *journal.Command) *Turn {
	key := cmp.Or(line.Prompt, line.Turn, line.ID)
	if s.turns[key] == nil {
		s.turns[key] = &Turn{}
	}
	return s.turns[key]
}

// noteChange says that one of the turn's commands has changed something.
func (t *Turn) noteChange(session *journal.Session, c *journal.Command) {
	if c.Time.After(t.lastChange) {
		t.lastChange = c.Time
	}
	if prompt := session.Prompt(c.Prompt); prompt != nil {
		t.ID, t.Text, t.Began, t.IsPrompt = prompt.ID, prompt.Text, prompt.Time, true
	} else if t.ID == "" || c.Time.Before(t.Began) {
		t.ID, t.Text, t.Began = c.ID, c.Text, c.Time
	}
}

// found returns the turns that have changed something, the latest first.
func (s *turnSearch) found() (found []Turn) {
	for _, turn := range s.turns {
		if turn.ID != "" {
			found = append(found, *turn)
		}
	}
	slices.SortFunc(found, func(a, b Turn) int { return b.lastChange.Compare(a.lastChange) })
	return found
}

// RequestFor returns the request that takes back some turns.
func RequestFor(turns []Turn) (request Request, err error) {
	var sessions []*journal.Session
	for _, turn := range turns {
		request.Steps = append(request.Steps, turn.steps...)
		for _, m := range turn.members {
			request.Commands = append(request.Commands, m.command)
			if !slices.Contains(sessions, m.session) {
				sessions = append(sessions, m.session)
			}
		}
	}
	if len(sessions) > 0 {
		slices.SortFunc(sessions, func(a, b *journal.Session) int { return b.Active.Compare(a.Active) })
		request.Session, err = journal.Join(sessions)
	}
	return request, err
}
