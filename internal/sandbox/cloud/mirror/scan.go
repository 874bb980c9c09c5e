package mirror

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
)

// stamp changes when a file does. It is "d" for a folder. For a file or a link it is "f" or "l",
// its size, and whatever else its side knows. It is empty for anything else, and for nothing.
type stamp string

const folderStamp stamp = "d"

func (s stamp) isFolder() bool { return s == folderStamp }

// isContent reports whether it is a file's or a link's.
func (s stamp) isContent() bool { return s != "" && !s.isFolder() }

func (s stamp) size() int64 {
	_, rest, _ := strings.Cut(string(s), " ")
	digits, _, _ := strings.Cut(rest, " ")
	size, _ := strconv.ParseInt(digits, 10, 64) // A folder has none.
	return max(size, 0)
}

// stamps are one side's, by their paths from its top.
type stamps map[string]stamp

func stampOf(info disk.Info) stamp {
	switch info.Kind {
	case disk.Folder:
		return folderStamp
	case disk.File, disk.Link:
		text := append(make([]byte, 0, 48), info.Kind[0])
		text = strconv.AppendInt(append(text, ' '), info.Size, 10)
		text = strconv.AppendInt(append(text, ' '), info.Modified, 36)
		return stamp(strconv.AppendInt(append(text, ' '), info.Changed, 36))
	}
	return ""
}

// scan looks at the project.
func scan(root string, f *filter) (stamps, error) {
	found := stamps{}
	for waiting := []string{"."}; len(waiting) > 0; waiting = waiting[1:] {
		folders, err := found.add(root, waiting[0], f)
		if err != nil && (waiting[0] == "." || !disk.IsAbsent(err)) {
			return nil, fmt.Errorf("the project cannot be read, "+
				"to copy it to the sandbox; mend or ignore this: %w", err)
		}
		waiting = append(waiting, folders...)
	}
	return found, nil
}

// add adds what is in one folder, and returns the folders among that.
func (all stamps) add(root, folder string, f *filter) (folders []string, _ error) {
	// os.Open would make four more system calls, to see whether a folder can be polled.
	fd, err := unix.Open(path.Join(root, folder), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path.Join(root, folder), Err: err}
	}
	dir := os.NewFile(uintptr(fd), path.Join(root, folder))
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		info, statErr := disk.StatAt(fd, name, unix.AT_SYMLINK_NOFOLLOW)
		if statErr != nil && !disk.IsAbsent(statErr) {
			err = errors.Join(err, &os.PathError{Op: "stat", Path: path.Join(root, folder, name), Err: statErr})
		}
		if folder != "." {
			name = folder + "/" + name
		}
		if found := stampOf(info); found != "" && !f.excludes(name, found.isFolder()) {
			all[name] = found
			if found.isFolder() {
				folders = append(folders, name)
			}
		}
	}
	return folders, err
}
