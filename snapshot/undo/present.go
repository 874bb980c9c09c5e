package undo

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/parallel"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/plan"
)

// onDisk tells a planner how things are now.
type onDisk struct {
	*journal.Scope
	history *history.History
	// asked has the spelling on disk of each path that was asked for in another.
	asked []string
	// journalDir is left out of a search.
	journalDir string
	// entered has the folders that a session has closed, and that are open while the plan is made.
	entered disk.Entered
	// misspelt has the paths at which a file system that ignores case finds only what is another's.
	misspelt map[string]bool
}

func newOnDisk(p *Plan) *onDisk {
	d := &onDisk{
		Scope:      journal.NewScope("", string(p.Session.Project)),
		history:    &p.Session.History,
		journalDir: p.store.JournalDir,
		entered:    disk.NewEntered(func(string) {}),
		misspelt:   map[string]bool{},
	}
	for _, path := range p.Paths {
		if own := disk.OwnSpelling(path); own != path {
			d.asked = append(d.asked, own)
		}
	}
	return d
}

// Look uses all processors.
func (d *onDisk) Look(paths []string) ([]files.State, []error) {
	others := slices.DeleteFunc(slices.Clone(d.asked), func(own string) bool { return slices.Contains(paths, own) })
	maps.Copy(d.misspelt, disk.Misspelt(slices.Concat(paths, others)))
	for _, path := range paths {
		if !d.misspelt[path] {
			d.entered.Enter(filepath.Dir(path))
		}
	}
	states, failures := make([]files.State, len(paths)), make([]error, len(paths))
	parallel.Parts(len(paths), func(from, to int) {
		var folder disk.Cursor
		defer folder.Close()
		for i := from; i < to; i++ {
			if !d.misspelt[paths[i]] {
				var info disk.Info
				info, failures[i] = folder.Stat(paths[i])
				states[i] = d.stateOf(paths[i], info)
			}
		}
	})
	for i, path := range paths {
		if states[i].IsFolder() {
			d.entered.Enter(path)
		}
	}
	return states, failures
}

func (d *onDisk) State(path string) files.State {
	if path == "" || d.misspelt[path] || d.misspelt[filepath.Dir(path)] {
		return files.State{}
	}
	info, _ := disk.Stat(path) // It is then absent.
	return d.stateOf(path, info)
}

func (d *onDisk) stateOf(path string, info disk.Info) files.State {
	return files.StateOf(path, d.history.WithFirstIdentity(d.entered.AsBefore(path, info)))
}

func (d *onDisk) List(dir string) ([]string, error) { return disk.List(dir) }

func (d *onDisk) Attributes(path string) disk.Attributes { return disk.AttributesOf(path) }

func (d *onDisk) Read(path string, s files.State) ([]byte, error) { return journal.ReadFile(path, s) }

func (d *onDisk) IsSQLite(path string) bool { return files.IsSQLite(path) }

// maxSearched bounds the search for hard links to about a second.
const maxSearched = 200_000

func (d *onDisk) Search(roots []string, missing map[disk.Identity]bool) map[disk.Identity]string {
	found, visited := map[disk.Identity]string{}, map[string]bool{}
	left := maxSearched
	for _, root := range roots {
		// A folder that cannot be listed is passed over.
		_ = filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
			left--
			switch {
			case len(found) == len(missing) || left < 0:
				return filepath.SkipAll
			case err != nil:
			case e.IsDir() && (visited[path] || path == d.journalDir):
				return filepath.SkipDir
			case e.IsDir():
				visited[path] = true
			default:
				if file := d.State(path).Identity; missing[file] && found[file] == "" {
					found[file] = path
				}
			}
			return nil
		})
	}
	return found
}

func (d *onDisk) CheckoutsOf(gitDir, branch string) (found []plan.Worktree) {
	main, _ := gitwork.WorktreeAt(filepath.Dir(gitDir)) // A bare repository has no branch checked out.
	for _, w := range main.All() {
		if w.Shared == gitDir && w.Branch() == branch {
			found = append(found, plan.Worktree{Root: w.Root, Own: w.Own})
		}
	}
	return found
}
