package checkpoint

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// recalling gathers how each path should be. The oldest step that knows wins.
type recalling struct {
	// repositories are those whose way back has been noted.
	repositories []string
	*repo
	*Past
	only []string
	// wanted is nil for a path where nothing should be.
	wanted map[string]*node
	// wantedContent has the content of the wanted files, once that has been asked for.
	wantedContent map[gitobj.ID]bool
	// times has that of the step from which each of them is known.
	times map[string]int64
	// time is that of the step at hand.
	time int64
	// whole is the oldest step's tree, if the project goes back to it.
	whole *node
}

func (s *Store) recall(past *Past, steps []Step, only []string) error {
	slices.SortFunc(steps, func(a, b Step) int { return a.Time.Compare(b.Time) })
	past.Step = steps[0]
	return s.with(durable.Shared, func(r *repo) error {
		p := recalling{repo: r, Past: past, only: only, wanted: map[string]*node{}, times: map[string]int64{}}
		for i, step := range steps {
			past.Steps = append(past.Steps, step.ID)
			p.time = step.Time.UnixNano()
			if slices.Contains(past.recorded, step.ID) {
				step.Targets, step.Unsaved = nil, nil
			}
			err := p.learn(step, i == 0 && step.Whole && past.Cause == BeforeRollback)
			if errors.Is(err, gitobj.ErrDamaged) {
				past.Lost = append(past.Lost, files.Unsaved{Path: step.Dir,
					Reason: "checkpoint " + step.ID + " is damaged; `hermes-sh checkpoints repair` saves what it can"})
			} else if err != nil {
				return err
			}
		}
		for _, path := range only {
			if past.IsRecorded() {
				break // The session may know the path.
			}
			if err := p.noteNotHeld(path); err != nil {
				return err
			}
		}
		p.findNewcomers()
		p.list()
		return nil
	})
}

// noteNotHeld says so if the steps do not know how a path that was asked for was.
func (p *recalling) noteNotHeld(path string) error {
	notSaved := func(path string) {
		if _, known := p.wanted[path]; !known && !p.isLost(path) {
			p.lose(path, "it was not saved in checkpoint "+p.Step.ID)
		}
	}
	holdsSome := false
	for known, n := range p.wanted {
		if !paths.Within(known, path) {
			continue
		}
		holdsSome = true
		if n != nil && n.kind == folder {
			for _, name := range n.omitted {
				if name != ".git" {
					notSaved(paths.Child(known, name))
				}
			}
		}
	}
	if want := p.wanted[path]; want != nil && want.partial && p.Cause == BeforeRollback {
		p.lose(path, "most of it was not saved in checkpoint "+p.Step.ID)
	}
	if holdsSome {
		return nil
	}
	if !paths.Within(path, p.Project) {
		return fmt.Errorf("%s was not saved: checkpoint %s holds nothing there", path, p.Step.ID)
	}
	if p.whole != nil {
		if _, wasAbsent, err := p.lookup(p.whole, path); wasAbsent || err != nil {
			return err
		}
	}
	notSaved(path)
	return nil
}

func (p *recalling) selected(path string) bool {
	return len(p.only) == 0 || slices.ContainsFunc(p.only, func(dir string) bool { return paths.Within(path, dir) })
}

func (p *recalling) learn(step Step, whole bool) error {
	root := storedRoot(step.tree)
	wanted := step.Targets
	if whole {
		wanted = append([]Target{{Path: p.Project}}, wanted...)
	}
	for _, t := range wanted {
		n, _, err := p.lookup(root, t.Path)
		if err != nil {
			return err
		}
		if t.Absent {
			p.want(t.Path, nil)
		}
		if n == nil {
			continue
		}
		if t.IsOnlyMode {
			n = &node{kind: folder, perm: n.perm, uid: n.uid, gid: n.gid}
		}
		if err := p.openAll(n); err != nil {
			return err
		}
		for at, dir, parts := root, "/", names(t.Path); len(parts) > 1; parts = parts[1:] {
			at, dir = at.child(parts[0]), paths.Child(dir, parts[0])
			p.want(dir, &node{kind: folder, partial: true, perm: at.perm, uid: at.uid, gid: at.gid})
		}
		n.walk(t.Path, p.want)
		n.walk(t.Path, func(path string, n *node) {
			if n.lacksNotes {
				p.lose(path, "the exact modes of what is in it: their record is damaged")
			}
		})
		if above, _, _ := p.lookup(root, filepath.Dir(t.Path)); above.lacksNotes && t.Path != p.Project {
			p.lose(t.Path, "its exact mode: the record of that is damaged")
		}
	}
	if whole {
		p.whole = root
	}
	p.note(step)
	return nil
}

