package checkpoint

import (
	"errors"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
)

// ContentAt returns the content that the checkpoints hold at and beneath an absolute path.
func (s *Store) ContentAt(path string) (found map[gitobj.ID]bool, err error) {
	found = map[gitobj.ID]bool{}
	if !s.Exists() {
		return found, nil
	}
	err = s.with(durable.Shared, func(r *repo) error {
		all, err := r.all()
		p := purger{repo: r, secret: found}
		for _, c := range all {
			for _, step := range c.Steps {
				err = errors.Join(err, p.collect(step.tree, path))
			}
		}
		return err
	})
	return found, err
}

// Purge takes some content out of every checkpoint, under whatever name. What is damaged
// cannot be edited, and is left as it is: [Store.Status] lists that.
func (s *Store) Purge(secret map[gitobj.ID]bool, held Held) (Pruned, error) {
	rewritten := 0
	result, err := s.rewrite(true, held, func(r *repo, all []Checkpoint, w *gitobj.Writer) ([]Checkpoint, error) {
		p := purger{repo: r, w: w, secret: secret, done: map[gitobj.ID]gitobj.ID{}}
		for _, c := range all {
			changed := false
			for i, step := range c.Steps {
				id, err := p.purge(step.tree)
				if err != nil {
					return nil, err
				}
				c.Steps[i].tree, changed = id, changed || id != step.tree
			}
			if changed && !c.isScan() {
				rewritten++
			}
		}
		return all, nil
	})
	result.Checkpoints = rewritten
	return result, err
}

type purger struct {
	*repo
	w      *gitobj.Writer
	secret map[gitobj.ID]bool
	done   map[gitobj.ID]gitobj.ID
}

func (p *purger) collect(tree gitobj.ID, path string) error {
	n, _, err := p.lookup(storedRoot(tree), path)
	if n == nil {
		return err
	}
	err = p.openAll(n)
	n.walk(path, func(_ string, n *node) {
		if n.kind != folder {
			p.secret[n.id] = true
		}
	})
	return err
}

// purge returns a tree without the secret content. The files stay noted as
// omitted, so that a rollback does not take them for newcomers.
func (p *purger) purge(tree gitobj.ID) (gitobj.ID, error) {
	if id, ok := p.done[tree]; ok {
		return id, nil
	}
	n := storedRoot(tree)
	err := p.open(n)
	n.omit(func(c *node) bool { return p.secret[c.id] })
	for _, c := range n.children {
		if c.kind == folder && err == nil {
			c.id, err = p.purge(c.id)
		}
	}
	if err == nil {
		err = n.store(p.w)
	}
	p.done[tree] = n.id
	return n.id, err
}
