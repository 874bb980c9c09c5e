package checkpoint

import (
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/rebuildable"
)

func (s *scanner) leaveOutRebuildable(n *node, path string) {
	isOutput := rebuildable.In(path, func(name string) bool { return n.child(name) != nil })
	if isOutput == nil {
		return
	}
	repository := gitwork.Root(path)
	n.omit(func(c *node) bool { return isOutput(c.name) && !s.tracking.Has(repository, paths.Child(path, c.name)) })
	if len(n.omitted) > 0 {
		// Partial, so that going back does not make an empty shell of it.
		n.partial = true
		s.mu.Lock()
		s.rebuildable = append(s.rebuildable, path)
		s.mu.Unlock()
	}
}
