// Package restore carries out a plan. It saves what it replaces first, and records each edit before it makes it.
package restore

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
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/plan"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Job is a plan, with all that is needed to carry it out.
type Job struct {
	plan.Result
	// History is the one that the plan was made from.
	History  *history.History
	Store    store.Store
	Contents *journal.Contents
	// Recorder is told of each edit, as the gate would tell it. ID is that of the undo.
	Recorder *journal.Recorder
	ID       string
	// IsUnrecorded says that the undo is not on record at all. Then only what destroys nothing is done.
	IsUnrecorded bool
	// Force goes on with what cannot be saved first.
	Force bool
}

// Done is what came of a job.
type Done struct {
	// Failed lists the edits that were not made in whole, and why.
	Failed []files.Unsaved
	// CanGoOn says that a failure may pass.
	CanGoOn bool
	// Unnoted is why some part of the job is not on record.
	Unnoted error
}

// Run makes a plan's edits. Whatever has changed again since it was planned is left alone.
func Run(job Job) Done {
	w := restorer{
		Job:     job,
		attempt: journal.NewID(),
		placed:  map[disk.Identity]string{},
		held:    map[disk.Identity]string{},
		saved:   map[string]bool{},
	}
	w.run()
	return w.Done
}

type restorer struct {
	Job
	Done
	// attempt tells this try at the undo from earlier ones.
	attempt string
	// tried counts the edits that have been tried.
	tried int

	// placed has the first name that each wanted file has been given back.
	placed map[disk.Identity]string
	// held has the files that were moved aside, on their way back to an old name.
	held map[disk.Identity]string
	// entered has the modes that folders get at the end, since they must be open until then.
	entered disk.Entered
	// saved has the paths whose files were saved before the first of them went.
	saved map[string]bool
}

var errChangedAgain = errors.New("it has changed since the preview")

// try notes an edit that has failed, and reports whether it has not.
func (w *restorer) try(path string, err error) bool {
	if err == nil {
		return true
	}
	w.CanGoOn = w.CanGoOn || durable.IsFull(err)
	if unsaved, ok := errors.AsType[*journal.UnsavedError](err); ok {
		err = fmt.Errorf("what is there cannot be saved first (%w); --force goes on without", unsaved.Cause)
	}
	w.Failed = append(w.Failed, files.Unsaved{Path: path, Reason: err.Error()})
	return false
}

