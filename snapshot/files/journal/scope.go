package journal

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/rebuildable"
)

// Scope knows what the journal leaves out. It may be used concurrently.
type Scope struct {
	project string
	// caches are left out whole, unless the project lies in one.
	caches []string

	mu       sync.Mutex
	folders  map[string]folder
	tracking gitwork.Tracking
	// patched says of each package that has been looked into whether someone changed it after its install.
	patched map[string]bool
}

// folder is what is known of one. It is remembered, since a program that deletes such a
// folder takes away the signs by which it is known.
type folder struct {
	// outputOf is the folder whose rebuildable output this one is part of, if any.
	outputOf string
	// isOutput tests its entries, unless it is nil.
	isOutput func(name string) bool
	install  rebuildable.Install
}

// homeCaches are the caches, the shell histories and Podman's state in a home folder.
var homeCaches = []string{
	".cache", ".kube/cache", ".npm", "go/pkg", ".config/go/telemetry",
	".cargo/registry", ".cargo/git", ".gradle/caches", ".m2/repository",
	".bun/install/cache", ".local/share/pnpm/store", ".yarn/berry/cache", ".local/share/containers",
	".bash_history", ".zsh_history", ".local/share/fish/fish_history",
}

// podmanState is Podman's own. Its containers go on running, so an old copy of that would only damage it.
var podmanState = []string{
	"/var/lib/containers", "/var/lib/cni", "/run/containers", "/run/libpod", "/run/netns", "/run/runc", "/run/crun",
}

// NewScope returns the scope of a session, which leaves out more paths besides.
func NewScope(home, projectRoot string, more ...string) *Scope {
	s := &Scope{project: projectRoot, folders: map[string]folder{}, patched: map[string]bool{}}
	s.caches = slices.Concat([]string{"/proc", "/sys", "/dev", "/run/user", "/run/lock", "/var/cache"},
		podmanState, more)
	for _, name := range homeCaches {
		s.caches = append(s.caches, filepath.Join(cmp.Or(home, "/nonexistent"), name))
	}
	for _, variable := range []string{"XDG_CACHE_HOME", "GOCACHE", "GOMODCACHE"} {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) && !paths.Within(home, dir) {
			s.caches = append(s.caches, project.Real(dir))
		}
	}
	return s
}

// IsCache reports whether a path lies in a cache, or in what is no file system of files.
func (s *Scope) IsCache(path string) bool {
	return slices.ContainsFunc(s.caches, func(cache string) bool {
		isProjects := paths.Within(s.project, cache) && paths.Within(path, s.project)
		return paths.Within(path, cache) && !isProjects
	})
}

// OutputOf returns the folder, such as a node_modules, whose rebuildable output a path
// is part of, or "".
func (s *Scope) OutputOf(path string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outputOf(path)
}

// IsAmongOutput reports whether a path lies in a folder that holds rebuildable output. What is
// moved there may look like such output afterwards.
func (s *Scope) IsAmongOutput(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for dir := filepath.Dir(path); dir != "/" && dir != "."; dir = filepath.Dir(dir) {
		if f := s.folder(dir); f.isOutput != nil || f.outputOf != "" {
			return true
		}
	}
	return false
}

func (s *Scope) outputOf(path string) string {
	if known := s.folders[path]; known.outputOf != "" || path == "/" {
		return known.outputOf
	}
	dir, name := filepath.Split(path)
	dir = cmp.Or(dir[:len(dir)-1], "/")
	above := s.folder(dir)
	if above.isOutput == nil || !above.isOutput(name) || s.tracking.Has(gitwork.Root(dir), path) {
		return above.outputOf
	}
	if _, isKnown := s.patched[path]; !isKnown {
		s.patched[path] = above.install.IsPatched(path)
	}
	if s.patched[path] {
		return above.outputOf
	}
	return dir
}

const maxFolders = 50_000

func (s *Scope) folder(dir string) folder {
	f, known := s.folders[dir]
	if known {
		return f
	}
	f.outputOf = s.outputOf(dir)
	if f.outputOf == "" && !paths.Within(s.project, dir) {
		f.isOutput = rebuildable.In(dir, func(name string) bool { return rebuildable.Holds(dir, name) })
	}
	if f.isOutput != nil {
		f.install = rebuildable.InstallIn(dir)
	}
	if len(s.folders) >= maxFolders {
		clear(s.folders)
	}
	s.folders[dir] = f
	return f
}

// Making tells the scope that a file is about to be made, which may be such a sign.
func (s *Scope) Making(path string) {
	if !rebuildable.Signs.Has(filepath.Base(path)) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	dir := filepath.Dir(path)
	if s.folders[dir].outputOf != "" {
		return
	}
	delete(s.folders, dir)
	// A package may have been begun, or a virtualenv's folders made, before its sign.
	if filepath.Base(path) == "pyvenv.cfg" || filepath.Base(filepath.Dir(dir)) == "node_modules" {
		s.forgetBeneath(dir)
	}
}

// Installing tells the scope that an installer is about to make a package's folder. That is output from
// the start, though its sign comes only with its files. One that replaces a patched or a tracked package is not.
func (s *Scope) Installing(pkg string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir := filepath.Dir(pkg)
	if s.folder(dir).isOutput != nil && !s.patched[pkg] && !s.tracking.Has(gitwork.Root(dir), dir) {
		s.folders[pkg] = folder{outputOf: dir}
	}
}

// Removing tells the scope that a folder is about to go. It is empty, unless it is moved.
func (s *Scope) Removing(dir string, isMoved bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.folders[dir]; known && isMoved {
		s.forgetBeneath(dir)
	}
	delete(s.folders, dir)
}

func (s *Scope) forgetBeneath(dir string) {
	maps.DeleteFunc(s.folders, func(path string, _ folder) bool { return paths.Beneath(path, dir) })
}

// IsInPackage reports whether a path is a file of an installed package, outside the caches.
func (s *Scope) IsInPackage(path string) bool {
	dir := s.OutputOf(path)
	return dir != "" && !s.IsCache(path) && rebuildable.IsPackageFile(dir, path)
}
