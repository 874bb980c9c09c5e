package journal

import (
	"errors"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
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
	first, last   *Span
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
	return session.changes(c.Lack), nil
}

// Changes is that of the store, but does not look at the content. A change counts as saved if it was at the time.
func (s *Session) Changes() Changes {
	return s.changes(func(k Content) error {
		if k.unsaved != "" {
			return errors.New("it was not saved: " + k.unsaved)
		}
		return nil
	})
}

func (s *Session) changes(lack func(Content) error) Changes {
	all := Changes{ByCommand: map[string][]Change{}}
	h := &s.History
	all.Net = make([]Change, 0, len(h.Trails))
	for path, t := range h.Trails {
		own, _ := t.Of(EveryCommand)
		if len(own) == 0 {
			continue
		}
		summed := len(all.Net)
		all.Net = h.sumUp(all.Net, path, own[0], own.Last(), lack)
		if len(own) == 1 {
			all.ByCommand[own[0].Command] = append(all.ByCommand[own[0].Command], all.Net[summed:]...)
			continue
		}
		firsts := map[string]*Span{}
		for _, s := range own {
			if firsts[s.Command] == nil {
				firsts[s.Command] = s
			}
		}
		for _, last := range slices.Backward(own) {
			if first := firsts[last.Command]; first != nil {
				delete(firsts, last.Command)
				all.ByCommand[last.Command] = h.sumUp(all.ByCommand[last.Command], path, first, last, lack)
			}
		}
	}
	all.Net = pairRenames(all.Net)
	for command, list := range all.ByCommand {
		all.ByCommand[command] = pairRenames(list)
	}
	return all
}

// sumUp adds the change from the start of one span to the end of another, if there is one.
func (h *History) sumUp(list []Change, path string, first, last *Span, lack func(Content) error) []Change {
	change := Change{Path: path, Saved: true, first: first, last: last, before: &first.Before, after: last.After}
	if last.After == nil {
		info, _ := h.Stat(path) // What cannot be looked at counts as gone.
		change.after = new(files.StateOf(path, info))
	}
	before, after := *change.before, *change.after
	change.Folder = after.Kind == disk.Folder || !after.Exists() && before.Kind == disk.Folder
	switch {
	case before.HoldsSameAs(after) && h.isRewritten(first, last):
		change.Kind = Modified
	case before.LooksLike(after):
		return list
	case !before.Exists():
		change.Kind = Created
	case !after.Exists():
		change.Kind = Deleted
	case before.HoldsSameAs(after):
		change.Kind = Mode
	default:
		change.Kind = Modified
	}
	if k, attempted := h.ContentBefore(first); attempted && change.Kind != Mode && before.Size > 0 {
		if err := lack(k); err != nil {
			change.Saved = false
			change.Reason = err.Error()
		}
	}
	return append(list, change)
}

// isRewritten is for a file that has its old size and time, as after `cp -p` or `rsync -t`. It reports whether
// its content has changed all the same, or may have.
func (h *History) isRewritten(first, last *Span) bool {
	before, after := first.Before, last.After
	if after == nil || !before.IsFile() || before.Staged != "" || before.Size == 0 || before.Changed == after.Changed {
		return false
	}
	saved, wasWrittenOrReplaced := h.ContentBefore(first)
	if !wasWrittenOrReplaced || saved.number > last.ended {
		return false
	}
	if last.left != nil && last.left.sum != "" && saved.sum != "" {
		return last.left.sum != saved.sum
	}
	// A delete that failed leaves the file with one more name, which is the store's.
	isOnlyLinked := before.Identity == after.Identity && before.Names != after.Names
	return first.Command == last.Command && !isOnlyLinked
}

// pairRenames sorts changes, and joins a delete and a create of one file.
func pairRenames(list []Change) []Change {
	gone := map[disk.Identity]Change{}
	for _, c := range list {
		if c.Kind == Deleted {
			gone[c.before.Identity] = c
		}
	}
	paired := map[string]bool{}
	for i := 0; i < len(list) && len(gone) > 0; i++ {
		c := list[i]
		from, wasElsewhere := gone[c.after.Identity]
		// Without a time of birth, a new file may only have been given the old one's inode.
		if c.Kind == Created && wasElsewhere && (c.after.Born != 0 || c.after.HoldsSameAs(*from.before)) {
			delete(gone, c.after.Identity)
			paired[from.Path] = true
			list[i].Kind = Renamed
			list[i].From = from.Path
			list[i].first, list[i].before = from.first, from.before
			list[i].Saved, list[i].Reason = from.Saved, from.Reason
		}
	}
	list = slices.DeleteFunc(list, func(c Change) bool { return paired[c.Path] })
	slices.SortFunc(list, func(a, b Change) int { return files.ComparePaths(a.Path, b.Path) })
	return list
}

// FirstTouched returns the time, in nanoseconds since 1970, at which the session first
// recorded a path, or zero.
func (s *Session) FirstTouched(path string) int64 {
	if t := s.History.Trails[path]; len(t) > 0 {
		return t[0].Time
	}
	return 0
}
