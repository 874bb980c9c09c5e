package plan

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// This file is about what someone else has done in a repository since, at paths that the commands did not change.

// isOthersFile reports whether a file is there that the session did not leave so.
func (p *planner) isOthersFile(path string) bool {
	now := p.Present.State(path)
	return now.IsFile() && !p.History.AccountsFor(path, now)
}

// textAt returns "" for what cannot be read.
func (p *planner) textAt(path string) string {
	now := p.Present.State(path)
	if !now.IsFile() {
		return ""
	}
	text, _ := p.Present.Read(path, now)
	return strings.TrimSpace(string(text))
}

// keepNewRepositoriesInUse leaves all of a clone or a worktree that the commands made, if someone else has
// committed or stashed there. Half of it would be no repository any more.
func (p *planner) keepNewRepositoriesInUse() {
	var inUse []string
	for path, e := range p.edits {
		_, inside, found := p.inGit(path)
		isOwnFolder := found && (inside == "" || filepath.Dir(inside) == "worktrees")
		if !isOwnFolder || e.Want.Exists() || p.Force || !p.IsSelected(path) || p.wasMoved(path+"/HEAD") {
			continue
		}
		if p.isOthersFile(path+"/logs/HEAD") || p.isOthersFile(path+"/refs/stash") {
			inUse = append(inUse, path)
		}
	}
	slices.Sort(inUse)
	for _, own := range inUse {
		gitDir, inside, _ := p.inGit(own)
		// A linked worktree has a file that leads to its own folder.
		dotGit := own
		if inside != "" {
			dotGit = paths.From(own, p.textAt(own+"/gitdir"))
			p.contested = append(p.contested, gitDir)
		}
		whole := dotGit
		if root := p.edits[filepath.Dir(dotGit)]; root != nil && !root.Want.Exists() {
			whole = root.Path
		}
		maps.DeleteFunc(p.edits, func(path string, _ *Edit) bool { return withinAny(path, []string{own, whole}) })
		const reason = "someone else has worked in this repository since"
		p.conflicted[whole] = true
		p.Conflicts = append(p.Conflicts, files.Unsaved{Path: whole, Reason: reason})
	}
}

// losePackedRefs is for a branch or a tag whose file the commands made. If someone has packed the refs since,
// as `git gc` does, the file is gone but the ref is not.
func (p *planner) losePackedRefs() {
	for _, path := range slices.Sorted(maps.Keys(p.asWanted)) {
		gitDir, ref, found := p.inGit(path)
		if !found || !wild.OneOf(ref, "refs/heads/*", "refs/tags/*") || p.existsNow(path) {
			continue
		}
		own, _ := p.History.Trails[path].Of(p.IsChosen)
		wasLeft := len(own) > 0 && own.Last().After != nil && own.Last().After.IsFile()
		packed := gitDir + "/packed-refs"
		if !wasLeft || !p.isOthersFile(packed) || p.Present.State(packed).Modified < own.Last().Time {
			continue
		}
		if strings.Contains(p.textAt(packed)+"\n", " "+ref+"\n") {
			reason := "someone has packed the refs since, as `git gc` does; set or delete it with git"
			p.Lost = append(p.Lost, files.Unsaved{Path: path, Reason: reason})
			p.contested = append(p.contested, gitDir)
		}
	}
}

// leaveGitsNotes drops the conflicts over what git notes of its last command, as for an editor's fetch.
func (p *planner) leaveGitsNotes() {
	p.Conflicts = slices.DeleteFunc(p.Conflicts, func(c files.Unsaved) bool {
		_, inside, found := p.inGit(c.Path)
		return found && wild.OneOf(filepath.Base(inside), "FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG")
	})
}

// keepPositionOfAnotherCommit leaves an index or a HEAD, if someone else has committed since or has left the branch.
// The earlier one would show that commit, or its reverse, as staged.
func (p *planner) keepPositionOfAnotherCommit() {
	for _, e := range p.sorted() {
		gitDir, inside, found := p.inGit(e.Path)
		isIndexOrHead := wild.OneOf(inside, "index", "HEAD", "worktrees/*/index")
		if !found || !isIndexOrHead || e.IsFromScan() || p.Force {
			continue
		}
		wasMovedByOthers := func(path string) bool {
			return p.isOthersFile(path) && p.Present.State(path).Modified > e.own[0].Time
		}
		head := filepath.Join(filepath.Dir(e.Path), "HEAD")
		branch, isOnBranch := strings.CutPrefix(p.textAt(head), "ref: ")
		if wasMovedByOthers(head) || isOnBranch && wasMovedByOthers(filepath.Join(gitDir, branch)) {
			p.conflict(e, "someone else has committed since, or changed the branch")
		}
	}
}
