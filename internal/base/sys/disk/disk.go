// Package disk looks at files and copies them exactly. It follows no symbolic link, in any
// part of a path, and takes paths of any length.
package disk

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Kind is what is at a path.
type Kind string

// The kinds.
const (
	Absent Kind = ""
	File   Kind = "file"
	Folder Kind = "folder"
	Link   Kind = "link"
	Pipe   Kind = "pipe"
	Socket Kind = "socket"
	Device Kind = "device"
)

// Identity is the same for all the names of one file.
type Identity struct {
	Device uint64 `json:"device,omitempty"`
	Inode  uint64 `json:"inode,omitempty"`
	// Born tells a file from an earlier one with its inode. It is zero where the file
	// system does not say.
	Born int64 `json:"born,omitempty"`
}

// Info describes a file. The zero value says that there is none. Times are in
// nanoseconds since 1970.
type Info struct {
	Kind     Kind   `json:"kind,omitempty"`
	Mode     uint32 `json:"mode,omitempty"`
	UID      uint32 `json:"uid,omitempty"`
	GID      uint32 `json:"gid,omitempty"`
	Size     int64  `json:"size,omitempty"`
	Modified int64  `json:"mtime,omitempty"`
	Changed  int64  `json:"ctime,omitempty"`
	// Names counts its hard links.
	Names uint32 `json:"names,omitempty"`
	// Used is the space that it takes.
	Used int64 `json:"used,omitempty"`
	Identity
}

// Exists reports whether there is a file.
func (i Info) Exists() bool { return i.Kind != Absent }

// IsSparse reports whether a file has holes.
func (i Info) IsSparse() bool { return i.Kind == File && i.Used+BlockSize <= i.Size }

// WasFreshAt reports whether the file had changed so shortly before a time that another change might not show.
func (i Info) WasFreshAt(t time.Time) bool {
	// File times advance in clock ticks, and on some file systems in steps of two seconds.
	tick := 25 * time.Millisecond
	if i.Changed%int64(time.Second) == 0 {
		tick += 2 * time.Second
	}
	return i.Changed >= t.Add(-tick).UnixNano()
}

// BlockSize is the unit in which most file systems give out space.
const BlockSize = 4096

func kindOf(mode uint32) Kind {
	switch mode & unix.S_IFMT {
	case unix.S_IFREG:
		return File
	case unix.S_IFDIR:
		return Folder
	case unix.S_IFLNK:
		return Link
	case unix.S_IFIFO:
		return Pipe
	case unix.S_IFSOCK:
		return Socket
	}
	return Device
}

// IsAbsent reports whether an error says that a path leads nowhere without following a link.
func IsAbsent(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// Entry is a name in an open folder.
type Entry struct {
	Dir        int
	Name, Path string
}

// Reach opens the folder that holds an absolute path.
func Reach(path string) (Entry, error) {
	dir, name := filepath.Split(path)
	if name == "" {
		name = "."
	}
	fd, err := OpenFolder(dir)
	if err != nil {
		return Entry{}, &fs.PathError{Op: "enter", Path: dir, Err: err}
	}
	return Entry{fd, name, path}, nil
}

// With runs f on the entry of a path.
func With(path string, f func(Entry) error) error {
	e, err := Reach(path)
	if err != nil {
		return err
	}
	defer unix.Close(e.Dir)
	return f(e)
}

// Cursor keeps a folder open for the next path in it. The zero value is ready.
type Cursor struct {
	dir   string
	entry Entry
	// err is why the folder could not be opened.
	err error
}

// With is like the function of that name.
func (c *Cursor) With(path string, f func(Entry) error) error {
	dir, name := filepath.Split(path)
	if dir != c.dir || dir == "" {
		c.Close()
		c.entry, c.err = Reach(path)
		c.dir = dir
	}
	if c.err != nil {
		return c.err
	}
	return f(Entry{c.entry.Dir, cmp.Or(name, "."), path})
}

// Stat is like the function of that name.
func (c *Cursor) Stat(path string) (info Info, err error) {
	err = c.With(path, func(e Entry) error {
		info, err = e.Stat()
		return err
	})
	if IsAbsent(err) {
		return Info{}, nil
	}
	return info, err
}

// Close lets go of the folder.
func (c *Cursor) Close() {
	if c.entry.Path != "" {
		_ = unix.Close(c.entry.Dir)
	}
	*c = Cursor{}
}

// Stat describes what is at a path. It is no error if nothing is.
func Stat(path string) (Info, error) {
	var folder Cursor
	defer folder.Close()
	return folder.Stat(path)
}

// Stat describes the entry. It is no error if there is none.
func (e Entry) Stat() (Info, error) {
	info, err := StatAt(e.Dir, e.Name, unix.AT_SYMLINK_NOFOLLOW)
	if IsAbsent(err) {
		return Info{}, nil
	}
	return info, err
}

// Open opens the entry. It does not wait, should that have become a pipe.
func (e Entry) Open(flags int) (*os.File, error) {
	fd, err := unix.Openat(e.Dir, e.Name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0o600)
	if err == nil {
		// Otherwise Go would try to poll it.
		_, err = unix.FcntlInt(uintptr(fd), unix.F_SETFL, 0)
	}
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), e.Path), nil
}

