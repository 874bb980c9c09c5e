package journal

import (
	"cmp"
	"slices"

	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// Connection is the first that a session made to a port of another machine.
type Connection struct {
	Host string `json:"host"`
	Port int    `json:"port"`
	// Command is the id of the one that made it.
	Command string `json:"command,omitempty"`
	// Database is set if that is a remote database, to which the session has been let through.
	Database string `json:"database,omitempty"`
}

// NoteConnection adds one to the timeline.
func (r *Recorder) NoteConnection(c Connection) error { return r.addEvent(event{Connection: &c}) }

func (s *Session) addConnection(c Connection) {
	isSame := func(other Connection) bool {
		return other.Host == c.Host && other.Port == c.Port && other.Database == c.Database
	}
	if !slices.ContainsFunc(s.Connections, isSame) {
		s.Connections = append(s.Connections, c)
	}
}

// ConnectionsOf returns those of a session. If it cannot be read, it has none.
func (s Store) ConnectionsOf(id string) []Connection {
	if session, err := s.readTimeline(id); err == nil {
		return session.Connections
	}
	return nil
}

// Resources returns what a session knows of databases and the like.
func (s Store) Resources(id string) resource.Log {
	return resource.LogIn(s.Store, s.folderOf(cmp.Or(id, ".none")))
}
