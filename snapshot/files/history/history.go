package history

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// History is a session's log of changes, by path. The zero value is ready.
type History struct {
	Trails map[string]Trail
	Files  map[disk.Identity]*fileHistory
	// folderTimes has, for each folder, its time before each command changed its entries.
	folderTimes map[string][]folderTime
	// Output has the folders from which rebuildable output was deleted, with the commands that did so.
	Output map[string][]string
	// placing has when an undo began to put something at each path that it has not sealed since.
	placing map[string]int64
	// Commands has those that have some span.
	Commands map[string]bool
	// Count numbers the records, and began is the time of the first.
	Count int
	began int64
	// IsOpen says that the last record is not that of a recorder's end.
	IsOpen bool
	// sums has the records that give a copy's hash, by its name.
	sums map[string]sum
	// CommandsSize is the most that the log of commands is known to have had.
	CommandsSize int64
	// Recreated must be set before the first entry is added.
	Recreated FirstIdentities
}

// fileHistory is what happened to one file, under any of its names.
type fileHistory struct {
	// spans are those that began with it, or touched it again.
	spans []*Span
	// seen has each state that it was seen in, once it has had several names.
	seen     []files.State
	contents []Content
	// names are the paths at which it was met, if it had several.
	names []string
	// LastSeen is the last path that it was left at.
	LastSeen string
}

type folderTime struct {
	command        string
	time, modified int64
}

// Add takes in the next entry of the log.
func (h *History) Add(r *Entry) {
	if h.Trails == nil {
		*h = History{
			Recreated:   h.Recreated,
			began:       r.Time,
			Commands:    map[string]bool{},
			Trails:      map[string]Trail{},
			Files:       map[disk.Identity]*fileHistory{},
			folderTimes: map[string][]folderTime{},
			Output:      map[string][]string{},
			placing:     map[string]int64{},
			sums:        map[string]sum{},
		}
	}
	h.Count++
	h.IsOpen = r.Op != OpClosed
	r.Info = h.WithFirstIdentity(r.Info)
	path := string(r.Path)
	switch r.Op {
	case OpBefore, OpAgain:
		h.addTouch(path, r)
	case OpPlacing:
		h.placing[path] = r.Time
	case OpAfter:
		delete(h.placing, path)
		if last := h.Trails[path].Last(); last != nil {
			after := r.State
			last.After, last.SealedAt, last.Ended = &after, r.Time, h.Count
			if r.Copy != "" || r.Sum != "" {
				last.Left = &Content{Copy: r.Copy, Size: r.Size, Sum: r.Sum}
			}
		}
		if f := h.Files[r.Identity]; f != nil {
			f.LastSeen = path
			f.see(r.State)
		}
	case OpFolder:
		h.folderTimes[path] = append(h.folderTimes[path], folderTime{r.Command, r.Time, r.Modified})
	case OpOutput:
		h.Output[path] = append(h.Output[path], r.Command)
	case OpSum:
		h.sums[r.Copy] = sum{r.Sum, r.Checksum, r.Unsaved}
	case OpClosed:
		h.CommandsSize = max(h.CommandsSize, r.Size)
	}
}

func (h *History) addTouch(path string, r *Entry) {
	t := h.Trails[path]
	last := t.Last()
	isOthers := last != nil && (last.After != nil || last.IsTooOldFor(r.State)) && !h.Explains(t, r.State)
	goesOn := r.Op == OpAgain && last != nil
	if goesOn && !isOthers {
		last.After, last.Left, last.Ended = nil, nil, 0
	} else {
		s := &Span{
			Command:         r.Command,
			Began:           h.Count,
			Time:            r.Time,
			Before:          r.State,
			ChangedByOthers: isOthers,
			IsSameCommand:   goesOn,
		}
		s.isFirst, s.IsScanned, s.IsInDoubt = last == nil, r.IsScanned, r.IsInDoubt
		s.IsOfUndo = r.IsOfUndo
		s.IsUnlisted = r.Kind == disk.Folder && r.Unsaved != ""
		h.Commands[s.Command] = true
		if goesOn {
			s.Command = last.Command
		}
		if last != nil && last.After == nil {
			last.After, last.SealedAt, last.Ended = &s.Before, r.Time, h.Count
		}
		t = append(t, s)
		h.Trails[path] = t
	}
	t.Last().lastCall = r.Time
	if r.Kind != disk.File {
		return
	}
	f := h.Files[r.Identity]
	if f == nil {
		f = &fileHistory{}
		h.Files[r.Identity] = f
	}
	f.see(r.State)
	if len(f.seen) > 0 && !slices.Contains(f.names, path) {
		f.names = append(f.names, path)
	}
	if s := t.Last(); len(f.spans) == 0 || f.spans[len(f.spans)-1] != s {
		f.spans = append(f.spans, s)
	}
	if r.Copy != "" || r.Sum != "" || r.Unsaved != "" || r.Ends != "" {
		f.contents = append(f.contents, Content{
			number: h.Count, Copy: r.Copy, Unsaved: r.Unsaved, Size: r.Size, Modified: r.Modified,
			Sum: r.Sum, Ends: r.Ends, Path: path, Inode: r.Inode,
		})
	}
}

func (f *fileHistory) see(s files.State) {
	if s.Names > 1 || len(f.seen) > 0 {
		f.seen = append(f.seen, s)
	}
}

// FolderTimeBefore returns the time that a folder had before some commands, if it was one.
func (h *History) FolderTimeBefore(dir string, isChosen Choice) (modified int64, wasFolder bool) {
	var first int64
	if i := slices.IndexFunc(h.Trails[dir], func(s *Span) bool { return isChosen(s.Command) }); i >= 0 {
		s := h.Trails[dir][i]
		first, modified, wasFolder = s.Time, s.Before.Modified, s.Before.Kind == disk.Folder
	}
	for _, t := range h.folderTimes[dir] {
		if isChosen(t.command) && (first == 0 || t.time < first) {
			return t.modified, true
		}
	}
	return modified, wasFolder
}

// LastSeen returns the last path that a file was left at, or "".
func (h *History) LastSeen(file disk.Identity) string {
	if f := h.Files[file]; f != nil {
		return f.LastSeen
	}
	return ""
}

// NamesOf counts the paths at which the session met a file that had several names.
func (h *History) NamesOf(file disk.Identity) int {
	if f := h.Files[file]; f != nil {
		return len(f.names)
	}
	return 0
}

// Knows reports whether a command has any path on record.
func (h *History) Knows(command string) bool { return h.Commands[command] }

// UnsealedOf returns the spans of a scanned command that have no state after it yet.
func (h *History) UnsealedOf(command string) map[string]*Span {
	open := map[string]*Span{}
	for path, t := range h.Trails {
		if last := t.Last(); last.Command == command && last.IsScanned && last.After == nil {
			open[path] = last
		}
	}
	return open
}

// FirstTouched returns the time, in nanoseconds since 1970, at which the session first
// recorded a path, or zero.
func (h *History) FirstTouched(path string) int64 {
	if t := h.Trails[path]; len(t) > 0 {
		return t[0].Time
	}
	return 0
}

// FirstIdentities has, for each file that an undo has made anew from its content, the one that it stands for.
// With that, an earlier command's rename or hard link can still be taken back.
type FirstIdentities map[disk.Identity]disk.Identity

// WithFirstIdentity returns a file's description with the identity by which the history knows it.
func (h *History) WithFirstIdentity(info disk.Info) disk.Info {
	if was, isRecreated := h.Recreated[info.Identity]; isRecreated {
		info.Identity = was
	}
	return info
}
