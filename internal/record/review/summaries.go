package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/parallel"
	"github.com/hermes-sh/hermes-sh/internal/gather/processes"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file sums up many sessions.
// Each summary is kept in its session's folder until something changes that it rests on.

// Summarizer reads only once what all sessions share. It may be used concurrently.
type Summarizer struct {
	shared
	// withProcesses has the ids that are in the environment of some process.
	withProcesses func() map[string]bool
	running       map[string]bool
}

// NewSummarizer returns one that sees the store as it is now.
func NewSummarizer(sources Sources) *Summarizer {
	s := &Summarizer{
		shared:        shareOf(sources),
		withProcesses: sync.OnceValue(processes.Sessions),
		running:       map[string]bool{},
	}
	for _, r := range s.sessions.Running() {
		s.running[r.Session] = true
	}
	return s
}

// kept is what a session's file of its summary holds.
type kept struct {
	// Basis changes with all that the summary rests on.
	Basis string `json:"basis"`
	// IsListed is false for an undo, and for a session that has done nothing under its id.
	IsListed bool `json:"listed"`
	// IDs are those that its processes may have.
	IDs     []string `json:"ids"`
	Summary Summary  `json:"summary"`
}

// summaryFormat must be raised when a summary is worked out otherwise.
const summaryFormat = 3

func (s *Summarizer) basisOf(id string) string {
	basis := fmt.Sprint(summaryFormat, " ", s.sessions.Fingerprint(id), " ", s.running[id])
	for _, undo := range s.undos() {
		if u := undo.Undo; u.IsRedo || u.IsRollback || u.Session == "" || u.IsAbout(id) {
			basis += fmt.Sprint(" ", undo.Active.UnixNano())
		}
	}
	for _, request := range s.waiting() {
		if request.Session == id {
			basis += " " + request.ID
		}
	}
	return journal.IDOf(basis)
}

func (s *Summarizer) hasProcesses(ids []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return s.withProcesses()[id] })
}

func (s *Summarizer) sumUp(id string) (kept, error) {
	basis := s.basisOf(id)
	var k kept
	data, _ := os.ReadFile(s.sessions.SummaryPath(id)) // Then it is worked out.
	if json.Unmarshal(data, &k) == nil && k.Basis == basis && !s.hasProcesses(k.IDs) {
		return k, nil
	}
	session, err := s.sessions.Timeline(id)
	if err != nil {
		return k, err
	}
	k = kept{Basis: basis, IDs: append([]string{id}, session.Joined...)}
	if session.Undo == nil && !session.IsBlank() {
		if k.Summary, err = s.summaryOf(session, s.hasProcesses(k.IDs)); err != nil {
			return k, err
		}
		// A run that resumed a conversation has done nothing under the id that it began with.
		k.IsListed = session.ContinuedIn == "" || k.Summary.Commands+k.Summary.Changed > 0
	}
	if data, err := json.Marshal(k); err == nil && !s.hasProcesses(k.IDs) && !session.IsLive() {
		_ = os.WriteFile(s.sessions.SummaryPath(id), data, 0o600) // Then it is worked out again.
	}
	return k, nil
}

func (s *Summarizer) summaryOf(session *journal.Session, hasProcesses bool) (Summary, error) {
	if err := s.complete(session); err != nil {
		return Summary{}, err
	}
	r, err := s.reportOn(session)
	if err != nil {
		return Summary{}, err
	}
	// Until a session has ended, that would take a scan of its project.
	if !session.Ended.IsZero() {
		r.addUnseen()
	}
	if hasProcesses {
		r.FindProcesses()
	}
	return r.Summary(), nil
}

// SumUp returns the summaries of some sessions, in their order.
// One that cannot be read is left out, and named in the error.
func (s *Summarizer) SumUp(ids []string) ([]Summary, error) {
	all, failures := make([]kept, len(ids)), make([]error, len(ids))
	parallel.Each(len(ids), func(i int) { all[i], failures[i] = s.sumUp(ids[i]) })
	summaries := []Summary{}
	for i, k := range all {
		if k.IsListed && failures[i] == nil {
			summaries = append(summaries, k.Summary)
		}
	}
	return summaries, errors.Join(failures...)
}
