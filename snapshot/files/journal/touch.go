package journal

import (
	"cmp"
	"errors"
	"hash/maphash"
	"path/filepath"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// This file has what a recorder is told before each change. Each method returns an
// [*UnsavedError] if the change could not be taken back, and has then recorded nothing
// that harms. It may be called again, with [Actor.Anyway].

// Actor is who makes a change.
type Actor struct {
	Command string
	// Thread is the id of the thread that makes the call.
	Thread int
	// Anyway says that the change goes on even if it cannot be taken back.
	Anyway bool
	// Lasting says that the change can come at any time until the thread has ended.
	Lasting bool
	// BeforeWaiting, if not nil, is called before anything that can take long.
	BeforeWaiting func()
}

// Place is a path, absolute and with no link in it, and what is there now.
type Place struct {
	Path string
	disk.Info
	// LeftOut says that nothing is recorded there.
	LeftOut bool
	// IsOutput says that it can be built or installed again, or lies where such files do.
	IsOutput bool
}

// UnsavedError says why a change could not be taken back.
type UnsavedError struct {
	Path  string
	Cause error
	// Destroys says that content would be lost. Otherwise only the record is missing.
	Destroys bool
}

func (e *UnsavedError) Error() string { return e.Path + " cannot be saved: " + e.Cause.Error() }

func (e *UnsavedError) Unwrap() error { return e.Cause }

// danger is what a change may do to the content at a path.
type danger uint8

const (
	noDanger danger = iota
	// appended is for a file that is opened only to be added to.
	appended
	// overwritten is for a file that is cut, or opened so that any part of it can be written.
	overwritten
	// unnamed is for content that is lost because its name goes. Nothing writes to it.
	unnamed
)

// Create comes before something is made where nothing is.
func (r *Recorder) Create(a Actor, p Place) error { return r.change(a, p, noDanger) }

// Alter comes before a change of mode, owner, times or extended attributes.
func (r *Recorder) Alter(a Actor, p Place) error { return r.change(a, p, noDanger) }

// Open comes before a file is opened for writing.
func (r *Recorder) Open(a Actor, p Place) error { return r.change(a, p, overwritten) }

// Append is [Recorder.Open] for a file that is opened only to be added to.
func (r *Recorder) Append(a Actor, p Place) error { return r.change(a, p, appended) }

// Truncate comes before a file's content is cut.
func (r *Recorder) Truncate(a Actor, p Place) error { return r.change(a, p, overwritten) }

// Delete comes before a name is removed.
func (r *Recorder) Delete(a Actor, p Place) error { return r.change(a, p, unnamed) }

func (r *Recorder) change(a Actor, p Place, d danger) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sealing.begin(a)
	return r.changeEntry(a, p, d)
}

func (r *Recorder) changeEntry(a Actor, p Place, d danger) error {
	if d == unnamed || !p.Exists() {
		r.noteFolder(a, p)
	}
	return r.touch(a, p, d)
}

// Foresee comes before a program that no gate sees may change all at and beneath a place.
// What cannot be saved is recorded as such.
func (r *Recorder) Foresee(a Actor, p Place, isLeftOut func(path string) bool) error {
	a.Anyway = true
	a.Lasting = true
	p.LeftOut = isLeftOut(p.Path)
	err := r.change(a, p, overwritten)
	if p.Kind != disk.Folder || p.LeftOut {
		return err
	}
	names, failure := disk.List(p.Path)
	for _, name := range names {
		err = errors.Join(err, r.Foresee(a, childOf(p, name), isLeftOut))
	}
	return errors.Join(err, failure)
}

// Link comes before a file is given another name.
func (r *Recorder) Link(a Actor, from, to Place) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sealing.begin(a)
	d := noDanger
	if to.LeftOut {
		d = overwritten // No write through that name will be seen.
	}
	if from.Exists() {
		if err := r.touch(a, from, d); err != nil {
			return err
		}
	}
	return r.changeEntry(a, to, noDanger)
}