func (w *restorer) run() {
	w.enterFolders()
	edits := slices.DeleteFunc(slices.Clone(w.Edits), func(e *plan.Edit) bool {
		// A file that was only added to is opened now, while it is where the plan found it.
		return e.Content != nil && e.Content.Ends != "" && !w.try(e.Path, w.Contents.Lack(*e.Content))
	})
	edits = w.holdAll(edits)
	edits = w.saveAll(edits)
	edits = w.removeSaved(edits)
	for _, e := range slices.Backward(edits) {
		changesKind := e.Action == files.Revert && e.Now.Kind != e.Want.Kind
		if changesKind || e.Action == files.Remove {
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
	for dir, err := range w.entered.Leave() {
		w.try(dir, err)
	}
}

// enterFolders opens up those in which something is edited. It does not look for one that is yet to come back:
// where case is ignored, it would find another.
func (w *restorer) enterFolders() {
	w.entered = disk.NewEntered(func(path string) {
		if now, err := w.look(path); w.try(path, err) {
			w.try(path, w.Recorder.Alter(w.actor(false), now))
		}
	})
	comesBack := map[string]bool{}
	for _, e := range w.Edits {
		if dir := filepath.Dir(e.Path); !comesBack[dir] {
			w.entered.Enter(dir)
		}
		if e.Now.IsFolder() {
			w.entered.Enter(e.Path)
		} else if e.Want.IsFolder() {
			comesBack[e.Path] = true
		}
	}
}

// holdAll moves aside each file that goes back to an old name. It returns the edits that can
// go on: a file that could not be moved stays, and its old name stays as it is.
func (w *restorer) holdAll(edits []*plan.Edit) []*plan.Edit {
	if !slices.ContainsFunc(edits, func(e *plan.Edit) bool { return e.Source != "" }) {
		return edits
	}
	byPath := make(map[string]*plan.Edit, len(edits))
	for _, e := range edits {
		byPath[e.Path] = e
	}
	stuck := map[*plan.Edit]bool{}
	for _, e := range edits {
		at := byPath[e.Source]
		if at != nil && at.Displaces() && w.held[e.Want.Identity] == "" && !w.try(e.Source, w.hold(at, byPath)) {
			stuck[at], stuck[e] = true, true
		}
	}
	return slices.DeleteFunc(edits, func(e *plan.Edit) bool { return stuck[e] })
}

// dropHeld removes the names that files had while they were moved aside.
func (w *restorer) dropHeld() {
	for id, path := range w.held {
		if w.placed[id] == "" {
			w.CanGoOn = true
			w.try(path, errors.New("a file that could not go back to its old name was left here"))
			continue
		}
		// It has kept another of its names.
		spare, err := w.look(path)
		w.try(path, errors.Join(err, w.remove(&plan.Edit{Path: path, Now: files.State{Info: spare.Info}})))
	}
}

func (w *restorer) setFolderTimes() {
	for dir, modified := range w.FolderTimes {
		if now, _ := w.look(dir); now.Kind == disk.Folder && now.Modified != modified {
			w.try(dir, w.Recorder.Alter(w.actor(false), now))
		}
	}
	SetFolderTimes(w.FolderTimes)
}

// SetFolderTimes gives folders their times of modification back. That is all there is to a plan with no edits.
func SetFolderTimes(times map[string]int64) {
	for dir, modified := range times {
		// Only a folder's owner can set its time, and nothing is lost without.
		if now, _ := disk.Stat(dir); now.Kind == disk.Folder && now.Modified != modified {
			_ = disk.With(dir, func(e disk.Entry) error { return e.SetModified(modified) })
		}
	}
}

func (w *restorer) count(isDone bool) {
	if isDone && w.Store.Progress != nil {
		w.tried++
		w.Store.Progress(w.tried, len(w.Edits))
	}
}

// actor returns who makes an edit. One that destroys nothing goes on unrecorded, if the undo is not
// on record at all. Otherwise that could be neither finished nor taken back.
func (w *restorer) actor(destroys bool) journal.Actor {
	anyway := w.Force || !destroys && w.IsUnrecorded
	return journal.Actor{Command: w.ID, Anyway: anyway}
}

// look returns what is at a path, with the mode that a folder had before it was entered.
func (w *restorer) look(path string) (journal.Place, error) {
	info, err := disk.Stat(path)
	return journal.Place{Path: path, Info: w.entered.AsBefore(path, info)}, err
}

// identityOf returns that by which the plan knows the file at a place.
func (w *restorer) identityOf(p journal.Place) disk.Identity {
	return w.History.WithFirstIdentity(p.Info).Identity
}

// expendable returns what is at an edit's path, unless that is not what the plan saw.
func (w *restorer) expendable(e *plan.Edit) (journal.Place, error) {
	now, err := w.look(e.Path)
	// The undo itself may have changed the file, through another of its names.
	isOwnWork := w.placed[w.identityOf(now)] != ""
	if err == nil && now.Exists() && !isOwnWork && !files.StateOf(e.Path, now.Info).HoldsSameAs(e.Now) {
		err = errChangedAgain
	}
	return now, err
}

// hold moves a file out of the way, into the nearest folder that stays.
func (w *restorer) hold(at *plan.Edit, edits map[string]*plan.Edit) error {
	dir := filepath.Dir(at.Path)
	for edits[dir] != nil && edits[dir].Displaces() {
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
		if err := w.remove(&plan.Edit{Path: to.Path, Now: files.StateOf(to.Path, to.Info)}); err != nil {
			return err
		}
		to.Info = disk.Info{}
	}
	if err := errors.Join(w.Recorder.Rename(w.actor(to.Exists()), from, to, false), w.Store.MayWrite()); err != nil {
		return err
	}
	return withBoth(from.Path, to.Path, func(a, b disk.Entry) error {
		return unix.Renameat(a.Dir, a.Name, b.Dir, b.Name)
	})
}

func withBoth(from, to string, f func(a, b disk.Entry) error) error {
	return disk.With(from, func(a disk.Entry) error {
		return disk.With(to, func(b disk.Entry) error { return f(a, b) })
	})
}

// flush makes what has been saved last. With force, a failure only costs the redo.
func (w *restorer) flush() error {
	err := w.Recorder.Flush()
	if !w.Force {
		return err
	}
	w.Unnoted = cmp.Or(w.Unnoted, err)
	return nil
}
