package guard

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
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
	News *News
	End  *End
}

// Conversation decides the texts of one caller, in order. It remembers what each does
// to the caller's variables and folder.
type Conversation struct {
	guard     *Guard
	situation Situation
	// stale says that the situation must be read again.
	stale bool
	state *classify.Session
}

// Converse starts a conversation in a situation.
func (g *Guard) Converse(s Situation) *Conversation {
	return &Conversation{guard: g, situation: s, state: classify.NewSession(g.Surroundings(s))}
}

// read classifies a text, and returns the shell's state if it runs.
func (c *Conversation) read(s Submission) (Request, *classify.Session) {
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
		result = unseen(s.Text, box.Machine)
	}
	if s.Language != "" {
		result = unreadable(result, s)
	}
	text := cmp.Or(s.Text, strings.TrimSpace(s.Tool.Name+" "+s.Tool.Action))
	if use := s.Tool.Use; use != nil {
		text, result = use.String(), asMCPCall(result, use, c.situation.At)
	}
	return Request{Situation: c.situation, Text: text, Result: result, Tool: s.Tool}, next
}

// Assess says what Decide would start from. It asks no one and changes nothing.
func (c *Conversation) Assess(s Submission) Assessment {
	req, _ := c.read(s)
	return c.guard.Assess(req)
}

// Decide is [Guard.Decide] for the next text. Within is the line that is running, or nil.
func (c *Conversation) Decide(ctx context.Context, s Submission, within *Line) Verdict {
	if s.News != nil {
		return c.guard.hear(c.situation, *s.News)
	}
	if s.End != nil {
		ended := Request{Situation: c.situation}
		if s.End.Text != "" {
			// The databases that its clients name are known only from its text.
			ended, _ = c.read(Submission{Text: s.End.Text})
		}
		return Verdict{Allowed: true, Message: noteLines(c.guard.EndCommand(ended, *s.End))}
	}
	req, next := c.read(s)
	req.Within = within
	v := c.guard.Decide(ctx, req)
	if !v.Allowed {
		return v
	}
	c.state = next
	if req.Caller.Way == audit.Hook && s.Tool.Name == "" && v.Line.ID != "" {
		v.Message += noteLines(unwritten(c.guard.announce(req.Caller, v.Line.ID, s.Text)))
	}
	if c.situation.Caller.Way == audit.Stdin {
		c.situation.Caller.Dir = cmp.Or(next.Dir(), c.situation.Caller.Dir)
	}
	return v
}

// unseen classifies a text for a machine whose disk cannot be looked at, as `ssh` would run it.
func unseen(text, machine string) classify.Result {
	result := classify.Argv([]string{"ssh", machine, " " + text}, classify.Surroundings{})
	result.Commands = result.Commands[min(1, len(result.Commands)):]
	for _, findings := range [][]classify.Finding{result.Findings, result.Routine} {
		for i, f := range findings {
			findings[i].Start, findings[i].End = display.Span(text, f.Command)
		}
	}
	return result
}

// unreadable makes a text in another language a question. What reading it as sh has found still counts.
func unreadable(result classify.Result, s Submission) classify.Result {
	rule, _ := config.ClassifierRule("code.unparsed")
	result.UnknownChanges = true
	result.Findings = slices.DeleteFunc(result.Findings, func(f classify.Finding) bool { return f.Rule == rule.ID })
	result.Findings = append(result.Findings, classify.Finding{
		Rule: rule.ID, Level: rule.Level, Traits: rule.Traits, Reason: "is " + s.Language + ", which cannot be read", Command: s.Text, End: len(s.Text),
	})
	return result
}
