package review

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file tells the user's files from those that an agent keeps for itself.

var findAgentsFolders = sync.OnceValue(agents.FindFolders)

// findAgentsFiles notes the paths that only the agent itself has touched, in a temporary folder or in its own.
// Changes has what each command changed.
func (r *Report) findAgentsFiles(changes map[string][]journal.Change) {
	r.isAgentsFile = map[string]bool{}
	isSomeoneElses := map[string]bool{}
	for _, c := range r.session.Commands {
		for _, change := range changes[c.ID] {
			if !c.IsEdit && !c.IsHousekeeping || strings.Contains(c.Text, change.Path) {
				isSomeoneElses[change.Path] = true
			} else if r.mayBeAgentsFile(change) {
				r.isAgentsFile[change.Path] = true
			}
		}
	}
	maps.DeleteFunc(r.isAgentsFile, func(path string, _ bool) bool { return isSomeoneElses[path] })
}

// mayBeAgentsFile is false for all that was there before, since that may be the user's.
func (r *Report) mayBeAgentsFile(c journal.Change) bool {
	if c.Kind != journal.Created || paths.Within(c.Path, r.Project) {
		return false
	}
	// Without its hook, what the agent writes for itself cannot be told from what its model has it write.
	hasHook := len(r.session.Prompts) > 0
	return r.isScratch(c.Path) || hasHook && r.agentsFolders.Hold(c.Path)
}

func (r *Report) home() string {
	if r.userHome == "" {
		r.userHome = project.Real(config.UserHome())
	}
	return r.userHome
}

func (r *Report) isScratch(path string) bool { return project.IsScratch(path, r.Project, r.home()) }

// isAgentsOwn reports a change that an agent has made for itself, and that is no part of its work.
func (r *Report) isAgentsOwn(c journal.Change) bool {
	if paths.Within(c.Path, r.Project) {
		return false
	}
	isState := c.Kind == journal.Created && r.agentsFolders.HoldState(c.Path)
	return isState || r.isAgentsFile[c.Path] || agents.IsScratch(c.Path)
}

// isUsers reports a change that its owner would want to know of.
func (r *Report) isUsers(c journal.Change) bool {
	if paths.Within(c.Path, r.Project) {
		return true
	}
	return !r.isScratch(c.Path) && !r.isAgentsOwn(c) && !r.isNewHiddenFolder(c)
}

// isNewHiddenFolder reports one such as every program makes under ~/.config or ~/.local.
func (r *Report) isNewHiddenFolder(c journal.Change) bool {
	return c.Folder && c.Kind == journal.Created && strings.HasPrefix(c.Path, r.home()+"/.")
}

// passingFolders returns a test for the change to a folder that a session has left as it found it,
// such as a mount point of an agent's own sandbox.
func passingFolders(net []journal.Change) func(journal.Change) bool {
	isChanged := sync.OnceValue(func() map[string]bool {
		all := map[string]bool{}
		for _, c := range net {
			all[c.Path] = true
		}
		return all
	})
	return func(c journal.Change) bool { return c.Folder && !isChanged()[c.Path] }
}

// setAgentsFilesApart moves them out of the session's net effect.
func (r *Report) setAgentsFilesApart() {
	work := []journal.Change{}
	for _, c := range r.Changes {
		if r.isAgentsOwn(c) {
			r.AgentsFiles = append(r.AgentsFiles, c)
		} else {
			work = append(work, c)
		}
	}
	r.Changes = work
}

// netFileRows lists the session's changes, with one row for the agent's own files.
func (r *Report) netFileRows() []Row {
	if r.IsFull {
		return slices.Concat(r.FileRows(r.Changes), r.FileRows(r.AgentsFiles))
	}
	var work []journal.Change
	others := slices.Clone(r.AgentsFiles)
	for _, c := range r.Changes {
		if r.isUsers(c) || r.isScratch(c.Path) {
			work = append(work, c)
		} else {
			others = append(others, c)
		}
	}
	rows := r.FileRows(work)
	if len(others) == 0 {
		return rows
	}
	slices.SortFunc(others, byPath)
	const text = "the agent's own files and folders"
	return append(rows, Row{
		Label:  "housekeeping",
		Text:   text,
		Note:   display.Count(len(others), "path"),
		Folded: r.FileRows(others),
	})
}
