package plan

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// restorer makes a plan's edits. It tells its recorder of each, as the gate would.
type restorer struct {
	*Plan
	contents *journal.Contents
	recorder *journal.Recorder
	// id is the undo's, and attempt tells this try at it from earlier ones.
	id, attempt string
	// done counts the edits that have been tried.
	done int

	// placed has the first name that each wanted file has been given back.
	placed map[disk.Identity]string
	// held has the files that were moved aside, on their way back to an old name.
	held map[disk.Identity]string
	// modes are those that folders get at the end, since they must be open until then.
	modes enteredFolders
	// saved has the paths whose files were saved before the first of them went.
	saved  map[string]bool
	failed []files.Unsaved
	// madeInPart counts the failures that have changed something all the same.
	madeInPart int
	// unrecorded is why the undo is not on record at all, and unnoted why some part of it is not.
	unrecorded, unnoted error
	// canGoOn says that a failure may pass.
	canGoOn bool
}

var errChangedAgain = errors.New("it has changed since the preview")

// try notes an edit that has failed, and reports whether it has not.
func (w *restorer) try(path string, err error) bool {
	if err == nil {
		return true
	}
	w.canGoOn = w.canGoOn || durable.IsFull(err)
	if unsaved, ok := errors.AsType[*journal.UnsavedError](err); ok {
		err = fmt.Errorf("what is there cannot be saved first (%w); --force goes on without", unsaved.Cause)
	}
	w.failed = append(w.failed, files.Unsaved{Path: path, Reason: err.Error()})
	return false
}

func (w *restorer) run() {
	w.modes = enterFolders(w.Edits, func(path string) {
		if now, err := w.look(path); w.try(path, err) {
			w.try(path, w.recorder.Alter(w.actor(false), now))
		}
	})
	edits := slices.DeleteFunc(slices.Clone(w.Edits), func(e *Edit) bool {
		// A file that was only added to is opened now, while it is where the plan found it.
		return e.content != nil && e.content.Ends != "" && !w.try(e.Path, w.contents.Lack(*e.content))
	})
	edits = w.holdAll(edits)
	edits = w.saveAll(edits)
	edits = w.removeSaved(edits)
	for _, e := range slices.Backward(edits) {
		if changesKind := e.Action == files.Revert && e.now.Kind != e.want.Kind; changesKind || e.Action == files.Remove {
			w.try(e.Path, w.remove(e))
			w.count(e.Action == files.Remove)
		}
	}
	for _, e := range edits {
		if e.Action != files.Remove {
			w.try(e.Path, w.place(e))
			w.count(true)
		}
	}
	w.dropHeld()
	w.setFolderTimes()
	for dir, err := range w.modes.leave() {
		w.try(dir, err)
	}
}

// holdAll moves aside each file that goes back to an old name. It returns the edits that can
// go on: a file that could not be moved stays, and its old name stays as it is.
func (w *restorer) holdAll(edits []*Edit) []*Edit {
	if !slices.ContainsFunc(edits, func(e *Edit) bool { return e.source != "" }) {
		return edits
	}
	byPath := make(map[string]*Edit, len(edits))
	for _, e := range edits {
		byPath[e.Path] = e
	}
	stuck := map[*Edit]bool{}
	for _, e := range edits {
		at := byPath[e.source]
		if at != nil && at.displaces() && w.held[e.want.Identity] == "" && !w.try(e.source, w.hold(at, byPath)) {
			stuck[at], stuck[e] = true, true
		}
	}
	return slices.DeleteFunc(edits, func(e *Edit) bool { return stuck[e] })
}

// dropHeld removes the names that files had while they were moved aside.
func (w *restorer) dropHeld() {
	for id, path := range w.held {
		if w.placed[id] == "" {
			w.canGoOn = true
			w.try(path, errors.New("a file that could not go back to its old name was left here"))
			continue
		}
		// It has kept another of its names.
		spare, err := w.look(path)
		w.try(path, errors.Join(err, w.remove(&Edit{Path: path, now: files.State{Info: spare.Info}})))
	}
}

