package guard

import (
	"maps"
	"slices"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// SessionState is what lasts from one command to the next.
type SessionState struct {
	// Mode is the mode at its start. It may get stricter, never looser.
	Mode mode.Mode

	mu     sync.Mutex
	id     string
	yolo   bool
	grants map[string]bool
	// denials has the reason for each subject that was denied for the session.
	denials map[string]string
	tally   Tally
}

// Tally counts what happened in a session.
type Tally struct{ Blocked, Asked, Denied, Checkpoints int }

// Begin starts a session, or a fresh one without the old one's grants and YOLO.
func (g *Guard) Begin(loosest mode.Mode, yolo bool, grants ...string) {
	if g.Session == nil {
		g.Session = &SessionState{Mode: loosest}
	}
	s := g.Session
	s.mu.Lock()
	defer s.mu.Unlock()
	s.id = journal.NewID()
	s.yolo = yolo
	s.grants = map[string]bool{}
	s.denials = map[string]string{}
	for _, id := range grants {
		s.grants[id] = true
	}
}

func (s *SessionState) locked(f func()) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		f()
	}
}

// Continue makes the session part of one that has an id already.
func (s *SessionState) Continue(id string) { s.locked(func() { s.id = id }) }

// Yolo reports whether findings run unasked.
func (g *Guard) Yolo() bool {
	yolo := g.Flags.Yolo
	g.Session.locked(func() { yolo = g.Session.yolo })
	return yolo
}

// SetYolo turns the session's YOLO on or off.
func (s *SessionState) SetYolo(on bool) { s.locked(func() { s.yolo = on }) }

// Grants returns the ids of the session's grants.
func (s *SessionState) Grants() (ids []string) {
	s.locked(func() { ids = slices.Collect(maps.Keys(s.grants)) })
	return ids
}

// Tally returns the counts so far.
func (s *SessionState) Tally() (t Tally) {
	s.locked(func() { t = s.tally })
	return t
}

// ID returns the session's id, or "" outside one.
func (s *SessionState) ID() (id string) {
	s.locked(func() { id = s.id })
	return id
}

// Denials returns the reason for each subject that was denied for the session.
func (s *SessionState) Denials() (denials map[string]string) {
	s.locked(func() { denials = maps.Clone(s.denials) })
	return denials
}

// DenyAll takes on what [Session.Denials] returned in another process.
func (s *SessionState) DenyAll(denials map[string]string) {
	s.locked(func() { maps.Copy(s.denials, denials) })
}

func (s *SessionState) deny(subject, reason string) { s.locked(func() { s.denials[subject] = reason }) }

func (s *SessionState) denial(subject string) (reason string, wasDenied bool) {
	s.locked(func() { reason, wasDenied = s.denials[subject] })
	return reason, wasDenied
}

func (s *SessionState) count(more Tally) {
	s.locked(func() {
		s.tally.Blocked += more.Blocked
		s.tally.Asked += more.Asked
		s.tally.Denied += more.Denied
		s.tally.Checkpoints += more.Checkpoints
	})
}

func (s *SessionState) grant(findings policy.Findings) {
	s.locked(func() {
		for _, f := range findings {
			if f.GrantID != "" {
				s.grants[f.GrantID] = true
			}
		}
	})
}
