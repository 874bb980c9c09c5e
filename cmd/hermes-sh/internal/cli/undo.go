package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/record/review"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/undo"
)

func undoAsNamed(in *invocation) error {
	name := in.Operand(0)
	if in.Since != "" {
		if name != "" || in.WholeSession != "" {
			return usagef("--since %s cannot go with another id, or with --session; paths go after --", in.Since)
		}
		return in.undoSince(in.Since)
	}
	if in.WholeSession != "" {
		if name != "" && in.WholeSession != cmdline.Latest {
			return usagef("unexpected argument %q; paths go after --", name)
		}
		return in.undoSession(cmp.Or(name, in.WholeSession))
	}
	if turns, numberErr := strconv.Atoi(cmp.Or(name, "1")); numberErr == nil {
		return in.undoTurns(turns)
	}
	if !wild.Match("[a-f][0-9a-f]??????*", name) {
		return usagef("%q is neither a number of turns nor an id; paths go after --", name)
	}
	return in.undoCommand(name)
}

func (in *invocation) undoTurns(n int) error {
	if in.Remote {
		return usageError{
			errors.New("--remote needs a command or a session: `undo ID --remote`, or `undo --session --remote`"),
		}
	}
	own := findOwnBusiness(in.at)
	all := in.worktrees()
	isNoise := func(c *journal.Command, change journal.Change) bool {
		owner := all.ownerOf(change.Path)
		return own.includes(c, change) || owner != "" && owner != in.at.Project
	}
	turns, err := undo.Picker{Store: in.store(), At: in.at, Sessions: in.sessions(), IsNoise: isNoise}.Last(n)
	if err != nil {
		return err
	}
	request, err := undo.RequestFor(turns)
	if err != nil {
		return err
	}
	isChosen := journal.Undo{Commands: request.Commands}.Choice(request.Session)
	if err := in.refuseOtherWorktrees(request.Session, isChosen, turns[0].ID); err != nil {
		return err
	}
	request.LeavesAlone = own.isAgentsState
	t := takingBack{heading: headingOfTurns(turns), text: fmt.Sprint("undo ", n), notes: notesOnCommands(request)}
	t.afterPartial = fmt.Sprintf("what is left still counts as a turn: `hermes-sh undo` tries it again, "+
		"and `hermes-sh undo %d` takes back one more with it", n+1)
	return in.takeBack(t, request)
}

// headingOfTurns names each turn on a line of its own.
func headingOfTurns(turns []undo.Turn) string {
	var lines []string
	for _, turn := range turns[:min(len(turns), previewLines)] {
		kind := "command"
		if turn.IsPrompt {
			kind = "prompt"
		}
		lines = append(lines, headingOf(kind, turn.ID, turn.Began, turn.Text))
	}
	if more := len(turns) - len(lines); more > 0 {
		lines = append(lines, "and "+display.Count(more, "earlier turn"))
	}
	return strings.Join(lines, "\n")
}

func headingOf(kind, id string, at time.Time, text string) string {
	return fmt.Sprintf("%s %s, %s: %s", kind, id, display.Ago(at), display.Line(text, 200))
}

// undoPrompt takes back the commands of a prompt, or with since, also all that came after them.
func (in *invocation) undoPrompt(sessionID, id string, since bool) error {
	session, err := in.guard.Journal().Load(sessionID)
	if err != nil {
		return err
	}
	prompt := session.Prompt(id)
	request := undo.Request{Session: session, LeavesAlone: findOwnBusiness(in.at).isAgentsState}
	for _, c := range session.Commands {
		if c.Within == "" && (c.Prompt == id || since && c.Time.After(prompt.Time)) {
			request.Commands = append(request.Commands, c.ID)
		}
	}
	if len(request.Commands) == 0 {
		return fmt.Errorf("prompt %s led to no command, so there is nothing to take back", id)
	}
	t := takingBack{heading: headingOf("prompt", id, prompt.Time, prompt.Text), text: "undo " + id}
	if since {
		t.heading, t.text = fmt.Sprintf("session %s from %s", session.ID, t.heading), "undo --since "+id
	}
	t.notes = notesOnCommands(request)
	return in.takeBack(t, request)
}

// sessionOfPrompt returns the id of the session that has a prompt, or "".
func sessionOfPrompt(sessions []*journal.Session, id string) string {
	for _, s := range sessions {
		if s.Prompt(id) != nil {
			return s.ID
		}
	}
	return ""
}

// notesOnCommands says what an undo of a request's commands cannot know.
func notesOnCommands(request undo.Request) []string {
	if request.Session == nil {
		return nil
	}
	return notesOn(request.Session, journal.Undo{Commands: request.Commands}.Choice(request.Session))
}

