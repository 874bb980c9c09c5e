package otherwork

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// This file knows whose a stash is. Git does not, so each session leaves a note just before it makes one.

// Stashers is the file of one repository's notes.
type Stashers string

// StashersOf returns that of a worktree's repository.
func StashersOf(home config.Home, w gitwork.Worktree) Stashers {
	return Stashers(agents.NoteFile(home, "stashes-"+journal.IDOf(w.Shared)))
}

type stashNote struct {
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	// Until is the latest that its stash may be made.
	Until time.Time `json:"until"`
}

// Note says that a session is about to make a stash. With isStarting, git is being started; otherwise its line is.
func (s Stashers) Note(session string, isStarting bool) error {
	now, holds := time.Now(), 10*time.Minute
	if isStarting {
		holds = 20 * time.Second
	}
	return errors.Join(os.MkdirAll(filepath.Dir(string(s)), 0o700),
		store.AddToLog(string(s), stashNote{now, session, now.Add(holds)}))
}

// fileTick is the most that the clock which stamps files runs behind.
const fileTick = 10 * time.Millisecond

// ownersOf returns the note that goes with each stash that has one: the last before it, which no older stash has taken.
func (s Stashers) ownersOf(stashes []gitwork.Stamped) (map[string]stashNote, error) {
	var notes []stashNote
	_, err := store.ReadLog(string(s), func(n *stashNote) { notes = append(notes, *n) })
	owners := map[string]stashNote{}
	for _, stash := range slices.Backward(stashes) {
		var last *stashNote
		for i := range notes {
			if notes[i].Time.Before(stash.Made.Add(fileTick)) {
				last = &notes[i]
			}
		}
		if last != nil && last.Session != "" && stash.Made.Before(last.Until) {
			owners[stash.ID] = *last
			last.Session = ""
		}
	}
	return owners, err
}

// DropsOwnStash reports whether a command is git stash drop, of one that a session has made.
func (g Git) DropsOwnStash(home config.Home, session string) bool {
	w, isInGit := gitwork.WorktreeAt(g.Dir)
	if !isInGit || g.stashVerb() != "drop" || session == "" {
		return false
	}
	all := sync.OnceValue(w.Stashes)
	dropped := g.takenStashes(all)
	owners, err := StashersOf(home, w).ownersOf(all())
	return err == nil && len(dropped) == 1 && owners[dropped[0].ID].Session == session
}
