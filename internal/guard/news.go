package guard

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/record/takenback"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file takes in what an agent's hook tells, where there is nothing to decide.

// News is one such message. With no field set, it only shows that the hook is called.
type News struct {
	// Prompt is what the person has just asked.
	Prompt string
	// Command is one that the agent's shell is about to get, and that the gate will judge.
	Command string
	// Unmasked are the secrets that one of the agent's tools has shown to its model.
	Unmasked []string
}

// runsAgent is what a run has learnt from the hook of the agent that it governs.
type runsAgent struct {
	mu sync.Mutex
	// isExpected is false outside a run.
	isExpected bool
	// isHeard says that its hook has been called, and process is then known.
	isHeard bool
	process int
}

// ExpectHook makes the guard's own session one that hooks tell of its prompts.
// Unheard is what its review is to say if no hook is ever called. It may be empty.
func (g *Guard) ExpectHook(at project.Place, unheard string) error {
	g.agent.mu.Lock()
	defer g.agent.mu.Unlock()
	g.agent.isExpected = true
	if unheard == "" {
		return nil
	}
	return g.Recorder(at).NoteHook(journal.HookNews{Unheard: unheard})
}

// MeetHook is called for each call of a hook under a run. The first says which conversation the agent is in.
// If that is an earlier session's, the run goes on with that session, and MeetHook reports so.
func (g *Guard) MeetHook(s Situation) (isResumed bool, err error) {
	g.agent.mu.Lock()
	defer g.agent.mu.Unlock()
	if !g.agent.isExpected || g.agent.isHeard {
		return false, nil
	}
	g.agent.isHeard = true
	g.agent.process = s.Caller.AgentProcess
	err = g.Recorder(s.At).NoteHook(journal.HookNews{IsHeard: true})
	// A script may start any number of agents, and stays a session of its own.
	if s.Caller.Platform != g.Platform {
		return false, err
	}
	own := g.Session.ID()
	session, joinErr := g.JoinConversation(s, own)
	g.Session.Continue(session)
	g.NoteRunning(session, os.Getpid())
	return session != own, errors.Join(err, joinErr)
}

// JoinConversation returns the session of a hook's conversation. One that is new gets the session that is offered.
func (g *Guard) JoinConversation(s Situation, offered string) (session string, err error) {
	if s.Caller.Conversation == "" {
		return offered, nil
	}
	conversation := g.conversationOf(s.Caller)
	earlier := conversation.Session()
	switch {
	case earlier == offered:
		return offered, nil
	case earlier == "" || !g.Journal().Has(earlier):
		agents.SweepConversations(g.Loader.Home, g.Store().Retention)
		return offered, conversation.Note(offered)
	case !g.Journal().Has(offered):
		return earlier, nil
	}
	return earlier, errors.Join(
		g.recordIn(offered, s, func(r *journal.Recorder) error { return r.NoteHook(journal.HookNews{ContinuedIn: earlier}) }),
		g.recordIn(earlier, s, func(r *journal.Recorder) error { return r.NoteHook(journal.HookNews{Joined: offered}) }),
	)
}

func (g *Guard) conversationOf(from caller.Caller) agents.Conversation {
	return agents.ConversationOf(g.Loader.Home, string(from.Platform), from.Conversation)
}

// recordIn adds to a session that need not be the guard's own.
func (g *Guard) recordIn(session string, s Situation, write func(*journal.Recorder) error) error {
	recorder := g.Journal().Record(session, g.headerOf(s.Caller, s.At))
	err := write(recorder)
	_, closeErr := recorder.Close(false)
	return cmp.Or(err, closeErr)
}

// hear takes in some news. It refuses nothing.
func (g *Guard) hear(s Situation, news News) Verdict {
	v := Verdict{Allowed: true}
	var err error
	switch {
	case g.sessionOf(s.Caller) == "":
	case len(news.Unmasked) > 0:
		err = g.noteUnmasked(s, news.Unmasked)
	case news.Command != "":
		err = g.announce(s.Caller, journal.NewID(), news.Command)
	case news.Prompt != "" && g.isPromptedByPerson(s.Caller):
		v.ForModel, err = g.notePrompt(s, news.Prompt)
	}
	v.Message = noteLines(unwritten(err))
	return v
}

func (g *Guard) noteUnmasked(s Situation, names []string) error {
	c := journal.Command{ID: journal.NewID(), Text: "(a result of one of the agent's tools)", IsEdit: true, Verdict: audit.Allowed, By: audit.ByRule}
	for _, name := range names {
		c.Leaks = append(c.Leaks, journal.Leak{Secret: name, To: "the agent's model, since this agent lets no hook mask that"})
	}
	return g.recordIn(g.sessionOf(s.Caller), s, func(r *journal.Recorder) error { return r.Note(c) })
}

// isPromptedByPerson is false for an agent that another agent's command has started.
func (g *Guard) isPromptedByPerson(from caller.Caller) bool {
	if from.Session != "" {
		return true
	}
	g.agent.mu.Lock()
	defer g.agent.mu.Unlock()
	return g.agent.isExpected && !slices.Contains(from.AboveAgent, g.agent.process)
}

// longestPrompt is how many characters of a prompt are kept.
const longestPrompt = 300

// notePrompt begins a turn. It returns what the model should be told of the undos since the last one.
func (g *Guard) notePrompt(s Situation, text string) (forModel string, err error) {
	session := g.sessionOf(s.Caller)
	prompt := journal.Prompt{
		ID:   cmp.Or(promptIDOf(s.Caller), journal.NewID()),
		Text: display.Start(strings.Join(strings.Fields(audit.Text(text)), " "), longestPrompt),
	}
	err = g.recordIn(session, s, func(r *journal.Recorder) error { return r.NotePrompt(prompt) })
	conversation := g.conversationOf(s.Caller)
	if last := conversation.LastHeard(); !last.IsZero() {
		forModel = g.TakenBack(s.At).Since(last)
	}
	return forModel, errors.Join(err, conversation.Note(session))
}

// TakenBack returns the list of a place's undos.
func (g *Guard) TakenBack(at project.Place) takenback.List {
	return takenback.Of(g.Loader.Home.Own("taken-back"), at.Scope())
}

// promptIDOf returns the id of the prompt that a hook's call belongs to, or "" if the agent does not say.
func promptIDOf(from caller.Caller) string {
	if from.Way != audit.Hook || from.Turn == "" {
		return ""
	}
	return journal.IDOf(fmt.Sprint("prompt ", from.Platform, " ", from.Conversation, " ", from.Turn))
}

// announce lets the agent's shell know a command when that comes inside a wrapper.
func (g *Guard) announce(from caller.Caller, id, command string) error {
	announcement := agents.Announcement{ID: id, Prompt: promptIDOf(from), Subagent: from.Subagent}
	return agents.AnnouncementsOf(g.Loader.Home, g.sessionOf(from)).Add(announcement, command)
}
