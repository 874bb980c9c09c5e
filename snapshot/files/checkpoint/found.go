package checkpoint

import (
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// listFound notes each node at and beneath the targets, before those that cannot be saved are left out.
func (t *taking) listFound() {
	isListed := map[string]bool{}
	add := func(path string, n *node) {
		if !isListed[path] && (n.info.Exists() || n.failure == nil) {
			isListed[path] = true
			t.found = append(t.found, job{path, n})
		}
	}
	for _, target := range t.result.Targets {
		// The tree is in memory, so this cannot fail.
		switch n, _, _ := t.lookup(t.result.root, target.Path); {
		case target.Absent:
			add(target.Path, &node{})
		case n != nil && n.info.Exists():
			n.walk(target.Path, add)
		default:
			if now, err := lstat(target.Path); err == nil && now.kind != special {
				now.failure = errTooBig
				add(target.Path, &now)
			}
		}
	}
}

// savedFromDisk describes a node that has been scanned, and saved if it could be.
func (r *repo) savedFromDisk(path string, n *node) files.Saved {
	if n.failure != nil {
		saved := r.savedAs(path, n.info, gitobj.ID{})
		saved.Unsaved = n.failure.Error()
		return saved
	}
	saved := r.savedAs(path, n.info, n.id)
	if n.detail != nil {
		saved.Attributes = n.detail.Attributes
	}
	return saved
}
