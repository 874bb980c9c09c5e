package checkpoint

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Pruned is what pruning or forgetting did.
type Pruned struct {
	// Checkpoints counts those that were removed, or for Forget, rewritten.
	Checkpoints int
	FreedBytes  int64
}

const maxPacks = 64

// isPastLimits reports whether the store is too large, or has not been pruned for long.
func (r *repo) isPastLimits() bool {
	size, packs := r.db.Size()
	last, err := os.Stat(r.Path("store", "HEAD"))
	isOverdue := err == nil && time.Since(last.ModTime()) > min(r.Retention, 24*time.Hour)
	return size > r.MaxBytes || packs > maxPacks || isOverdue
}

func (r *repo) pruneDue(project string) bool {
	refs, _ := os.ReadDir(filepath.Dir(r.refPath(project, "id")))
	// Checkpoints of deletions outlast the count limit. With very many of
	// those, pruning after each one would achieve little.
	over := len(refs) - r.MaxCheckpoints
	// A prune reads the whole store, so it waits until a few checkpoints can go at once.
	every := 1 + r.MaxCheckpoints/5 + over/50
	return r.isPastLimits() || over > 0 && over%every == 0
}

// Held returns the content that is needed besides that of the checkpoints. It is called under the store's lock.
type Held func() (map[gitobj.ID]bool, error)

// Pruning says how far to prune.
type Pruning struct {
	// Bytes is the space that all content may take.
	Bytes int64
	// SparesNewest keeps the targets of the newest checkpoint, even past that.
	SparesNewest bool
	// IsThorough is false if a hundredth of the space that could be freed may be left.
	IsThorough bool
	Held       Held
}

// Prune applies the limits on age, count and size, and frees the space.
//
// A checkpoint that holds something deleted is not subject to the count: past
// it, it shrinks to its targets. It gives way to the size limit only if a
// person approved the deletion. One that holds a session's first version of a path
// shrinks too, and gives way to nothing but age.
func (s *Store) Prune(how Pruning) (Pruned, error) {
	return s.rewrite(how.IsThorough, how.Held, func(r *repo, all []Checkpoint, w *gitobj.Writer) ([]Checkpoint, error) {
		for _, aside := range s.SetAsides() {
			at, err := time.Parse(asideTime, strings.TrimPrefix(filepath.Base(aside), asidePrefix))
			if err == nil && time.Since(at) > s.Retention {
				if err := os.RemoveAll(aside); err != nil {
					return nil, err
				}
			}
		}
		all = slices.DeleteFunc(all, func(c Checkpoint) bool { return time.Since(c.Time()) > s.Retention })
		return r.choose(all, w, how)
	})
}

// holdsDeleted reports whether a checkpoint may have the only copy of something.
func (c Checkpoint) holdsDeleted() (holds, unasked bool) {
	for _, step := range c.Steps {
		isOnlyCopy := func(t Target) bool { return (t.Deleted || c.isScan()) && !t.Absent }
		if !c.Inactive && slices.ContainsFunc(step.Targets, isOnlyCopy) {
			holds, unasked = true, unasked || !step.Approved
		}
	}
	return holds, unasked
}

// firstOfSessions returns the checkpoints that hold the first version which a session
// found of some path.
func firstOfSessions(newestFirst []Checkpoint) (firsts []Checkpoint) {
	type version struct{ session, path string }
	seen := map[version]bool{}
	for _, c := range slices.Backward(newestFirst) {
		before := len(seen)
		for _, step := range c.Steps {
			for _, t := range step.Targets {
				if step.Session != "" && !c.Inactive {
					seen[version{step.Session, t.Path}] = true
				}
			}
		}
		if len(seen) > before {
			firsts = append(firsts, c)
		}
	}
	return firsts
}

// choose returns the checkpoints to keep, some of them cut down to their targets.
func (r *repo) choose(all []Checkpoint, w *gitobj.Writer, how Pruning) ([]Checkpoint, error) {
	m := &marker{repo: r, live: maps.Clone(r.held), costs: r.db.Costs(), left: how.Bytes}
	for id := range r.held {
		m.left -= m.costs[id]
	}
	slim, whole := map[string]bool{}, map[string]bool{}
	for _, pass := range []bool{true, false} {
		for _, c := range all {
			if holds, unasked := c.holdsDeleted(); holds && unasked == pass {
				slim[c.ID] = m.keep(c, false, unasked)
			}
		}
	}
	for _, c := range firstOfSessions(all) {
		slim[c.ID] = slim[c.ID] || m.keep(c, false, true)
	}
	counts := map[string]int{}
	for i, c := range all {
		group, most := c.Project, r.MaxCheckpoints
		if c.isScan() {
			// A project's latest scan makes its next one quick.
			group, most = scansProject+c.Steps[0].Dir, 1
		}
		if counts[group]++; counts[group] > most && !c.isOpenScan() {
			continue
		}
		isInUse := c.isOpenScan() && counts[group] == 1
		if whole[c.ID] = m.keep(c, true, isInUse); !whole[c.ID] && !slim[c.ID] {
			slim[c.ID] = m.keep(c, false, i == 0 && how.SparesNewest || c.isOpenScan())
		}
	}
	all = slices.DeleteFunc(all, func(c Checkpoint) bool { return !slim[c.ID] && !whole[c.ID] })
	for _, c := range all {
		if step := &c.Steps[0]; !whole[c.ID] && step.Whole && m.err == nil {
			m.metDamage = false
			if root := m.targetsOf(*step); !m.metDamage {
				m.err = errors.Join(m.err, root.store(w))
				step.tree = root.id
				step.Whole = false
				step.Shrunk = true
			}
		}
	}
	return all, m.err
}

