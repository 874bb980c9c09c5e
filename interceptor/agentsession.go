package interceptor

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file makes one session of all that an agent sends to its hook and to its shells, when it is under no run.

// agentProcess is the agent that has started this process.
type agentProcess struct {
	pid int
	// session is its own, for as long as no hook has named a conversation.
	session string
	link    caller.Link
}

func findAgentProcess(g *guard.Guard, platform string, way audit.Way) agentProcess {
	pid, name := caller.AgentProcess(way)
	session := journal.IDOf(platform + name)
	return agentProcess{pid, session, caller.Link(agents.NoteFile(g.Loader.Home, "process-"+session))}
}

// sessionOfCall returns the session of a hook's call. With tell, the agent's shells join it.
func (p agentProcess) sessionOfCall(g *guard.Guard, s judgement.Situation, tell bool) string {
	session := p.sessionOfConversation(g, s, tell)
	if tell {
		g.NoteRunning(session, p.pid)
	}
	return session
}

func (p agentProcess) sessionOfConversation(g *guard.Guard, s judgement.Situation, tell bool) string {
	name := s.Caller.Conversation
	if name == "" {
		return p.session
	}
	known := p.link.Read()
	if known.Name == name {
		return known.Session
	}
	session := journal.IDOf(string(s.Caller.Platform) + name)
	// A shell may have come first.
	if known.Session == "" && g.Journal().Has(p.session) {
		session = p.session
	}
	if !tell {
		return session
	}
	session, err := g.JoinConversation(s, session)
	if err = errors.Join(err, p.link.Write(caller.Conversation{Name: name, Session: session})); err != nil {
		voice.Warn("the agent's shell commands will be a session of their own: " + err.Error())
	}
	return session
}

// sayFarewell tells the person how to review a session that has ended. An agent shows nothing of this
// hook's output, so it goes to the agent's terminal if there is one.
func sayFarewell(from caller.Caller) {
	out := os.Stderr
	path := fmt.Sprintf("/proc/%d/fd/2", from.AgentProcess)
	if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		if its, err := os.OpenFile(path, os.O_WRONLY|unix.O_NOCTTY, 0); err == nil && term.IsTerminal(int(its.Fd())) {
			defer its.Close()
			out = its
		}
	}
	fmt.Fprintf(out, "hermes-sh: to see what it did: hermes-sh review %s\r\n", from.Session)
}
