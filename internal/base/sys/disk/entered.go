package disk

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// Entered has the mode of each folder that has been opened up for its owner. Make one with [NewEntered].
type Entered struct {
	Modes map[string]uint32
	seen  map[string]bool
	// before is told of each folder that is about to be opened up.
	before func(path string)
}

// NewEntered returns one that calls a function before it opens a folder up.
func NewEntered(before func(path string)) Entered {
	return Entered{Modes: map[string]uint32{}, seen: map[string]bool{"/": true}, before: before}
}

// Enter lets this user list and change their own folders at and above an absolute path. A folder that cannot be
// opened up stays closed, and whatever is done in it then fails.
func (e Entered) Enter(path string) {
	if e.seen[path] {
		return
	}
	e.seen[path] = true
	e.Enter(filepath.Dir(path))
	info, err := Stat(path)
	isOwn := err == nil && info.Kind == Folder && info.UID == uint32(os.Geteuid())
	// Root may need no leave, unless it lacks its capabilities.
	if !isOwn || info.Mode&0o700 == 0o700 || unix.Access(path, unix.R_OK|unix.W_OK|unix.X_OK) == nil {
		return
	}
	e.before(path)
	if chmod(path, info.Mode|0o700) == nil {
		e.Modes[path] = info.Mode
	}
}

// AsBefore returns a description with the mode that a folder had before it was entered.
func (e Entered) AsBefore(path string, info Info) Info {
	if mode, wasClosed := e.Modes[path]; wasClosed && info.Kind == Folder {
		info.Mode = mode
	}
	return info
}

// Leave gives the folders their modes, the innermost first, and returns those that failed.
func (e Entered) Leave() (failed map[string]error) {
	failed = map[string]error{}
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(e.Modes))) {
		if info, _ := Stat(path); info.Kind != Folder {
			continue
		}
		if err := chmod(path, e.Modes[path]); err != nil {
			failed[path] = err
		}
	}
	return failed
}

func chmod(path string, mode uint32) error {
	return With(path, func(e Entry) error { return unix.Fchmodat(e.Dir, e.Name, mode, 0) })
}
