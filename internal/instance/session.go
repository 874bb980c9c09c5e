package instance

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
func (inst *Instance) Begin(loosest mode.Mode, yolo bool, grants ...string) {
	if inst.Session == nil {
		inst.Session = &SessionState{Mode: loosest}
	}
	s := inst.Session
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
func (inst *Instance) Yolo() bool {
	yolo := inst.Flags.Yolo
	inst.Session.locked(func() { yolo = inst.Session.yolo })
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

// DenyAll takes on what [SessionState.Denials] returned in another process.
func (s *SessionState) DenyAll(denials map[string]string) {
	s.locked(func() { maps.Copy(s.denials, denials) })
}

// Deny refuses a subject for the rest of the session.
func (s *SessionState) Deny(subject, reason string) { s.locked(func() { s.denials[subject] = reason }) }

// Denial returns why a subject was denied for the session, if it was.
func (s *SessionState) Denial(subject string) (reason string, wasDenied bool) {
	s.locked(func() { reason, wasDenied = s.denials[subject] })
	return reason, wasDenied
}

// Count adds to the session's counts.
func (s *SessionState) Count(more Tally) {
	s.locked(func() {
		s.tally.Blocked += more.Blocked
		s.tally.Asked += more.Asked
		s.tally.Denied += more.Denied
		s.tally.Checkpoints += more.Checkpoints
	})
}

// Grant allows some findings for the rest of the session.
func (s *SessionState) Grant(findings policy.Findings) {
	s.locked(func() {
		for _, f := range findings {
			if f.GrantID != "" {
				s.grants[f.GrantID] = true
			}
		}
	})
}
