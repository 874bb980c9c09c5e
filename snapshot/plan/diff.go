package plan

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// maxDiffBytes is the size of the largest file that is compared line by line.
const maxDiffBytes = 1 << 20

// Diff calls show for each edit, with the hunks of a unified diff from what is there now to what would
// be. For a folder or a change of mode there are none, and for a large or binary file a line says so.
func (p *Plan) Diff(show func(e *Edit, hunks string) error) error {
	c, err := p.store.Contents(p.Session)
	if err != nil {
		return err
	}
	defer c.Close()
	for _, e := range p.Edits {
		hunks, err := e.hunks(c)
		if err == nil {
			err = show(e, hunks)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Edit) hunks(c *journal.Contents) (string, error) {
	if e.Folder || e.Action == files.Chmod {
		return "", nil
	}
	opaque := fmt.Sprintf("large or binary: %d bytes now, %d bytes afterwards\n", e.now.Size, e.want.Size)
	if max(e.want.Size, e.now.Size) > maxDiffBytes {
		return opaque, nil
	}
	before := []byte(e.now.Target)
	if e.now.Kind == disk.File {
		before, _ = os.ReadFile(e.Path) // Unreadable content shows as none.
	}
	after := bytes.NewBufferString(string(e.want.Target))
	if e.content != nil {
		if err := c.CopyTo(after, *e.content); err != nil {
			return "", err
		}
	}
	if bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after.Bytes(), 0) >= 0 {
		return opaque, nil
	}
	return strings.TrimPrefix(udiff.Unified("a", "b", string(before), after.String()), "--- a\n+++ b\n"), nil
}
