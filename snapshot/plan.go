package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
)

// Action is what going back does to a path.
type Action string

// The actions.
const (
	// Restore brings back something that is gone.
	Restore Action = "restore"
	// Revert replaces what is there.
	Revert Action = "revert"
	// Remove deletes something that was made since.
	Remove Action = "remove"
	// Chmod changes only the permission bits.
	Chmod Action = "chmod"
)

// Edit is one change of a [Plan].
type Edit struct {
	Action Action
	Path   string
	// Folder says that it is a folder which comes back, or goes.
	Folder bool

	want *node
	// shallow marks a folder that is removed only once it is empty.
	shallow bool
}

// Plan is what going back would change.
type Plan struct {
	// Step is the oldest step that is taken back.
	Step  Step
	Edits []Edit
	// Lost lists what cannot be brought back, and why.
	Lost []Unsaved
	// Rebuildable lists the folders that were left out, and are still missing.
	Rebuildable []string
	// Git holds the commands that would also take back what happened to a
	// repository's branch, index or stash. They are never run.
	Git [][]string

	project string
	cause   Cause
	// undone are the checkpoints that become inactive.
	undone []string
}

// ErrNotFound says that there is no such checkpoint.
var ErrNotFound = errors.New("no such checkpoint")

// PlanRollback works out how to return to the step with this id: the project's
// files as they were then, and whatever that and later commands destroyed.
// With only, it is limited to what lies within those absolute paths.
func (s *Store) PlanRollback(h History, id string, only []string) (*Plan, error) {
	for _, c := range h {
		for _, step := range c.Steps {
			if step.ID != id {
				continue
			}
			plan := &Plan{project: c.Project, cause: BeforeRollback}
			var steps []Step
			for _, other := range h {
				later := slices.DeleteFunc(slices.Clone(other.Steps), func(o Step) bool { return o.Time.Before(step.Time) })
				if other.ID != c.ID && (other.Project != c.Project || other.unfinished) {
					continue
				}
				if steps = append(steps, later...); len(later) == len(other.Steps) && len(only) == 0 && !other.Inactive {
					plan.undone = append(plan.undone, other.ID)
				}
			}
			return plan, s.plan(plan, steps, only)
		}
	}
	return nil, fmt.Errorf("%w: %s", ErrNotFound, id)
}

// PlanUndo works out how to take back what the commands of the last n active
// turns hit, and nothing else.
func (s *Store) PlanUndo(h History, n int) (*Plan, error) {
	turns := slices.DeleteFunc(slices.Clone(h), func(c Checkpoint) bool {
		return c.Inactive || c.unfinished || c.Steps[0].Cause == BeforeUndo
	})
	if n < 1 || n > len(turns) {
		return nil, fmt.Errorf("%w: the number of turns that can be undone is %d", ErrNotFound, len(turns))
	}
	plan := &Plan{project: turns[0].Project, cause: BeforeUndo}
	var steps []Step
	for _, c := range turns[:n] {
		steps, plan.undone = append(steps, c.Steps...), append(plan.undone, c.ID)
	}
	return plan, s.plan(plan, steps, nil)
}

// planner gathers how each path should be. The oldest step that knows wins.
type planner struct {
	// repositories are those whose way back is in the plan.
	repositories []string
	*repo
	*Plan
	only []string
	// wanted is nil for a path where nothing should be.
	wanted map[string]*node
	// whole is the oldest step's tree, if the project goes back to it.
	whole *node
}

func (s *Store) plan(plan *Plan, steps []Step, only []string) error {
	slices.SortFunc(steps, func(a, b Step) int { return a.Time.Compare(b.Time) })
	plan.Step = steps[0]
	return s.with(durable.Shared, func(r *repo) error {
		p := planner{repo: r, Plan: plan, only: only, wanted: map[string]*node{}}
		for i, step := range steps {
			if err := p.learn(step, i == 0 && step.Whole && plan.cause == BeforeRollback); err != nil {
				return err
			}
		}
		for _, path := range only {
			if !slices.ContainsFunc(slices.Collect(maps.Keys(p.wanted)), func(known string) bool { return paths.Within(known, path) }) && !paths.Within(path, plan.project) {
				return fmt.Errorf("checkpoint %s holds nothing at %s", plan.Step.ID, path)
			}
		}
		p.compare()
		p.findNewcomers()
		slices.SortStableFunc(plan.Edits, func(a, b Edit) int { return strings.Compare(a.Path+"/", b.Path+"/") })
		return nil
	})
}

func (p *planner) selected(path string) bool {
	return len(p.only) == 0 || slices.ContainsFunc(p.only, func(dir string) bool { return paths.Within(path, dir) })
}

