package gate

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// resolver tells at which path this process has the file that a call names. The zero value is ready.
type resolver struct {
	mu sync.Mutex
	// known has the path at which each folder was last found to be on this side.
	known       map[disk.Identity]string
	bound       bindMounts
	descriptors descriptors
}

const maxKnown = 20_000

// resolve returns the place of a name. One that leads nowhere, so that the call fails, or
// into a file system that only the caller has, comes back with no path.
func (r *resolver) resolve(thread int, name seccomp.Name) (journal.Place, error) {
	if name.Path == os.DevNull {
		return journal.Place{}, nil
	}
	l := newLookup(thread, &r.descriptors)
	defer l.close()
	end, err := l.find(name)
	// The caller has our user id, so what is closed to us is closed to it. Its /proc is not.
	isClosed := errors.Is(err, unix.EACCES) && unix.Access(l.proc+"/fd", unix.X_OK) == nil
	if isClosed || disk.IsAbsent(err) || errors.Is(err, unix.ENAMETOOLONG) {
		return journal.Place{}, nil
	}
	if err != nil {
		return journal.Place{}, err
	}
	if l.path != "" && end.name != "" {
		return journal.Place{Path: paths.Child(l.path, end.name), Info: end.Info}, nil
	}
	reached, err := r.placeOf(l.proc, l.at)
	if reached.Path == "" || end.name == "" {
		return reached, err
	}
	return journal.Place{Path: paths.Child(reached.Path, end.name), Info: end.Info}, nil
}

// placeOf returns that of a file which was opened as a caller sees it.
func (r *resolver) placeOf(proc string, fd int) (journal.Place, error) {
	file, err := disk.MountedAt(fd, "", unix.AT_EMPTY_PATH)
	if err != nil {
		return journal.Place{}, err
	}
	path, err := r.pathOf(proc, fd, file)
	if path == "" {
		return journal.Place{}, err
	}
	return journal.Place{Path: path, Info: file.Info}, nil
}

// pathOf returns "" for a file that has none on this side.
func (r *resolver) pathOf(proc string, fd int, file disk.Mounted) (string, error) {
	// The kernel tells the path among the caller's mounts.
	theirs, err := kernelsPathOf(fd)
	switch {
	case errors.Is(err, unix.ENAMETOOLONG) && file.Kind == disk.Folder:
		return r.longPathOf(proc, fd, file.Identity)
	case err != nil:
		return "", err
	case theirs == r.recall(file.Identity):
		return theirs, nil
	case isHere(theirs, file.Identity):
		if file.Kind == disk.Folder {
			r.remember(file.Identity, theirs)
		}
		return theirs, nil
	case file.Names == 0 || !filepath.IsAbs(theirs):
		return "", nil // It has been deleted, or is something like a pipe.
	}
	return r.bound.pathOf(proc, theirs, file)
}

// ownDescriptors stays open, since to find it takes nearly as long as to read a link in it.
var ownDescriptors = sync.OnceValues(func() (int, error) {
	return unix.Open("/proc/self/fd", unix.O_PATH|unix.O_CLOEXEC, 0)
})

func kernelsPathOf(fd int) (string, error) {
	dir, err := ownDescriptors()
	if err != nil {
		return "", err
	}
	return disk.Entry{Dir: dir, Name: strconv.Itoa(fd)}.Target()
}

func (r *resolver) recall(folder disk.Identity) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.known[folder]
}

func (r *resolver) remember(folder disk.Identity, path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known == nil || len(r.known) > maxKnown {
		r.known = map[disk.Identity]string{}
	}
	r.known[folder] = path
}

// isHere reports whether this process finds the same file at a path, without following a link.
func isHere(path string, id disk.Identity) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	info, err := disk.Stat(path)
	return err == nil && info.Identity == id
}

// longPathOf finds a folder's path that is too long for the kernel to tell, through the folder above.
func (r *resolver) longPathOf(proc string, fd int, id disk.Identity) (string, error) {
	if known := r.recall(id); isHere(known, id) {
		return known, nil
	}
	above, err := disk.Entry{Dir: fd, Name: ".."}.Open(unix.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer above.Close()
	place, err := r.placeOf(proc, int(above.Fd()))
	if place.Path == "" {
		return "", err
	}
	names, err := above.Readdirnames(-1)
	for _, name := range names {
		// What cannot be looked at is not the folder.
		if info, _ := (disk.Entry{Dir: int(above.Fd()), Name: name}).Stat(); info.Identity == id {
			path := paths.Child(place.Path, name)
			r.remember(id, path)
			return path, nil
		}
	}
	return "", err
}
