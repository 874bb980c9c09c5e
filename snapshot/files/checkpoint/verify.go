package checkpoint

import (
	"fmt"
	"io"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// Verify reads all that each checkpoint holds. It counts the checkpoints, and lists what is damaged.
func (s *Store) Verify() (checkpoints int, damaged []files.Unsaved, err error) {
	if !s.Exists() {
		return 0, nil, nil
	}
	err = s.with(durable.Shared, func(r *repo) error {
		all, err := r.all()
		for _, part := range r.damage() {
			damaged = append(damaged, files.Unsaved{Path: part, Reason: "this part of the checkpoints cannot be read"})
		}
		isRead := map[gitobj.ID]bool{}
		for _, c := range all {
			if !c.isScan() {
				checkpoints++
			}
			for _, step := range c.Steps {
				for _, path := range r.unreadable(storedRoot(step.tree), "/", isRead) {
					damaged = append(damaged, files.Unsaved{Path: path, Reason: fmt.Sprintf("in checkpoint %s, its copy is damaged", step.ID)})
				}
			}
		}
		return err
	})
	return checkpoints, damaged, err
}

// unreadable returns the paths at and beneath a node that cannot be read. It reads no object twice.
func (r *repo) unreadable(n *node, path string, isRead map[gitobj.ID]bool) (found []string) {
	if isRead[n.id] {
		return nil
	}
	isRead[n.id] = true
	if n.kind != folder {
		if r.db.Copy(io.Discard, n.id) != nil {
			return []string{path}
		}
		return nil
	}
	if r.open(n) != nil || n.lacksNotes {
		return []string{path}
	}
	for _, child := range n.children {
		found = append(found, r.unreadable(child, paths.Child(path, child.name), isRead)...)
	}
	return found
}
