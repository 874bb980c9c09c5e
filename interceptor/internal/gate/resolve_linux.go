package gate

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// resolver finds the file that a call names, as the kernel will. It goes through the
// caller's own entries in /proc. The zero value is ready.
type resolver struct {
	mu sync.Mutex
	// known has the path at which each folder was last found to be on this side too.
	known map[disk.Identity]sighting
	// lastMove is when a folder was last moved.
	lastMove time.Time
	bound    bindMounts
}

type sighting struct {
	path string
	at   time.Time
}

// trusted is how long a folder is taken to stay where it was found, unless one is moved.
const trusted = 50 * time.Millisecond

// moving says that a folder is about to be moved.
func (r *resolver) moving() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastMove = time.Now()
}

// mountOfRoot tells a process's root folder from that of any other view of the files. It is zero if that is not known.
type mountOfRoot struct{ mount, inode uint64 }

func rootAt(path string) mountOfRoot {
	var st unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_MNT_ID, &st) != nil || st.Mask&unix.STATX_MNT_ID == 0 {
		return mountOfRoot{}
	}
	return mountOfRoot{st.Mnt_id, st.Ino}
}

var ownRoot = sync.OnceValue(func() mountOfRoot { return rootAt("/") })

// directly finds an absolute path that has no link in it, for a caller that sees the files as this process does.
func (r *resolver) directly(proc, path string) (p journal.Place, found bool) {
	if !filepath.IsAbs(path) || path != filepath.Clean(path) || paths.Within(path, "/proc") || paths.Within(path, "/dev") {
		return p, false
	}
	if root := rootAt(proc + "/root"); root == (mountOfRoot{}) || root != ownRoot() {
		return p, false
	}
	dir, last := filepath.Split(path)
	folder, err := disk.OpenFolder(dir)
	if err != nil {
		return p, false
	}
	defer unix.Close(folder)
	p.Path = path
	p.Info, err = disk.Entry{Dir: folder, Name: last}.Stat()
	return p, err == nil && last != "" && p.Kind != disk.Link
}

// quickly finds a name in a folder that has just been seen, in half the system calls.
func (r *resolver) quickly(dir, last string) (p journal.Place, found bool) {
	folder, err := disk.StatAt(unix.AT_FDCWD, dir, 0)
	r.mu.Lock()
	known := r.known[folder.Identity]
	// The move may have come about only after the folder was last seen.
	isFresh := time.Since(known.at) < trusted && known.at.Sub(r.lastMove) > trusted
	r.mu.Unlock()
	if err != nil || !isFresh {
		return p, false
	}
	p.Path = paths.Child(known.path, last)
	p.Info, err = disk.StatAt(unix.AT_FDCWD, p.Path, unix.AT_SYMLINK_NOFOLLOW)
	return p, (err == nil || errors.Is(err, unix.ENOENT)) && p.Kind != disk.Link
}

const (
	maxKnown = 20_000
	// maxLinks is how many the kernel follows.
	maxLinks = 40
)

// resolve returns the place of a name. One that leads nowhere, so that the call fails, or
// into a file system that only the caller has, comes back with no path.
func (r *resolver) resolve(thread int, name seccomp.Name) (journal.Place, error) {
	proc := "/proc/" + strconv.Itoa(thread)
	if place, found := r.directly(proc, name.Path); found {
		return place, nil
	}
	from := proc + "/cwd"
	if name.At != unix.AT_FDCWD {
		from = proc + "/fd/" + strconv.Itoa(name.At)
	}
	place, err := r.follow(proc, from, name, maxLinks)
	// The caller has our user id, so what is closed to us is closed to it. Its /proc is not.
	if disk.IsAbsent(err) || errors.Is(err, unix.EACCES) && unix.Access(proc+"/fd", unix.X_OK) == nil {
		return journal.Place{}, nil
	}
	return place, err
}

// asSeenBy returns a caller's path as this process can open it.
func asSeenBy(proc, from, path string) string {
	if path[0] != '/' {
		return from + "/" + path
	}
	for _, own := range [][2]string{{"/proc/self/", "/"}, {"/proc/thread-self/", "/"}, {"/dev/fd/", "/fd/"}} {
		if rest, found := strings.CutPrefix(path, own[0]); found {
			return proc + own[1] + rest
		}
	}
	return proc + "/root" + path
}

