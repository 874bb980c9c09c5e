package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/guarded"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/decide/protect"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// fileRules say how the changes at each path are treated. They are fixed for a session.
type fileRules struct {
	// saves is false when checkpoints are turned off.
	saves   bool
	scope   *journal.Scope
	records agents.Records
	// own returns hermes-sh's files and the agents' hooks, with and without their last link followed.
	own           func() []string
	ownFolder     string
	protected     protect.Set
	home, project string
	// began is when the session did, in nanoseconds since 1970.
	began        int64
	runawayFiles int
	brakesDisks  bool
	// savedWhole has, by the id of a process, the folders that need no journal while it runs.
	savedWhole sync.Map
	aliases    projectAliases
}

func (g *Gate) newFileRules() *fileRules {
	all := g.Guard.Config(g.At)
	settings := all.Checkpoints
	hermes := g.Guard.Loader.Home
	r := &fileRules{
		saves:        settings.Enabled,
		protected:    g.Guard.Protected(all, g.At),
		records:      agents.FindRecords(),
		home:         project.Real(config.UserHome()),
		project:      g.At.Project,
		ownFolder:    project.Real(hermes.Own("")),
		began:        min(g.began.UnixNano(), g.recorder().Began().UnixNano()),
		runawayFiles: int(settings.RunawayFiles),
		brakesDisks:  all.Levels[config.DiskRule] != config.Allow,
	}
	r.own = sync.OnceValue(func() []string { return g.findOwnFiles(all) })
	r.scope = journal.NewScope(r.home, r.project, r.ownFolder)
	return r
}

func (g *Gate) findOwnFiles(settings config.Config) (own []string) {
	named := g.Guard.OwnFiles(settings)
	for _, agent := range agents.All {
		named = append(named, agent.File(agents.ForUser))
	}
	for _, path := range named {
		own = append(own, project.Real(path), filepath.Join(project.Real(filepath.Dir(path)), filepath.Base(path)))
	}
	return slices.Compact(own)
}

// recordedName returns the path under which a change is recorded. The store and an agent's history stay
// what they are, even if they are mounted from a folder of the project's.
func (r *fileRules) recordedName(path string) string {
	inProject := r.aliases.nameIn(r.project, path)
	if inProject == path || paths.Within(path, r.ownFolder) || r.isRecord(path) {
		return path
	}
	return inProject
}

func (r *fileRules) isLeftOut(path string) bool {
	return r.scope.IsCache(path) || r.isSessionsOwn(path) || r.isRecord(path) ||
		r.isSavedWhole(path) || r.scope.OutputOf(path) != ""
}

// isSessionsOwn reports a path in a session's private folder, where a shell's hook keeps its notes.
func (r *fileRules) isSessionsOwn(path string) bool {
	return strings.Contains(path, "/hermes-sh-") &&
		wild.OneOf(path, "/tmp/hermes-sh-[0-9]*", os.TempDir()+"/hermes-sh-[0-9]*") &&
		r.isScratch(path)
}

// isRecord reports a part of an agent's history or login.
func (r *fileRules) isRecord(path string) bool {
	return r.records.Hold(path) && !paths.Within(path, r.project)
}

// isOlder reports a file that was there before the session. Where the file system does
// not say when it was made, that is one which has not been changed since.
func (r *fileRules) isOlder(info disk.Info) bool {
	if info.Born == 0 {
		return info.Exists() && info.Modified < r.began
	}
	return info.Born < r.began
}

func (r *fileRules) isScratch(path string) bool { return project.IsScratch(path, r.project, r.home) }

// isGuarded reports whether a change at a place loosens the guard. With tree, it is a
// change to all that lies beneath too.
func (r *fileRules) isGuarded(p journal.Place, tree bool) bool {
	for _, own := range r.own() {
		if paths.Within(p.Path, own) || tree && paths.Within(own, p.Path) {
			return true
		}
	}
	owner, isSettings := guarded.OwnerOf(p.Path)
	if !isSettings && tree && guarded.IsSettingsFolder(p.Path) {
		owner, isSettings = filepath.Dir(p.Path), true
	}
	if !isSettings {
		return false
	}
	// A new copy elsewhere, as in a clone or an installed package, governs nothing yet.
	isInForce := r.isOlder(p.Info) && !r.isScratch(p.Path) && !r.isLeftOut(p.Path)
	return owner == r.home || owner == r.project || isInForce
}

// installedPackages are where an upgrade deletes thousands of older files.
var installedPackages = wild.Set{
	"*/site-packages/*", "*/dist-packages/*", "*/lib/node_modules/*",
	"*/gems/*", "*/.rustup/*", "*/conda-meta/*", "/var/lib/apt/lists/*",
}

// isOutsideProject reports an older file that lies outside the project,
// the temporary folders and the installed packages.
func (r *fileRules) isOutsideProject(p journal.Place) bool {
	isOutside := p.Kind != disk.Folder && r.isOlder(p.Info) && !paths.Within(p.Path, r.project) && !r.isScratch(p.Path)
	return isOutside && !installedPackages.Has(p.Path)
}
