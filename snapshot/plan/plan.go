package plan

import (
	"maps"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// Result is what going back would do to files.
type Result struct {
	// Edits is sorted, with each folder before what is in it.
	Edits []*Edit
	// Conflicts are left alone since someone else changed them, and Lost cannot be brought back.
	Conflicts, Lost []files.Unsaved
	// Partly lists what comes back, but not quite as it was. Each reason goes on from its path.
	Partly []files.Unsaved
	// Kept lists what is newer, and is left on purpose.
	Kept []files.Unsaved
	// CouldMerge says that [Options.Merge] would settle one of the conflicts.
	CouldMerge bool
	// Rebuildable lists the folders that come back without their rebuildable output.
	Rebuildable []string
	// Outdated lists the other folders of packages whose lock file goes back.
	Outdated []string
	// FolderTimes are the times of modification that folders get back.
	FolderTimes map[string]int64
	// Repositories are the worktrees whose refs change.
	Repositories []string
	// KnowsNoPath says that neither the history nor a scan has any of the paths that were asked for.
	KnowsNoPath bool
}

type planner struct {
	Input
	Result
	// edits has each path that may still get one.
	edits map[string]*Edit
	// order has the edits sorted. It may still have some that have been dropped.
	order []*Edit
	// unmoved has the path from which a file was moved, if it is not going back there.
	unmoved map[disk.Identity]string
	// leftovers are the removals of what a stopped undo was writing.
	leftovers []*Edit
	// conflicted has the paths of the conflicts, and asWanted those that were found to need no edit.
	conflicted, asWanted map[string]bool
	// contested has the .git of each repository that someone else has used since, where no conflict says so.
	contested []string
}

// Make works out how to take something back.
func Make(in Input) Result {
	p := planner{
		Input:      in,
		unmoved:    map[disk.Identity]string{},
		conflicted: map[string]bool{},
		asWanted:   map[string]bool{},
	}
	p.gather()
	p.decideEachPath()
	p.keepTogether()
	p.Edits = p.sorted()
	p.Kept = slices.DeleteFunc(p.Kept, func(u files.Unsaved) bool { return p.edits[u.Path] != nil })
	p.planFolderTimes()
	p.findMissingOutput()
	return p.Result
}

// gather finds each path that may need an edit, and how it should be.
func (p *planner) gather() {
	isTakenBack := func(command string) bool { return p.IsChosen(command) && (p.Resumed == "" || command != p.Resumed) }
	p.edits = wantedStates(p.History, isTakenBack)
	p.leaveUndoneFilesGone()
	if p.LeavesAlone != nil {
		maps.DeleteFunc(p.edits, func(path string, _ *Edit) bool { return p.LeavesAlone(path) })
	}
	p.keepNewRepositoriesInUse()
	p.leaveGitsOwn()
	p.narrow()
	p.gatherScans()
	p.KnowsNoPath = len(p.Paths) > 0 && len(p.edits) == 0
	p.cleanUpAfter(p.Stopped)
	p.cleanUpAfter(p.Resumed)
}

func (p *planner) decideEachPath() {
	p.look(p.sorted())
	for _, e := range p.sorted() {
		p.compare(e)
	}
	p.emptyScannedFolders()
	p.loseBeneathLinks()
	p.findSources()
}

// keepTogether gives up the edits that are of no use without one that has been given up.
func (p *planner) keepTogether() {
	p.keepDatabasesWhole()
	p.keepDataFoldersWhole()
	p.keepBranchesInUse()
	p.keepPositionOfAnotherCommit()
	p.losePackedRefs()
	p.leaveGitsNotes()
	p.keepRepositoriesWhole()
	p.keepWhatCannotGoBack()
	p.dropUnneededFolders()
	for _, e := range p.leftovers {
		p.add(e)
	}
	p.keepFoldersInUse()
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

// drop leaves a path as it is.
func (p *planner) drop(e *Edit) { delete(p.edits, e.Path) }

func (p *planner) conflict(e *Edit, reason string) {
	p.conflicted[e.Path] = true
	p.Conflicts = append(p.Conflicts, files.Unsaved{Path: e.Path, Reason: reason})
	p.giveUp(e, e.Content == nil || !p.Force)
}

func (p *planner) lose(e *Edit, cause error) {
	p.Lost = append(p.Lost, files.Unsaved{Path: e.Path, Reason: cause.Error()})
	p.giveUp(e, true)
}

// giveUp drops an edit. With keepsFile, the file that it wanted stays wherever it has been moved to.
func (p *planner) giveUp(e *Edit, keepsFile bool) {
	p.drop(e)
	if keepsFile && e.Want.Kind == disk.File && e.Now.Identity != e.Want.Identity {
		p.unmoved[e.Want.Identity] = e.Path
	}
}

func (p *planner) hasConflict(path string) bool { return p.conflicted[path] }

func (p *planner) existsNow(path string) bool { return p.Present.State(path).Exists() }