// editor returns the checkpoints that are to stay, as they are to be.
type editor func(*repo, []Checkpoint, *gitobj.Writer) ([]Checkpoint, error)

// rewrite replaces the checkpoints by what edit makes of them, and frees the rest.
func (s *Store) rewrite(thorough bool, held Held, edit editor) (Pruned, error) {
	var result Pruned
	if !s.Exists() {
		return result, nil
	}
	err := s.with(durable.Exclusive, func(r *repo) error {
		before := store.SpaceIn(s.Dir)
		all, err := r.all()
		if err = errors.Join(err, os.RemoveAll(s.Path("tmp"))); err != nil {
			return err
		}
		if r.held, err = held(); err != nil {
			return err
		}
		neededForRepair, err := r.neededForRepair(all)
		if err != nil {
			return err
		}
		mayBeNeeded := func(id gitobj.ID) bool { return r.held[id] || neededForRepair(id) }
		w, err := r.db.NewWriter()
		if err != nil {
			return err
		}
		defer w.Abort()
		kept, err := edit(r, slices.Clone(all), w)
		if err != nil {
			return err
		}
		if result.Checkpoints, err = r.drop(all, kept); err != nil {
			return err
		}
		live, err := r.recommit(kept, w)
		// On a full disk, what was dropped can still be freed.
		if durable.IsFull(err) {
			err = errors.Join(err, r.freeUnused(mayBeNeeded))
		}
		if err != nil {
			return err
		}
		if err := s.MayWrite(); err != nil {
			return err
		}
		now := time.Now()
		err = r.db.Compact(func(id gitobj.ID) bool { return live[id] || mayBeNeeded(id) },
			thorough || before > s.MaxBytes)
		err = errors.Join(err, os.Chtimes(s.Path("store", "HEAD"), now, now))
		result.FreedBytes = max(0, before-store.SpaceIn(s.Dir))
		return err
	})
	return result, err
}

// drop removes the refs, marks and caches of the checkpoints that are not kept.
func (r *repo) drop(all, kept []Checkpoint) (dropped int, err error) {
	stays, projects := map[string]bool{}, map[string]bool{}
	for _, c := range kept {
		stays[c.ID], projects[digest(c.Project)] = true, true
		if c.isScan() {
			projects[digest(c.Steps[0].Dir)] = true
		}
	}
	for _, c := range all {
		if ref := r.refPath(c.Project, c.ID); !stays[c.ID] {
			if !c.isScan() {
				dropped++
			}
			err = errors.Join(err, os.Remove(ref), durable.SyncDir(filepath.Dir(ref)))
			err = errors.Join(err, r.setMark(ended, c.ID, false))
			_ = os.Remove(filepath.Dir(ref)) // Only an empty one goes.
		}
	}
	caches, _ := os.ReadDir(r.Path("cache"))
	for _, e := range caches {
		if project, _, _ := strings.Cut(e.Name(), "."); !projects[project] {
			err = errors.Join(err, os.Remove(r.Path("cache", e.Name())))
		}
	}
	return dropped, err
}

// recommit stores the checkpoints that were edited, and returns all that the
// given ones need.
func (r *repo) recommit(kept []Checkpoint, w *gitobj.Writer) (map[gitobj.ID]bool, error) {
	heads := make([]gitobj.ID, len(kept))
	for i, c := range kept {
		for _, step := range c.Steps {
			var err error
			if heads[i], err = commit(w, c.Project, step, heads[i]); err != nil {
				return nil, err
			}
		}
	}
	if err := w.Finish(); err != nil {
		return nil, err
	}
	for i, c := range kept {
		ref := r.refPath(c.Project, c.ID)
		if old, _ := readRef(ref); old != heads[i] {
			if err := r.writeRef(ref, heads[i]); err != nil {
				return nil, err
			}
		}
	}
	return r.reachable(kept)
}

// reachable returns the objects that the refs of these checkpoints lead to.
func (r *repo) reachable(list []Checkpoint) (map[gitobj.ID]bool, error) {
	m := &marker{repo: r, live: map[gitobj.ID]bool{}}
	for _, c := range list {
		at, err := readRef(r.refPath(c.Project, c.ID))
		for err == nil && at != (gitobj.ID{}) {
			m.live[at] = true
			var rec record
			if rec, at, err = r.readCommit(at); err == nil {
				m.mark(storedRoot(rec.tree))
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return m.live, m.err
}

// neededForRepair returns the test for objects that a damaged checkpoint may need.
func (r *repo) neededForRepair(sound []Checkpoint) (func(gitobj.ID) bool, error) {
	if len(r.damage()) == 0 {
		return func(gitobj.ID) bool { return false }, nil
	}
	known, err := r.reachable(sound)
	loose := &marker{repo: r, live: map[gitobj.ID]bool{}}
	for _, h := range r.looseHeads(sound) {
		loose.mark(storedRoot(h.tree))
	}
	return func(id gitobj.ID) bool { return !known[id] || loose.live[id] }, errors.Join(err, loose.err)
}

func (r *repo) freeUnused(mayBeNeeded func(gitobj.ID) bool) error {
	all, err := r.all()
	if err != nil {
		return err
	}
	live, err := r.reachable(all)
	if err != nil {
		return err
	}
	return r.db.Compact(func(id gitobj.ID) bool { return live[id] || mayBeNeeded(id) }, true)
}
