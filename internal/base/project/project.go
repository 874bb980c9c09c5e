// Package project finds where a command runs.
package project

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

var markers = [][]string{
	{".git"},
	{".hermesrc"},
	{"go.mod", "package.json", "Cargo.toml", "pyproject.toml", "setup.py", "pom.xml", "build.gradle", "build.gradle.kts",
		"Gemfile", "composer.json", "mix.exs", "CMakeLists.txt", "Makefile"},
}

// Real resolves the links in a path, as far as it exists.
func Real(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(Real(dir), filepath.Base(path))
	}
	return path
}

// Root returns the nearest folder at or above dir that holds .git, else
// .hermesrc, else a build manifest. It is never a home folder or above one, nor
// a top-level folder that everyone can write to. Both arguments have their
// links resolved. Without a project it returns "".
func Root(dir, home string) string {
	for _, names := range markers {
		for at := dir; filepath.IsAbs(at) && eligible(at, home); at = filepath.Dir(at) {
			for _, name := range names {
				if syscall.Access(paths.Child(at, name), 0) == nil {
					return at
				}
			}
		}
	}
	return ""
}

func eligible(dir, home string) bool {
	parent := filepath.Dir(dir)
	return dir != "/" && !paths.Within(home, dir) && parent != "/home" && parent != "/Users" &&
		!wild.OneOf(dir, "/root", "/tmp", "/var/tmp", "/private/tmp")
}

// WorkingDir returns the working folder as the shell names it, even when it has
// been deleted. It is "" when there is no telling.
func WorkingDir() string {
	if dir, err := os.Getwd(); err == nil {
		return dir
	}
	if link, err := os.Readlink("/proc/self/cwd"); err == nil {
		return strings.TrimSuffix(link, " (deleted)")
	}
	if dir := os.Getenv("PWD"); filepath.IsAbs(dir) {
		return dir
	}
	return ""
}

// Place is a working folder of the host, with its links resolved, and its project.
type Place struct {
	Dir string
	// Project is empty when there is none.
	Project string
}

// Scope is where a grant holds: the project, or without one the folder.
func (p Place) Scope() string { return cmp.Or(p.Project, p.Dir) }

var tempDirs = sync.OnceValue(func() []string { return []string{"/tmp", "/var/tmp", Real(os.TempDir())} })

// IsScratch reports a path in a temporary folder. A project or a home folder there does not count.
func IsScratch(path, root, home string) bool {
	isTemp := func(dir string) bool { return paths.Beneath(path, dir) }
	return !paths.Within(path, root) && slices.ContainsFunc(tempDirs(), isTemp) &&
		(home == "/tmp" || !paths.Within(path, home))
}

// IsIn reports whether someone at this place works in the project with some root. A project that
// has vanished from their folder counts too.
func (p Place) IsIn(root string) bool {
	if root == "" {
		return false
	}
	if root == p.Project || paths.Within(p.Dir, root) && !paths.Beneath(p.Project, root) {
		return true
	}
	_, err := os.Lstat(root)
	return err != nil && paths.Beneath(root, p.Dir)
}
