package record

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/ask"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/gather"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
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
func (keeper *Keeper) ExpectHook(at project.Place, unheard string) error {
	keeper.agent.mu.Lock()
	defer keeper.agent.mu.Unlock()
	keeper.agent.isExpected = true
	if unheard == "" {
		return nil
	}
	return keeper.Recorder(at).NoteHook(journal.HookNews{Unheard: unheard})
}

// MeetHook is called for each call of a hook under a run. The first says which conversation the agent is in.
// If that is an earlier session's, the run goes on with that session, and MeetHook reports so.
func (keeper *Keeper) MeetHook(s judgement.Situation) (isResumed bool, err error) {
	keeper.agent.mu.Lock()
	defer keeper.agent.mu.Unlock()
	if !keeper.agent.isExpected || keeper.agent.isHeard {
		return false, nil
	}
	keeper.agent.isHeard = true
	keeper.agent.process = s.Caller.AgentProcess
	err = keeper.Recorder(s.At).NoteHook(journal.HookNews{IsHeard: true})
	// A script may start any number of agents, and stays a session of its own.
	if s.Caller.Platform != keeper.Platform {
		return false, err
	}
	own := keeper.Session.ID()
	session, joinErr := keeper.JoinConversation(s, own)
	keeper.Session.Continue(session)
	keeper.NoteRunning(session, os.Getpid())
	return session != own, errors.Join(err, joinErr)
}

// JoinConversation returns the session of a hook's conversation. One that is new gets the session that is offered.
func (keeper *Keeper) JoinConversation(s judgement.Situation, offered string) (session string, err error) {
	if s.Caller.Conversation == "" {
		return offered, nil
	}
	conversation := keeper.conversationOf(s.Caller)
	earlier := conversation.Session()
	switch {
	case earlier == offered:
		return offered, nil
	case earlier == "" || !keeper.Journal().Has(earlier):
		agents.SweepConversations(keeper.Loader.Home, keeper.Store().Retention)
		return offered, conversation.Note(offered)
	case !keeper.Journal().Has(offered):
		return earlier, nil
	}
	return earlier, errors.Join(
		keeper.recordIn(offered, s, func(r *journal.Recorder) error {
			return r.NoteHook(journal.HookNews{ContinuedIn: earlier})
		}),
		keeper.recordIn(earlier, s, func(r *journal.Recorder) error {
			return r.NoteHook(journal.HookNews{Joined: offered})
		}),
	)
}

func (keeper *Keeper) conversationOf(from caller.Caller) agents.Conversation {
	return agents.ConversationOf(keeper.Loader.Home, string(from.Platform), from.Conversation)
}

// recordIn adds to a session that need not be the guard's own.
func (keeper *Keeper) recordIn(session string, s judgement.Situation, write func(*journal.Recorder) error) error {
	recorder := keeper.Journal().Record(session, keeper.HeaderOf(s.Caller, s.At))
	err := write(recorder)
	_, closeErr := recorder.Close(false)
	return cmp.Or(err, closeErr)
}

// Hear takes in some news. It refuses nothing.
func (keeper *Keeper) Hear(s judgement.Situation, news News) judgement.Verdict {
	v := judgement.Verdict{Allowed: true}
	var err error
	switch {
	case keeper.SessionOf(s.Caller) == "":
	case len(news.Unmasked) > 0:
		err = keeper.noteUnmasked(s, news.Unmasked)
	case news.Command != "":
		err = keeper.Announce(s.Caller, journal.NewID(), news.Command)
	case news.Prompt != "" && keeper.isPromptedByPerson(s.Caller):
		v.ForModel, err = keeper.notePrompt(s, news.Prompt)
	}
	v.Message = ask.NoteLines(instance.Unwritten(err))
	return v
}

func (keeper *Keeper) noteUnmasked(s judgement.Situation, names []string) error {
	c := journal.Command{
		ID:      journal.NewID(),
		Text:    "(a result of one of the agent's tools)",
		IsEdit:  true,
		Verdict: audit.Allowed,
		By:      audit.ByRule,
	}
	for _, name := range names {
		c.Leaks = append(c.Leaks, journal.Leak{
			Secret: name,
			To:     "the agent's model, since this agent lets no hook mask that",
		})
	}
	return keeper.recordIn(keeper.SessionOf(s.Caller), s, func(r *journal.Recorder) error { return r.Note(c) })
}

// isPromptedByPerson is false for an agent that another agent's command has started.
func (keeper *Keeper) isPromptedByPerson(from caller.Caller) bool {
	if from.Session != "" {
		return true
	}
	keeper.agent.mu.Lock()
	defer keeper.agent.mu.Unlock()
	return keeper.agent.isExpected && !slices.Contains(from.AboveAgent, keeper.agent.process)
}

// longestPrompt is how many characters of a prompt are kept.
const longestPrompt = 300

// notePrompt begins a turn. It returns what the model should be told of the undos since the last one.
func (keeper *Keeper) notePrompt(s judgement.Situation, text string) (forModel string, err error) {
	session := keeper.SessionOf(s.Caller)
	text = audit.Text(keeper.KnownSecrets(s).ForOthers().Hide(text))
	prompt := journal.Prompt{
		ID:   cmp.Or(gather.PromptIDOf(s.Caller), journal.NewID()),
		Text: display.Start(strings.Join(strings.Fields(text), " "), longestPrompt),
	}
	err = keeper.recordIn(session, s, func(r *journal.Recorder) error { return r.NotePrompt(prompt) })
	conversation := keeper.conversationOf(s.Caller)
	if last := conversation.LastHeard(); !last.IsZero() {
		forModel = keeper.TakenBack(s.At).Since(last)
	}
	return forModel, errors.Join(err, conversation.Note(session))
}

// TakenBack returns the list of a place's undos.
func (keeper *Keeper) TakenBack(at project.Place) takenback.List {
	return takenback.Of(keeper.Loader.Home.Own("taken-back"), at.Scope())
}

// Announce lets the agent's shell know a command when that comes inside a wrapper.
func (keeper *Keeper) Announce(from caller.Caller, id, command string) error {
	announcement := agents.Announcement{ID: id, Prompt: gather.PromptIDOf(from), Subagent: from.Subagent}
	return agents.AnnouncementsOf(keeper.Loader.Home, keeper.SessionOf(from)).Add(announcement, command)
}
