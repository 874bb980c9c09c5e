package journal

import (
	"hash/maphash"
	"slices"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// This file tells a session's own work from that of something which no gate saw.

// IsOwnWork reports whether the recorder left a path as it is now, or leaves it out.
func (r *Recorder) IsOwnWork() func(path string, now disk.Info) bool {
	scope := NewScope("", string(r.header.Project))
	return func(path string, now disk.Info) bool {
		r.mu.Lock()
		seen, isSeen := r.seen[maphash.String(r.seed, path)]
		r.mu.Unlock()
		return isSeen && (seen.left == 0 || seen.left == r.stampOf(now)) || scope.OutputOf(path) != ""
	}
}

// IsKnownWork is [Recorder.IsOwnWork] for a session that has been loaded. What an undo of it did counts too,
// and so does the work of the other sessions of its time, since each of those can be taken back by itself.
func (s Store) IsKnownWork(session *Session) func(path string, now disk.Info) bool {
	scope := NewScope("", string(session.Project))
	merged, _ := session.MergeResults() // Without them, a merge is taken for someone else's work.
	others := sync.OnceValue(func() []*Session { return s.contemporariesOf(session) })
	return func(path string, now disk.Info) bool {
		state := files.StateOf(path, session.History.WithFirstIdentity(now))
		if session.History.AccountsFor(path, state) || merged[history.MergeResultOf(path, state)] ||
			scope.OutputOf(path) != "" {
			return true
		}
		return slices.ContainsFunc(others(), func(other *Session) bool {
			return other.History.AccountsFor(path, state)
		})
	}
}

// contemporariesOf loads the other sessions that were active in the time of one. What cannot be read is left out.
func (s Store) contemporariesOf(session *Session) (others []*Session) {
	for _, id := range s.During(session, session.Ended) {
		other, err := s.readTimeline(id)
		if err != nil || other.Undo != nil {
			continue
		}
		if other.History.Recreated = session.History.Recreated; other.ReadChanges() == nil {
			others = append(others, other)
		}
	}
	return others
}