func (w *restorer) setFolderTimes() {
	for dir, modified := range w.folderTimes {
		// Only a folder's owner can set its time, and nothing is lost without.
		if now, _ := w.look(dir); now.Kind == disk.Folder && now.Modified != modified {
			w.try(dir, w.recorder.Alter(w.actor(false), now))
			_ = disk.With(dir, func(e disk.Entry) error { return e.SetModified(modified) })
		}
	}
}

func (w *restorer) count(isDone bool) {
	if isDone && w.store.Progress != nil {
		w.done++
		w.store.Progress(w.done, len(w.Edits))
	}
}

// actor returns who makes an edit. One that destroys nothing goes on unrecorded, if the undo is not
// on record at all. Otherwise that could be neither finished nor taken back.
func (w *restorer) actor(destroys bool) journal.Actor {
	anyway := w.Force || !destroys && w.unrecorded != nil
	return journal.Actor{Command: w.id, Anyway: anyway}
}

// look returns what is at a path, with the mode that a folder had before it was entered.
func (w *restorer) look(path string) (journal.Place, error) {
	info, err := disk.Stat(path)
	if mode, wasClosed := w.modes[path]; wasClosed && info.Kind == disk.Folder {
		info.Mode = mode
	}
	return journal.Place{Path: path, Info: info}, err
}

// identityOf returns that by which the plan knows the file at a place.
func (w *restorer) identityOf(p journal.Place) disk.Identity {
	return w.Session.History.FirstIdentity(p.Info)
}

// expendable returns what is at an edit's path, unless that is not what the plan saw.
func (w *restorer) expendable(e *Edit) (journal.Place, error) {
	now, err := w.look(e.Path)
	// The undo itself may have changed the file, through another of its names.
	isOwnWork := w.placed[w.identityOf(now)] != ""
	if err == nil && now.Exists() && !isOwnWork && !files.StateOf(e.Path, now.Info).HoldsSameAs(e.now) {
		err = errChangedAgain
	}
	return now, err
}

// hold moves a file out of the way, into the nearest folder that stays.
func (w *restorer) hold(at *Edit, edits map[string]*Edit) error {
	dir := filepath.Dir(at.Path)
	for edits[dir] != nil && edits[dir].displaces() {
		dir = filepath.Dir(dir)
	}
	from, err := w.expendable(at)
	if err != nil {
		return err
	}
	to := journal.Place{Path: filepath.Join(dir, fmt.Sprint(files.TempName, "-", w.attempt, "-", from.Inode))}
	if err := w.rename(from, to); err != nil {
		return err
	}
	w.held[w.identityOf(from)] = to.Path
	return nil
}

func (w *restorer) rename(from, to journal.Place) error {
	if w.saved[to.Path] {
		// What is there has been saved by a hard link, which a second record would turn into a copy.
		if err := w.remove(&Edit{Path: to.Path, now: files.StateOf(to.Path, to.Info)}); err != nil {
			return err
		}
		to.Info = disk.Info{}
	}
	if err := errors.Join(w.recorder.Rename(w.actor(to.Exists()), from, to, false), w.store.MayWrite()); err != nil {
		return err
	}
	return withBoth(from.Path, to.Path, func(a, b disk.Entry) error { return unix.Renameat(a.Dir, a.Name, b.Dir, b.Name) })
}

func withBoth(from, to string, f func(a, b disk.Entry) error) error {
	return disk.With(from, func(a disk.Entry) error {
		return disk.With(to, func(b disk.Entry) error { return f(a, b) })
	})
}

// finish ends the record.
func (w *restorer) finish(outcome journal.Outcome) error {
	var noteErr error
	if w.unrecorded == nil {
		noteErr = w.recorder.NoteOutcome(outcome)
	}
	_, err := w.recorder.Close(false)
	return cmp.Or(w.unrecorded, w.recorder.Shortfall(), w.unnoted, noteErr, err)
}

// flush makes what has been saved last. With force, a failure only costs the redo.
func (w *restorer) flush() error {
	err := w.recorder.Flush()
	if !w.Force {
		return err
	}
	w.unnoted = cmp.Or(w.unnoted, err)
	return nil
}
