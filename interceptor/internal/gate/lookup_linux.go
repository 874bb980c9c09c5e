package gate

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
)

// lookup follows a name as the kernel will for another thread, which may have a root folder and mounts of its own.
//
// The kernel cannot be left to follow links or "..", since it would take this process's root and /proc/self for
// the thread's. RESOLVE_IN_ROOT mends that only for a path that starts at the root and does not pass through /proc.
type lookup struct {
	thread      int
	descriptors *descriptors
	// proc is the thread's folder in /proc, and root the link there to the folder that "/" stands for.
	proc, root string
	// at is the descriptor of what has been reached so far.
	at int
	// path is where this process has that, if the way there has told it.
	path      string
	linksLeft int
}

// maxLinks is how many the kernel follows.
const maxLinks = 40

// found is where a lookup ends: at a name in the folder that it has reached, or with no name, at what it has reached.
type found struct {
	name string
	disk.Info
}

// newLookup returns one that must be closed.
func newLookup(thread int, d *descriptors) *lookup {
	proc := "/proc/" + strconv.Itoa(thread)
	return &lookup{
		thread:      thread,
		descriptors: d,
		proc:        proc,
		root:        proc + "/root",
		at:          unix.AT_FDCWD,
		linksLeft:   maxLinks,
	}
}

func (l *lookup) close() {
	if l.at != unix.AT_FDCWD {
		_ = unix.Close(l.at) // Nothing was written to it.
	}
}

// find follows a name from its start.
func (l *lookup) find(name seccomp.Name) (found, error) {
	start := l.proc + "/cwd"
	if name.At != unix.AT_FDCWD {
		start = l.proc + "/fd/" + strconv.Itoa(name.At)
	}
	if name.StartsAtRoot {
		l.root = start
	}
	if name.Handle != nil {
		return l.findByHandle(start, *name.Handle)
	}
	if !filepath.IsAbs(name.Path) && !l.takeDescriptor(name.At) {
		if err := l.moveTo(start, 0); err != nil {
			return found{}, err
		}
	}
	return l.follow(name.Path, name.Follows)
}

// takeDescriptor reports whether it could move to one of the thread's without the slower way through /proc.
func (l *lookup) takeDescriptor(number int) bool {
	return number != unix.AT_FDCWD && l.reach(l.descriptors.copyOf(l.thread, number)) == nil
}

// findByHandle needs the same privilege as the call that has the handle.
func (l *lookup) findByHandle(onMount string, handle unix.FileHandle) (found, error) {
	mount, err := unix.Open(onMount, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return found{}, err
	}
	defer unix.Close(mount)
	return found{}, l.reach(unix.OpenByHandleAt(mount, handle, unix.O_PATH|unix.O_CLOEXEC))
}

// follow goes along a path from what has been reached.
func (l *lookup) follow(path string, followsLastLink bool) (found, error) {
	dir, last := filepath.Split(strings.Trim(path, "/"))
	enter := l.enter
	if filepath.IsAbs(path) {
		enter = l.enterFromRoot
	}
	if err := enter(dir); err != nil {
		return found{}, err
	}
	return l.step(last, followsLastLink)
}

// enterFromRoot moves to the folder at a path that is relative to the root.
func (l *lookup) enterFromRoot(dir string) error {
	if isOwnRoot(l.root) && l.enterAtOnce("/"+dir) {
		l.path = filepath.Clean("/" + dir)
		return nil
	}
	if err := l.moveTo(l.root, 0); err != nil {
		return err
	}
	return l.enter(dir)
}

// enterAtOnce reports whether one call was enough, as it is for a folder whose path has no link and no "..".
// Without openat2, it never is.
func (l *lookup) enterAtOnce(dir string) bool {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	return !strings.Contains(dir, "..") && l.reach(unix.Openat2(l.at, dir, &how)) == nil
}

// enter moves to the folder at a relative path.
func (l *lookup) enter(dir string) error {
	if dir == "" || l.enterAtOnce(dir) {
		return nil
	}
	for name := range strings.SplitSeq(dir, "/") {
		next, err := l.step(name, true)
		if err == nil && next.name != "" {
			err = l.moveTo(next.name, unix.O_DIRECTORY|unix.O_NOFOLLOW)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// step looks at one name in the folder that has been reached.
func (l *lookup) step(name string, followsLink bool) (found, error) {
	switch name {
	case "", ".":
		return found{}, nil
	case "..":
		return found{}, l.moveUp()
	}
	entry, err := disk.MountedAt(l.at, name, unix.AT_SYMLINK_NOFOLLOW)
	switch {
	case errors.Is(err, unix.ENOENT):
		return found{name: name}, nil
	case err != nil:
		return found{}, err
	case entry.Kind == disk.Link && followsLink:
		return l.followLink(name)
	case entry.IsTopOfMount:
		// It is not the file that its folder has under that name.
		return found{}, l.moveTo(name, unix.O_NOFOLLOW)
	}
	return found{name, entry.Info}, nil
}

func (l *lookup) followLink(name string) (found, error) {
	if l.linksLeft == 0 {
		return found{}, unix.ELOOP
	}
	l.linksLeft--
	var fileSystem unix.Statfs_t
	if err := unix.Fstatfs(l.at, &fileSystem); err != nil {
		return found{}, err
	}
	if fileSystem.Type == unix.PROC_SUPER_MAGIC {
		if name == "self" || name == "thread-self" {
			name = l.proc
		}
		// A link in /proc leads to the open file itself, whatever its text says.
		return found{}, l.moveTo(name, 0)
	}
	target, err := disk.Entry{Dir: l.at, Name: name}.Target()
	if err != nil {
		return found{}, err
	}
	return l.follow(target, true)
}

// moveUp goes no higher than the root.
func (l *lookup) moveUp() error {
	root, rootErr := disk.MountedAt(unix.AT_FDCWD, l.root, 0)
	here, err := disk.MountedAt(l.at, "", unix.AT_EMPTY_PATH)
	if err := errors.Join(rootErr, err); err != nil {
		return err
	}
	if here.IsSameAs(root) {
		return nil
	}
	return l.moveTo("..", 0)
}

// moveTo has the kernel follow a path that means the same to this process as to the thread.
func (l *lookup) moveTo(path string, flags int) error {
	return l.reach(unix.Openat(l.at, path, flags|unix.O_PATH|unix.O_CLOEXEC, 0))
}

// reach takes over a descriptor that has just been opened, unless that has failed.
func (l *lookup) reach(fd int, err error) error {
	if err == nil {
		l.close()
		l.at, l.path = fd, ""
	}
	return err
}

var ownRoot = sync.OnceValues(func() (disk.Mounted, error) { return disk.MountedAt(unix.AT_FDCWD, "/", 0) })

// isOwnRoot reports whether a link leads to this process's root, and so to its mounts. It is false in doubt.
func isOwnRoot(link string) bool {
	ours, ownErr := ownRoot()
	theirs, err := disk.MountedAt(unix.AT_FDCWD, link, 0)
	return ownErr == nil && err == nil && ours.Mount != 0 && ours.IsSameAs(theirs)
}
