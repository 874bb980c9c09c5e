package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// Request says what to save. Paths are absolute, with symbolic links resolved.
type Request struct {
	// Command and Dir say what is about to run, and where.
	Command, Dir string
	// Project is the root of the project whose files are saved as well. When
	// empty, only the targets are.
	Project string
	// Turn joins the requests that share it into one checkpoint. When empty,
	// the request is a turn of its own.
	Turn string
	// Session, if not empty, keeps the first version that its requests save of each path
	// until that ages out.
	Session string
	Targets []Target
	// Repositories lists the git work trees whose branch, index or stash the command may change.
	Repositories []string
	// Approved says that a person agreed to the command, so that its checkpoint
	// may give way when the store is full.
	Approved bool
	// ListsFound has the result's Found filled in.
	ListsFound bool
}

// Taken is the result of [Store.Take].
type Taken struct {
	Step
	// Kept counts the files, links and folders of the targets that were saved.
	Kept int
	// PruneDue says that the store is past a limit, and should
	// be pruned when no one is waiting for it.
	PruneDue bool

	// Found has how each path was at and beneath the targets, with each folder before what is in it.
	Found []files.Saved

	project string
	root    *node
}

// taking is one attempt at a checkpoint.
type taking struct {
	*repo
	Request
	cause Cause
	undo  string
	undid []string

	w        *gitobj.Writer
	tracking *gitwork.Tracking
	result   Taken
	// found has what was scanned at and beneath the targets, if that is to be listed.
	found []job
	// background is the writing of the cache, beside that of the trees.
	background sync.WaitGroup
	// short is the size of the targets, if they found no room.
	short int64
	// mayRetry makes a shortage an error, as room can still be made.
	mayRetry bool
}

var errShort = errors.New("room must be made first")

// Take saves the targets, and the project's files if this is the turn's first
// checkpoint there. It is no error when some targets cannot be saved: they are
// listed in the result's Unsaved.
func (s *Store) Take(req Request) (Taken, error) {
	t := &taking{Request: req, cause: BeforeCommand, mayRetry: s.MakeRoom != nil}
	err := s.with(durable.Shared, t.attempt)
	if errors.Is(err, errShort) {
		if err := s.MakeRoom(t.short); err != nil {
			return Taken{}, err
		}
		t.mayRetry = false
		err = s.with(durable.Shared, t.attempt)
	}
	return t.result, err
}

func newID(project, turn string) string {
	if turn == "" {
		turn = rand.Text()
	}
	id := []byte(digest(project + "\x00" + turn)[:8])
	id[0] = 'a' + id[0]%6
	return string(id)
}

