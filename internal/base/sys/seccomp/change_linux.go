package seccomp

import (
	"cmp"
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

// Name is a file as a call names it.
type Name struct {
	// At is the caller's descriptor that a relative Path starts from, or AT_FDCWD. With
	// no Path it is the file itself.
	At   int
	Path string
	// Follows says that a symbolic link at the end is followed.
	Follows bool
	// StartsAtRoot says that At stands for the root folder too, as with RESOLVE_IN_ROOT.
	StartsAtRoot bool
	// Handle, if not nil, takes the place of Path. It is that of a file on At's file system.
	Handle *unix.FileHandle
}

// Change is a call that may change a file.
type Change struct {
	Op Op
	// Names has the old name and then the new one, for a Rename and a Link.
	Names []Name
	// Flags are those of open, or of renameat2.
	Flags int
}

// Change reads a call that may change a file. With an error, Op and Flags are still set
// as far as the registers tell.
func (c *Call) Change() (Change, error) {
	kind, _ := c.kind()
	change := Change{Op: kind.op}
	if change.Op == Creat {
		change.Op = Open
		change.Flags = unix.O_WRONLY | unix.O_CREAT | unix.O_TRUNC
	}
	var failure error
	from := unix.AT_FDCWD
	for i, argument := range kind.args {
		value := c.args[i]
		var err error
		switch argument {
		case at:
			from = int(int32(value))
		case path, link:
			name := Name{At: from, Follows: argument != link}
			if value != 0 {
				name.Path, err = readPath(int(c.Thread), value)
			}
			change.Names = append(change.Names, name)
		case handle:
			name := Name{At: from}
			name.Handle, err = readHandle(int(c.Thread), value)
			change.Names = append(change.Names, name)
		case descriptor:
			change.Names = append(change.Names, Name{At: int(int32(value))})
		case openFlags, renameFlags:
			change.Flags = int(int32(value))
		case openHow:
			err = change.readHow(int(c.Thread), value)
		case atFlags:
			first := &change.Names[0]
			first.Follows = value&unix.AT_SYMLINK_FOLLOW != 0 || first.Follows && value&unix.AT_SYMLINK_NOFOLLOW == 0
		}
		failure = cmp.Or(failure, err)
	}
	if change.Op == Open && (change.Flags&unix.O_NOFOLLOW != 0 || change.IsExclusive()) {
		change.Names[0].Follows = false
	}
	// A slash at the end has a link followed even by lchown and the like.
	if change.Op == Alter && strings.HasSuffix(change.Names[0].Path, "/") {
		change.Names[0].Follows = true
	}
	return change, failure
}

// IsExclusive reports whether an Open fails on a file that exists.
func (c Change) IsExclusive() bool { return c.Flags&unix.O_CREAT != 0 && c.Flags&unix.O_EXCL != 0 }

// readHow reads the struct open_how of openat2: flags, mode and resolve.
func (c *Change) readHow(thread int, address uint64) error {
	var how [unix.SizeofOpenHow]byte
	err := readInto(how[:], thread, address)
	c.Flags = int(binary.LittleEndian.Uint32(how[:]))
	c.Names[0].StartsAtRoot = binary.LittleEndian.Uint64(how[16:])&unix.RESOLVE_IN_ROOT != 0
	return err
}

// readHandle reads a struct file_handle: its size, its type and its bytes.
func readHandle(thread int, address uint64) (*unix.FileHandle, error) {
	const headSize, largest = 8, 128
	var head [headSize]byte
	if err := readInto(head[:], thread, address); err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(head[:])
	if size == 0 || size > largest {
		return nil, unix.EFAULT // The kernel refuses it too.
	}
	data := make([]byte, size)
	if err := readInto(data, thread, address+headSize); err != nil {
		return nil, err
	}
	handle := unix.NewFileHandle(int32(binary.LittleEndian.Uint32(head[4:])), data)
	return &handle, nil
}