// note passes on what a step could not keep.
func (p *recalling) note(step Step) {
	for _, u := range step.Unsaved {
		if p.selected(u.Path) {
			p.lose(u.Path, "it was not saved: "+u.Reason)
		}
	}
	for _, dir := range step.Rebuildable {
		if _, err := lstat(dir); err != nil && p.selected(dir) && !slices.Contains(p.Rebuildable, dir) {
			p.Rebuildable = append(p.Rebuildable, dir)
		}
	}
	// The steps come oldest first, and each repository goes back to its oldest state.
	for _, state := range step.git {
		if len(p.only) == 0 && !slices.Contains(p.repositories, state.Root) {
			p.repositories = append(p.repositories, state.Root)
			p.Git = append(p.Git, state.WayBack()...)
		}
	}
}

// madeLater stands for a file that a later step saved but the rollback predates.
// It is not brought back; whether one that is there goes is up to findNewcomers.
var madeLater = &node{kind: special}

func (p *recalling) want(path string, n *node) {
	if known, ok := p.wanted[path]; ok && (known == nil || !known.partial || n == nil || n.partial) {
		return
	}
	for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
		if above, ok := p.wanted[dir]; ok && (above == nil || above.kind != folder) {
			return
		} else if ok {
			break
		}
	}
	if p.whole != nil && n != nil && paths.Within(path, p.Project) {
		// The tree is in memory as far as it goes, so this cannot fail.
		if _, madeSince, _ := p.lookup(p.whole, path); madeSince {
			n = madeLater
		}
	}
	p.wanted[path] = n
	p.times[path] = p.time
}

// list turns what is wanted into the past's paths.
func (p *recalling) list() {
	for path, n := range p.wanted {
		isAbove := n != nil && n.kind == folder && (n.partial || !p.selected(path))
		if n == madeLater || !isAbove && !p.selected(path) {
			continue
		}
		saved, err := p.savedOf(n)
		if err != nil {
			p.lose(path, err.Error())
			continue
		}
		saved.Path, saved.Time, saved.IsAbove = path, p.times[path], isAbove
		p.Paths = append(p.Paths, saved)
	}
}

// savedOf describes a node, which is nil where nothing was.
func (r *repo) savedOf(n *node) (saved files.Saved, err error) {
	if n == nil {
		return saved, nil
	}
	saved.Info = disk.Info{Kind: disk.Folder, Mode: n.perm, UID: n.uid, GID: n.gid}
	switch n.kind {
	case link:
		var target []byte
		target, err = r.db.Read(n.id)
		saved.Kind, saved.Target = disk.Link, files.Path(target)
	case file:
		saved.Kind, saved.Sum = disk.File, n.id.String()
		saved.Size, err = r.db.Length(n.id)
		saved.Used = saved.Size
	}
	if d := n.detail; d != nil {
		saved.HasDetail, saved.Modified, saved.Attributes = true, d.Modified, d.Attributes
		if d.Sparse {
			saved.Used = 0
		}
		if d.Linked != (disk.Identity{}) {
			saved.Identity, saved.Names = d.Linked, 2
		}
	}
	return saved, err
}

func (p *recalling) lose(path, reason string) {
	p.Lost = append(p.Lost, files.Unsaved{Path: path, Reason: reason})
}

func (p *recalling) isLost(path string) bool {
	return slices.ContainsFunc(p.Lost, func(u files.Unsaved) bool { return u.Path == path })
}
