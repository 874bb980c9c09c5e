package journal

import (
	"cmp"
	"slices"
	"time"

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
	// commands has those that have some span.
	commands map[string]bool
	// count numbers the records, and began is the time of the first.
	count int
	began int64
	// isOpen says that the last record is not that of a recorder's end.
	isOpen bool
	// sums has the records that give a copy's hash, by its name.
	sums map[string]sum
	// commandsSize is the most that the log of commands is known to have had.
	commandsSize int64
	recreated    recreations
}

// Trail is all that happened at one path, in order.
type Trail []*Span

// Span is what one command did at one path.
type Span struct {
	Command string
	// Began is the number of its first record, and ended of the one that has its after.
	Began, ended int
	// Time is when it began, lastCall when its command last came to the path, and SealedAt when that was last looked at.
	Time, lastCall, SealedAt int64

	Before files.State
	// After is nil if the path was never looked at again.
	After *files.State
	// left is the content that it left, if that was copied or hashed.
	left *Content
	// ChangedByOthers says that someone else changed the path since the span before. With
	// IsSameCommand, that was in the course of this command.
	ChangedByOthers, IsSameCommand bool
	// IsScanned and IsInDoubt are as in its first record.
	IsScanned, IsInDoubt bool
	// isUnlisted says that it began with a folder whose entries are not known.
	isUnlisted bool
	// isFirst says that it is the first span of its path.
	isFirst bool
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

// Content is one attempt to keep a file's content.
type Content struct {
	// number is that of its record.
	number         int
	copy, unsaved  string
	Size, modified int64
	// sum, checksum and Ends are as in a record. Any may be empty.
	sum, checksum, Ends string
	// inode is that of the file which was copied.
	inode uint64
	// at is where the file was last seen, for one that has only ends.
	at string
	// Whole is a later copy that starts with its content, if there is one.
	Whole *Content
	// Merged is set instead for content that is in no store.
	Merged []byte
}

// sum is what was found when a copy was hashed.
type sum struct{ hash, checksum, unsaved string }

type folderTime struct {
	command        string
	time, modified int64
}

func (h *History) add(r *changeLine) {
	if h.Trails == nil {
		*h = History{
			recreated:   h.recreated,
			began:       r.Time,
			commands:    map[string]bool{},
			Trails:      map[string]Trail{},
			Files:       map[disk.Identity]*fileHistory{},
			folderTimes: map[string][]folderTime{},
			Output:      map[string][]string{},
			sums:        map[string]sum{},
		}
	}
	h.count++
	h.isOpen = r.Op != opClosed
	r.Info = h.recreated.first(r.Info)
	path := string(r.Path)
	switch r.Op {
	case opBefore, opAgain:
		h.addTouch(path, r)
	case opAfter:
		if last := h.Trails[path].Last(); last != nil {
			after := r.State
			last.After, last.SealedAt, last.ended = &after, r.Time, h.count
			if r.Copy != "" || r.Sum != "" {
				last.left = &Content{copy: r.Copy, Size: r.Size, sum: r.Sum}
			}
		}
		if f := h.Files[r.Identity]; f != nil {
			f.LastSeen = path
			f.see(r.State)
		}
	case opFolder:
		h.folderTimes[path] = append(h.folderTimes[path], folderTime{r.Command, r.Time, r.Modified})
	case opOutput:
		h.Output[path] = append(h.Output[path], r.Command)
	case opSum:
		h.sums[r.Copy] = sum{r.Sum, r.Checksum, r.Unsaved}
	case opClosed:
		h.commandsSize = max(h.commandsSize, r.Size)
	}
}

func (h *History) addTouch(path string, r *changeLine) {
	t := h.Trails[path]
	last := t.Last()
	isOthers := last != nil && (last.After != nil || last.IsTooOldFor(r.State)) && !h.Explains(t, r.State)
	goesOn := r.Op == opAgain && last != nil
	if goesOn && !isOthers {
		last.After, last.left, last.ended = nil, nil, 0
	} else {
		s := &Span{Command: r.Command, Began: h.count, Time: r.Time, Before: r.State, ChangedByOthers: isOthers, IsSameCommand: goesOn}
		s.isFirst, s.IsScanned, s.IsInDoubt = last == nil, r.IsScanned, r.IsInDoubt
		s.isUnlisted = r.Kind == disk.Folder && r.Unsaved != ""
		h.commands[s.Command] = true
		if goesOn {
			s.Command = last.Command
		}
		if last != nil && last.After == nil {
			last.After, last.SealedAt, last.ended = &s.Before, r.Time, h.count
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
			number: h.count, copy: r.Copy, unsaved: r.Unsaved, Size: r.Size, modified: r.Modified,
			sum: r.Sum, Ends: r.Ends, at: path, inode: r.Inode,
		})
	}
}

