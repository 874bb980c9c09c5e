package checkpoint

import (
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// coarsestTick is how far the times of files may lag, on any file system.
const coarsestTick = 2 * time.Second

// differences gives a scan's step a target for each path that is no longer as it was.
type differences struct {
	*repo
	step  *Step
	isOwn IsOwnWork
	// since is a time before the scan. A file that has not changed since then is not read.
	since  int64
	folder disk.Cursor
	buffer []byte
}

// look is false for what cannot be looked at, of which nothing can then be said.
func (d *differences) look(path string) (now disk.Info, isKnown bool) {
	now, err := d.folder.Stat(path)
	return now, err == nil
}

func (d *differences) compare(path string, was *node) error {
	now, isKnown := d.look(path)
	if err := d.open(was); err != nil || !isKnown {
		return err
	}
	isStillAFolder := was.kind == folder && !was.partial && now.Kind == disk.Folder
	if isStillAFolder && now.Mode != was.perm && !d.isOwn(path, now) {
		d.step.Targets = append(d.step.Targets, Target{Path: path, IsOnlyMode: true})
	}
	switch {
	case was.kind == folder && (now.Kind == disk.Folder || d.isOwn(path, now)):
		return d.compareEntries(path, was, now)
	case was.partial && len(was.children) == 0:
		// Nothing of it was saved: it is rebuildable output, or a repository of its own.
	case !d.isSame(path, was, now) && !d.isOwn(path, now):
		d.step.Targets = append(d.step.Targets, Target{Path: path, Deleted: !now.Exists()})
		return d.noteOmitted(path, was)
	}
	return nil
}

func (d *differences) isSame(path string, was *node, now disk.Info) bool {
	isStillAFile := was.kind == file && now.Kind == disk.File && now.Mode == was.perm
	isSameKind := isStillAFile || was.kind == link && now.Kind == disk.Link
	if !isSameKind || now.Changed < d.since {
		return isSameKind
	}
	if d.buffer == nil {
		d.buffer = make([]byte, bufferSize)
	}
	id, err := contentID(job{path, &node{kind: was.kind, info: now}}, d.buffer)
	return err == nil && id == was.id
}

func (d *differences) compareEntries(dir string, was *node, now disk.Info) error {
	for _, c := range was.children {
		if err := d.compare(paths.Child(dir, c.name), c); err != nil {
			return err
		}
	}
	if was.partial {
		return nil
	}
	for _, name := range was.omitted {
		d.compareOmitted(paths.Child(dir, name))
	}
	if now.Kind != disk.Folder || now.Changed < d.since {
		return nil
	}
	names, _ := disk.List(dir) // What cannot be listed shows nothing new.
	slices.Sort(names)
	for _, name := range names {
		if was.child(name) != nil || slices.Contains(was.omitted, name) || name == files.TempName {
			continue
		}
		path := paths.Child(dir, name)
		if info, _ := d.look(path); isKept(info) && !d.isOwn(path, info) {
			d.step.Targets = append(d.step.Targets, Target{Path: path, Absent: true})
		}
	}
	return nil
}

func isKept(info disk.Info) bool {
	return info.Kind == disk.File || info.Kind == disk.Folder || info.Kind == disk.Link
}

const notScanned = "a scan leaves out .git, files over checkpoints.max_file_size_mb, and a database in use"

// compareOmitted goes by its time alone, for an entry that the scan only knows to have been there.
func (d *differences) compareOmitted(path string) {
	now, isKnown := d.look(path)
	isChanged := !now.Exists() || now.Kind == disk.File && now.Modified > d.step.Time.UnixNano()
	if isKnown && isChanged && !d.isOwn(path, now) {
		d.step.Targets = append(d.step.Targets, Target{Path: path, Deleted: !now.Exists()})
		d.step.Unsaved = append(d.step.Unsaved, files.Unsaved{Path: path, Reason: notScanned})
	}
}

// noteOmitted says what was in a folder that is gone, and was not saved.
func (d *differences) noteOmitted(path string, gone *node) error {
	err := d.openAll(gone)
	gone.walk(path, func(dir string, n *node) {
		for _, name := range n.omitted {
			if !n.partial {
				d.step.Unsaved = append(d.step.Unsaved, files.Unsaved{Path: paths.Child(dir, name), Reason: notScanned})
			}
		}
	})
	return err
}
