// Package otherwork finds what a command would take from another session that still runs.
package otherwork

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// This file reads a git command for what it takes.

// Git is a git command.
type Git struct {
	// Dir is where it works, and Verb its subcommand.
	Dir, Verb string
	words     args.Parsed
	// forces counts its flags -f.
	forces int
}

var (
	verbOptions = args.Spec{
		Style:  args.GNU,
		Values: wild.Set{"-m", "--message", "-b", "-B", "-c", "-C", "--reason", "--pathspec-from-file"},
	}
	branchOptions = args.Spec{Style: args.GNU}
)

// ReadGit reports false for any other command, and for one whose folder is not known.
func ReadGit(argv []string, dir string) (Git, bool) {
	if len(argv) < 2 || filepath.Base(argv[0]) != "git" || dir == "" {
		return Git{}, false
	}
	global := args.GitGlobals.Parse(argv[1:])
	for _, to := range global.All("-C", "--work-tree") {
		dir = absolute(dir, to)
	}
	g := Git{Dir: dir, Verb: global.Operand(0), words: verbOptions.Parse(global.From(1))}
	if g.Verb == "branch" {
		g.words = branchOptions.Parse(global.From(1))
	}
	for _, word := range global.From(1) {
		if word == "--force" || strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") {
			g.forces += strings.Count(word, "f")
		}
	}
	return g, !g.words.Has("--help", "-h", "--dry-run")
}

func absolute(dir, path string) string { return project.Real(paths.From(dir, path)) }

// MayTake is false for a command that leaves every session's work alone.
func (g Git) MayTake() bool {
	return wild.OneOf(g.Verb, "stash", "reset", "checkout", "restore", "switch",
		"clean", "rm", "read-tree", "checkout-index", "worktree", "update-ref") ||
		wild.OneOf(g.Verb, "rebase", "pull", "merge") || len(g.branches()) > 0
}

// stashVerb is empty unless the command is git stash.
func (g Git) stashVerb() string {
	switch {
	case g.Verb != "stash":
		return ""
	case len(g.words.Operands) == 0 || g.words.Dashes == 0:
		return "push"
	}
	return g.words.Operand(0)
}

// Stashes reports whether the command puts changes away.
func (g Git) Stashes() bool { return wild.OneOf(g.stashVerb(), "push", "save") }

// MakesStash also holds for one that leaves the files as they are, as lint-staged's does.
func (g Git) MakesStash() bool { return g.Stashes() || g.stashVerb() == "create" }

// autostashes reports whether the command puts all changes away while it works. They can come back with conflicts.
func (g Git) autostashes(w gitwork.Worktree) bool {
	switch {
	case !wild.OneOf(g.Verb, "rebase", "pull", "merge") ||
		g.words.Has("--no-autostash", "--continue", "--abort", "--skip"):
		return false
	case g.Verb == "merge" || g.Verb == "pull" && !g.words.Has("--rebase", "-r") && !w.IsSet("pull.rebase"):
		return g.words.Has("--autostash") || w.IsSet("merge.autoStash")
	}
	return g.words.Has("--autostash") || w.IsSet("rebase.autoStash")
}

// stashedPathspecs is empty for the whole worktree.
func (g Git) stashedPathspecs() []string {
	switch {
	case g.Verb != "stash":
		return nil
	case g.words.Dashes == 0:
		return g.words.Operands
	case g.words.Operand(0) == "push":
		return g.words.From(1)
	}
	return nil
}

// takenStashes returns those of a repository's that the command would apply or drop.
func (g Git) takenStashes(all func() []gitwork.Stamped) []gitwork.Stamped {
	name := g.words.Operand(1)
	switch g.stashVerb() {
	case "clear":
		return all()
	case "branch":
		name = g.words.Operand(2)
	case "pop", "apply", "drop":
	default:
		return nil
	}
	stashes := all()
	// One that is named by its id has been chosen on purpose.
	n, err := strconv.Atoi(strings.Trim(strings.TrimPrefix(cmp.Or(name, "0"), "stash"), "@{}"))
	if err != nil || n < 0 || n >= len(stashes) {
		return nil
	}
	return stashes[n : n+1]
}

// branches returns those that the command would delete, rename or move by force.
func (g Git) branches() []string {
	p := g.words
	switch g.Verb {
	case "branch":
		if p.Has("-D") || p.Has("-d", "--delete") && p.Has("-f", "--force") {
			return p.Operands
		}
		if p.Has("-m", "--move") && len(p.Operands) > 1 || p.Has("-M", "-f", "--force") {
			return p.Operands[:min(len(p.Operands), 1)]
		}
	case "checkout", "switch":
		if p.Has("--ignore-other-worktrees") {
			return p.Operands[:min(len(p.Operands), 1)]
		}
		return p.All("-B", "-C")
	case "update-ref":
		if branch, isBranch := strings.CutPrefix(p.Operand(0), "refs/heads/"); isBranch {
			return []string{branch}
		}
	}
	return nil
}

// switchesAway reports whether the command would put a worktree on another branch that exists already,
// at another commit.
func (g Git) switchesAway(w gitwork.Worktree) bool {
	p := g.words
	if !wild.OneOf(g.Verb, "checkout", "switch") || len(p.Operands) != 1 ||
		p.Dashes >= 0 || p.Has("-b", "-c", "--orphan") {
		return false
	}
	return p.Operand(0) == "-" || w.HasBranch(p.Operand(0)) && !w.IsAt(p.Operand(0))
}

// removedWorktree returns the root of the one that the command would remove or move, or "".
func (g Git) removedWorktree(w gitwork.Worktree) string {
	if g.Verb != "worktree" || !wild.OneOf(g.words.Operand(0), "remove", "move") {
		return ""
	}
	name := g.words.Operand(1)
	for _, one := range w.All() {
		// Git takes the last parts of a path too.
		if one.Root == absolute(g.Dir, name) || strings.HasSuffix(one.Root, "/"+name) {
			return one.Root
		}
	}
	return ""
}
