package checkpoint

import (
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
		check := checker{repo: r, sound: map[gitobj.ID]bool{}}
		for _, c := range all {
			if !c.isScan() {
				checkpoints++
			}
			for _, step := range c.Steps {
				for _, path := range check.step(step).unreadable {
					reason := "in checkpoint " + step.ID + ", its copy is damaged"
					damaged = append(damaged, files.Unsaved{Path: path, Reason: reason})
				}
			}
		}
		return err
	})
	return checkpoints, damaged, err
}

// checker reads the trees of steps, with all their content. It reads nothing twice that is sound.
type checker struct {
	*repo
	sound map[gitobj.ID]bool
}

// checked is what has been found of a step.
type checked struct {
	// root is its tree without what cannot be read. It is nil if the root itself cannot.
	root *node
	// unreadable are the paths of those parts, and withoutNotes the folders among them that lack only their notes.
	unreadable, withoutNotes []string
}

func (c checker) step(step Step) (found checked) {
	if root := storedRoot(step.tree); c.read(root, "/", &found) {
		found.root = root
	}
	return found
}

// read reports whether a node can be read. A folder loses the entries that cannot, and is then no longer as stored.
func (c checker) read(n *node, path string, found *checked) bool {
	if c.sound[n.id] {
		return true
	}
	before := len(found.unreadable)
	if n.kind == folder && c.open(n) != nil || n.kind != folder && c.db.Copy(io.Discard, n.id) != nil {
		found.unreadable = append(found.unreadable, path)
		return false
	}
	if n.lacksNotes {
		found.unreadable = append(found.unreadable, path)
		found.withoutNotes = append(found.withoutNotes, path)
	}
	n.omit(func(child *node) bool { return !c.read(child, paths.Child(path, child.name), found) })
	if len(found.unreadable) == before {
		c.sound[n.id] = true
		n.stored = n.kind == folder
	}
	return true
}
