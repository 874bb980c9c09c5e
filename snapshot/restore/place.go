package restore

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/plan"
)

// place makes a path as the edit wants it.
func (w *restorer) place(e *plan.Edit) error {
	now, err := w.expendable(e)
	if err == nil && !now.Exists() {
		err = w.makeFolderFor(e.Path)
	}
	if err == nil && !e.Want.IsFolder() {
		err = w.notePlacing(e.Path)
	}
	switch {
	case err != nil:
		return err
	case e.Action == files.Chmod:
		err = w.Recorder.Alter(w.actor(false), now)
	case e.Want.Kind == disk.File:
		err = w.placeFile(e, now)
	case e.Want.Kind == disk.Folder:
		err = w.makeFolder(now, 0o700)
	case e.Want.Kind == disk.Link:
		err = w.replace(now, func(temp disk.Entry) error {
			return unix.Symlinkat(string(e.Want.Target), temp.Dir, temp.Name)
		})
	default:
		err = w.replace(now, disk.Entry.MakePipe)
	}
	if err != nil {
		return err
	}
	// A scan knows a file by its identity only if that has several names.
	isKnownFile := e.Want.Kind == disk.File && e.Want.Identity != disk.Identity{}
	if isKnownFile && w.placed[e.Want.Identity] == "" {
		w.placed[e.Want.Identity] = e.Path
	}
	if err := w.Store.MayWrite(); err != nil {
		return err
	}
	if err := disk.With(e.Path, func(at disk.Entry) error { return w.setMetadata(at, e.Want) }); err != nil {
		return err
	}
	if e.Want.IsFolder() {
		return nil
	}
	if now, err = w.look(e.Path); err != nil {
		return err
	}
	if isKnownFile && e.Source == "" && now.Identity != e.Want.Identity {
		w.Unnoted = cmp.Or(w.Unnoted, w.Recorder.NoteRecreated(e.Want.Identity, now.Identity))
	}
	// Without this entry, the path is sealed as the undo ends.
	_ = w.Recorder.NotePlaced(now, e.WantedSum())
	return nil
}

// notePlacing fails only for an edit that must not go on unrecorded.
func (w *restorer) notePlacing(path string) error {
	if err := w.Recorder.NotePlacing(path); err != nil && !w.actor(false).Anyway {
		return &journal.UnsavedError{Path: path, Cause: err}
	}
	return nil
}

// makeFolderFor makes the folders above a path that someone else has removed.
func (w *restorer) makeFolderFor(path string) error {
	dir, err := w.look(filepath.Dir(path))
	switch {
	case err != nil || dir.Kind == disk.Folder:
		return err
	case dir.Exists():
		return plan.ErrBeneathLink
	}
	if err := w.makeFolderFor(dir.Path); err != nil {
		return err
	}
	return w.makeFolder(dir, 0o777)
}

func (w *restorer) makeFolder(at journal.Place, mode uint32) error {
	if err := w.Recorder.Create(w.actor(false), at); err != nil {
		return err
	}
	return disk.With(at.Path, func(e disk.Entry) error { return unix.Mkdirat(e.Dir, e.Name, mode) })
}

// replace has make create something beside a path, and then puts that in its place.
func (w *restorer) replace(now journal.Place, make func(temp disk.Entry) error) error {
	return disk.With(now.Path, func(at disk.Entry) error {
		var err error
		if now.Exists() {
			err = w.deleting(now)
		} else {
			err = w.Recorder.Create(w.actor(false), now)
		}
		if err != nil {
			return err
		}
		temp := disk.Entry{
			Dir:  at.Dir,
			Name: files.TempName,
			Path: filepath.Join(filepath.Dir(now.Path), files.TempName),
		}
		// An interrupted undo may have left one, and a failure here does.
		removeTemp := func() { _ = unix.Unlinkat(temp.Dir, temp.Name, 0) }
		removeTemp()
		if err = errors.Join(make(temp), w.Store.MayWrite()); err == nil {
			err = unix.Renameat(temp.Dir, temp.Name, at.Dir, at.Name)
		}
		if err != nil {
			removeTemp()
		}
		return err
	})
}

