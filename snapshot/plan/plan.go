package plan

import (
	"maps"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// Plan is what an undo would do.
type Plan struct {
	// Edits is sorted, with each folder before what is in it.
	Edits []*Edit
	// Conflicts are left alone since someone else changed them, and Lost cannot be
	// brought back.
	Conflicts, Lost []files.Unsaved
	// Partly lists what comes back, but not quite as it was. Each reason goes on from its path.
	Partly []files.Unsaved
	// CouldMerge says that [Request.Merge] would settle one of the conflicts.
	CouldMerge bool
	// Kept lists what the session made and the undo leaves on purpose.
	Kept []files.Unsaved
	// Rebuildable lists the folders that come back without their rebuildable output.
	Rebuildable []string
	// Outdated lists the other folders of packages whose lock file goes back.
	Outdated []string
	// InUse has the id of a process for each file that is replaced while it has it open.
	InUse map[string]int

	// Resources is the part that is not about files.
	Resources resource.Plan
	// IsDamaged says that the session has lost records, so that the plan may lack something.
	IsDamaged bool
	// Gaps say in words what the commands may have changed unseen.
	Gaps []string

	Request
	store journal.Store
	// undo is what the plan's own session says of it.
	undo     journal.Undo
	isChosen journal.Choice
	// resumed is the id of the undo that this one goes on with, if any.
	resumed string
	// folderTimes are the modification times that folders get back.
	folderTimes map[string]int64
	// repositories are those whose refs change.
	repositories []string
}

// Edit is the change to one path.
type Edit struct {
	Action files.Action
	Path   string
	// Folder says that it is a folder which comes back, or goes.
	Folder bool
	// IsMerge says that only some of a file's lines go back.
	IsMerge bool

	want, now files.State
	// resumed is what an undo that was stopped has done there.
	resumed journal.Trail
	// own is what the selected commands did there.
	own journal.Trail
	// isChangedMeanwhile says that someone else changed the path between the first and the last of those.
	isChangedMeanwhile bool
	// wasMovedHere says that their change was at another path, from which the file came.
	wasMovedHere bool
	// isSessionsOwn says that no one but the session has changed the file since. It is set only for a merge.
	isSessionsOwn bool
	// content is where a file's content comes from, unless that is only in the file itself.
	content *journal.Content
	// source is a path that the wanted file itself has now, if that file is to be used.
	source string
	// saved is how a scan found the path, if that is what the edit goes back to.
	saved *files.Saved
	// conflictAt says why what is there now is not to be replaced, or returns "". It comes with saved.
	conflictAt func(path string, now disk.Info) string
	// lookErr says why now is not known.
	lookErr error
	// isSaved says that the restorer has saved what is there.
	isSaved bool
	// isOutput marks rebuildable output, and isLeftover what is removed without being saved.
	isOutput, isLeftover bool
}

// Verb says in one word what the edit does.
func (e *Edit) Verb() string {
	switch {
	case e.IsMerge:
		return "merge"
	case e.Action != files.Chmod || e.want.Mode != e.now.Mode:
		return string(e.Action)
	case e.want.UID != e.now.UID || e.want.GID != e.now.GID:
		return "chown"
	case !e.want.IsFolder() && e.want.Modified != e.now.Modified:
		return "touch"
	}
	return "xattr"
}

type planner struct {
	*Plan
	contents *journal.Contents
	scope    *journal.Scope
	// edits has each path that may still get one.
	edits map[string]*Edit
	// unmoved has the path from which a file was moved, if it is not going back there.
	unmoved map[disk.Identity]string
	// leftovers are the removals of what a stopped undo was writing.
	leftovers []*Edit
	// order has the edits sorted. It may still have some that have been dropped.
	order []*Edit
	// conflicted has the paths of the plan's conflicts.
	conflicted map[string]bool
	merged     map[journal.MergeResult]bool
	// misspelt has the paths at which a file system that ignores case finds only what is another's.
	misspelt map[string]bool
	// asWanted has the paths that were found to need no edit.
	asWanted map[string]bool
	// undos lists the earlier ones, when they are first needed.
	undos func() []*journal.Session
}

func byPath(a, b *Edit) int { return files.ComparePaths(a.Path, b.Path) }

// sorted returns the edits, each folder before what is in it.
func (p *planner) sorted() []*Edit {
	if p.order == nil {
		p.order = slices.SortedFunc(maps.Values(p.edits), byPath)
	}
	if len(p.order) > len(p.edits) {
		p.order = slices.DeleteFunc(slices.Clone(p.order), func(e *Edit) bool { return p.edits[e.Path] != e })
	}
	return p.order
}

// add plans an edit at a path that the session never touched.
func (p *planner) add(e *Edit) {
	p.edits[e.Path] = e
	p.order = nil
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return paths.Within(path, dir) })
}

// drop leaves a path as it is.
func (p *planner) drop(e *Edit) { delete(p.edits, e.Path) }

func (p *planner) conflict(e *Edit, reason string) {
	p.conflicted[e.Path] = true
	p.Conflicts = append(p.Conflicts, files.Unsaved{Path: e.Path, Reason: reason})
	p.giveUp(e, e.content == nil || !p.Force)
}

func (p *planner) lose(e *Edit, cause error) {
	p.Lost = append(p.Lost, files.Unsaved{Path: e.Path, Reason: cause.Error()})
	p.giveUp(e, true)
}

// giveUp drops an edit. With keepsFile, the file that it wanted stays wherever it has been moved to.
func (p *planner) giveUp(e *Edit, keepsFile bool) {
	p.drop(e)
	if keepsFile && e.want.Kind == disk.File && e.now.Identity != e.want.Identity {
		p.unmoved[e.want.Identity] = e.Path
	}
}

func (p *planner) findUsers() {
	var open map[disk.Identity]int
	for _, e := range p.Edits {
		if e.now.Kind != disk.File || e.Action == files.Chmod {
			continue
		}
		if open == nil {
			open = disk.OpenFiles()
		}
		if pid, isOpen := open[e.now.Identity]; isOpen {
			p.InUse[e.Path] = pid
		}
	}
}

// IsExact reports whether all that was asked for is taken back.
func (p *Plan) IsExact() bool { return len(p.left(nil))+len(p.Partly)+len(p.Gaps) == 0 }

// Count returns the number of changes that the plan makes.
func (p *Plan) Count() int { return len(p.Edits) + len(p.Resources.Restores) }
