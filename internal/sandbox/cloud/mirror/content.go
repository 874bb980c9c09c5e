package mirror

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

// content is what is at a path. A nil one is nothing.
type content struct {
	// mode has the type too.
	mode fs.FileMode
	// data is a link's target.
	data []byte
}

func (c *content) isLink() bool { return c != nil && c.mode.Type() == fs.ModeSymlink }

func (c *content) isFolder() bool { return c != nil && c.mode.IsDir() }

// sum is the same for two that are alike.
func (c *content) sum() string {
	switch {
	case c == nil:
		return ""
	case c.isFolder():
		return string(folderStamp)
	}
	hash := sha256.Sum256(c.data)
	if c.isLink() {
		return fmt.Sprintf("link %x", hash[:12])
	}
	return fmt.Sprintf("%o %x", c.mode.Perm(), hash[:12])
}

// read returns what the project has at a path, if the scan found anything there.
func (r *round) read(name string) (*content, error) {
	full := path.Join(r.Here, name)
	info, err := os.Lstat(full)
	if r.here[name] == "" || os.IsNotExist(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	c := &content{mode: info.Mode()}
	if c.isLink() {
		target, err := os.Readlink(full)
		c.data = []byte(target)
		return c, err
	}
	if info.Mode().IsRegular() {
		c.data, err = os.ReadFile(full)
	}
	return c, err
}

// beyondLimit returns the largest of some paths, without which the rest can be moved in one go.
func beyondLimit(names []string, side stamps) []string {
	bySize := slices.SortedFunc(slices.Values(names), func(a, b string) int {
		return cmp.Compare(side[a].size(), side[b].size())
	})
	var total int64
	for i, name := range bySize {
		if total += min(side[name].size(), service.MaxBytes+1); total > service.MaxBytes {
			return bySize[i:]
		}
	}
	return nil
}
