// Package rebuildable knows the files that a tool can make again, such as installed
// packages and compiled output.
package rebuildable

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Signs are the names of the files by which such a folder is known.
var Signs = wild.Set{"package.json", "index.js", "pyvenv.cfg", "CACHEDIR.TAG"}

// In returns the test for the entries of a folder that a tool can make again, or nil. It
// needs a sign besides the folder's name, and accepts only what that tool puts there:
// anything else may have been moved in. Has reports whether the folder holds a name.
func In(dir string, has func(name string) bool) func(name string) bool {
	switch name := filepath.Base(dir); {
	case name == "node_modules" && Holds(filepath.Dir(dir), "package.json"):
		return func(name string) bool { return installerFiles.Has(name) || isPackage(paths.Child(dir, name)) }
	case name == "__pycache__":
		return wild.Set{"*.pyc", "*.pyc.[0-9]*"}.Has
	case has("pyvenv.cfg") && !Holds(dir, ".git", "pyproject.toml", "setup.py"):
		return wild.Set{
			"bin", "lib", "lib64", "include", "share", "pyvenv.cfg", ".gitignore", ".lock", "CACHEDIR.TAG",
		}.Has
	case !has("CACHEDIR.TAG") || !isCacheTag(dir+"/CACHEDIR.TAG"):
		return nil
	case name == "target":
		return wild.Set{"debug", "release", "doc", "tmp", "package", "*-*-*", ".rustc_info.json", "CACHEDIR.TAG"}.Has
	}
	return madeSince(dir, "CACHEDIR.TAG")
}

// signSlack is how long before its sign a tool may have made an entry.
const signSlack = time.Second

// madeSince returns the test for the entries of a folder that were not there before its sign was.
func madeSince(dir, sign string) func(name string) bool {
	signInfo, _ := disk.Stat(paths.Child(dir, sign)) // Without a time of birth, every entry passes.
	return func(name string) bool {
		info, _ := disk.Stat(paths.Child(dir, name))
		return !info.Exists() || info.Born >= signInfo.Born-int64(signSlack)
	}
}

var installerFiles = wild.Set{
	".bin", ".cache", ".pnpm", ".vite*", ".prisma", ".package-lock.json", ".modules.yaml", ".yarn-*", ".pnpm-*", "@*",
}

func isPackage(path string) bool {
	_, linkErr := os.Readlink(path)
	return linkErr == nil || Holds(path, "package.json", "index.js")
}

// Holds reports whether a folder has an entry with one of the names.
func Holds(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(paths.Child(dir, name))
		return err == nil
	})
}

// isCacheTag follows the Cache Directory Tagging Specification.
func isCacheTag(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return false
	}
	text, _ := os.ReadFile(path) // What cannot be read is no sign.
	return strings.HasPrefix(string(text), "Signature: 8a477f597d28d172789f06886806bc55")
}
