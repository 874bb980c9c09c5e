package journal

import (
	"slices"
	"time"
)

// Conversation is what the agent's hook has told of a session.
type Conversation struct {
	// Prompts are oldest first.
	Prompts []Prompt
	// Unheard has a sentence for each run in which the agent's hook was not called.
	Unheard []string
	// ContinuedIn is the session that this one's run went on with, once its agent had resumed a conversation.
	ContinuedIn string
	// Joined are the sessions whose runs went on with this one.
	Joined []string

	// isAwaitingHook says that the last of Unheard is of the latest run, whose hook may yet be called.
	isAwaitingHook bool
}

// HookNews is a record about the agent's hook. One of its fields is set.
type HookNews struct {
	// Unheard is written as a run starts. It holds unless IsHeard follows.
	Unheard     string `json:"unheard,omitempty"`
	IsHeard     bool   `json:"heard,omitempty"`
	ContinuedIn string `json:"continued_in,omitempty"`
	Joined      string `json:"joined,omitempty"`
}

// NotePrompt begins a turn.
func (r *Recorder) NotePrompt(p Prompt) error { return r.addEvent(event{Prompt: &p}) }

// NoteHook adds what is known of the agent's hook.
func (r *Recorder) NoteHook(news HookNews) error { return r.addEvent(event{Hook: &news}) }

// Prompt finds a prompt by its id, or returns nil.
func (c *Conversation) Prompt(id string) *Prompt {
	for i := range slices.Backward(c.Prompts) {
		if c.Prompts[i].ID == id {
			return &c.Prompts[i]
		}
	}
	return nil
}

func (s *Session) addPrompt(p Prompt) {
	// An agent that has two of our hooks tells of each prompt twice.
	if s.Prompt(p.ID) != nil {
		return
	}
	p.Time = s.Active
	s.Prompts = append(s.Prompts, p)
	s.Ended = time.Time{}
}

func (s *Session) addHookNews(news HookNews) {
	switch {
	case news.Unheard != "":
		s.Unheard = append(s.Unheard, news.Unheard)
		s.isAwaitingHook = true
	case news.IsHeard && s.isAwaitingHook:
		s.Unheard = s.Unheard[:len(s.Unheard)-1]
		s.isAwaitingHook = false
	case news.ContinuedIn != "":
		s.ContinuedIn = news.ContinuedIn
	case news.Joined != "":
		s.Joined = append(s.Joined, news.Joined)
		s.Ended = time.Time{}
	}
}

// promptOf returns the id of the prompt that a new entry belongs to. Unless the hook has named one,
// that is the prompt of the command which it corrects or is part of, or else the latest.
func (s *Session) promptOf(c *Command) string {
	switch {
	case c.Prompt != "" && s.Prompt(c.Prompt) != nil:
		return c.Prompt
	case s.byID[c.ID] != nil:
		return s.byID[c.ID].Prompt
	case s.byID[c.Within] != nil:
		return s.byID[c.Within].Prompt
	case len(s.Prompts) > 0:
		return s.Prompts[len(s.Prompts)-1].ID
	}
	return ""
}
