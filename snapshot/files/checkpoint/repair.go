package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// mendLayout puts back the parts of the repository that hold nothing of their own.
func (s *Store) mendLayout() (err error) {
	if head, _ := os.ReadFile(s.Path("store", "HEAD")); !bytes.HasPrefix(head, []byte("ref: ")) {
		err = durable.WriteFile(s.Path("store", "HEAD"), s.Path("store"), []byte(store.GitHead), 0o600)
	}
	if _, statErr := os.Lstat(s.Path("store", "refs", "checkpoints")); statErr == nil {
		return err
	}
	if _, statErr := os.Lstat(s.Path("store", "packed-refs")); statErr != nil {
		err = errors.Join(err, s.setMark(lost, "refs", true))
	}
	return errors.Join(err, os.MkdirAll(s.Path("store", "refs", "checkpoints"), 0o700))
}

// damage lists the parts that are known to be damaged, once [repo.all] has been called.
func (r *repo) damage() []string {
	parts := slices.Clone(r.damagedRefs)
	for _, base := range r.db.Damaged {
		parts = append(parts, base+".pack")
	}
	if r.marked(lost, "refs") {
		parts = append(parts, r.Path("store", "refs"))
	}
	return parts
}

func (r *repo) warnOfDamage() {
	if parts := r.damage(); len(parts) > 0 && r.Warn != nil {
		r.Warn(fmt.Sprintf("the store is damaged at %s, so some checkpoints cannot be used; "+
			"`hermes-sh checkpoints repair` saves what it can", parts[0]))
	}
}

// Repaired is what [Store.Repair] did.
type Repaired struct {
	// Sound counts the checkpoints that can be used now.
	Sound int
	// Recovered has the ids of those among them that could not be before, and Dropped of
	// those that cannot be.
	Recovered, Dropped []string
	// Lost lists the files that a checkpoint no longer holds.
	Lost []files.Unsaved
	// SetAside is the folder that has what could not be used, if there was any.
	SetAside string
}

// Repair reads the whole store, and saves all that is sound, also from the stores that
// earlier releases set aside. It deletes nothing that it could not use.
func (s *Store) Repair(held Held) (Repaired, error) {
	m := &mending{remains: s.Path(asidePrefix + time.Now().UTC().Format(asideTime))}
	if !s.Exists() && len(s.setAsides()) == 0 {
		return m.Repaired, nil
	}
	err := s.with(durable.Exclusive, func(r *repo) error {
		m.repo = r
		before, err := r.all()
		for _, step := range []func() error{r.unpackRefs, m.salvagePacks, m.takeInAsides, m.recoverRefs} {
			if err == nil {
				err = step()
			}
		}
		m.before = before
		return err
	})
	if err != nil {
		return m.Repaired, err
	}
	_, err = s.rewrite(true, held, m.leaveOutCorrupt)
	return m.Repaired, err
}

type mending struct {
	*repo
	Repaired
	before  []Checkpoint
	remains string
}

