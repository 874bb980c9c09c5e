package plan

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// inGit splits a path at a repository's own folder: a .git, or a bare one such as origin.git.
func (p *planner) inGit(path string) (gitDir, inside string, found bool) {
	above, inside, found := strings.Cut(path+"/", ".git/")
	gitDir = above + ".git"
	if found && !strings.HasSuffix(above, "/") {
		found = p.existsNow(gitDir + "/HEAD")
	}
	return gitDir, strings.TrimSuffix(inside, "/"), found
}

// isHistory reports a part of .git that holds commits, leads to them, or describes a remote.
func isHistory(inside string) bool {
	return wild.OneOf(inside,
		"objects", "objects/*", "lfs", "lfs/*", "modules/*/objects", "modules/*/objects/*", "logs", "logs/HEAD",
		"refs/remotes", "refs/remotes/*", "logs/refs", "logs/refs/remotes", "logs/refs/remotes/*")
}

// isPosition reports a part of .git that says where the work tree stands.
func isPosition(inside string) bool {
	return wild.OneOf(inside, "HEAD", "index", "packed-refs",
		"refs/heads/*", "refs/stash", "logs/refs/stash", "reftable/*")
}

// leaveGitsOwn sees that no commit is deleted: history only comes back, and never goes. A
// repository that the session made goes whole, unless something was committed in it.
func (p *planner) leaveGitsOwn() {
	kept := map[string]bool{}
	isNew := map[string]bool{}
	for path, e := range p.edits {
		if gitDir, inside, found := p.inGit(path); found && inside == "" && !e.Want.Exists() {
			isNew[gitDir] = true
			kept[gitDir] = p.hasOwnCommits(gitDir) && !p.wasMoved(gitDir+"/HEAD") && !p.IsUndo
		}
	}
	for path, e := range p.edits {
		gitDir, inside, found := p.inGit(path)
		switch {
		case !found || p.IsUndo:
		case kept[gitDir]:
			p.drop(e)
		case !isNew[gitDir] && isHistory(inside) && !e.bringsBack(inside):
			p.drop(e)
		}
	}
	for gitDir, isKept := range kept {
		if isKept && (len(p.Paths) == 0 || withinAny(gitDir, p.Paths)) {
			p.Kept = append(p.Kept, files.Unsaved{Path: gitDir, Reason: "the session committed in this new repository"})
		}
	}
}

// bringsBack reports whether something was at a path inside a .git that has been deleted or damaged since.
func (e *Edit) bringsBack(inside string) bool {
	after := e.own.Last().After
	if !e.Want.Exists() {
		return false
	}
	if after == nil || after.Kind != e.Want.Kind {
		return true
	}
	isObject := e.Want.Kind == disk.File && wild.OneOf(inside, "*objects/??/*", "*objects/pack/pack-*")
	return isObject && after.Size != e.Want.Size
}

func (p *planner) hasOwnCommits(gitDir string) bool {
	path := gitDir + "/logs/HEAD"
	state := p.Present.State(path)
	if !state.Exists() {
		return false
	}
	reflog, err := p.Present.Read(path, state)
	return err != nil || strings.Contains(string(reflog), "\tcommit")
}

// wasMoved reports whether the .git that holds this HEAD came from another path, to which
// it goes back.
func (p *planner) wasMoved(head string) bool {
	e := p.edits[head]
	if e == nil {
		return false
	}
	dir := p.edits[strings.TrimSuffix(head, "/HEAD")].own[0].After
	for _, other := range p.edits {
		if dir != nil && other.Want.Kind == disk.Folder && other.Want.Identity == dir.Identity {
			return true
		}
	}
	return false
}

// keepBranchesInUse leaves a branch that the session made, if someone else has checked it out since.
func (p *planner) keepBranchesInUse() {
	for _, e := range p.sorted() {
		gitDir, inside, found := p.inGit(e.Path)
		branch, isBranch := strings.CutPrefix(inside, "refs/heads/")
		if !found || !isBranch || e.Want.Exists() {
			continue
		}
		for _, w := range p.Present.CheckoutsOf(gitDir, branch) {
			wasTouched := func(name string) bool { return p.History.FirstTouched(w.Own+"/"+name) != 0 }
			isSessionsOwn := slices.ContainsFunc([]string{"HEAD", "logs/HEAD", "index"}, wasTouched)
			if !isSessionsOwn && p.edits[w.Own+"/HEAD"] == nil {
				p.conflict(e, "someone else has checked out this branch, in "+w.Root)
				break
			}
		}
	}
}

// keepRepositoriesWhole leaves all of a repository's position if someone else has moved a
// part of it. A branch without its index would show as changes that no one made.
func (p *planner) keepRepositoriesWhole() {
	contested := p.contested
	for _, c := range p.Conflicts {
		if gitDir, inside, found := p.inGit(c.Path); found && isPosition(inside) {
			contested = append(contested, gitDir)
		}
	}
	for _, e := range p.sorted() {
		gitDir, inside, found := p.inGit(e.Path)
		workTree := strings.TrimSuffix(gitDir, "/.git")
		isContested := slices.ContainsFunc(contested, func(dir string) bool { return paths.Within(e.Path, dir) })
		switch {
		case !found:
		case isContested && isPosition(inside):
			p.conflict(e, "someone else has used the repository since")
		case isContested && (e.Action != files.Restore || !isHistory(inside)):
			p.drop(e)
		case isPosition(inside) && !slices.Contains(p.Repositories, workTree):
			p.Repositories = append(p.Repositories, workTree)
		}
	}
}
