// Package gitwork asks git about a work tree, with commands that write nothing.
package gitwork

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
)

// Root returns the top of the work tree that holds dir, or "".
func Root(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// command returns git for a folder. The caller's GIT_* variables could point it at
// another repository, and a repository's settings name programs: its fsmonitor, and
// the transport that would fetch a missing object.
func command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", append([]string{"-c", "core.fsmonitor=false", "-C", dir}, args...)...)
	cmd.Env = append(environ.Without(os.Environ(), "GIT_*"), "GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=")
	return cmd
}

// run returns git's output.
func run(dir string, args ...string) (string, error) {
	cmd := command(dir, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", failure(args[0], dir, err, &stderr)
	}
	return string(out), nil
}

func failure(subcommand, dir string, err error, stderr *bytes.Buffer) error {
	reason, _, _ := strings.Cut(stderr.String(), "\n")
	return fmt.Errorf("git %s in %s: %w: %s", subcommand, dir, err, reason)
}

func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// Tracked returns the files in the index, relative to root and sorted.
func Tracked(root string) ([]string, error) {
	out, err := run(root, "ls-files", "-z")
	return fields(out), err
}

func absolute(dir string, args, pathspecs []string) ([]string, error) {
	root := Root(dir)
	if root == "" {
		return nil, nil
	}
	out, err := run(dir, slices.Concat(args, []string{"--"}, pathspecs)...)
	names := fields(out)
	for i, name := range names {
		names[i] = filepath.Join(root, name)
	}
	return names, err
}

// Indexed returns the tracked files that the pathspecs select.
func Indexed(dir string, pathspecs []string) ([]string, error) {
	return absolute(dir, []string{"ls-files", "-z", "--full-name"}, pathspecs)
}

// Differing returns the files that may differ from rev, or from the index when
// rev is empty: those that a checkout or a hard reset would write.
func Differing(dir, rev string, pathspecs []string) ([]string, error) {
	args := []string{"diff-files", "--name-only", "-z", "--ignore-submodules"}
	if rev != "" {
		// Git refuses a revision that does not exist, and then changes nothing.
		// One that the same line makes first is covered as far as HEAD is.
		if _, err := run(dir, "rev-parse", "--verify", "--end-of-options", rev+"^{tree}"); err != nil {
			if rev == "HEAD" {
				return Indexed(dir, pathspecs)
			}
			rev = "HEAD"
		}
		args = append(append([]string{"diff-index"}, args[1:]...), rev)
	}
	return absolute(dir, args, pathspecs)
}

// Untracked returns the files and whole folders that git clean could delete.
func Untracked(dir string, pathspecs []string, ignored bool) ([]string, error) {
	args := []string{"ls-files", "-z", "--full-name", "--others", "--directory"}
	if !ignored {
		args = append(args, "--exclude-standard")
	}
	return absolute(dir, args, pathspecs)
}

// State is what a repository holds besides files, as far as a command can lose it.
type State struct {
	Root   string `json:"root"`
	Head   string `json:"head,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Staged has "mode,object,path" for each index entry that differs from Head.
	Staged  []string `json:"staged,omitempty"`
	Stashes []string `json:"stashes,omitempty"`
}

// Read returns the state of the repository at root. What git cannot tell, such
// as the head of an empty repository, is left empty.
func Read(root string) State {
	ask := func(args ...string) string {
		out, _ := run(root, args...)
		return strings.TrimSuffix(out, "\n")
	}
	s := State{
		Root:   root,
		Head:   ask("rev-parse", "-q", "--verify", "HEAD"),
		Branch: ask("symbolic-ref", "-q", "--short", "HEAD"),
	}
	s.Stashes = strings.Fields(ask("rev-list", "-g", "refs/stash", "--"))
	for pair := range slices.Chunk(fields(ask("diff-index", "--cached", "-z", "HEAD", "--")), 2) {
		if f := strings.Fields(pair[0]); len(f) == 5 && len(pair) == 2 {
			s.Staged = append(s.Staged, f[1]+","+f[3]+","+pair[1])
		}
	}
	return s
}

// WayBack returns the git commands, as argument lists, that take the repository
// from its present state back to s. They leave the work tree alone.
func (s State) WayBack() [][]string {
	now := Read(s.Root)
	var commands [][]string
	add := func(args ...string) { commands = append(commands, append([]string{"git", "-C", s.Root}, args...)) }
	if s.Head != "" && now.Head != "" &&
		(now.Head != s.Head || now.Branch != s.Branch || !slices.Equal(now.Staged, s.Staged)) {
		if s.Branch == "" && now.Branch != "" {
			add("update-ref", "--no-deref", "HEAD", s.Head)
		} else if now.Branch != s.Branch {
			add("symbolic-ref", "HEAD", "refs/heads/"+s.Branch)
		}
		add("reset", "-q", s.Head)
		for _, entry := range s.Staged {
			if strings.HasPrefix(entry, "000000,") {
				add("update-index", "--force-remove", "--", strings.SplitN(entry, ",", 3)[2])
			} else {
				add("update-index", "--add", "--cacheinfo", entry)
			}
		}
	}
	for _, stash := range slices.Backward(s.Stashes) {
		if !slices.Contains(now.Stashes, stash) {
			add("stash", "store", stash)
		}
	}
	return commands
}

// Tips returns the commits at the ends of a repository's branches, tags, HEAD and stash.
func Tips(root string) ([]string, error) {
	out, err := run(root, "rev-list", "--no-walk", "--all")
	return append(strings.Fields(out), Read(root).Stashes...), err
}

// Unreferenced returns a line, with id and subject, for each commit that the tips lead to
// and no ref does.
func Unreferenced(root string, tips []string) ([]string, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	options := []string{"log", "-z", "--no-show-signature", "--first-parent", "--ignore-missing", "--format=%h %s"}
	out, err := run(root,
		slices.Concat(options, tips, []string{"--not", "--all"}, Read(root).Stashes, []string{"--"})...)
	return fields(out), err
}

// Dropped returns a line, with id and subject, for each commit that a reset, a forced push
// or the deleting of branches would take off its branch. What git cannot tell is left out.
// A push is judged by the remote's branch as it was last fetched.
func Dropped(dir, subcommand string, operands []string) []string {
	if slices.ContainsFunc(operands, func(word string) bool { return strings.HasPrefix(word, "-") }) {
		return nil
	}
	var revisions []string
	switch {
	case subcommand == "reset" && len(operands) == 1:
		revisions = []string{operands[0] + "..HEAD"}
	case subcommand == "push" && len(operands) < 2:
		revisions = []string{"HEAD..@{push}"}
	case subcommand == "push":
		local, remote, _ := strings.Cut(strings.TrimPrefix(operands[1], "+"), ":")
		revisions = []string{cmp.Or(local, "HEAD") + ".." + operands[0] + "/" + cmp.Or(remote, local)}
	case subcommand == "branch" && len(operands) > 0:
		revisions = append(slices.Clone(operands), "--not")
		for _, branch := range operands {
			revisions = append(revisions, "--exclude=refs/heads/"+branch)
		}
		revisions = append(revisions, "--all")
	default:
		return nil
	}
	options := []string{"log", "-z", "--no-show-signature", "--max-count=1000", "--format=%h %s"}
	out, _ := run(dir, slices.Concat(options, revisions, []string{"--"})...)
	return fields(out)
}