// Rename comes before something is moved, or with exchange, before two things swap places.
func (r *Recorder) Rename(a Actor, from, to Place, exchange bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sealing.begin(a)
	r.noteFolder(a, from)
	r.noteFolder(a, to)
	if exchange {
		return errors.Join(r.move(a, from, to), r.move(a, to, from))
	}
	if err := r.touch(a, to, unnamed); err != nil {
		return err
	}
	return r.move(a, from, to)
}

// move records all that is at and beneath one place, and the paths that it will have. No
// content is copied, unless it goes where changes are not recorded.
func (r *Recorder) move(a Actor, from, to Place) error {
	if from.LeftOut && to.LeftOut {
		return nil
	}
	d := noDanger
	// Among rebuildable output, it may be taken for that later.
	if to.LeftOut || to.IsOutput && !from.IsOutput {
		d = overwritten
	}
	if err := r.touch(a, from, d); err != nil {
		return err
	}
	if err := r.touch(a, to, noDanger); err != nil || from.Kind != disk.Folder {
		return err
	}
	names, err := disk.List(from.Path)
	if err != nil && !disk.IsAbsent(err) && !a.Anyway {
		return &UnsavedError{Path: from.Path, Cause: err}
	}
	for _, name := range names {
		child := childOf(from, name)
		if !child.Exists() {
			continue
		}
		if err := r.move(a, child, childOf(to, name)); err != nil {
			return err
		}
	}
	return nil
}

func childOf(folder Place, name string) Place {
	child := Place{Path: paths.Child(folder.Path, name), LeftOut: folder.LeftOut, IsOutput: folder.IsOutput}
	if folder.Kind == disk.Folder {
		child.Info, _ = disk.Stat(child.Path) // What cannot be looked at counts as absent.
	}
	return child
}

// touch records a path once for each command, and keeps a file's content the first time
// that it is in danger, and again if someone else has changed it since.
func (r *Recorder) touch(a Actor, p Place, d danger) error {
	if p.LeftOut {
		return nil
	}
	r.awaitCopy(a, p.Identity)
	if err := r.separateBefore(&p); err != nil {
		if refusal := r.refuse(a, &UnsavedError{Path: p.Path, Cause: err, Destroys: d >= overwritten}); refusal != nil {
			return refusal
		}
	}
	if r.changes != nil && !r.isGathering && r.isCleared() {
		_ = r.openChanges() // That forgets what has been seen. If it fails, so does the record below.
	}
	v := r.visitOf(a, p)
	needsCopy := v.lacksCopy && d != noDanger
	hasOtherNames := p.Kind == disk.File && p.Names > 1
	isSealed := r.sealing.open[p.Path] == nil
	if v.isFirst || needsCopy || hasOtherNames || isSealed {
		if err := r.recordVisit(a, p, d, v); err != nil {
			return err
		}
	}
	r.watch(p, a)
	return nil
}

// visit is how a path stands as a command comes to it.
type visit struct {
	// isFirst says that the command has not been there before.
	isFirst bool
	// isOthersWork says that it has, and that someone else has changed the path since.
	isOthersWork bool
	// lacksCopy says that the path has content which the session has not saved.
	lacksCopy bool
}

func (r *Recorder) visitOf(a Actor, p Place) (v visit) {
	path, command := r.keys(p.Path, a.Command)
	last := r.seen[path]
	v.isFirst = last.command != command
	v.isOthersWork = !v.isFirst && last.left != 0 && last.left != r.stampOf(p.Info)
	hasContent := p.Kind == disk.File && p.Size > 0
	v.lacksCopy = hasContent && (v.isFirst || v.isOthersWork || r.notYetCopied[p.Identity])
	return v
}

