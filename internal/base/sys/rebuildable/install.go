package rebuildable

import (
	"io/fs"
	"path/filepath"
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
	// What cannot be looked at cannot be saved either.
	_ = filepath.WalkDir(entry, func(path string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() || !IsPackageFile(i.dir, path) {
			return nil
		}
		file, _ := entries.Stat(path)
		folder, _ := folders.Stat(filepath.Dir(path))
		if isPatched = i.isAfter(file, folder); isPatched {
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
	return isAfterRecord || isLongAfterFolder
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
