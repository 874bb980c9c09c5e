package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
)

func (n *node) omitFailed() {
	n.omit(func(c *node) bool { return c.failure != nil })
	for _, c := range n.children {
		if c.kind == folder {
			c.omitFailed()
		}
	}
}

// projectLeftOut says why a project's files were not saved, although the store is sound.
type projectLeftOut struct{ error }

var errTooSlow = errors.New("it is too large for checkpoints.time_budget, or for the store")

// projectScanner lists what is a project's own, until ctx ends.
func (s *Store) projectScanner(ctx context.Context, project string, tracked *gitwork.Tracking) *scanner {
	return &scanner{ctx: ctx, store: s.Store, project: project, maxBytes: s.MaxFileBytes, tracking: tracked}
}

// saveProject adds the files that a scanner finds, unless they take too long or more than some room.
func (t *taking) saveProject(scanner *scanner, cache string, room int64) error {
	tooBig := cache + ".too-big"
	if isRecentlyMarked(tooBig) {
		return projectLeftOut{errTooSlow}
	}
	began, size := time.Now(), t.w.Size()
	scanner.cache, scanner.db = readCache(cache), t.db
	n, err := scanner.scan(scanner.project)
	if err == nil {
		err = n.failure
	}
	if err != nil && !errors.Is(err, errTooMany) {
		return projectLeftOut{err} // It is gone, or cannot be read.
	}
	var jobs []job
	var read int64
	if err == nil {
		jobs, read = jobsOf(n, scanner.project)
		t.w.SetLimit(room)
		err = (&saver{ctx: scanner.ctx, repo: t.repo, w: t.w, pace: scanner.pace}).save(jobs, false)
	}
	switch {
	case errors.Is(err, errTooMany), errors.Is(err, errLate), errors.Is(err, gitobj.ErrLimit):
		// Trying again soon would cost every command the same wait.
		if time.Since(began) > time.Second && !errors.Is(scanner.ctx.Err(), context.Canceled) {
			_ = os.WriteFile(tooBig, nil, 0o600)
		}
		return cmp.Or(t.w.Truncate(size), error(projectLeftOut{errTooSlow}))
	case err != nil:
		return err
	}
	// Reading a few files again next time costs less than rewriting a large cache.
	if len(jobs)*20 > len(scanner.listings) || read > 1<<20 || len(scanner.cache) != len(scanner.listings) {
		// Losing the cache costs only time.
		t.background.Go(func() { _ = cacheOf(scanner.listings, began).write(cache) })
	}
	n.omitFailed()
	root := newRoot()
	root.graft(scanner.project, n, scaffoldOnDisk)
	root.overlay(t.result.root)
	t.result.root, t.result.Whole, t.result.large = root, true, scanner.large
	return nil
}

// isRecentlyMarked reports whether a file has been written within the last day.
func isRecentlyMarked(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < 24*time.Hour
}