func (p *planner) learn(step Step, whole bool) error {
	root := storedRoot(step.tree)
	wanted := step.Targets
	if whole {
		wanted = append([]Target{{Path: p.project}}, wanted...)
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
		if err := p.openAll(n); err != nil {
			return err
		}
		for at, dir, parts := root, "/", names(t.Path); len(parts) > 1; parts = parts[1:] {
			at, dir = at.child(parts[0]), paths.Child(dir, parts[0])
			p.want(dir, &node{kind: folder, partial: true, perm: at.perm, uid: at.uid, gid: at.gid})
		}
		n.walk(t.Path, p.want)
	}
	if whole {
		p.whole = root
	}
	p.note(step)
	return nil
}

// note passes on what a step could not keep.
func (p *planner) note(step Step) {
	for _, u := range step.Unsaved {
		if p.selected(u.Path) {
			p.Lost = append(p.Lost, Unsaved{u.Path, "it was not saved: " + u.Reason})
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

func (p *planner) want(path string, n *node) {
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
	if p.whole != nil && n != nil && paths.Within(path, p.project) {
		// The tree is in memory as far as it goes, so this cannot fail.
		if _, madeSince, _ := p.lookup(p.whole, path); madeSince {
			n = madeLater
		}
	}
	p.wanted[path] = n
}

// compare turns the differences between what is wanted and the disk into edits.
func (p *planner) compare() {
	buf := make([]byte, bufferSize)
	// gone holds the folders that do not exist now, and blocked those that have
	// something else in their place which is not ours to replace.
	gone, blocked := map[string]bool{}, map[string]bool{}
	var scaffolds []Edit
	for _, path := range slices.SortedFunc(maps.Keys(p.wanted), func(a, b string) int { return strings.Compare(a+"/", b+"/") }) {
		want, parent := p.wanted[path], filepath.Dir(path)
		scaffold := want != nil && want.kind == folder && (want.partial || !p.selected(path))
		if want == madeLater || !scaffold && !p.selected(path) {
			continue
		}
		if blocked[parent] {
			if blocked[path] = true; want != nil && !scaffold {
				p.Lost = append(p.Lost, Unsaved{path, "a folder above it is now a link or a file"})
			}
			continue
		}
		now, err := lstat(path)
		edit := Edit{Path: path, Folder: want != nil && want.kind == folder, want: want}
		switch {
		case gone[parent] || isAbsent(err):
			if gone[path], edit.Action = true, Restore; want == nil {
				continue
			}
		case err != nil:
			p.Lost = append(p.Lost, Unsaved{path, err.Error()})
			continue
		case want == nil:
			edit.Action, edit.Folder = Remove, now.kind == folder
		case scaffold:
			blocked[path] = now.kind != folder
			continue
		case now.kind != want.kind:
			gone[path], edit.Action = true, Revert
		case want.kind != folder && !sameContent(job{path, &now}, want, buf):
			edit.Action = Revert
		case now.perm != want.perm:
			edit.Action, edit.shallow = Chmod, edit.Folder
		default:
			continue
		}
		if scaffold {
			scaffolds = append(scaffolds, edit)
		} else {
			p.Edits = append(p.Edits, edit)
		}
	}
	needed := map[string]bool{}
	for _, e := range p.Edits {
		for dir := filepath.Dir(e.Path); e.Action != Remove && !needed[dir]; dir = filepath.Dir(dir) {
			needed[dir] = true
		}
	}
	p.Edits = append(p.Edits, slices.DeleteFunc(scaffolds, func(e Edit) bool { return !needed[e.Path] })...)
}

func sameContent(j job, want *node, buf []byte) bool {
	id, err := contentID(j, buf)
	return err == nil && id == want.id
}

// findNewcomers removes the project's files that were made since the step.
func (p *planner) findNewcomers() {
	if p.whole == nil {
		return
	}
	now, err := p.projectScanner(p.project, newTracking(), time.Time{}).scan(p.project)
	if err != nil {
		return
	}
	var replaced []string
	for _, e := range p.Edits {
		if e.Action == Remove || e.Action == Revert {
			replaced = append(replaced, e.Path)
		}
	}
	// visit reports whether nothing of n will be left.
	var visit func(path string, n *node) bool
	visit = func(path string, n *node) bool {
		if _, handled := slices.BinarySearchFunc(replaced, path, func(a, b string) int { return strings.Compare(a+"/", b+"/") }); handled {
			return p.wanted[path] == nil
		}
		empty := len(n.omitted) == 0 && !n.partial && n.failure == nil
		for _, c := range n.children {
			empty = visit(paths.Child(path, c.name), c) && empty
		}
		if _, madeSince, _ := p.lookup(p.whole, path); !madeSince || !empty || !p.selected(path) {
			return false
		}
		p.Edits = append(p.Edits, Edit{Action: Remove, Path: path, Folder: n.kind == folder, shallow: n.kind == folder})
		return true
	}
	visit(p.project, now)
}
