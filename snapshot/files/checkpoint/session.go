package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// A session's project is scanned as it begins. What differs from that later, and is not the session's own
// work, was done by something else. A scan is stored as a checkpoint that is never listed:
//
//   - Its id is the session's, and its Dir the project.
//   - While it is open, it has no targets.
//   - Once it has ended, its targets are the paths that differed. Without any it is marked as ended.

// scansProject stands for a project in the refs of the scans.
const scansProject = "scans"

const atSessionStart Cause = "session"

// scanShare is the part of the store that one scan may add. It may do so even to a store that is full, since
// older scans give way.
const scanShare = 4

func scanID(session string) string { return "scan-" + session }

func (c Checkpoint) isScan() bool { return c.Project == scansProject }

func (c Checkpoint) isOpenScan() bool {
	return c.isScan() && !c.hasEnded && len(c.Steps[0].Targets) == 0
}

// HasScan reports whether a session's project has been scanned.
func (s *Store) HasScan(session string) bool {
	_, err := os.Lstat(s.refPath(scansProject, scanID(session)))
	return err == nil
}

// Pace says how much of the machine a scan takes.
type Pace uint8

// The paces.
const (
	AtOnce Pace = iota
	// InBackground leaves half of the processors to the session.
	InBackground
)

// ScanProject saves a session's project with its ignored files, unless that has been done. It reports
// whether the store should be pruned.
func (s *Store) ScanProject(ctx context.Context, session, project string, pace Pace) (pruneDue bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.Budget)
	defer cancel()
	cache := s.cachePath(project) + ".scan"
	err = s.with(durable.Shared, func(r *repo) error {
		unlock, err := durable.Lock(cache+".lock", durable.Exclusive)
		if err != nil {
			return err
		}
		defer unlock()
		// Whoever held that lock may have done it, or added packs.
		if err := r.db.Refresh(); err != nil || s.HasScan(session) {
			return err
		}
		t, err := r.beginScanCommit(Step{ID: scanID(session), Time: time.Now(), Cause: atSessionStart, Dir: project})
		if err != nil {
			return err
		}
		defer t.w.Abort()
		defer t.background.Wait()
		scanner := s.projectScanner(ctx, project, new(gitwork.Tracking))
		scanner.withIgnored, scanner.pace = true, pace
		if err := t.saveProject(scanner, cache, s.MaxBytes/scanShare); err != nil {
			return err
		}
		t.leaveOutTornDatabases()
		err = t.finish(t.result.ID, gitobj.ID{})
		pruneDue = r.isPastLimits()
		return err
	})
	return pruneDue, err
}

func (r *repo) beginScanCommit(step Step) (t *taking, err error) {
	// What something else has changed may give way when the store is full.
	step.Approved = true
	step.Command = "(the start of a session)"
	t = &taking{repo: r, Request: Request{Project: scansProject}, cause: BeforeCommand}
	t.result = Taken{Step: step, root: newRoot()}
	t.w, err = r.db.NewWriter()
	return t, err
}

// leaveOutTornDatabases drops a SQLite database that was written while it was being read.
func (t *taking) leaveOutTornDatabases() {
	t.result.root.walk("/", func(dir string, n *node) {
		torn := map[string]bool{}
		for _, c := range n.children {
			main := files.DatabaseOf(c.name)
			if c.kind != file || main == c.name && !databaseNames.Has(c.name) || strings.HasSuffix(c.name, "-shm") {
				continue
			}
			if now, err := lstat(paths.Child(dir, c.name)); err != nil || !isUnchanged(c.info, now.info) {
				torn[main] = true
			}
		}
		if len(torn) > 0 {
			n.omit(func(c *node) bool { return torn[files.DatabaseOf(c.name)] })
		}
	})
}

// IsOwnWork reports whether a session left a path as it is now, or does not care about it.
type IsOwnWork func(path string, now disk.Info) bool

// ErrScanIsGone says that a scan has given way to newer checkpoints.
var ErrScanIsGone = errors.New("the scan of its project has given way to newer checkpoints")

// Unseen returns a session's scan, whose targets are what something else has changed. That is up to the
// session's end, or if that was not seen, up to now. With no scan, it is the zero value.
func (s *Store) Unseen(session string, isOwn IsOwnWork) (step Step, err error) {
	if !s.HasScan(session) {
		return step, nil
	}
	isOpen := false
	err = s.with(durable.Shared, func(r *repo) (err error) {
		step, isOpen, err = r.compareScan(session, isOwn)
		return err
	})
	if !isOpen {
		// The recorder that ended it knew less.
		isKnown := func(path string) bool {
			now, _ := disk.Stat(path) // What cannot be looked at stays listed.
			return isOwn(path, now)
		}
		step.Targets = slices.DeleteFunc(step.Targets, func(t Target) bool { return isKnown(t.Path) })
		step.Unsaved = slices.DeleteFunc(step.Unsaved, func(u files.Unsaved) bool { return isKnown(u.Path) })
	}
	return step, err
}

// EndScan writes down what something else has changed in the course of a session.
func (s *Store) EndScan(session string, isOwn IsOwnWork) error {
	if !s.HasScan(session) {
		return nil
	}
	return s.with(durable.Shared, func(r *repo) error {
		step, wasOpen, err := r.compareScan(session, isOwn)
		switch {
		case err != nil || !wasOpen:
			return err
		case len(step.Targets) == 0:
			return r.setMark(ended, step.ID, true)
		}
		t, err := r.beginScanCommit(step)
		if err != nil {
			return err
		}
		defer t.w.Abort()
		t.result.root = storedRoot(step.tree)
		if err := r.open(t.result.root); err != nil {
			return err
		}
		return t.finish(step.ID, gitobj.ID{})
	})
}

func (r *repo) compareScan(session string, isOwn IsOwnWork) (step Step, isOpen bool, err error) {
	c, err := r.read(r.refPath(scansProject, scanID(session)))
	if err != nil {
		return step, false, err
	}
	if step = c.Steps[0]; !c.isOpenScan() {
		return step, false, nil
	}
	project, _, err := r.lookup(storedRoot(step.tree), step.Dir)
	if project == nil {
		return step, true, cmp.Or(err, ErrScanIsGone)
	}
	d := differences{repo: r, step: &step, isOwn: isOwn, since: step.Time.Add(-coarsestTick).UnixNano()}
	defer d.folder.Close()
	err = d.compare(step.Dir, project)
	return step, true, err
}

// PastOfScan returns how the paths were that a step of [Store.Unseen] names.
func (s *Store) PastOfScan(step Step) (*Past, error) {
	past := &Past{Project: step.Dir, Cause: BeforeUndo}
	return past, s.recall(past, []Step{step}, nil)
}
