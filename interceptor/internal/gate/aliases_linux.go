package gate

import (
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/mounts"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
)

// projectAliases gives each of the project's files one name, though this machine has mounted it under others too.
// Otherwise it would have two histories, or none where the other name lies in a cache. The zero value is ready.
type projectAliases struct {
	mu    sync.Mutex
	known []mounts.Alias
	// until is when they are read again.
	until time.Time
}

// aliasesLast is how long a new mount may go unnoticed.
const aliasesLast = time.Second

// nameIn returns the path that a file has in a project, or else the path that is given.
func (a *projectAliases) nameIn(project, path string) string {
	if project == "" || path == "" || paths.Within(path, project) {
		return path
	}
	for _, alias := range a.of(project) {
		if !paths.Within(path, alias.Name) {
			continue
		}
		// Another mount may cover either name.
		own := filepath.Join(alias.Of, strings.TrimPrefix(path, alias.Name))
		if isSameFile(own, path) || isSameFile(filepath.Dir(own), filepath.Dir(path)) && !exists(own) && !exists(path) {
			return own
		}
	}
	return path
}

func (a *projectAliases) of(project string) []mounts.Alias {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now := time.Now(); now.After(a.until) {
		a.known, a.until = mounts.AliasesOf(project, mounts.Of("/proc/self")), now.Add(aliasesLast)
	}
	return a.known
}

func isSameFile(a, b string) bool {
	info, err := disk.Stat(a)
	return err == nil && info.Exists() && isHere(b, info.Identity)
}

func exists(path string) bool {
	info, err := disk.Stat(path)
	return err != nil || info.Exists()
}
