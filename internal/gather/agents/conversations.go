package agents

import (
	"os"
	"path/filepath"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// Conversation is the file that says which session one of an agent's conversations belongs to.
// It is written anew at each prompt.
type Conversation string

const conversationsFolder = "conversations"

// ConversationOf returns the file for an agent's own name of a conversation.
func ConversationOf(home config.Home, agent, name string) Conversation {
	return Conversation(home.Own(conversationsFolder + "/" + digestOf(agent + " " + name)[:32]))
}

// Session returns "" for a conversation that is new.
func (c Conversation) Session() string {
	session, _ := os.ReadFile(string(c)) // Then it begins a session.
	return string(session)
}

// LastHeard returns when it was last written. That is the zero time for a conversation that is new.
func (c Conversation) LastHeard() time.Time {
	info, err := os.Stat(string(c))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Note writes down its session.
func (c Conversation) Note(session string) error {
	if err := os.MkdirAll(filepath.Dir(string(c)), 0o700); err != nil {
		return err
	}
	return os.WriteFile(string(c), []byte(session), 0o600)
}

// SweepConversations forgets those that have not been heard of for as long as a session is kept.
// It sweeps the notes too.
func SweepConversations(home config.Home, kept time.Duration) {
	sweep(home.Own(conversationsFolder), kept)
	SweepNotes(home)
}
