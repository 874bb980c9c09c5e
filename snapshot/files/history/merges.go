package history

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// A text file that has been changed again can still have one change taken out of it, if the two
// are to other lines. That needs the file as the first change left it.

// LargestText is the size of the largest file that is merged.
const LargestText = 256 << 10

// IsText reports whether some content has lines that can be merged.
func IsText(content []byte) bool { return bytes.IndexByte(content, 0) < 0 && utf8.Valid(content) }

// MayBeMerged reports whether a file could be, if it is text.
func MayBeMerged(path string, s files.State) bool {
	return s.Kind == disk.File && s.Size <= LargestText && s.Names <= 1 && !strings.Contains(path, "/.git/")
}

// MergeResult is a line of the log of files that hold only a session's own work, in a state that it never left.
type MergeResult struct {
	Path     files.Path `json:"path"`
	Size     int64      `json:"size"`
	Modified int64      `json:"mtime"`
}

// MergeResultOf returns the line for a file in some state.
func MergeResultOf(path string, s files.State) MergeResult {
	return MergeResult{files.Path(path), s.Size, s.Modified}
}
