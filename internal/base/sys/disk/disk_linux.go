package disk

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// SearchOnly opens a folder that may be entered but not listed.
const SearchOnly = unix.O_PATH

// StatAt describes a name in a folder, with the flags of fstatat.
func StatAt(dir int, name string, flags int) (Info, error) {
	file, err := MountedAt(dir, name, flags)
	return file.Info, err
}

// Mounted is a file as it was reached through one mount. Before Linux 5.8, only its Info is known.
type Mounted struct {
	Info
	// Mount is the id that the table of mounts has.
	Mount        uint64
	IsTopOfMount bool
}

// IsSameAs reports whether both are one file, reached through one mount.
func (m Mounted) IsSameAs(other Mounted) bool {
	return m.Identity == other.Identity && m.Mount == other.Mount
}

// MountedAt is [StatAt], and tells the mount too.
func MountedAt(dir int, name string, flags int) (Mounted, error) {
	var st unix.Statx_t
	if err := unix.Statx(dir, name, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME|unix.STATX_MNT_ID, &st); err != nil {
		return Mounted{}, err
	}
	nanoseconds := func(t unix.StatxTimestamp) int64 { return t.Sec*1e9 + int64(t.Nsec) }
	info := Info{
		Kind:     kindOf(uint32(st.Mode)),
		Mode:     uint32(st.Mode) & 0o7777,
		UID:      st.Uid,
		GID:      st.Gid,
		Size:     int64(st.Size),
		Modified: nanoseconds(st.Mtime),
		Changed:  nanoseconds(st.Ctime),
		Names:    st.Nlink,
		Used:     int64(st.Blocks) * 512,
		Identity: Identity{Device: unix.Mkdev(st.Dev_major, st.Dev_minor), Inode: st.Ino},
	}
	if st.Mask&unix.STATX_BTIME != 0 {
		info.Born = nanoseconds(st.Btime)
	}
	return Mounted{Info: info, Mount: st.Mnt_id, IsTopOfMount: st.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0}, nil
}

// OpenFolder opens an absolute path, to reach the names in it.
func OpenFolder(path string) (int, error) {
	how := unix.OpenHow{Flags: SearchOnly | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd := unix.AT_FDCWD
	for rest := path; rest != ""; {
		part := rest
		if len(part) >= unix.PathMax {
			part = part[:strings.LastIndexByte(part[:unix.PathMax-1], '/')+1]
		}
		rest = rest[len(part):]
		next, err := unix.Openat2(fd, part, &how)
		if fd != unix.AT_FDCWD {
			_ = unix.Close(fd)
		}
		// The call came with Linux 5.6, and some containers forbid it.
		if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
			return openByParts(path)
		}
		if err != nil {
			return -1, err
		}
		fd = next
	}
	return fd, nil
}

// IsBeingWritten reports whether any process has the file open or mapped for writing. The
// kernel refuses a lease on such a file. Only its owner may ask, and not on every file system.
func (e Entry) IsBeingWritten() (bool, error) {
	fd, err := unix.Openat(e.Dir, e.Name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false, err
	}
	defer unix.Close(fd)
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	if errors.Is(err, unix.EAGAIN) {
		return true, nil
	}
	if err == nil {
		// A child that is being forked may share the descriptor, so closing is not enough.
		_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return false, err
}

// Reserve sets space aside past the end of a file, so that it can grow on a full disk.
func Reserve(f *os.File, from, bytes int64) error {
	return unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_KEEP_SIZE, from, bytes)
}

// MakePipe makes a named pipe.
func (e Entry) MakePipe() error { return unix.Mkfifoat(e.Dir, e.Name, 0o600) }
