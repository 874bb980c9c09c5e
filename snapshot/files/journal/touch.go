package journal

import (
	"errors"
	"hash/maphash"
	"path/filepath"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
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

// fate is what a change does to the content at a path.
type fate uint8

const (
	stays fate = iota
	// opened may be written, or may not.
	opened
	// appended was opened only to be added to.
	appended
	overwritten
	// unnamed is lost because its name goes. Nothing writes to it.
	unnamed
)

// Create comes before something is made where nothing is.
func (r *Recorder) Create(a Actor, p Place) error { return r.change(a, p, stays) }

// Alter comes before a change of mode, owner, times or extended attributes.
func (r *Recorder) Alter(a Actor, p Place) error { return r.change(a, p, stays) }

// Open comes before a file is opened for writing. If its content cannot be kept, that is
// recorded, and is no error.
func (r *Recorder) Open(a Actor, p Place) error { return r.change(a, p, opened) }

// Append is [Recorder.Open] for a file that is opened only to be added to.
func (r *Recorder) Append(a Actor, p Place) error { return r.change(a, p, appended) }

// Truncate comes before a file's content is cut.
func (r *Recorder) Truncate(a Actor, p Place) error { return r.change(a, p, overwritten) }

// Delete comes before a name is removed.
func (r *Recorder) Delete(a Actor, p Place) error { return r.change(a, p, unnamed) }

func (r *Recorder) change(a Actor, p Place, f fate) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sealing.begin(a)
	return r.changeEntry(a, p, f)
}

func (r *Recorder) changeEntry(a Actor, p Place, f fate) error {
	if f == unnamed || !p.Exists() {
		r.noteFolder(a, p)
	}
	return r.touch(a, p, f)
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
	f := stays
	if to.LeftOut {
		f = opened // No write through that name will be seen.
	}
	if from.Exists() {
		if err := r.touch(a, from, f); err != nil {
			return err
		}
	}
	return r.changeEntry(a, to, stays)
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
	f := stays
	// Among rebuildable output, it may be taken for that later.
	if to.LeftOut || to.IsOutput && !from.IsOutput {
		f = overwritten
	}
	if err := r.touch(a, from, f); err != nil {
		return err
	}
	if err := r.touch(a, to, stays); err != nil || from.Kind != disk.Folder {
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
func (r *Recorder) touch(a Actor, p Place, f fate) error {
	if p.LeftOut {
		return nil
	}
	r.awaitCopy(a, p.Identity)
	if err := r.separateBefore(&p); err != nil && !a.Anyway {
		return &UnsavedError{Path: p.Path, Cause: err, Destroys: f >= overwritten}
	}
	if r.changes != nil && !r.isGathering && r.isCleared() {
		_ = r.openChanges() // That forgets what has been seen. If it fails, so does the record below.
	}
	path, command := r.keys(p.Path, a.Command)
	last := r.seen[path]
	isFirst := last.command != command
	isOthersWork := !isFirst && last.left != 0 && last.left != r.stampOf(p.Info)
	atRisk := p.Kind == disk.File && p.Size > 0 && (isFirst || isOthersWork || r.notYetCopied[p.Identity])
	destroys := atRisk && f >= overwritten
	isShared := p.Kind == disk.File && p.Names > 1
	if isNews := isFirst || atRisk && f != stays || isShared || r.sealing.open[p.Path] == nil; !isNews {
		r.watch(p, a)
		return nil
	}
	rec := changeLine{Op: opAgain, Path: files.Path(p.Path), State: files.StateOf(p.Path, p.Info)}
	if isFirst {
		rec.Op = opBefore
		rec.Command = a.Command
		last.hadContent = p.Kind == disk.File
	}
	if (isFirst || isOthersWork) && p.Exists() {
		rec.Attributes = disk.AttributesOf(p.Path)
	}
	if atRisk && f != stays {
		if err := r.keep(a, p, f, &rec); err != nil && destroys && !a.Anyway {
			return &UnsavedError{Path: p.Path, Cause: err, Destroys: true}
		} else if err != nil {
			rec.Unsaved = err.Error()
		}
	}
	rec.Time = time.Now().UnixNano()
	if err := r.addRecords(rec); err != nil && !a.Anyway {
		r.unstage(rec, p.Identity)
		return &UnsavedError{Path: p.Path, Cause: err, Destroys: destroys}
	}
	r.seen[path] = sighting{command: command, hadContent: last.hadContent}
	if atRisk && rec.Copy == "" {
		r.notYetCopied[p.Identity] = true
	} else if atRisk {
		delete(r.notYetCopied, p.Identity)
	}
	r.watch(p, a)
	return nil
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
		rec := changeLine{Op: opFolder, Time: time.Now().UnixNano(), Command: a.Command, Path: files.Path(dir)}
		rec.Modified = info.Modified
		_ = r.addRecords(rec)
	}
}

// NoteOutput says that rebuildable output is being deleted from a folder.
func (r *Recorder) NoteOutput(dir string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.once(Actor{}, dir+"//") {
		return nil
	}
	return r.addRecords(changeLine{Op: opOutput, Time: time.Now().UnixNano(), Path: files.Path(dir)})
}
