package checkpoint

import (
	"encoding/json"
	"fmt"
	"net/url"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
)

// detail is what is kept of a target besides its content, mode and owner. The project's
// other files have none, so that their trees stay the same from one checkpoint to the next.
type detail struct {
	Modified int64 `json:"mtime"`
	Sparse   bool  `json:"sparse,omitempty"`
	// Linked is set for a file with several names.
	Linked     disk.Identity   `json:"linked,omitzero"`
	Attributes disk.Attributes `json:"xattrs,omitempty"`
}

func noteDetail(path string, n *node) {
	info, err := disk.StatAt(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return // Then its content cannot be read either, which is reported.
	}
	n.detail = &detail{Modified: info.Modified, Sparse: info.IsSparse(), Attributes: disk.AttributesOf(path)}
	if info.Kind == disk.File && info.Names > 1 {
		n.detail.Linked = info.Identity
	}
}

// detailMark pads a note to six words. The first release tells notes apart by their
// number of words, and passes over one with so many.
const detailMark = "detail of the target"

func (d *detail) note(name string) string {
	text, _ := json.Marshal(d) // Its fields all can be.
	return fmt.Sprintf("%s %s %s\n", detailMark, url.PathEscape(string(text)), url.PathEscape(name))
}
