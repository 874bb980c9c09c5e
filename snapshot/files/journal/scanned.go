package journal

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// This file has what a recorder is told where no gate sees the calls. It writes the same records as for a
// gate, but the content is in the store already, since a scan has saved it.

// Scanned is a batch of one command's records.
type Scanned struct {
	Command string
	// HoldsContent has the session keep the content. Otherwise it lasts only as long as its checkpoint.
	HoldsContent bool

	lines []history.Entry
}

// Before adds how a path was as the command began.
func (s *Scanned) Before(saved files.Saved, isInDoubt bool) {
	s.lines = append(s.lines, history.Entry{
		Op: history.OpBefore, Command: s.Command, Path: files.Path(saved.Path), State: saved.State,
		Sum: saved.Sum, Unsaved: saved.Unsaved, IsScanned: true, IsInDoubt: isInDoubt,
	})
}

// After adds how the command left a path.
func (s *Scanned) After(saved files.Saved) {
	s.lines = append(s.lines, history.Entry{
		Op:    history.OpAfter,
		Path:  files.Path(saved.Path),
		State: saved.State,
		Sum:   saved.Sum,
	})
}

// Folder adds the time that a folder had before the command changed its entries.
func (s *Scanned) Folder(saved files.Saved) {
	line := history.Entry{Op: history.OpFolder, Command: s.Command, Path: files.Path(saved.Path)}
	line.Modified = saved.Modified
	s.lines = append(s.lines, line)
}

// Output says that rebuildable output has gone from a folder.
func (s *Scanned) Output(dir string) {
	s.lines = append(s.lines, history.Entry{Op: history.OpOutput, Command: s.Command, Path: files.Path(dir)})
}

// NoteScanned writes a batch. No one may prune the store meanwhile, unless a checkpoint has the content.
func (r *Recorder) NoteScanned(s *Scanned) error {
	if len(s.lines) == 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.openStaging(); err != nil {
		return err
	}
	var packed []packing
	now := time.Now().UnixNano()
	for i := range s.lines {
		line := &s.lines[i]
		line.Time = now
		// Only a merge needs the content that a command left.
		isNeeded := line.Op != history.OpAfter || history.MayBeMerged(string(line.Path), line.State)
		if s.HoldsContent && isNeeded && line.Sum != "" && line.Size > 0 {
			line.Copy = r.newCopyName()
			packed = append(packed, packing{line.Copy, line.Sum})
		}
	}
	if err := appendPacked(r.dir, packed); err != nil {
		return err
	}
	for lines := range slices.Chunk(s.lines, mostGathered) {
		if err := r.addRecords(lines...); err != nil {
			return err
		}
	}
	return nil
}

// appendPacked is for content that no staged copy waits on, so nothing is flushed.
func appendPacked(dir string, packed []packing) error {
	if len(packed) == 0 {
		return nil
	}
	log, err := store.OpenLog[packing](filepath.Join(dir, packedLog))
	if err != nil {
		return err
	}
	return errors.Join(log.Add(packed...), log.File.Close())
}

// SealScanned records how a command has left the paths whose earlier state a scan gave, and what it has
// made in those that are folders. Unless its end was seen, a path that changed long after it began stays open.
func (r *Recorder) SealScanned(command string, isEndSeen bool) error {
	session, err := r.store.Load(r.id)
	if err != nil {
		return err
	}
	if c := session.Command(command); c != nil {
		command = c.ID
	}
	open := session.History.UnsealedOf(command)
	s := scannedSealing{
		Scanned: Scanned{Command: command}, open: open,
		isEndSeen: isEndSeen, scope: NewScope("", string(session.Project)),
	}
	sorted := slices.SortedFunc(maps.Keys(open), files.ComparePaths)
	s.misspelt = disk.Misspelt(sorted)
	defer s.folder.Close()
	for _, path := range sorted {
		s.seal(path, open[path])
	}
	if err := r.beginChanges(); err != nil {
		return err
	}
	// A later merge needs a text file as the command left it.
	for _, i := range s.edited[:min(len(s.edited), mostEdits)] {
		line := &s.lines[i]
		if content, err := ReadFile(string(line.Path), line.State); err == nil && history.IsText(content) {
			kept, _ := r.keepContent(content) // Without it, the file just cannot be merged.
			line.Copy, line.Sum = kept.name, kept.sum
		}
	}
	return r.NoteScanned(&s.Scanned)
}

type scannedSealing struct {
	Scanned
	open      map[string]*history.Span
	misspelt  map[string]bool
	isEndSeen bool
	scope     *Scope
	folder    disk.Cursor
	// edited has the places among the lines of the files that may be merged later.
	edited []int
}

func (s *scannedSealing) seal(path string, span *history.Span) {
	info, err := s.folder.Stat(path)
	dir := filepath.Dir(path)
	if s.open[dir] == nil && info.Exists() {
		// Where case is ignored, the command may have changed only that.
		if own := disk.OwnSpelling(path); own != path && s.open[own] == nil {
			s.misspelt[path] = true
			s.addNew(own, span)
		}
	}
	if s.misspelt[path] = s.misspelt[path] || s.misspelt[dir]; s.misspelt[path] {
		info = disk.Info{}
	}
	now := files.StateOf(path, info)
	if err != nil || !s.isEndSeen && span.IsTooOldFor(now) {
		return
	}
	isEdited := span.Before.Kind == disk.File && !now.HoldsSameAs(span.Before)
	if isEdited && now.Size > 0 && history.MayBeMerged(path, now) {
		s.edited = append(s.edited, len(s.lines))
	}
	s.After(files.Saved{Path: path, State: now})
	// All that is in a folder which was moved here is new to the path, however old it is.
	isAnother := span.Before.Kind != disk.Folder || span.Before.Inode != 0 && now.Identity != span.Before.Identity
	if now.Kind == disk.Folder && !span.IsUnlisted && (isAnother || now.Changed >= span.Time-history.FileTick) {
		s.addNewEntries(path, span, isAnother)
	}
}

// addNewEntries records what has been made in a folder since a span began.
func (s *scannedSealing) addNewEntries(dir string, span *history.Span, isNewFolder bool) {
	names, _ := disk.List(dir) // What cannot be listed stays, and keeps its folder.
	for _, name := range names {
		path := paths.Child(dir, name)
		if s.open[path] != nil || s.scope.OutputOf(path) != "" {
			continue
		}
		info, _ := disk.Stat(path)
		// The scan has left out some of what was there, such as a socket.
		wasThere := !isNewFolder && (info.Changed < span.Time-history.FileTick || info.Kind == disk.Socket)
		if info.Exists() && !wasThere {
			s.addNew(path, span)
		}
	}
}

// addNew records that all at and beneath a path was made since a span began.
func (s *scannedSealing) addNew(path string, span *history.Span) {
	info, _ := disk.Stat(path) // What has gone again was not made.
	now := files.StateOf(path, info)
	s.Before(files.Saved{Path: path}, !s.isEndSeen && span.IsTooOldFor(now))
	s.After(files.Saved{Path: path, State: now})
	if info.Kind == disk.Folder {
		s.addNewEntries(path, span, true)
	}
}

func (r *Recorder) beginChanges() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.openChanges()
}
