package checkpoint

import (
	"errors"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
)

// marker finds the objects that checkpoints need.
type marker struct {
	*repo
	live  map[gitobj.ID]bool
	costs map[gitobj.ID]int64
	left  int64
	added []gitobj.ID
	err   error
	// metDamage says that some tree could not be read.
	metDamage bool
}

// note lets damage cost only the checkpoint that has it.
func (m *marker) note(err error) {
	if errors.Is(err, gitobj.ErrDamaged) {
		m.metDamage = true
	} else {
		m.err = errors.Join(m.err, err)
	}
}

func (m *marker) mark(n *node) {
	if !n.stored && n.kind == folder {
		for _, c := range n.children {
			m.mark(c)
		}
		return
	}
	if m.live[n.id] || m.err != nil {
		return
	}
	m.live[n.id], m.added, m.left = true, append(m.added, n.id), m.left-m.costs[n.id]
	if n.kind == folder {
		children, err := m.entries(n.id)
		m.note(err)
		for _, c := range children {
			m.mark(c)
		}
	}
}

// targetsOf returns a step's tree without the project's other files.
func (m *marker) targetsOf(step Step) *node {
	from, root := storedRoot(step.tree), newRoot()
	find := func(path string) *node {
		n, _, err := m.lookup(from, path)
		m.note(err)
		return n
	}
	for _, t := range step.Targets {
		if n := find(t.Path); n != nil {
			like := &node{
				kind:   n.kind,
				perm:   n.perm,
				uid:    n.uid,
				gid:    n.gid,
				id:     n.id,
				detail: n.detail,
				stored: n.kind == folder,
			}
			root.graft(t.Path, like, func(path string) node { return *find(path) })
		}
	}
	return root
}

// stepCost allows for a step's commit and its share of the pack indexes.
const stepCost = 2048

// keep marks a checkpoint if it fits in what is left, or must be kept anyway.
func (m *marker) keep(c Checkpoint, whole, must bool) bool {
	left := m.left
	m.added = m.added[:0]
	for _, step := range c.Steps {
		if m.left -= stepCost; whole || !step.Whole {
			m.mark(storedRoot(step.tree))
		} else {
			m.mark(m.targetsOf(step))
		}
	}
	if m.left >= 0 || must {
		return true
	}
	for _, id := range m.added {
		delete(m.live, id)
	}
	m.left = left
	return false
}
