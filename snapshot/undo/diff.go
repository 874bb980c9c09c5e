package undo

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/plan"
)

// maxDiffBytes is the size of the largest file that is compared line by line.
const maxDiffBytes = 1 << 20

// Diff calls show for each edit, with the hunks of a unified diff from what is there now to what would
// be. For a folder or a change of mode there are none, and for a large or binary file a line says so.
func (p *Plan) Diff(show func(e *plan.Edit, hunks string) error) error {
	c, err := p.store.Contents(p.Session)
	if err != nil {
		return err
	}
	defer c.Close()
	for _, e := range p.Edits {
		hunks, err := hunksOf(e, c)
		if err == nil {
			err = show(e, hunks)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func hunksOf(e *plan.Edit, c *journal.Contents) (string, error) {
	if e.Folder || e.Action == files.Chmod {
		return "", nil
	}
	opaque := fmt.Sprintf("large or binary: %d bytes now, %d bytes afterwards\n", e.Now.Size, e.Want.Size)
	if max(e.Want.Size, e.Now.Size) > maxDiffBytes {
		return opaque, nil
	}
	before := []byte(e.Now.Target)
	if e.Now.Kind == disk.File {
		before, _ = os.ReadFile(e.Path) // Unreadable content shows as none.
	}
	after := bytes.NewBufferString(string(e.Want.Target))
	if e.Content != nil {
		if err := c.CopyTo(after, *e.Content); err != nil {
			return "", err
		}
	}
	if bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after.Bytes(), 0) >= 0 {
		return opaque, nil
	}
	return strings.TrimPrefix(udiff.Unified("a", "b", string(before), after.String()), "--- a\n+++ b\n"), nil
}
