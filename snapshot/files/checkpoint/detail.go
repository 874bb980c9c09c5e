package checkpoint

import (
	"encoding/json"
	"fmt"
	"net/url"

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
	info := n.info
	n.detail = &detail{Modified: info.Modified, Sparse: info.IsSparse(), Attributes: disk.AttributesOf(path)}
	if info.Kind == disk.File && info.Names > 1 {
		n.detail.Linked = info.Identity
	}
}

func (d *detail) note(name string) string {
	text, _ := json.Marshal(d) // Its fields all can be.
	return fmt.Sprintf("detail %s %s\n", url.PathEscape(string(text)), url.PathEscape(name))
}