// undoCommand takes back one command of a session, or one step of a checkpoint.
func (in *invocation) undoCommand(id string) error {
	sessions := in.sessions()
	if session := sessionOfPrompt(sessions, id); session != "" {
		return in.undoPrompt(session, id, false)
	}
	t := takingBack{text: "undo " + id}
	i := slices.IndexFunc(sessions, func(s *journal.Session) bool { return s.Command(id) != nil })
	switch {
	case i >= 0:
	case slices.ContainsFunc(sessions, func(s *journal.Session) bool { return s.ID == id }):
		return usagef("%s is a session; take it back with --session", id)
	default:
		return in.undoStep(t, id, time.Time{})
	}
	c := sessions[i].Command(id)
	if c.Within != "" && c.Checkpoint == "" {
		c = cmp.Or(sessions[i].Command(c.Within), c)
	}
	t.heading = headingOf("command", c.ID, c.Time, c.Text)
	session, err := in.guard.Journal().Load(sessions[i].ID)
	if err != nil {
		return err
	}
	switch isInJournal := c.Within == "" && (!c.Unwatched || c.IsSurveyed || session.History.Knows(c.ID)); {
	case !isInJournal && c.Checkpoint == "":
		return fmt.Errorf("nothing was saved for command %s: "+
			"no gate watched it, and its text names nothing that it destroys", id)
	case !isInJournal:
		return in.undoStep(t, c.Checkpoint, session.Ended)
	}
	t.notes = notesOn(session, journal.Undo{Command: c.ID}.Choice(session))
	return in.takeBack(t, undo.Request{Session: session, Command: c.ID, IsRedo: session.Undo != nil})
}

// undoStep goes back to one step of a checkpoint. What has changed after its session ended is a conflict.
func (in *invocation) undoStep(t takingBack, id string, ended time.Time) error {
	checkpoints := in.checkpoints()
	history, err := checkpoints.All()
	if err != nil {
		return err
	}
	past, err := checkpoints.PastOf(history,
		checkpoint.Undoing{Steps: []string{id}, Only: in.paths(), Ended: ended, Force: in.Force})
	if err != nil {
		return err
	}
	t.heading = cmp.Or(t.heading, heading(past))
	return in.takeBack(t, undo.Request{Past: past})
}

// notesOn says what an undo of some of a session's commands cannot know.
func notesOn(session *journal.Session, isChosen history.Choice) (notes []string) {
	if session.IsLive() && session.Ended.IsZero() && session.Agent != "" {
		notes = append(notes, "this session is still running, and may change these files again")
	}
	return append(notes, review.NotCovered(session, isChosen)...)
}

func (in *invocation) undoSession(id string) error {
	session, err := in.loadSession(id, in.lastHarm())
	if err != nil {
		return err
	}
	if id == cmdline.Latest {
		if err := in.refuseOtherWorktrees(session, history.EveryCommand, "--session "+session.ID); err != nil {
			return err
		}
	}
	where := display.Text(cmp.Or(string(session.Project), "no project"))
	t := takingBack{
		heading: fmt.Sprintf("session %s of %s, begun %s in %s",
			session.ID, review.Who(session), display.Ago(session.Began), where),
		text:  "undo --session " + session.ID,
		notes: notesOn(session, history.EveryCommand),
	}
	return in.takeBack(t, undo.Request{Session: session, IsRedo: session.Undo != nil})
}

// undoSince takes back a command and the rest of its session.
func (in *invocation) undoSince(id string) error {
	sessions := in.sessions()
	if session := sessionOfPrompt(sessions, id); session != "" {
		return in.undoPrompt(session, id, true)
	}
	i := slices.IndexFunc(sessions, func(s *journal.Session) bool { return s.Undo == nil && s.Command(id) != nil })
	if i < 0 {
		return fmt.Errorf("command %s: %w", id, journal.ErrNotFound)
	}
	session, err := in.guard.Journal().Load(sessions[i].ID)
	if err != nil {
		return err
	}
	c := session.Command(id)
	c = cmp.Or(session.Command(c.Within), c)
	return in.takeBack(takingBack{
		heading: fmt.Sprintf("session %s from command %s on, %s: %s",
			session.ID, c.ID, display.Ago(c.Time), display.Line(c.Text, 200)),
		text:  "undo --since " + c.ID,
		notes: notesOn(session, history.EveryCommand),
	}, undo.Request{Session: session, Command: c.ID, Since: true})
}

// lastHarm returns a function for when a session last changed something. For the one that it is first
// called with, which is the latest, that counts what something else did meanwhile.
func (in *invocation) lastHarm() func(*journal.Session) time.Time {
	isLatest := true
	return func(s *journal.Session) time.Time {
		last := s.LastChange()
		if isLatest && last.IsZero() {
			// If that cannot be told, the review says why.
			if unseen, _ := in.checkpoints().Unseen(s.ID, in.guard.Journal().IsKnownWork(s)); len(unseen.Targets) > 0 {
				last = s.Active
			}
		}
		isLatest = false
		return last
	}
}