func (r *resolver) follow(proc, from string, name seccomp.Name, linksLeft int) (journal.Place, error) {
	if name.Path == "" {
		return r.opened(from)
	}
	if name.Path == os.DevNull || linksLeft == 0 {
		return journal.Place{}, nil
	}
	path := asSeenBy(proc, from, name.Path)
	dir, last := filepath.Split(strings.TrimRight(path, "/"))
	if last == "." || last == ".." || dir == proc+"/" && (last == "cwd" || last == "root") {
		return r.opened(path)
	}
	if place, found := r.quickly(dir, last); found {
		return place, nil
	}
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return journal.Place{}, err
	}
	defer unix.Close(fd)
	entry := disk.Entry{Dir: fd, Name: last}
	info, err := entry.Stat()
	if errors.Is(err, unix.ENAMETOOLONG) {
		return journal.Place{}, nil
	}
	if err != nil {
		return journal.Place{}, err
	}
	folder, err := r.folderPath(fd)
	if info.Kind == disk.Link && name.Follows {
		// A link in /proc leads to the open file itself, whatever its text says.
		if strings.HasPrefix(folder, "/proc/") || dir == proc+"/fd/" {
			return r.opened(path)
		}
		if name.Path, err = entry.Target(); err != nil {
			return journal.Place{}, err
		}
		return r.follow(proc, ownDescriptor(fd), name, linksLeft-1)
	}
	if folder == "" && err == nil {
		folder = r.bound.pathOf(proc, fd)
	}
	if folder == "" {
		return journal.Place{}, err
	}
	return journal.Place{Path: paths.Child(folder, last), Info: info}, nil
}

func ownDescriptor(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// opened returns the place of what a path in /proc leads to.
func (r *resolver) opened(link string) (journal.Place, error) {
	info, err := disk.StatAt(unix.AT_FDCWD, link, 0)
	if err != nil || info.Names == 0 {
		return journal.Place{}, err
	}
	if info.Kind == disk.Folder {
		fd, err := unix.Open(link, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return journal.Place{}, err
		}
		defer unix.Close(fd)
		path, err := r.folderPath(fd)
		return journal.Place{Path: path, Info: info}, err
	}
	path, err := disk.Entry{Dir: unix.AT_FDCWD, Name: link}.Target()
	if err != nil || !isHere(path, info.Identity) {
		return journal.Place{}, err
	}
	return journal.Place{Path: path, Info: info}, nil
}

// isHere reports whether this process finds the same file at a path.
func isHere(path string, id disk.Identity) bool {
	info, err := disk.StatAt(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.ENAMETOOLONG) {
		info, err = disk.Stat(path)
	}
	return err == nil && filepath.IsAbs(path) && info.Identity == id
}

// folderPath returns the path of an open folder, or "" if it has none on this side.
func (r *resolver) folderPath(fd int) (string, error) {
	info, err := disk.StatAt(fd, "", unix.AT_EMPTY_PATH)
	if err != nil {
		return "", err
	}
	r.mu.Lock()
	known := r.known[info.Identity].path
	r.mu.Unlock()
	path, err := disk.Entry{Dir: unix.AT_FDCWD, Name: ownDescriptor(fd)}.Target()
	if errors.Is(err, unix.ENAMETOOLONG) {
		path, err = known, nil
		if !isHere(known, info.Identity) {
			path, err = r.climb(fd, info.Identity)
		}
	}
	if err != nil || path != known && !isHere(path, info.Identity) {
		return "", err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known == nil || len(r.known) > maxKnown {
		r.known = map[disk.Identity]sighting{}
	}
	r.known[info.Identity] = sighting{path, time.Now()}
	return path, nil
}

// climb finds a path that is too long for the kernel to tell, through the folder above.
func (r *resolver) climb(fd int, id disk.Identity) (string, error) {
	above, err := disk.Entry{Dir: fd, Name: ".."}.Open(unix.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer above.Close()
	path, err := r.folderPath(int(above.Fd()))
	if path == "" {
		return "", err
	}
	names, err := above.Readdirnames(-1)
	for _, name := range names {
		if info, _ := (disk.Entry{Dir: int(above.Fd()), Name: name}).Stat(); info.Identity == id {
			return paths.Child(path, name), nil
		}
	}
	return "", err
}
