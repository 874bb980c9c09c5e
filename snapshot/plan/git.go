package plan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// inGit splits a path at a repository's own folder: a .git, or a bare one such as origin.git.
func inGit(path string) (gitDir, inside string, found bool) {
	above, inside, found := strings.Cut(path+"/", ".git/")
	gitDir = above + ".git"
	if found && !strings.HasSuffix(above, "/") {
		_, statErr := os.Lstat(gitDir + "/HEAD")
		found = statErr == nil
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
	return wild.OneOf(inside, "HEAD", "index", "packed-refs", "refs/heads/*", "refs/stash", "logs/refs/stash", "reftable/*")
}

// leaveGitsOwn sees that no commit is deleted: history only comes back, and never goes. A
// repository that the session made goes whole, unless something was committed in it.
func (p *planner) leaveGitsOwn() {
	kept := map[string]bool{}
	isNew := map[string]bool{}
	for path, e := range p.edits {
		if gitDir, inside, found := inGit(path); found && inside == "" && !e.want.Exists() {
			isNew[gitDir] = true
			kept[gitDir] = hasOwnCommits(gitDir) && !p.wasMoved(gitDir+"/HEAD") && p.Session.Undo == nil
		}
	}
	for path, e := range p.edits {
		gitDir, inside, found := inGit(path)
		switch {
		case !found || p.Session.Undo != nil:
		case kept[gitDir]:
			p.drop(e)
		case !isNew[gitDir] && isHistory(inside) && !e.bringsBack():
			p.drop(e)
		}
	}
	for gitDir, isKept := range kept {
		if isKept && (len(p.Paths) == 0 || withinAny(gitDir, p.Paths)) {
			p.Kept = append(p.Kept, files.Unsaved{Path: gitDir, Reason: "the session committed in this new repository"})
		}
	}
}

// bringsBack reports whether something was there that has been deleted or damaged since.
func (e *Edit) bringsBack() bool {
	after := e.own.Last().After
	if !e.want.Exists() {
		return false
	}
	if after == nil || after.Kind != e.want.Kind {
		return true
	}
	_, inside, _ := inGit(e.Path)
	return e.want.Kind == disk.File && wild.OneOf(inside, "*objects/??/*", "*objects/pack/pack-*") && after.Size != e.want.Size
}

func hasOwnCommits(gitDir string) bool {
	reflog, _ := os.ReadFile(gitDir + "/logs/HEAD") // Without one, nothing was committed.
	return strings.Contains(string(reflog), "\tcommit")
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
		if dir != nil && other.want.Kind == disk.Folder && other.want.Identity == dir.Identity {
			return true
		}
	}
	return false
}

// keepBranchesInUse leaves a branch that the session made, if someone else has checked it out since.
func (p *planner) keepBranchesInUse() {
	for _, e := range p.sorted() {
		gitDir, inside, found := inGit(e.Path)
		branch, isBranch := strings.CutPrefix(inside, "refs/heads/")
		if !found || !isBranch || e.want.Exists() {
			continue
		}
		main, _ := gitwork.WorktreeAt(filepath.Dir(gitDir)) // A bare repository has no branch checked out.
		for _, w := range main.All() {
			isSessionsOwn := p.Session.FirstTouched(w.Own+"/HEAD")+p.Session.FirstTouched(w.Own+"/logs/HEAD")+p.Session.FirstTouched(w.Own+"/index") != 0
			if w.Shared == gitDir && w.Branch() == branch && !isSessionsOwn && p.edits[w.Own+"/HEAD"] == nil {
				p.conflict(e, "someone else has checked out this branch, in "+w.Root)
				break
			}
		}
	}
}

// keepRepositoriesWhole leaves all of a repository's position if someone else has moved a
// part of it. A branch without its index would show as changes that no one made.
func (p *planner) keepRepositoriesWhole() {
	var contested []string
	for _, c := range p.Conflicts {
		if gitDir, inside, found := inGit(c.Path); found && isPosition(inside) {
			contested = append(contested, gitDir)
		}
	}
	for _, e := range p.sorted() {
		gitDir, inside, found := inGit(e.Path)
		workTree := strings.TrimSuffix(gitDir, "/.git")
		isContested := slices.ContainsFunc(contested, func(dir string) bool { return paths.Within(e.Path, dir) })
		switch {
		case !found:
		case isContested && isPosition(inside):
			p.conflict(e, "someone else has used the repository since")
		case isContested && (e.Action != files.Restore || !isHistory(inside)):
			p.drop(e)
		case isPosition(inside) && !slices.Contains(p.repositories, workTree):
			p.repositories = append(p.repositories, workTree)
		}
	}
}

// dropNeedlessGitCommands leaves out the way back for a repository whose own files go back.
func (p *planner) dropNeedlessGitCommands() {
	if p.Past == nil {
		return
	}
	p.Past.Git = slices.DeleteFunc(p.Past.Git, func(argv []string) bool {
		return slices.ContainsFunc(p.repositories, func(root string) bool { return slices.Contains(argv, root) })
	})
}