// setAside moves a file out of the store.
func (m *mending) setAside(path string) error {
	m.SetAside = m.remains
	if err := os.MkdirAll(m.remains, 0o700); err != nil {
		return err
	}
	err := os.Rename(path, filepath.Join(m.remains, filepath.Base(path)))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

func (m *mending) salvage(bases []string) error {
	w, err := m.db.NewWriter()
	if err != nil {
		return err
	}
	defer w.Abort()
	for _, base := range bases {
		if err := w.Salvage(base); err != nil {
			return err
		}
	}
	return w.Finish()
}

func (m *mending) salvagePacks() error {
	err := m.salvage(m.db.Damaged)
	for _, base := range m.db.Damaged {
		if err == nil {
			err = errors.Join(m.setAside(base+".pack"), m.setAside(base+".idx"))
		}
	}
	return err
}

// takeInAsides adds the checkpoints of whole stores that were set aside.
func (m *mending) takeInAsides() error {
	for _, aside := range m.setAsides() {
		if _, err := os.Lstat(aside + "/refs"); err != nil {
			continue
		}
		var bases []string
		packs, _ := os.ReadDir(aside + "/objects/pack") // Without them, its refs are found to be damaged.
		for _, e := range packs {
			if base, isPack := strings.CutSuffix(e.Name(), ".pack"); isPack {
				bases = append(bases, aside+"/objects/pack/"+base)
			}
		}
		if err := m.salvage(bases); err != nil {
			return err
		}
		// With its refs under another name, it is not taken in twice.
		if err := errors.Join(m.takeInRefs(aside), os.Rename(aside+"/refs", aside+"/refs-taken-in")); err != nil {
			return err
		}
	}
	return nil
}

func (m *mending) takeInRefs(aside string) error {
	packed, err := readPackedRefs(aside)
	refs, failure := refsIn(aside, packed)
	err = errors.Join(err, failure)
	for _, ref := range refs {
		own := m.Path("store", strings.TrimPrefix(ref, aside))
		if _, statErr := os.Lstat(own); statErr == nil {
			continue
		}
		// One that cannot be read gets no commit's name, and is then recovered like any other.
		id, _ := (&repo{packedRefs: packed}).readRef(ref)
		_, statErr := os.Lstat(aside + "/marks/" + filepath.Base(ref) + "." + string(inactive))
		err = errors.Join(err, m.writeRef(own, id), m.setMark(inactive, filepath.Base(ref), statErr == nil))
	}
	return err
}

// head is a commit that no ref and no other commit leads to.
type head struct {
	id gitobj.ID
	record
}

// looseHeads returns those commits, newest first.
func (r *repo) looseHeads(list []Checkpoint) (heads []head) {
	isTaken := map[gitobj.ID]bool{}
	for _, c := range list {
		id, _ := r.readRef(r.refPath(c.Project, c.ID)) // It has just been read.
		isTaken[id] = true
	}
	for _, id := range r.db.Commits() {
		if rec, parent, err := r.readCommit(id); err == nil {
			isTaken[parent] = true
			heads = append(heads, head{id, rec})
		}
	}
	heads = slices.DeleteFunc(heads, func(h head) bool { return isTaken[h.id] })
	slices.SortFunc(heads, func(a, b head) int { return b.Time.Compare(a.Time) })
	return heads
}

// recoverRefs finds the commit of each damaged ref. A commit of the first release does not
// name its checkpoint, so there the newest of the project is taken.
func (m *mending) recoverRefs() error {
	list, err := m.all()
	if err != nil {
		return err
	}
	heads := m.looseHeads(list)
	for _, ref := range m.damagedRefs {
		i := slices.IndexFunc(heads, func(h head) bool { return m.refPath(h.Project, h.Checkpoint) == ref })
		// A ref that names a commit has lost that very commit.
		if named, _ := m.readRef(ref); i < 0 && named == (gitobj.ID{}) {
			i = slices.IndexFunc(heads, func(h head) bool { return m.refPath(h.Project, h.Checkpoint) == filepath.Dir(ref) })
		}
		if i >= 0 {
			err = errors.Join(err, m.writeRef(ref, heads[i].id))
			heads = slices.Delete(heads, i, i+1)
		}
		if _, readErr := m.read(ref); readErr != nil {
			m.Dropped = append(m.Dropped, filepath.Base(ref))
			err = errors.Join(err, m.setAside(ref))
		}
	}
	if m.marked(lost, "refs") {
		for _, h := range slices.Backward(heads) {
			if h.Checkpoint == "" {
				h.Checkpoint = newID(h.Project, h.id.String())
			}
			err = errors.Join(err, m.writeRef(m.refPath(h.Project, h.Checkpoint), h.id))
		}
	}
	if err != nil {
		return err
	}
	return m.setMark(lost, "refs", false)
}

// leaveOutCorrupt rewrites each step without what cannot be read, and notes that in it.
func (m *mending) leaveOutCorrupt(r *repo, all []Checkpoint, w *gitobj.Writer) ([]Checkpoint, error) {
	c := checker{repo: r, w: w, sound: map[gitobj.ID]bool{}}
	for _, checkpoint := range all {
		for i := range checkpoint.Steps {
			step := &checkpoint.Steps[i]
			root := storedRoot(step.tree)
			c.lost = nil
			c.targets = step.Targets
			if !c.mend(root, "/") {
				root = newRoot()
				step.Whole = false
				c.err = errors.Join(c.err, root.store(w))
				for _, t := range step.Targets {
					c.lose(t.Path)
				}
			}
			step.tree = root.id
			step.Unsaved = append(step.Unsaved, c.lost...)
			for _, u := range c.lost {
				m.Lost = append(m.Lost, files.Unsaved{Path: u.Path, Reason: "checkpoint " + step.ID + " no longer holds it"})
			}
		}
		if checkpoint.isScan() {
			continue
		}
		m.Sound++
		if !slices.ContainsFunc(m.before, func(known Checkpoint) bool { return known.ID == checkpoint.ID }) {
			m.Recovered = append(m.Recovered, checkpoint.ID)
		}
	}
	return all, c.err
}

type checker struct {
	*repo
	w     *gitobj.Writer
	sound map[gitobj.ID]bool
	// targets and lost are those of the step at hand.
	targets []Target
	lost    []files.Unsaved
	// rewritten counts the folders that were.
	rewritten int
	err       error
}

func (c *checker) lose(path string) {
	c.lost = append(c.lost, files.Unsaved{Path: path, Reason: "its copy was damaged"})
}

// mend reports whether a node can be read. A folder loses the entries that cannot.
func (c *checker) mend(n *node, path string) bool {
	if c.sound[n.id] {
		return true
	}
	if n.kind != folder {
		c.sound[n.id] = c.db.Copy(io.Discard, n.id) == nil
		return c.sound[n.id]
	}
	if c.open(n) != nil {
		return false
	}
	before := len(c.lost)
	rewrittenBefore := c.rewritten
	n.omit(func(child *node) bool {
		isSound := c.mend(child, paths.Child(path, child.name))
		if !isSound {
			c.lose(paths.Child(path, child.name))
		}
		return !isSound
	})
	if n.lacksNotes && slices.ContainsFunc(c.targets, func(t Target) bool { return paths.Within(path, filepath.Dir(t.Path)) }) {
		c.lost = append(c.lost, files.Unsaved{Path: path, Reason: "the record of its entries' exact modes was damaged"})
	}
	if len(c.lost) == before && !n.lacksNotes && c.rewritten == rewrittenBefore {
		c.sound[n.id] = true
		return true
	}
	c.rewritten++
	c.err = errors.Join(c.err, n.store(c.w))
	return true
}