// Stat describes what is at a path now, as the history knows it.
func (h *History) Stat(path string) (disk.Info, error) {
	info, err := disk.Stat(path)
	return h.recreated.first(info), err
}

func (f *fileHistory) see(s files.State) {
	if s.Names > 1 || len(f.seen) > 0 {
		f.seen = append(f.seen, s)
	}
}

func (t Trail) Last() *Span {
	if len(t) == 0 {
		return nil
	}
	return t[len(t)-1]
}

// Explains reports whether the spans account for a state. Any that they went through
// counts, since an undo may have gone back to it.
func (h *History) Explains(t Trail, s files.State) bool {
	for i := len(t) - 1; i >= 0; i-- {
		if t[i].After != nil && s.LooksLike(*t[i].After) || s.LooksLike(t[i].Before) {
			return true
		}
	}
	// The session may have changed the same file since, through another hard link.
	f := h.Files[s.Identity]
	wasHere := func(at *Span) bool {
		return at.Before.Identity == s.Identity || at.After != nil && at.After.Identity == s.Identity
	}
	if f == nil || s.Names < 2 && len(f.seen) == 0 || !slices.ContainsFunc(t, wasHere) {
		return false
	}
	return slices.ContainsFunc(f.seen, s.LooksLike) || slices.ContainsFunc(f.spans, func(at *Span) bool { return at.After == nil })
}

// ContentBefore returns the attempt to keep the content that a span began with. If there
// was none, the session never changed that content.
func (h *History) ContentBefore(s *Span) (k Content, attempted bool) {
	f := h.Files[s.Before.Identity]
	if f == nil {
		return Content{}, false
	}
	i, _ := slices.BinarySearchFunc(f.contents, s.Began, func(k Content, began int) int { return k.number - began })
	if i == len(f.contents) {
		return Content{}, false
	}
	k = f.contents[i]
	if k.Ends == "" {
		return h.summed(k), true
	}
	// It was only added to. So its content is the start of its next copy, or of the file itself.
	k.at = cmp.Or(f.LastSeen, k.at)
	if next := slices.IndexFunc(f.contents[i:], func(later Content) bool { return later.copy != "" }); next >= 0 {
		k.Whole = new(h.summed(f.contents[i+next]))
	}
	return k, true
}

// summed adds to a keep what was found when its copy was hashed.
func (h *History) summed(k Content) Content {
	if found, isSummed := h.sums[k.copy]; isSummed {
		k.sum, k.checksum, k.unsaved = found.hash, found.checksum, found.unsaved
	}
	return k
}

// fileTick is the most that the clock which stamps files runs behind.
const fileTick = int64(20 * time.Millisecond)

// isIdle reports whether the span certainly changed nothing.
func (s *Span) isIdle() bool {
	switch {
	case s.After == nil || !s.Before.LooksLike(*s.After):
		return false
	case !s.Before.Exists() || s.Before.Staged != "":
		return true
	}
	// A change within one tick of the last leaves no trace in the times.
	return s.Before.Identity == s.After.Identity && s.Before.Changed == s.After.Changed && s.Before.Changed < s.Time-fileTick
}

