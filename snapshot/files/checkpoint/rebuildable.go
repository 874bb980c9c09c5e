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
	install := rebuildable.InstallIn(path)
	n.omit(func(c *node) bool {
		entry := paths.Child(path, c.name)
		c.isOutput = isOutput(c.name) && !s.tracking.Has(repository, entry) && !s.isPatched(install, entry)
		return c.isOutput
	})
	if len(n.omitted) > 0 {
		// Partial, so that going back does not make an empty shell of it.
		n.partial = true
		s.mu.Lock()
		s.rebuildable = append(s.rebuildable, path)
		s.mu.Unlock()
	}
}

// isPatched seldom looks into a package, since that takes as long as the package is large.
func (s *scanner) isPatched(install rebuildable.Install, entry string) bool {
	if s.project == "" || s.looksIntoPackages {
		return install.IsPatched(entry)
	}
	_, wasLookedInto := s.cache[entry]
	return s.isSurvey && wasLookedInto
}