func (r *Recorder) recordVisit(a Actor, p Place, d danger, v visit) error {
	path, command := r.keys(p.Path, a.Command)
	hadContent := r.seen[path].hadContent
	rec := history.Entry{Op: history.OpAgain, Path: files.Path(p.Path), State: files.StateOf(p.Path, p.Info)}
	rec.IsOfUndo = r.isUndo
	if v.isFirst {
		rec.Op, rec.Command = history.OpBefore, a.Command
		hadContent = p.Kind == disk.File
	}
	if (v.isFirst || v.isOthersWork) && p.Exists() {
		rec.Attributes = disk.AttributesOf(p.Path)
	}
	destroys := v.lacksCopy && d >= overwritten
	if v.lacksCopy && d != noDanger {
		if err := r.keepOrRefuse(a, p, d, &rec); err != nil {
			return err
		}
	}
	rec.Time = time.Now().UnixNano()
	if err := r.addRecords(rec); err != nil {
		if refusal := r.refuse(a, &UnsavedError{Path: p.Path, Cause: err, Destroys: destroys}); refusal != nil {
			r.unstage(rec, p.Identity)
			return refusal
		}
		r.unwritten = cmp.Or(r.unwritten, err)
	}
	r.seen[path] = sighting{command: command, hadContent: hadContent}
	if v.lacksCopy && rec.Copy == "" {
		r.notYetCopied[p.Identity] = true
	} else if v.lacksCopy {
		delete(r.notYetCopied, p.Identity)
	}
	return nil
}

// keepOrRefuse keeps a file's content. If that fails, the change goes on only where the session
// itself has made the file, or where it is to go on anyway.
func (r *Recorder) keepOrRefuse(a Actor, p Place, d danger, rec *history.Entry) error {
	err := r.keep(a, p, d, rec)
	if err == nil {
		return nil
	}
	rec.Unsaved = err.Error()
	if !a.Anyway && !r.isUndo && r.ownFiles.Include(p.Path) {
		return nil
	}
	return r.refuse(a, &UnsavedError{Path: p.Path, Cause: err, Destroys: true})
}

// refuse returns a failure to save, unless the change goes on anyway. Then [Recorder.Shortfall] has it.
func (r *Recorder) refuse(a Actor, failure *UnsavedError) error {
	if !a.Anyway {
		return failure
	}
	if r.shortfall == nil {
		r.shortfall = failure
	}
	return nil
}

// Shortfall returns why the first change that went on anyway cannot be taken back, or nil if all can.
func (r *Recorder) Shortfall() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.shortfall
}

func (r *Recorder) keys(path, command string) (uint64, uint32) {
	// No command's key is zero, which is what a path that was never seen has.
	return maphash.String(r.seed, path), uint32(maphash.String(r.seed, command)) | 1
}

// stampOf returns a hash of a state that changes with a file's content. It is never zero.
func (r *Recorder) stampOf(info disk.Info) uint32 {
	if info.Kind != disk.File {
		return 1
	}
	return uint32(maphash.Comparable(r.seed, [3]int64{info.Size, info.Modified, int64(info.Inode)})) | 2
}

// once reports true the first time that a command asks about a key.
func (r *Recorder) once(a Actor, key string) bool {
	hash, command := r.keys(key, a.Command)
	isFirst := r.seen[hash].command != command
	r.seen[hash] = sighting{command: command}
	return isFirst
}

// noteFolder records the time of the folder whose entry is about to change. If that
// fails, so does the record of the entry itself, which is reported.
func (r *Recorder) noteFolder(a Actor, entry Place) {
	dir := filepath.Dir(entry.Path)
	path, command := r.keys(dir, a.Command)
	if entry.LeftOut || r.seen[path].command == command || !r.once(a, dir+"/") {
		return
	}
	if info, err := disk.Stat(dir); err == nil {
		rec := history.Entry{
			Op:      history.OpFolder,
			Time:    time.Now().UnixNano(),
			Command: a.Command,
			Path:    files.Path(dir),
		}
		rec.Modified = info.Modified
		_ = r.addRecords(rec)
	}
}

// NoteOutput says that rebuildable output is being deleted from a folder.
func (r *Recorder) NoteOutput(a Actor, dir string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.once(a, dir+"//") {
		return nil
	}
	return r.addRecords(history.Entry{
		Op:      history.OpOutput,
		Time:    time.Now().UnixNano(),
		Command: a.Command,
		Path:    files.Path(dir),
	})
}
