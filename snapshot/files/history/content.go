package history

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// Content is one attempt to keep a file's content.
type Content struct {
	// number is that of its record.
	number         int
	Copy, Unsaved  string
	Size, Modified int64
	// Sum, Checksum and Ends are as in an entry. Any may be empty.
	Sum, Checksum, Ends string
	// Inode is that of the file which was copied.
	Inode uint64
	// Path is where the file was last seen, for one that has only Ends.
	Path string
	// Whole is a later copy that starts with its content, if there is one.
	Whole *Content
	// Merged is set instead for content that is in no store.
	Merged []byte
}

// sum is what was found when a copy was hashed.
type sum struct{ hash, checksum, unsaved string }

// ContentBefore returns the attempt to keep the content that a span began with. If there
// was none, the session never changed that content.
func (h *History) ContentBefore(s *Span) (k Content, attempted bool) {
	f := h.Files[s.Before.Identity]
	if f == nil {
		return Content{}, false
	}
	i, _ := slices.BinarySearchFunc(f.contents, s.Began, func(k Content, began int) int { return k.number - began })
	if i == len(f.contents) {
		return Content{}, false
	}
	k = f.contents[i]
	if k.Ends == "" {
		return h.summed(k), true
	}
	// It was only added to. So its content is the start of its next copy, or of the file itself.
	k.Path = cmp.Or(f.LastSeen, k.Path)
	if next := slices.IndexFunc(f.contents[i:], func(later Content) bool { return later.Copy != "" }); next >= 0 {
		k.Whole = new(h.summed(f.contents[i+next]))
	}
	return k, true
}

// summed adds to an attempt what was found when its copy was hashed.
func (h *History) summed(k Content) Content {
	if found, isSummed := h.sums[k.Copy]; isSummed {
		k.Sum, k.Checksum, k.Unsaved = found.hash, found.checksum, found.unsaved
	}
	return k
}

// FoundAt says where the file that had this content is now, unless the path is empty.
func (k *Content) FoundAt(path string) { k.Path = cmp.Or(path, k.Path) }

// ContentOf returns that of a file which a scan has saved.
func ContentOf(saved files.Saved) *Content { return &Content{Size: saved.Size, Sum: saved.Sum} }

// IsCheckedOnlyAtItsEnds reports whether the content is the start of a file, of which only the first and
// the last bytes were hashed.
func (k Content) IsCheckedOnlyAtItsEnds() bool {
	return k.Ends != "" && !strings.HasPrefix(k.Ends, ChecksumPrefix)
}

// ChecksumPrefix starts a checksum of all of some content.
const ChecksumPrefix = "crc:"

// IsRewritten is for a file that has its old size and time, as after `cp -p` or `rsync -t`. It reports whether
// its content has changed all the same, or may have.
func (h *History) IsRewritten(first, last *Span) bool {
	before, after := first.Before, last.After
	if after == nil || !before.IsFile() || before.Staged != "" || before.Size == 0 || before.Changed == after.Changed {
		return false
	}
	saved, wasWrittenOrReplaced := h.ContentBefore(first)
	if !wasWrittenOrReplaced || saved.number > last.Ended {
		return false
	}
	if last.Left != nil && last.Left.Sum != "" && saved.Sum != "" {
		return last.Left.Sum != saved.Sum
	}
	// A delete that failed leaves the file with one more name, which is the store's.
	isOnlyLinked := before.Identity == after.Identity && before.Names != after.Names
	return first.Command == last.Command && !isOnlyLinked
}

// ErrMovedAway says that a file whose content is nowhere else cannot be found.
var ErrMovedAway = errors.New("it was moved, and is no longer where the session left it")