func (t *taking) attempt(r *repo) error {
	unlock, err := durable.Lock(r.cachePath(t.Project)+".lock", durable.Exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	// Whoever held that lock may have added packs.
	if err := r.db.Refresh(); err != nil {
		return err
	}
	id := newID(t.Project, t.Turn)
	if _, err := r.read(r.refPath(t.Project, id)); errors.Is(err, gitobj.ErrDamaged) {
		id = newID(t.Project, "")
	}
	ref := r.refPath(t.Project, id)
	t.repo, t.tracking, t.short, t.found = r, new(gitwork.Tracking), 0, nil
	t.result = Taken{project: t.Project, root: newRoot(), Step: Step{
		ID: id, Time: time.Now(), Cause: t.cause, Command: t.Command, Dir: t.Dir, Approved: t.Approved,
		Session: t.Session, undo: t.undo, undid: t.undid,
	}}
	var parent gitobj.ID
	if earlier, err := r.read(ref); err == nil {
		t.result.ID = fmt.Sprintf("%s.%d", id, len(earlier.Steps)+1)
		parent, _ = readRef(ref)
	} else if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if t.w, err = r.db.NewWriter(); err != nil {
		return err
	}
	defer t.w.Abort()
	defer t.background.Wait()
	if err := t.saveTargets(); err != nil {
		return err
	}
	if t.Project != "" && t.result.ID == id && t.cause == BeforeCommand {
		ctx, cancel := context.WithTimeout(context.Background(), t.Budget)
		defer cancel()
		err := t.saveProject(t.projectScanner(ctx, t.Project, t.tracking), t.cachePath(t.Project), t.room())
		if _, isLeftOut := errors.AsType[projectLeftOut](err); err != nil && !isLeftOut {
			return err
		}
	}
	for _, root := range t.Repositories {
		t.result.git = append(t.result.git, gitwork.Read(root))
	}
	return t.finish(id, parent)
}

func (t *taking) finish(id string, parent gitobj.ID) error {
	t.w.SetLimit(math.MaxInt64)
	if err := errors.Join(t.MayWrite(), t.result.root.store(t.w)); err != nil {
		return err
	}
	t.result.tree = t.result.root.id
	head, err := commit(t.w, t.Project, t.result.Step, parent)
	if err != nil {
		return err
	}
	if err := t.w.Finish(); err != nil {
		return err
	}
	if err := t.writeRef(t.refPath(t.Project, id), head); err != nil {
		return err
	}
	t.result.PruneDue = t.pruneDue(t.Project)
	for _, found := range t.found {
		t.result.Found = append(t.result.Found, t.savedFromDisk(found.path, found.node))
	}
	return nil
}

var databaseNames = wild.Set{"*.db", "*.sqlite", "*.sqlite3", "*.duckdb"}

// withJournals adds the files that a database needs beside it, and sorts the
// targets with each folder before what is in it.
func withJournals(targets []Target) []Target {
	all := slices.Clone(targets)
	for _, t := range targets {
		journals := []string{t.Path + "-wal", t.Path + "-shm", t.Path + "-journal", t.Path + ".wal"}
		exists := func(path string) bool {
			_, err := lstat(path)
			return err == nil
		}
		if databaseNames.Has(t.Path) || len(targets) < 1000 && slices.ContainsFunc(journals, exists) {
			for _, path := range journals {
				all = append(all, Target{Path: path})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Target) int { return strings.Compare(a.Path+"/", b.Path+"/") })
	var out []Target
	for _, t := range all {
		if n := len(out); n > 0 && out[n-1].Path == t.Path {
			out[n-1].Deleted = out[n-1].Deleted || t.Deleted
		} else {
			out = append(out, t)
		}
	}
	return out
}

func scaffoldOnDisk(path string) node {
	n, err := lstat(path)
	if err != nil {
		return node{perm: 0o755, uid: owner().uid, gid: owner().gid}
	}
	return n
}

func (t *taking) room() int64 {
	if t.cause != BeforeCommand {
		// A full store must not stand in the way of getting files back.
		return math.MaxInt64
	}
	used, _ := t.db.Size()
	return t.MaxBytes - used - t.JournalUsage().Bytes
}

func (t *taking) unsaved(path string, err error) {
	t.result.Unsaved = append(t.result.Unsaved, files.Unsaved{Path: path, Reason: err.Error()})
}

var errTooBig = errors.New("it is larger than the store")

// scanTarget lists one target, or notes why it cannot be saved.
func (t *taking) scanTarget(target *Target) *node {
	s := scanner{ctx: context.Background(), store: t.Store.Store, tracking: t.tracking}
	var n *node
	var err error
	if t.cause != BeforeCommand {
		n = new(node)
		if *n, err = lstat(target.Path); err == nil && n.kind == folder {
			err = s.list(n, target.Path)
			n.omit(func(*node) bool { return true })
		}
	} else {
		n, err = s.scan(target.Path)
	}
	if target.Absent = isAbsent(err); target.Absent || err == nil && n.kind == special {
		return nil
	}
	if err == nil && t.cause == BeforeCommand {
		// Text compresses to about a quarter, so more than that cannot fit.
		if _, size := jobsOf(n, target.Path); size > 4*t.MaxBytes {
			err = errTooBig
		}
		n.walk(target.Path, func(_ string, c *node) {
			if c.kind == file && c.info.Size > t.MaxBytes {
				c.failure = errTooBig
			}
		})
	}
	if err != nil {
		t.unsaved(target.Path, err)
		return nil
	}
	n.walk(target.Path, noteDetail)
	slices.Sort(s.rebuildable)
	t.result.Rebuildable = append(t.result.Rebuildable, s.rebuildable...)
	return n
}

func (t *taking) saveTargets() error {
	root, covered := t.result.root, ""
	t.result.Targets = t.Targets
	if t.cause == BeforeCommand {
		t.result.Targets = withJournals(withOwnSpellings(t.Targets))
	}
	var all []string
	for _, target := range t.result.Targets {
		all = append(all, target.Path)
	}
	misspelt := disk.Misspelt(all)
	for i := range t.result.Targets {
		target := &t.result.Targets[i]
		if target.Absent = misspelt[target.Path]; target.Absent {
			continue
		}
		if paths.Within(target.Path, covered) {
			if n, absent, _ := t.lookup(root, target.Path); n != nil || absent {
				target.Absent = absent
				continue
			}
		}
		if n := t.scanTarget(target); n != nil {
			root.graft(target.Path, n, scaffoldOnDisk)
			if t.cause == BeforeCommand && !paths.Within(target.Path, covered) {
				covered = target.Path
			}
		}
	}
	if t.ListsFound {
		t.listFound()
	}
	jobs, total := jobsOf(root, "/")
	t.w.SetLimit(t.room())
	if err := (&saver{ctx: context.Background(), repo: t.repo, w: t.w, verify: true}).save(jobs, true); err != nil {
		return err
	}
	root.walk("/", func(path string, n *node) {
		n.omit(func(c *node) bool {
			if errors.Is(c.failure, gitobj.ErrLimit) {
				t.short = total
			}
			if c.failure != nil && !isAbsent(c.failure) {
				t.unsaved(paths.Child(path, c.name), c.failure)
			}
			return c.failure != nil
		})
		if !n.partial {
			t.result.Kept++
		}
	})
	// Nothing is evicted for the sake of targets that might not fit even then.
	if t.short > 0 && t.short <= t.MaxBytes && t.mayRetry {
		return errShort
	}
	return nil
}

// Discard takes back a step whose command is not going to run after all. It
// does nothing if the turn has had another step since.
func (s *Store) Discard(t Taken) error {
	return s.with(durable.Shared, func(r *repo) error {
		unlock, err := durable.Lock(r.cachePath(t.project)+".lock", durable.Exclusive)
		if err != nil {
			return err
		}
		defer unlock()
		id, _, later := strings.Cut(t.ID, ".")
		ref := r.refPath(t.project, id)
		head, err := readRef(ref)
		if err = errors.Join(err, r.db.Refresh()); err != nil {
			return err
		}
		rec, parent, err := r.readCommit(head)
		switch {
		case err != nil || !rec.Time.Equal(t.Time):
			return err
		case later:
			return r.writeRef(ref, parent)
		}
		return os.Remove(ref)
	})
}

// Has reports whether a project has a checkpoint for a turn.
func (s *Store) Has(project, turn string) bool {
	_, err := os.Lstat(s.refPath(project, newID(project, turn)))
	return err == nil
}

// mostRespelt bounds the work of looking at how each target is spelt.
const mostRespelt = 1000

// withOwnSpellings adds the name that a target has in its folder, where a command gives it in another case.
func withOwnSpellings(targets []Target) []Target {
	all := slices.Clone(targets)
	for _, t := range targets[:min(len(targets), mostRespelt)] {
		if own := disk.OwnSpelling(t.Path); own != t.Path {
			all = append(all, Target{Path: own, Deleted: t.Deleted})
		}
	}
	return all
}