func (w *restorer) placeFile(e *plan.Edit, now journal.Place) error {
	id := e.Want.Identity
	if first := w.placed[id]; first != "" && (w.held[id] == "" || w.identityOf(now) == id) {
		return w.link(first, now)
	}
	var err error
	switch {
	case e.Source == "":
		return w.replace(now, func(temp disk.Entry) error { return w.write(temp, unix.O_CREAT|unix.O_EXCL, e) })
	case w.identityOf(now) == id:
	case w.held[id] != "":
		err = w.release(id, now)
	case e.Want.Names > 1:
		err = w.link(e.Source, now)
	default:
		// It keeps its new name too, since that was not asked to be taken back.
		return w.replace(now, func(temp disk.Entry) error { return copyFile(temp, e.Source) })
	}
	if err != nil || e.Content == nil {
		return err
	}
	if now, err = w.look(e.Path); err != nil {
		return err
	}
	if now.IsSparse() == e.Want.IsSparse() && w.Contents.IsAt(e.Path, *e.Content) {
		return nil
	}
	// The content is written in place, so that all of the file's names get it. It is checked first.
	if err := w.Contents.Check(*e.Content); err != nil {
		return err
	}
	if err := w.Recorder.Truncate(w.actor(true), now); err != nil {
		return err
	}
	if err := w.flush(); err != nil {
		return &journal.UnsavedError{Path: e.Path, Cause: err}
	}
	if e.Content.Ends != "" && e.Content.Whole == nil {
		return disk.With(e.Path, func(at disk.Entry) error { return cutTo(at, e.Want.Size) })
	}
	return disk.With(e.Path, func(at disk.Entry) error { return w.write(at, unix.O_TRUNC, e) })
}

// release gives a file that was moved aside its old name.
func (w *restorer) release(id disk.Identity, to journal.Place) error {
	from, err := w.look(w.held[id])
	if err == nil {
		err = w.rename(from, to)
	}
	if err == nil {
		delete(w.held, id)
	}
	return err
}

func (w *restorer) link(existing string, to journal.Place) error {
	from, err := w.look(existing)
	if err != nil || from.Identity == to.Identity {
		return err
	}
	if err := w.Recorder.Alter(w.actor(false), from); err != nil {
		return err
	}
	return w.replace(to, func(temp disk.Entry) error {
		return disk.With(existing, func(e disk.Entry) error {
			return unix.Linkat(e.Dir, e.Name, temp.Dir, temp.Name, 0)
		})
	})
}

// write puts an edit's content in a file. It is not flushed, since the store has it too.
func (w *restorer) write(at disk.Entry, flags int, e *plan.Edit) error {
	f, err := at.OpenAsOwner(unix.O_WRONLY | flags)
	if err != nil {
		return err
	}
	return errors.Join(w.Contents.Fill(f, *e.Content, e.Want.IsSparse()), f.Close())
}

func copyFile(to disk.Entry, from string) error {
	return disk.With(from, func(e disk.Entry) error { return journal.CopyEntry(to.Path, e) })
}

// setMetadata gives a file its owner, extended attributes, mode and time.
func (w *restorer) setMetadata(at disk.Entry, want files.State) error {
	now, err := at.Stat()
	if err != nil {
		return err
	}
	if now.UID != want.UID || now.GID != want.GID {
		err := unix.Fchownat(at.Dir, at.Name, int(want.UID), int(want.GID), unix.AT_SYMLINK_NOFOLLOW)
		// Only root can give a file away. It is better restored under the wrong owner than not at all.
		if err != nil && os.Geteuid() == 0 && !errors.Is(err, unix.EINVAL) {
			return err
		}
	}
	if !disk.AttributesOf(at.Path).Equal(want.Attributes) {
		// Setting them needs leave to write.
		if want.Kind != disk.Link {
			err = unix.Fchmodat(at.Dir, at.Name, now.Mode|0o600, 0)
		}
		err = errors.Join(err, disk.SetAttributes(at.Path, want.Attributes))
	}
	switch want.Kind {
	case disk.Folder:
		w.entered.Modes[at.Path] = want.Mode
		return err
	case disk.Link:
	default:
		err = errors.Join(err, unix.Fchmodat(at.Dir, at.Name, want.Mode, 0))
	}
	return errors.Join(err, at.SetModified(want.Modified))
}

// cutTo takes away what was added to a file.
func cutTo(at disk.Entry, size int64) error {
	f, err := at.OpenAsOwner(unix.O_WRONLY)
	if err != nil {
		return err
	}
	return errors.Join(f.Truncate(size), f.Close())
}
