package journal

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/parallel"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// Kind is what happened to a path.
type Kind string

// The kinds.
const (
	Created  Kind = "created"
	Modified Kind = "modified"
	Deleted  Kind = "deleted"
	Renamed  Kind = "renamed"
	// Mode is a change of the mode or the owner alone.
	Mode Kind = "mode"
)

// Change is what some commands did to one path.
type Change struct {
	Path string `json:"path"`
	Kind Kind   `json:"kind"`
	// From is where a renamed file was.
	From string `json:"from,omitempty"`
	// Saved says that the change can be taken back. Otherwise Reason says why not.
	Saved  bool   `json:"saved"`
	Reason string `json:"reason,omitempty"`
	Folder bool   `json:"folder,omitempty"`

	// first and last are the spans that it sums up.
	first, last   *history.Span
	before, after *files.State
}

// Growth returns by how many bytes the file grew. That is negative if it shrank.
func (c Change) Growth() int64 {
	if c.before == nil || c.after == nil || c.Folder {
		return 0
	}
	return c.after.Size - c.before.Size
}

// Time returns when the last command that it sums up came to the path. It is zero for a change that no journal has.
func (c Change) Time() time.Time {
	if c.last == nil {
		return time.Time{}
	}
	return time.Unix(0, c.last.Time)
}

// Changes has a session's changes, each list sorted by path.
type Changes struct {
	// Net is the effect of the whole session.
	Net       []Change
	ByCommand map[string][]Change
}

// Changes sums up what a session did, and whether the store can still take each change back.
func (s Store) Changes(session *Session) (Changes, error) {
	c, err := s.Contents(session)
	if err != nil {
		return Changes{}, err
	}
	defer c.Close()
	var remembering sync.Mutex
	return session.changes(func(k history.Content) error {
		// Only for these two kinds does it remember what it has found.
		if k.Ends != "" || isDelta(k.Copy) {
			remembering.Lock()
			defer remembering.Unlock()
		}
		return c.Lack(k)
	}), nil
}

// Changes is that of the store, but does not look at the content. A change counts as saved if it was at the time.
func (s *Session) Changes() Changes {
	return s.changes(func(k history.Content) error {
		if k.Unsaved != "" {
			return errors.New("it was not saved: " + k.Unsaved)
		}
		return nil
	})
}

// changes calls lack on all processors.
func (s *Session) changes(lack func(history.Content) error) Changes {
	type trailAt struct {
		path string
		history.Trail
	}
	sorted := make([]trailAt, 0, len(s.History.Trails))
	for path, trail := range s.History.Trails {
		sorted = append(sorted, trailAt{path, trail})
	}
	slices.SortFunc(sorted, func(a, b trailAt) int { return files.ComparePaths(a.path, b.path) })
	net, ofCommands := make([]Change, len(sorted)), make([][]Change, len(sorted))
	parallel.Each(len(sorted), func(i int) {
		own, _ := sorted[i].Of(history.EveryCommand)
		if len(own) == 0 {
			return
		}
		net[i] = s.sumUp(sorted[i].path, own[0], own.Last(), lack)
		if ofCommands[i] = net[i : i+1]; len(own) > 1 {
			ofCommands[i] = s.sumUpEachCommand(sorted[i].path, own, lack)
		}
	})
	all := Changes{ByCommand: map[string][]Change{}}
	for _, changes := range ofCommands {
		for _, c := range changes {
			if c.Kind != "" {
				all.ByCommand[c.last.Command] = append(all.ByCommand[c.last.Command], c)
			}
		}
	}
	all.Net = pairRenames(slices.DeleteFunc(net, func(c Change) bool { return c.Kind == "" }))
	for command, list := range all.ByCommand {
		all.ByCommand[command] = pairRenames(list)
	}
	return all
}

// sumUpEachCommand returns a change for each command that has some of a path's spans.
func (s *Session) sumUpEachCommand(
	path string, spans history.Trail, lack func(history.Content) error,
) (changes []Change) {
	firsts := map[string]*history.Span{}
	for _, span := range slices.Backward(spans) {
		firsts[span.Command] = span
	}
	for _, last := range slices.Backward(spans) {
		if first := firsts[last.Command]; first != nil {
			delete(firsts, last.Command)
			changes = append(changes, s.sumUp(path, first, last, lack))
		}
	}
	return changes
}

// sumUp returns the change from the start of one span to the end of another. It has no Kind if there is none.
func (s *Session) sumUp(path string, first, last *history.Span, lack func(history.Content) error) Change {
	change := Change{Path: path, Saved: true, first: first, last: last, before: &first.Before, after: last.After}
	if last.After == nil {
		info, _ := s.Stat(path) // What cannot be looked at counts as gone.
		change.after = new(files.StateOf(path, info))
	}
	before, after := *change.before, *change.after
	change.Folder = after.Kind == disk.Folder || !after.Exists() && before.Kind == disk.Folder
	switch {
	case before.HoldsSameAs(after) && s.History.IsRewritten(first, last):
		change.Kind = Modified
	case before.LooksLike(after):
		return change
	case !before.Exists():
		change.Kind = Created
	case !after.Exists():
		change.Kind = Deleted
	case before.HoldsSameAs(after):
		change.Kind = Mode
	default:
		change.Kind = Modified
	}
	if k, attempted := s.History.ContentBefore(first); attempted && change.Kind != Mode && before.Size > 0 {
		if err := lack(k); err != nil {
			change.Saved = false
			change.Reason = err.Error()
		}
	}
	return change
}

// pairRenames joins a delete and a create of one file.
func pairRenames(list []Change) []Change {
	created := map[disk.Identity]*Change{}
	for i := range slices.Backward(list) {
		if list[i].Kind == Created {
			created[list[i].after.Identity] = &list[i]
		}
	}
	isPaired := map[string]bool{}
	for _, from := range slices.Backward(list) {
		if from.Kind != Deleted {
			continue
		}
		to := created[from.before.Identity]
		// Without a time of birth, a new file may only have been given the old one's inode.
		if to != nil && (to.after.Born != 0 || to.after.HoldsSameAs(*from.before)) {
			delete(created, from.before.Identity)
			isPaired[from.Path] = true
			to.Kind, to.From = Renamed, from.Path
			to.first, to.before = from.first, from.before
			to.Saved, to.Reason = from.Saved, from.Reason
		}
	}
	return slices.DeleteFunc(list, func(c Change) bool { return isPaired[c.Path] })
}
