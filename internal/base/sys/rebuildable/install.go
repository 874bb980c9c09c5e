package rebuildable

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Install is what is known of the last time that packages were installed in a folder. No tool can make
// a file again that someone has changed since.
type Install struct {
	dir string
	// ended is when the installer wrote its own record, in nanoseconds since 1970, or zero if it keeps none.
	ended int64
}

// installRecords are the files that npm, pnpm and Yarn write last.
var installRecords = []string{".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"}

// InstallIn looks at a folder of rebuildable output.
func InstallIn(dir string) Install {
	install := Install{dir: dir}
	for _, name := range installRecords {
		info, _ := disk.Stat(paths.Child(dir, name)) // Without it, the times of folders must do.
		install.ended = max(install.ended, info.Changed)
	}
	return install
}

// IsPackageFile reports whether a path in a folder of rebuildable output came with a package, and was
// neither compiled nor cached there.
func IsPackageFile(dir, path string) bool {
	inside := strings.TrimPrefix(path, dir+"/")
	if filepath.Base(dir) == "node_modules" {
		top, _, _ := strings.Cut(inside, "/")
		isInstallers := top[0] == '.' && installerFiles.Has(top) && !wild.Match(".pnpm/*/*", inside)
		return !isInstallers && !strings.Contains(inside, "/.cache/")
	}
	return wild.Match("lib/python*/site-packages/*/*", inside) && !strings.Contains(inside, "/__pycache__/")
}

// longestUnpacking is how long after a folder was made an installer may still write the files in it.
const longestUnpacking = 10 * time.Second

// IsPatched reports whether someone has changed or added a file at or beneath an entry of the folder
// since that was installed.
func (i Install) IsPatched(entry string) (isPatched bool) {
	// Other output is compiled or cached, and changes all the time.
	holdsPackages := IsPackageFile(i.dir, entry+"/a/b") || IsPackageFile(i.dir, entry+"/python/site-packages/a/b")
	if !holdsPackages {
		return false
	}
	var folders, entries disk.Cursor
	defer folders.Close()
	defer entries.Close()
	times := timesByFolder{}
	// What cannot be looked at cannot be saved either.
	_ = filepath.WalkDir(entry, func(path string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() || !IsPackageFile(i.dir, path) {
			return nil
		}
		file, _ := entries.Stat(path)
		folder, _ := folders.Stat(filepath.Dir(path))
		if isPatched = i.isAfter(file, folder) || times.addsOutlier(filepath.Dir(path), file); isPatched {
			return filepath.SkipAll
		}
		return nil
	})
	return isPatched
}

// isAfter reports whether a file was written after the install that made its folder.
func (i Install) isAfter(file, folder disk.Info) bool {
	isAfterRecord := i.ended != 0 && folder.Born <= i.ended && file.Modified > i.ended
	isLongAfterFolder := folder.Born != 0 && file.Modified > folder.Born+int64(longestUnpacking)
	isWrittenAgain := file.Born != 0 && file.Names == 1 && file.Modified > file.Born+int64(longestWriting)
	return isAfterRecord || isLongAfterFolder || isWrittenAgain
}

// longestWriting is how long after making a file an installer may still write to it.
const longestWriting = time.Second

// timesByFolder has the first and the last time at which a file of each folder was written. Those outlast
// a copy or an undo, which the times of birth do not.
type timesByFolder map[string]struct{ first, last int64 }

// addsOutlier reports whether, with one more file, a folder's files are too far apart to be of one install.
func (all timesByFolder) addsOutlier(dir string, file disk.Info) bool {
	// A hard link into a package manager's store has the time of whichever install first needed it.
	if file.Names != 1 {
		return false
	}
	times, isKnown := all[dir]
	if !isKnown {
		times.first = file.Modified
	}
	times.first, times.last = min(times.first, file.Modified), max(times.last, file.Modified)
	all[dir] = times
	return times.last-times.first > int64(longestUnpacking)
}

// installers has the command that fills a folder again, by a file of the project that tells which tool it uses.
var installers = []struct {
	folder        wild.Set
	sign, command string
}{
	{wild.Set{"node_modules"}, "pnpm-lock.yaml", "pnpm install"},
	{wild.Set{"node_modules"}, "yarn.lock", "yarn install"},
	{wild.Set{"node_modules"}, "bun.lock", "bun install"},
	{wild.Set{"node_modules"}, "bun.lockb", "bun install"},
	{wild.Set{"node_modules"}, "package.json", "npm install"},
	{wild.Set{"target"}, "Cargo.toml", "cargo build"},
	{virtualenvs, "uv.lock", "uv sync"},
	{virtualenvs, "poetry.lock", "poetry install"},
	{virtualenvs, "Pipfile", "pipenv install"},
	{virtualenvs, "requirements.txt", "python3 -m venv FOLDER && FOLDER/bin/pip install -r requirements.txt"},
	{virtualenvs, "pyproject.toml", "python3 -m venv FOLDER && FOLDER/bin/pip install -e ."},
}

var virtualenvs = wild.Set{".venv", "venv", "env", ".env"}

// CommandFor returns the command that fills a folder of rebuildable output again, when it is run in the
// folder above. It returns "" if that is not known.
func CommandFor(dir string) string {
	name := filepath.Base(dir)
	for _, installer := range installers {
		if installer.folder.Has(name) && Holds(filepath.Dir(dir), installer.sign) {
			return strings.ReplaceAll(installer.command, "FOLDER", name)
		}
	}
	return ""
}

// lockFiles has the folder whose packages each of them lists.
var lockFiles = map[string]string{
	"package-lock.json": "node_modules", "pnpm-lock.yaml": "node_modules", "yarn.lock": "node_modules",
	"bun.lock": "node_modules", "bun.lockb": "node_modules", "uv.lock": ".venv", "poetry.lock": ".venv",
}

// ListedIn returns the folder of the packages that a lock file lists, or "" for any other file.
func ListedIn(path string) string {
	if folder, isLockFile := lockFiles[filepath.Base(path)]; isLockFile {
		return filepath.Join(filepath.Dir(path), folder)
	}
	return ""
}

var (
	packageManagers = wild.Set{"npm", "pnpm", "yarn", "bun", "pip", "pip3*", "uv", "poetry", "pipenv"}
	replacingVerbs  = wild.Set{
		"ci", "clean-install", "i", "install", "add", "up", "update", "upgrade", "sync",
		"rm", "remove", "un", "uninstall", "prune", "dedupe",
	}
)

// MayBeReplacedBy reports whether a command has a package manager install or remove packages.
func MayBeReplacedBy(argv []string) bool {
	i := slices.IndexFunc(argv, func(word string) bool { return packageManagers.Has(filepath.Base(word)) })
	// Yarn installs when it is given no verb.
	return i >= 0 && (i == len(argv)-1 || slices.ContainsFunc(argv[i+1:], replacingVerbs.Has))
}
