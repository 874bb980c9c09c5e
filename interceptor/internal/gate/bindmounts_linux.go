package gate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/mounts"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
)

// bindMounts finds the files that a caller has mounted under other names, as a sandbox of its own does.
// The zero value is ready.
type bindMounts struct {
	mu sync.Mutex
	// known is by the id of a caller's mount. It is forgotten at until, since ids are used again.
	known map[uint64]bindMount
	until time.Time
}

// mountsLast is how long the id of a mount is taken to mean the same one.
const mountsLast = 50 * time.Millisecond

type bindMount struct {
	// point is where the caller has it, and places are where this process may.
	point  string
	places []string
}

// errUnlistedMount is for a caller that has changed its root to a folder inside a mount of its own.
var errUnlistedMount = errors.New("it reaches them through a mount that is not in its table of mounts")

// pathOf returns the path on this side of a file that has another among a caller's mounts, or "" if it has none.
func (b *bindMounts) pathOf(proc, theirs string, file disk.Mounted) (string, error) {
	mount, isListed := b.find(proc, file.Mount)
	if !isListed && file.Kind == disk.Folder && isMountedHere(file.Device) {
		return "", errUnlistedMount
	}
	if !paths.Within(theirs, mount.point) {
		return "", nil
	}
	for _, place := range mount.places {
		if path := filepath.Join(place, strings.TrimPrefix(theirs, mount.point)); isHere(path, file.Identity) {
			return path, nil
		}
	}
	return "", nil
}

func (b *bindMounts) find(proc string, id uint64) (mount bindMount, isListed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now := time.Now(); now.After(b.until) {
		b.known, b.until = map[uint64]bindMount{}, now.Add(mountsLast)
	}
	if mount, isListed = b.known[id]; isListed {
		return mount, true
	}
	if mount, isListed = readBindMount(proc, id); isListed {
		b.known[id] = mount
	}
	return mount, isListed
}

func readBindMount(proc string, id uint64) (_ bindMount, isListed bool) {
	table := mounts.Of(proc)
	i := slices.IndexFunc(table, func(m mounts.Mount) bool { return m.ID == id })
	// The table's paths start at the caller's root.
	root, err := os.Readlink(proc + "/root")
	if i < 0 || err != nil {
		return bindMount{}, false
	}
	return bindMount{filepath.Join(root, table[i].Point), table[i].PlacesAmong(mounts.Of("/proc/self"))}, true
}

// isMountedHere reports whether this process has any part of a file system.
func isMountedHere(device uint64) bool {
	name := fmt.Sprintf("%d:%d", unix.Major(device), unix.Minor(device))
	return slices.ContainsFunc(mounts.Of("/proc/self"), func(m mounts.Mount) bool { return m.Device == name })
}