// Choice says whether a command is among those that are meant.
type Choice func(command string) bool

func EveryCommand(string) bool { return true }

// Of returns the spans of some commands that changed something. It reports whether anyone else
// changed the path between the first and the last of them.
func (t Trail) Of(isChosen Choice) (own Trail, isOthers bool) {
	between := false
	for _, s := range t {
		between = between || s.ChangedByOthers
		switch {
		case s.isIdle():
		case !isChosen(s.Command):
			between = true
		default:
			isOthers = isOthers || between && len(own) > 0
			between = false
			own = append(own, s)
		}
	}
	return own, isOthers
}

func (s *Span) LeftWithTime(modified int64) bool {
	return s != nil && s.After != nil && s.After.Modified == modified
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

// RunsOf splits some of a trail's spans wherever anyone else has changed the path in between.
func (t Trail) RunsOf(own Trail) (runs []Trail) {
	isBroken := true
	for _, s := range t {
		switch {
		case len(own) > 0 && s == own[0]:
			if own = own[1:]; isBroken || s.ChangedByOthers {
				runs = append(runs, nil)
			}
			runs[len(runs)-1] = append(runs[len(runs)-1], s)
			isBroken = false
		case !s.isIdle() || s.ChangedByOthers:
			isBroken = true
		}
	}
	return runs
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

// AfterOthersLastChange returns the one of some spans that came first to what someone else last left at the
// path. It returns nil if no one else changed the path between the first and the last of them.
func (t Trail) AfterOthersLastChange(own Trail) (found *Span) {
	hasBegun, isOthers := false, false
	for _, s := range t {
		isOthers = isOthers || hasBegun && s.ChangedByOthers
		if len(own) == 0 || s != own[0] {
			continue
		}
		if isOthers {
			found = s
		}
		own, hasBegun, isOthers = own[1:], true, false
	}
	return found
}

// FoundAt says where the file that had this content is now, unless the path is empty.
func (k *Content) FoundAt(path string) { k.at = cmp.Or(path, k.at) }

// Knows reports whether a command has any path on record.
func (h *History) Knows(command string) bool { return h.commands[command] }

// IsTooOldFor reports whether a state came too late to be the work of a scanned command whose end no one saw.
func (s *Span) IsTooOldFor(state files.State) bool {
	return s.IsScanned && s.After == nil && state.Kind != disk.Folder && state.Changed > s.Time+int64(files.UnseenEndGrace)
}

// ContentLeft returns nil unless the hash is known of what the span left in a file.
func (s *Span) ContentLeft() *Content {
	if s.left == nil || s.left.sum == "" {
		return nil
	}
	return s.left
}

// WasWrittenLongAfter reports whether a file was written long after both the span's last call and its command's end.
// If the span has not been sealed, that goes by the file's present state.
func (s *Span) WasWrittenLongAfter(ended time.Time, now files.State) bool {
	left := cmp.Or(s.After, &now)
	lastKnownWork := max(s.lastCall, ended.UnixNano())
	return !s.IsScanned && left.IsFile() && min(left.Modified, left.Changed) > lastKnownWork+int64(files.UnseenEndGrace)
}

// ExplainsChangeTime reports whether the session itself may have given a file's inode its present time of change.
func (h *History) ExplainsChangeTime(path string, now files.State) bool {
	spans := h.Trails[path]
	if f := h.Files[now.Identity]; f != nil {
		if len(f.seen) > 0 {
			return true // It has had other names.
		}
		spans = slices.Concat(spans, f.spans)
	}
	return slices.ContainsFunc(spans, func(s *Span) bool {
		return s.After == nil || s.After.Changed == now.Changed && s.Before.Changed != now.Changed
	})
}
