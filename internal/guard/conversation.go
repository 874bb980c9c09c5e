package guard

import (
	"cmp"
	"context"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/ask"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/save/unwatched"
)

// Submission is one text to decide.
type Submission struct {
	Text string
	// Dir, if not empty, is where the shell is now known to be.
	Dir string
	// Tool is the agent's own tool that the text stands for, if any.
	Tool toolset.Tool
	// Language is that of the text, if it is one that cannot be read.
	Language string
	// News or End, if not nil, comes in the place of a text.
	News *record.News
	End  *unwatched.End
}

// Conversation decides the texts of one caller, in order. It remembers what each does
// to the caller's variables and folder.
type Conversation struct {
	guard     *Guard
	situation judgement.Situation
	// stale says that the situation must be read again.
	stale bool
	state *classify.Session
}

// Converse starts a conversation in a situation.
func (g *Guard) Converse(s judgement.Situation) *Conversation {
	return &Conversation{guard: g, situation: s, state: classify.NewSession(g.Surroundings(s))}
}

// read classifies a text, and returns the shell's state if it runs.
func (c *Conversation) read(s Submission) (judgement.Request, *classify.Session) {
	if s.Dir != "" {
		c.situation.Caller.Dir = s.Dir
	}
	if c.stale || s.Dir != "" {
		c.situation = c.guard.SituationOf(c.situation.Caller)
	}
	if s.Dir != "" {
		c.state = c.state.In(s.Dir, c.situation.At.Project)
	}
	c.stale = true
	result, next := c.state.Classify(s.Text)
	if box := c.situation.Caller.Sandbox; box != nil && box.Machine != "" {
		result = gather.Unseen(s.Text, box.Machine)
	}
	if s.Language != "" {
		result = gather.Unreadable(result, s.Text, s.Language)
	}
	text := cmp.Or(s.Text, strings.TrimSpace(s.Tool.Name+" "+s.Tool.Action))
	if use := s.Tool.Use; use != nil {
		text, result = use.String(), gather.AsMCPCall(result, use, c.situation.At)
	}
	return judgement.Request{Situation: c.situation, Text: text, Result: result, Tool: s.Tool}, next
}

// Assess says what Decide would start from. It asks no one and changes nothing.
func (c *Conversation) Assess(s Submission) judgement.Assessment {
	req, _ := c.read(s)
	return c.guard.Assess(req)
}

// Decide is [Guard.Decide] for the next text. Within is the line that is running, or nil.
func (c *Conversation) Decide(ctx context.Context, s Submission, within *judgement.Line) judgement.Verdict {
	if s.News != nil {
		return c.guard.Hear(c.situation, *s.News)
	}
	if s.End != nil {
		ended := judgement.Request{Situation: c.situation}
		if s.End.Text != "" {
			// The databases that its clients name are known only from its text.
			ended, _ = c.read(Submission{Text: s.End.Text})
		}
		return judgement.Verdict{Allowed: true, Message: ask.NoteLines(c.guard.EndCommand(ended, *s.End))}
	}
	req, next := c.read(s)
	req.Within = within
	v := c.guard.Decide(ctx, req)
	if !v.Allowed {
		return v
	}
	c.state = next
	if req.Caller.Way == audit.Hook && s.Tool.Name == "" && v.Line.ID != "" {
		v.Message += ask.NoteLines(instance.Unwritten(c.guard.Announce(req.Caller, v.Line.ID, s.Text)))
	}
	if c.situation.Caller.Way == audit.Stdin {
		c.situation.Caller.Dir = cmp.Or(next.Dir(), c.situation.Caller.Dir)
	}
	return v
}
