// Package files is the record of a path, whichever way a change to it was learned of.
package files

import (
	"io"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
)

// State is how a path is, its content aside.
type State struct {
	disk.Info
	// Target is the text of a symbolic link.
	Target Path `json:"target,omitempty"`
	// Staged is set for git's index: a digest of what it has staged.
	Staged string `json:"staged,omitempty"`
	// Attributes are read only for a state that may have to be brought back.
	Attributes disk.Attributes `json:"xattrs,omitempty"`
}

// StateOf completes what is known of a path. What cannot be read stays empty.
func StateOf(path string, info disk.Info) State {
	s := State{Info: info}
	switch {
	case info.Kind == disk.Link:
		_ = disk.With(path, func(e disk.Entry) error {
			target, err := e.Target()
			s.Target = Path(target)
			return err
		})
	case info.Kind == disk.File && IsGitIndex(path):
		if f, err := disk.Open(path); err == nil {
			index, _ := io.ReadAll(f)
			f.Close()
			s.Staged = gitwork.IndexDigest(index)
		}
	}
	return s
}

// LooksLike reports whether two states are the same, as far as shows without reading
// content. A file that was brought back looks like the one that went.
func (s State) LooksLike(other State) bool {
	return s.HoldsSameAs(other) && s.Mode == other.Mode && s.UID == other.UID && s.GID == other.GID
}

// HoldsSameAs is looksLike without the mode and the owner.
func (s State) HoldsSameAs(other State) bool {
	switch {
	case s.Kind != other.Kind:
		return false
	case s.Staged != "":
		return s.Staged == other.Staged
	case s.Kind == disk.File:
		return s.Size == other.Size && s.Modified == other.Modified
	}
	return s.Target == other.Target
}

// Path is a file's name. JSON cannot hold bytes that are not UTF-8, so it is stored with
// those percent-encoded.
type Path string

// Escape returns a path as it is stored.
func Escape(path string) string {
	if utf8.ValidString(path) {
		return strings.ReplaceAll(path, "%", "%25")
	}
	return url.PathEscape(path)
}

// Unescape undoes [Escape], or any other percent-encoding. A text that has none is returned as it is.
func Unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// MarshalText implements [encoding.TextMarshaler].
func (p Path) MarshalText() ([]byte, error) { return []byte(Escape(string(p))), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Path) UnmarshalText(text []byte) error {
	plain, err := url.PathUnescape(string(text))
	*p = Path(plain)
	return err
}

// ComparePaths puts a folder just before what is in it.
func ComparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return strings.Compare(a[i:], b[i:])
		}
	}
	return len(a) - len(b)
}

// TempName is the name of a file while it is being made.
const TempName = ".hermes-sh-restoring"

// Saved is how a scan found a path.
type Saved struct {
	Path string
	State
	// Sum is the id of a file's content in the store.
	Sum string
	// Unsaved says why a file has no Sum, if its content was in danger.
	Unsaved string
	// Time is that of the scan, in nanoseconds since 1970.
	Time int64
	// HasDetail says that the state has the modification time and the extended attributes too.
	HasDetail bool
	// IsAbove marks a folder that is wanted only so that something in it can come back.
	IsAbove bool
}

// UnseenEndGrace is how long a command whose end no one saw is taken to have gone on writing.
const UnseenEndGrace = 10 * time.Second

// IsGitIndex reports whether a path is where git keeps what has been staged.
func IsGitIndex(path string) bool {
	return strings.HasSuffix(path, "/index") && strings.Contains(path, "/.git/")
}

// Difference is a path as two scans found it.
type Difference struct{ Before, After Saved }

// IsFile reports whether the state is that of a regular file.
func (s State) IsFile() bool { return s.Kind == disk.File }

// IsFolder reports whether the state is that of a folder.
func (s State) IsFolder() bool { return s.Kind == disk.Folder }

// IsLink reports whether the state is that of a symbolic link.
func (s State) IsLink() bool { return s.Kind == disk.Link }

// CanBeMade is false for a socket or a device, which only its own program can make again.
func (s State) CanBeMade() bool { return s.Kind != disk.Socket && s.Kind != disk.Device }
