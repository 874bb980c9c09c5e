package cli

import (
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// ownBusiness knows the changes that programs and agents make for themselves. They alone make no turn.
type ownBusiness struct {
	project, home string
	agents        agents.Folders
}

func findOwnBusiness(at project.Place) ownBusiness {
	return ownBusiness{at.Project, project.Real(config.UserHome()), agents.FindFolders()}
}

// isAgentsState reports whether a path is one that an agent keeps for itself, in its own folder.
func (o ownBusiness) isAgentsState(path string) bool {
	return !paths.Within(path, o.project) && o.agents.HoldState(path)
}

func (o ownBusiness) includes(c *journal.Command, change journal.Change) bool {
	isByAgentItself := c.IsHousekeeping || c.IsEdit && c.Checkpoint == ""
	switch {
	case paths.Within(change.Path, o.project):
		_, insideGit, isGits := strings.Cut(change.Path, "/.git/")
		isUsers := wild.OneOf(insideGit, "HEAD", "config", "packed-refs", "refs/heads/*", "refs/tags/*", "refs/stash")
		return c.IsHousekeeping && isGits && !isUsers
	case o.isAgentsState(change.Path):
		return true
	case project.IsScratch(change.Path, o.project, o.home):
		// A temporary file counts only if a command has named it, and destroyed what it held.
		return change.Kind == journal.Created || c.Checkpoint == ""
	}
	// Every program makes its folders under ~/.config, ~/.local and the like.
	isHidden := strings.HasPrefix(change.Path, o.home+"/.")
	return isHidden && change.Kind == journal.Created && (change.Folder || isByAgentItself)
}