// OpenAsOwner is Open, but lifts the file's own mode for a moment if that is in the way.
func (e Entry) OpenAsOwner(flags int) (*os.File, error) {
	f, refusal := e.Open(flags)
	if !errors.Is(refusal, unix.EACCES) {
		return f, refusal
	}
	info, err := e.Stat()
	if err != nil || unix.Fchmodat(e.Dir, e.Name, info.Mode|0o600, 0) != nil {
		return nil, refusal
	}
	f, err = e.Open(flags)
	return f, errors.Join(err, unix.Fchmodat(e.Dir, e.Name, info.Mode, 0))
}

// Target returns the text of a symbolic link.
func (e Entry) Target() (string, error) {
	for size := 256; ; size = unix.PathMax {
		buf := make([]byte, size)
		if n, err := unix.Readlinkat(e.Dir, e.Name, buf); n < size || size == unix.PathMax {
			return string(buf[:max(n, 0)]), err
		}
	}
}

// SetModified sets the entry's modification time, and its access time to the same.
func (e Entry) SetModified(nanoseconds int64) error {
	at := unix.NsecToTimespec(nanoseconds)
	return unix.UtimesNanoAt(e.Dir, e.Name, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW)
}

// Open opens a path for reading.
func Open(path string) (f *os.File, err error) {
	err = With(path, func(e Entry) error {
		f, err = e.OpenAsOwner(unix.O_RDONLY)
		return err
	})
	return f, err
}

// List returns the names in a folder.
func List(path string) ([]string, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(-1)
}

// openByParts opens a folder one name at a time.
func openByParts(path string) (int, error) {
	const flags = SearchOnly | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	fd, err := unix.Open("/", flags, 0)
	for name := range strings.SplitSeq(path, "/") {
		if name != "" && err == nil {
			above := fd
			fd, err = unix.Openat(above, name, flags, 0)
			_ = unix.Close(above)
		}
	}
	return fd, err
}

// FreeBytes returns the space that is left on the disk where a path is, or would be. It is zero if that is not known.
func FreeBytes(path string) int64 {
	var st unix.Statfs_t
	for unix.Statfs(path, &st) != nil {
		if path == filepath.Dir(path) {
			return 0
		}
		path = filepath.Dir(path)
	}
	return int64(st.Bavail) * int64(st.Bsize) //nolint:unconvert // Narrower on macOS.
}

// LockHolder reports whether another process has a POSIX lock on any part of the file, as databases take them.
// The id of that process is zero if the system does not tell it.
func (e Entry) LockHolder() (pid int, isLocked bool) {
	f, err := e.Open(unix.O_RDONLY)
	if err != nil {
		return 0, false
	}
	defer f.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	if unix.FcntlFlock(f.Fd(), unix.F_GETLK, &lock) != nil || lock.Type == unix.F_UNLCK {
		return 0, false
	}
	return max(int(lock.Pid), 0), true
}

// IsBeingWritten is [Entry.IsBeingWritten] for a path.
func IsBeingWritten(path string) (isOpen bool, err error) {
	err = With(path, func(e Entry) (err error) {
		isOpen, err = e.IsBeingWritten()
		return err
	})
	return isOpen, err
}
