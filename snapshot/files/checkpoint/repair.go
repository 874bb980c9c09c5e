package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	return errors.Join(err, s.setMark(lost, "refs", true), os.MkdirAll(s.Path("store", "refs", "checkpoints"), 0o700))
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

// Repair reads the whole store, and saves all that is sound. It deletes nothing that it could not use.
// TakeIn is called first, and may add packs and refs to the repository.
func (s *Store) Repair(held Held, takeIn func(*gitobj.DB) error) (Repaired, error) {
	m := &mending{remains: s.Path(asidePrefix + time.Now().UTC().Format(asideTime))}
	if !s.Exists() && len(s.SetAsides()) == 0 {
		return m.Repaired, nil
	}
	err := s.with(durable.Exclusive, func(r *repo) (err error) {
		m.repo = r
		m.before, err = r.all()
		steps := []func() error{m.salvagePacks, func() error { return takeIn(r.db) }, s.unpackRefs, m.recoverRefs}
		for _, step := range steps {
			if err == nil {
				err = step()
			}
		}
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

func (m *mending) salvagePacks() error {
	err := store.Salvage(m.db, m.db.Damaged)
	for _, base := range m.db.Damaged {
		if err == nil {
			err = errors.Join(m.setAside(base+".pack"), m.setAside(base+".idx"))
		}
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
		id, _ := readRef(r.refPath(c.Project, c.ID)) // It has just been read.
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
		if named, _ := readRef(ref); i < 0 && named == (gitobj.ID{}) {
			i = slices.IndexFunc(heads, func(h head) bool {
				return m.refPath(h.Project, h.Checkpoint) == filepath.Dir(ref)
			})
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
	check := checker{repo: r, sound: map[gitobj.ID]bool{}}
	for _, c := range all {
		for i := range c.Steps {
			if err := m.mendStep(&c.Steps[i], check.step(c.Steps[i]), w); err != nil {
				return nil, err
			}
		}
		if c.isScan() {
			continue
		}
		m.Sound++
		if !slices.ContainsFunc(m.before, func(known Checkpoint) bool { return known.ID == c.ID }) {
			m.Recovered = append(m.Recovered, c.ID)
		}
	}
	return all, nil
}

func (m *mending) mendStep(step *Step, found checked, w *gitobj.Writer) error {
	if len(found.unreadable) == 0 {
		return nil
	}
	if found.root == nil {
		found = checked{root: newRoot()}
		step.Whole = false
		for _, t := range step.Targets {
			found.unreadable = append(found.unreadable, t.Path)
		}
	}
	for _, path := range found.unreadable {
		reason := "its copy was damaged"
		if slices.Contains(found.withoutNotes, path) {
			reason = "the record of its entries' exact modes was damaged"
			// Many checkpoints share the notes of the folders above their targets, and need none of them.
			isAtTarget := func(t Target) bool { return paths.Within(path, filepath.Dir(t.Path)) }
			if !slices.ContainsFunc(step.Targets, isAtTarget) {
				continue
			}
		}
		step.Unsaved = append(step.Unsaved, files.Unsaved{Path: path, Reason: reason})
		m.Lost = append(m.Lost, files.Unsaved{Path: path, Reason: "checkpoint " + step.ID + " no longer holds it"})
	}
	err := found.root.store(w)
	step.tree = found.root.id
	return err
}
