package snapshot

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// rebuildableIn returns the test for the entries of a folder that a tool can
// make again, or nil. It needs a sign besides the folder's name, and accepts
// only what that tool puts there: anything else may have been moved in.
func rebuildableIn(n *node, path string) func(*node) bool {
	named := func(patterns ...string) func(*node) bool {
		return func(c *node) bool { return wild.OneOf(c.name, patterns...) }
	}
	switch name := filepath.Base(path); {
	case name == "node_modules" && holds(filepath.Dir(path), "package.json"):
		return func(c *node) bool {
			return wild.OneOf(c.name, ".bin", ".cache", ".pnpm", ".vite*", ".prisma", ".package-lock.json", ".modules.yaml", ".yarn-*", ".pnpm-*", "@*") ||
				c.kind == link || c.kind == folder && holds(paths.Child(path, c.name), "package.json", "index.js")
		}
	case name == "__pycache__":
		return named("*.pyc")
	case n.child("pyvenv.cfg") != nil && !holds(path, ".git", "pyproject.toml", "setup.py"):
		return named("bin", "lib", "lib64", "include", "share", "pyvenv.cfg", ".gitignore", ".lock", "CACHEDIR.TAG")
	case n.child("CACHEDIR.TAG") == nil || !isCacheTag(path+"/CACHEDIR.TAG"):
		return nil
	case name == "target":
		return named("debug", "release", "doc", "tmp", "package", "*-*-*", ".rustc_info.json", "CACHEDIR.TAG")
	}
	return named("*")
}

func holds(dir string, anyOf ...string) bool {
	return slices.ContainsFunc(anyOf, func(name string) bool {
		_, err := lstat(paths.Child(dir, name))
		return err == nil
	})
}

// isCacheTag follows the Cache Directory Tagging Specification.
func isCacheTag(path string) bool {
	if n, err := lstat(path); err != nil || n.kind != file || n.stamp.size > 4096 {
		return false
	}
	text, _ := os.ReadFile(path)
	return strings.HasPrefix(string(text), "Signature: 8a477f597d28d172789f06886806bc55")
}

func (s *scanner) leaveOutRebuildable(n *node, path string) {
	rebuildable := rebuildableIn(n, path)
	if rebuildable == nil {
		return
	}
	repository := gitwork.Root(path)
	n.omit(func(c *node) bool { return rebuildable(c) && !s.tracking.has(repository, paths.Child(path, c.name)) })
	if len(n.omitted) > 0 {
		// Partial, so that going back does not make an empty shell of it.
		n.partial = true
		s.mu.Lock()
		s.rebuildable = append(s.rebuildable, path)
		s.mu.Unlock()
	}
}

// tracking knows which files git tracks. It asks once for each repository.
type tracking struct {
	mu    sync.Mutex
	lists map[string]func() ([]string, error)
}

// has reports whether path, or anything beneath it, may be tracked.
func (t *tracking) has(repository, path string) bool {
	if repository == "" {
		return false
	}
	t.mu.Lock()
	list := t.lists[repository]
	if list == nil {
		list = sync.OnceValues(func() ([]string, error) {
			if gitwork.Root(repository) == "" {
				return nil, nil
			}
			return gitwork.Tracked(repository)
		})
		t.lists[repository] = list
	}
	t.mu.Unlock()
	tracked, err := list()
	if err != nil {
		// Git cannot say. Without an index, nothing is tracked.
		return holds(repository, ".git/index")
	}
	name := strings.TrimPrefix(path[len(repository):], "/")
	_, exact := slices.BinarySearch(tracked, name)
	i, _ := slices.BinarySearch(tracked, name+"/")
	return exact || i < len(tracked) && strings.HasPrefix(tracked[i], name+"/")
}

func newTracking() *tracking { return &tracking{lists: map[string]func() ([]string, error){}} }
