package plan

import (
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/plan/rules"
)

// Input is all that a plan is made from.
type Input struct {
	Record
	// Past is what some checkpoints know of how paths were. Unseen is how the paths were that something
	// else changed in the course of the session. Either may be empty.
	Past, Unseen Scan
	Options
	Present Present
	Store   Store
}

// Record is what is known of the commands that are taken back.
type Record struct {
	History  *history.History
	IsChosen history.Choice
	// IsUndone reports whether another command stands taken back already.
	IsUndone history.Choice
	// Ends has when each command ended, if that was seen.
	Ends map[string]time.Time
	// Projects are those that the session or the checkpoints are of.
	Projects []string
	// Active is the time of the session's last entry.
	Active time.Time
	// IsLive says that the session is still being recorded, and IsUndo that it is itself an undo.
	IsLive, IsUndo bool
	// WasCopied says that the record has come from elsewhere, as by the restore of a backup.
	WasCopied bool
	// Merged has what earlier merges have left of files.
	Merged map[history.MergeResult]bool
	// Stopped is the session's id if that is an undo which is half done.
	Stopped string
	// Resumed is the id of a half-done undo that this one goes on with. The history has its entries too.
	Resumed string
	// WasAnUndoAtWork reports whether one may have given an inode some time of change.
	WasAnUndoAtWork func(time.Time) bool
}

// Scan is how some paths were found.
type Scan struct {
	Paths []files.Saved
	// Lost, Kept and Rebuildable are passed on to the [Result].
	Lost, Kept  []files.Unsaved
	Rebuildable []string
	// ConflictAt says why what is at a path now is not to be replaced, or returns "".
	ConflictAt func(path string, now disk.Info) string
}

// Options are those of the undo.
type Options struct {
	rules.Options
	// Paths, if any, limit it to what lies within them.
	Paths []string
	// LeavesAlone, if not nil, accepts the paths that are no part of the undo, such as an agent's own state.
	LeavesAlone func(path string) bool
	// Merge keeps other people's later edits to a text file, where they are to other lines.
	Merge bool
	// TakesBackThrough reports whether the databases of a kind of server are taken back by other means.
	TakesBackThrough func(database.Kind) bool
	// Now is the time that new content gets.
	Now time.Time
}

// Present tells how things are now. A file has the identity by which the history knows it.
type Present interface {
	// Look is given the paths that may be edited. It returns how each is, or why that is not known.
	Look(paths []string) ([]files.State, []error)
	// State is for any other path. What cannot be looked at is absent.
	State(path string) files.State
	List(dir string) ([]string, error)
	Attributes(path string) disk.Attributes
	// Read returns the content of a file, unless that is no longer in some state.
	Read(path string, s files.State) ([]byte, error)
	IsSQLite(path string) bool
	// OutputOf returns the folder whose rebuildable output a path is part of, or "".
	OutputOf(path string) string
	// Search returns a name for each of some files that it finds beneath some folders.
	Search(roots []string, missing map[disk.Identity]bool) map[disk.Identity]string
	// WriterOf names a process that has one of some files locked or open for writing, or returns "".
	WriterOf(paths []string) string
	// ServerIn names the process of a database server that works in a folder, or returns "".
	ServerIn(kind database.Kind, dir string) string
	// CheckoutsOf returns the worktrees in which a branch of a repository is checked out.
	CheckoutsOf(gitDir, branch string) []Worktree
}

// Worktree is one of a repository's. Own is the folder with its HEAD.
type Worktree struct{ Root, Own string }

// Store tells what has been saved.
type Store interface {
	// Lack returns why some content cannot be had, or nil.
	Lack(history.Content) error
	// CheckStart makes sure that a file which was only added to still starts with the content that it had.
	CheckStart(history.Content) error
	// IsAt reports whether the file at a path has some content.
	IsAt(path string, k history.Content) bool
	// Between returns a file's content as one span found it, and as another left it.
	Between(path string, first, last *history.Span) (before, after []byte, err error)
}

// IsSelected reports whether a path lies within those that the undo is limited to.
func (o Options) IsSelected(path string) bool { return len(o.Paths) == 0 || withinAny(path, o.Paths) }

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return paths.Within(path, dir) })
}
