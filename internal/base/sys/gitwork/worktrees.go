package gitwork

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/smallfile"
)

// This file reads from git's own files, which is quicker than asking git, how a repository is checked out.

// Worktree is one checkout of a repository.
type Worktree struct {
	Root string
	// Own is the folder with its HEAD, and Shared the one that all the repository's worktrees have in common.
	Own, Shared string
}

// WorktreeAt returns the one that holds a folder. It reports false outside any.
func WorktreeAt(dir string) (Worktree, bool) {
	if !filepath.IsAbs(dir) {
		return Worktree{}, false
	}
	w := Worktree{Root: Root(dir)}
	w.Own = filepath.Join(w.Root, ".git")
	if link, isLinked := strings.CutPrefix(firstLine(w.Own), "gitdir: "); isLinked {
		w.Own = from(w.Root, link)
	}
	w.Shared = from(w.Own, firstLine(filepath.Join(w.Own, "commondir")))
	return w, w.Root != ""
}

// firstLine is empty for what is no file.
func firstLine(path string) string {
	data, _ := smallfile.Read(path, 4096)
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSpace(line)
}

func from(dir, path string) string {
	path = paths.From(dir, path)
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return filepath.Clean(path)
}

// All returns all the repository's worktrees.
func (w Worktree) All() (all []Worktree) {
	if filepath.Base(w.Shared) == ".git" {
		all = append(all, Worktree{filepath.Dir(w.Shared), w.Shared, w.Shared})
	}
	linked, _ := os.ReadDir(filepath.Join(w.Shared, "worktrees")) // Most have none.
	for _, e := range linked {
		own := filepath.Join(w.Shared, "worktrees", e.Name())
		if link := firstLine(filepath.Join(own, "gitdir")); link != "" {
			all = append(all, Worktree{filepath.Dir(from(own, link)), own, w.Shared})
		}
	}
	return all
}

// Branch is empty if none is checked out.
func (w Worktree) Branch() string {
	branch, _ := strings.CutPrefix(firstLine(filepath.Join(w.Own, "HEAD")), "ref: refs/heads/")
	// With reftables, the file names a branch that cannot be.
	if branch == ".invalid" {
		out, _ := run(w.Root, "symbolic-ref", "-q", "--short", "HEAD")
		return strings.TrimSpace(out)
	}
	if _, err := gitobj.ParseID(branch); err == nil {
		return ""
	}
	return branch
}

// BranchAt returns the one that was checked out at some time, as far as the reflog goes back.
func (w Worktree) BranchAt(at time.Time) string {
	log, _ := os.ReadFile(filepath.Join(w.Own, "logs", "HEAD")) // Then it is taken not to have changed.
	for line := range strings.Lines(string(log)) {
		who, move, isMove := strings.Cut(line, "\tcheckout: moving from ")
		words := strings.Fields(who)
		if !isMove || len(words) < 2 {
			continue
		}
		if seconds, _ := strconv.ParseInt(words[len(words)-2], 10, 64); seconds > at.Unix() {
			before, _, _ := strings.Cut(move, " ")
			return before
		}
	}
	return w.Branch()
}

// Stamped is a commit with the time at which it was made.
type Stamped struct {
	ID, Subject string
	// Made is exact while git has not packed it, and otherwise the end of its second.
	Made time.Time
}

func (w Worktree) commits(options ...string) (commits []Stamped) {
	// There may be none.
	out, _ := run(w.Root, append([]string{"log", "-z", "--no-show-signature", "--format=%H %ct %s"}, options...)...)
	for _, entry := range fields(out) {
		id, rest, _ := strings.Cut(entry, " ")
		stamp, subject, _ := strings.Cut(rest, " ")
		seconds, _ := strconv.ParseInt(stamp, 10, 64)
		c := Stamped{ID: id, Subject: subject, Made: time.Unix(seconds+1, 0)}
		loose, err := os.Stat(filepath.Join(w.Shared, "objects", id[:2], id[2:]))
		if err == nil && loose.ModTime().Before(c.Made) {
			c.Made = loose.ModTime()
		}
		commits = append(commits, c)
	}
	return commits
}

// Stashes returns the repository's, the latest first.
func (w Worktree) Stashes() []Stamped { return w.commits("--walk-reflogs", "refs/stash", "--") }

// FilesOfStash returns the names of those that a stash holds.
func (w Worktree) FilesOfStash(id string) []string {
	tracked, _ := run(w.Root, "diff-tree", "-r", "-z", "--name-only", id+"^", id) // They only add to a question.
	untracked, _ := run(w.Root, "ls-tree", "-r", "-z", "--name-only", id+"^3")
	return fields(tracked + untracked)
}

// LastCommitted returns when a file was last in a commit of the branch. That is the zero time if it never was.
func (w Worktree) LastCommitted(path string) time.Time {
	for _, last := range w.commits("--max-count=1", "--", ":(literal)"+path) {
		return last.Made
	}
	return time.Time{}
}

// Dirty returns the files whose content differs from HEAD or from the index, and the new ones that are not ignored.
func (w Worktree) Dirty() (map[string]bool, error) {
	out, err := run(w.Root, "status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=all", "--ignore-submodules")
	isDirty := map[string]bool{}
	for _, entry := range fields(out) {
		const state = "XY "
		isDirty[filepath.Join(w.Root, entry[len(state):])] = true
	}
	return isDirty, err
}

// HasBranch reports whether the repository has one of that name.
func (w Worktree) HasBranch(name string) bool {
	_, err := run(w.Root, "show-ref", "--verify", "--quiet", "refs/heads/"+name)
	return err == nil
}

// IsAt reports whether HEAD is at the same commit as a branch.
func (w Worktree) IsAt(branch string) bool {
	out, _ := run(w.Root, "rev-parse", "HEAD", "refs/heads/"+branch) // Then one of them is at none.
	ids := strings.Fields(out)
	return len(ids) == 2 && ids[0] == ids[1]
}

// IsSet reports whether one of git's settings is true.
func (w Worktree) IsSet(name string) bool {
	out, _ := run(w.Root, "config", "--type=bool", name) // It may not be there.
	return strings.TrimSpace(out) == "true"
}
