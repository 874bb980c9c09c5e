package gate

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/mounts"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
)

// bindMounts finds the folders that a caller has mounted under other names, as a sandbox of its own does.
// The zero value is ready.
type bindMounts struct {
	mu sync.Mutex
	// known is by the id of a caller's mount. It is forgotten at until, since ids are used again.
	known map[uint64]bindMount
	until time.Time
}

type bindMount struct {
	// point is where the caller has it, and places are where this process may.
	point  string
	places []string
}

// bwrapsNewRoot is where bwrap puts a sandbox together. It makes only empty mount points there, which are no one's work.
const bwrapsNewRoot = "/newroot"

func (b *bindMounts) find(proc string, id uint64) bindMount {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now := time.Now(); now.After(b.until) {
		b.known, b.until = map[uint64]bindMount{}, now.Add(trusted)
	}
	found, isKnown := b.known[id]
	if isKnown {
		return found
	}
	for _, m := range mounts.Of(proc) {
		if m.ID == id && !paths.Within(m.Point, bwrapsNewRoot) {
			found = bindMount{m.Point, m.PlacesAmong(mounts.Of("/proc/self"))}
		}
	}
	b.known[id] = found
	return found
}

// pathOf returns the path on this side of a folder that was opened as a caller sees it, or "" if it has none.
func (b *bindMounts) pathOf(proc string, folder int) string {
	var st unix.Statx_t
	if unix.Statx(folder, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &st) != nil || st.Mask&unix.STATX_MNT_ID == 0 {
		return ""
	}
	mount := b.find(proc, st.Mnt_id)
	theirs, linkErr := os.Readlink(ownDescriptor(folder))
	info, statErr := disk.StatAt(folder, "", unix.AT_EMPTY_PATH)
	if linkErr != nil || statErr != nil || !paths.Within(theirs, mount.point) {
		return ""
	}
	for _, place := range mount.places {
		if path := filepath.Join(place, strings.TrimPrefix(theirs, mount.point)); isHere(path, info.Identity) {
			return path
		}
	}
	return ""
}
