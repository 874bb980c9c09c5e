package cli

import (
	"fmt"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file keeps a subcommand that is given no id to the worktree that it is run in.

// worktrees are those of one repository.
type worktrees []gitwork.Worktree

// worktrees is empty unless the repository here has several.
func (in *invocation) worktrees() worktrees {
	if here, isInGit := gitwork.WorktreeAt(in.at.Project); isInGit && here.Root == in.at.Project {
		if all := here.All(); len(all) > 1 {
			return all
		}
	}
	return nil
}

func (all worktrees) has(root string) bool {
	return slices.ContainsFunc(all, func(w gitwork.Worktree) bool { return w.Root == root })
}

// ownerOf returns the root of the one that a path belongs to. It is "" for what they have in common, and for all else.
func (all worktrees) ownerOf(path string) (root string) {
	for _, w := range all {
		switch {
		case w.Own != w.Shared && paths.Within(path, w.Own):
			return w.Root
		case paths.Within(path, w.Shared):
		case paths.Beneath(w.Root, path):
			// The folders above a worktree are made with it.
			return ""
		case paths.Within(path, w.Root) && len(w.Root) > len(root):
			root = w.Root
		}
	}
	return root
}

// changedBy returns the roots of those that some of a session's commands have changed.
func (all worktrees) changedBy(session *journal.Session, isChosen history.Choice) (changed []string) {
	for path, trail := range session.History.Trails {
		if root := all.ownerOf(path); root != "" && !slices.Contains(changed, root) {
			if own, _ := trail.Of(isChosen); len(own) > 0 {
				changed = append(changed, root)
			}
		}
	}
	slices.Sort(changed)
	return changed
}

// workedAt reports whether a session of [journal.Store.List] did.
// Among several worktrees, that goes by where it changed files.
func (all worktrees) workedAt(listed *journal.Session, at project.Place) bool {
	if slices.ContainsFunc(listed.Projects(), all.has) {
		whole := *listed // Its changes need not outlast this call.
		warnOf(whole.ReadChanges())
		if changed := all.changedBy(&whole, history.EveryCommand); len(changed) > 0 {
			return slices.Contains(changed, at.Project)
		}
	}
	return listed.Concerns(at)
}

// sessionsHere returns those that worked here, and counts those that worked only in the repository's other worktrees.
// It leaves out undos.
func (in *invocation) sessionsHere() (here []*journal.Session, inOtherWorktrees int) {
	all := in.worktrees()
	for _, s := range in.sessions() {
		switch {
		case s.Undo != nil:
		case all.workedAt(s, in.at):
			here = append(here, s)
		case slices.ContainsFunc(s.Projects(), all.has):
			inOtherWorktrees++
		}
	}
	return here, inOtherWorktrees
}

// refuseOtherWorktrees fails for an undo that was given no id, and that would reach into another worktree.
// Named are the arguments that name the same.
func (in *invocation) refuseOtherWorktrees(session *journal.Session, isChosen history.Choice, named string) error {
	all := in.worktrees()
	if len(all) == 0 || len(in.Paths) > 0 || session == nil {
		return nil
	}
	others := slices.DeleteFunc(all.changedBy(session, isChosen), func(root string) bool {
		return root == in.at.Project
	})
	if len(others) == 0 {
		return nil
	}
	return fmt.Errorf("nothing was changed: the latest work here has also changed the worktree %s\n"+
		"to take back all of it: hermes-sh undo %s\nto take back a part:    hermes-sh undo %[2]s -- PATH",
		display.Text(display.List(others)), named)
}
