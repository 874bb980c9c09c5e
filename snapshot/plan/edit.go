package plan

import (
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// Edit is the change to one path.
type Edit struct {
	Action files.Action
	Path   string
	// Folder says that it is a folder which comes back, or goes.
	Folder bool
	// IsMerge says that only some of a file's lines go back.
	IsMerge bool

	// Want is how the path is to be, and Now how it is.
	Want, Now files.State
	// resumed is what an undo that was stopped has done there.
	resumed history.Trail
	// own is what the selected commands did there.
	own history.Trail
	// isChangedMeanwhile says that someone else changed the path between the first and the last of those.
	isChangedMeanwhile bool
	// wasMovedHere says that their change was at another path, from which the file came.
	wasMovedHere bool
	// IsSessionsOwn says that no one but the session has changed the file since. It is set only for a merge.
	IsSessionsOwn bool
	// Content is where a file's content comes from, unless that is only in the file itself.
	Content *history.Content
	// Source is a path that the wanted file itself has now, if that file is to be used.
	Source string
	// saved is how a scan found the path, if that is what the edit goes back to.
	saved *files.Saved
	// conflictAt says why what is there now is not to be replaced, or returns "". It comes with saved.
	conflictAt func(path string, now disk.Info) string
	// lookErr says why Now is not known.
	lookErr error
	// IsOutput marks rebuildable output, and IsLeftover what is removed without being saved.
	IsOutput, IsLeftover bool
}

// Verb says in one word what the edit does.
func (e *Edit) Verb() string {
	switch {
	case e.IsMerge:
		return "merge"
	case e.Action != files.Chmod || e.Want.Mode != e.Now.Mode:
		return string(e.Action)
	case e.Want.UID != e.Now.UID || e.Want.GID != e.Now.GID:
		return "chown"
	case !e.Want.IsFolder() && e.Want.Modified != e.Now.Modified:
		return "touch"
	}
	return "xattr"
}

// Displaces reports whether the edit takes away the name of what is there.
func (e *Edit) Displaces() bool {
	return e.Action == files.Remove || e.Action == files.Revert && e.Now.Identity != e.Want.Identity
}

// IsFromScan reports whether the edit goes back to how a scan found the path, and not to an entry of the history.
func (e *Edit) IsFromScan() bool { return e.saved != nil }

// WantedSum returns the hash of the content that the edit gives a file, or "" if that is not known.
func (e *Edit) WantedSum() string {
	if e.Content == nil {
		return ""
	}
	return e.Content.Sum
}
