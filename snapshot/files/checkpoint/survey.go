package checkpoint

import (
	"bytes"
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
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// Survey is a scan of all of a project, which says what has changed since the one before. It makes no commit:
// what it has found is in one file, which the next survey replaces.
type Survey struct {
	Project string
	// File has the survey before, if there was one. Only one process may use it at a time.
	File string
	// IsFirst is for a session's first survey. That tries again what earlier ones have given up on.
	IsFirst bool
	// SparesLarge leaves the large files that have changed to the next survey.
	SparesLarge bool
}

// Surveyed is what a survey has found.
type Surveyed struct {
	// IsCompared is false if there was no survey before, so that what has changed is not known.
	IsCompared bool
	// Differences has each folder before what is in it.
	Differences []files.Difference
	// Folders has how each folder was whose time has changed.
	Folders []files.Saved
	// Output lists the folders from which rebuildable output has gone.
	Output []string
	// Unsaved lists the folders that have gone, and whose entries were not known.
	Unsaved []string
	// PruneDue says that the store is past a limit.
	PruneDue bool
}

// Survey saves what is new in a project, and calls found while no content can be pruned.
func (s *Store) Survey(req Survey, found func(Surveyed) error) error {
	tooBig := s.cachePath(req.Project) + ".survey.too-big"
	if isRecentlyMarked(tooBig) {
		return errTooSlow
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.Budget)
	defer cancel()
	return s.with(durable.Shared, func(r *repo) error {
		began := time.Now()
		earlier, _ := os.ReadFile(req.File) // Without it, there is nothing to compare with.
		scanner := s.projectScanner(ctx, req.Project, new(gitwork.Tracking))
		scanner.withIgnored, scanner.isSurvey, scanner.isFirstSurvey = true, true, req.IsFirst
		scanner.cache, scanner.db = parseCache(earlier), r.db
		root, err := scanner.scan(req.Project)
		switch {
		case errors.Is(err, errTooMany):
			return errors.Join(errTooSlow, durable.Replace(tooBig, nil), os.RemoveAll(req.File))
		case isAbsent(err):
		case err != nil || root.failure != nil:
			return cmp.Or(err, root.failure)
		default:
			if err := r.saveSurveyed(ctx, req, root); err != nil {
				return err
			}
		}
		// The folders are scanned in no order, and the same project must give the same bytes.
		slices.SortFunc(scanner.listings, func(a, b listing) int { return strings.Compare(a.path, b.path) })
		latest := encodeCache(scanner.listings, began)
		if bytes.Equal(earlier, latest) {
			return found(Surveyed{IsCompared: true})
		}
		c := comparison{repo: r, before: scanner.cache, after: parseCache(latest)}
		c.compareProject(req.Project, root.info)
		c.PruneDue = r.isPastLimits()
		if err := found(c.Surveyed); err != nil {
			return err
		}
		return writeCache(req.File, latest)
	})
}

// savingRate is about how many bytes can be saved in a second.
const savingRate = 50 << 20

// saveSurveyed saves as many of the files as there is room and time for: git's own last, and otherwise
// the small ones first. It marks the rest as given up.
func (r *repo) saveSurveyed(ctx context.Context, req Survey, root *node) error {
	jobs, _ := jobsOf(root, req.Project)
	jobs = slices.DeleteFunc(jobs, func(j job) bool { return !r.isWorthSaving(req, j) })
	if len(jobs) == 0 {
		return nil
	}
	isGits := func(j job) int { return lastIf(strings.Contains(j.path, "/.git/objects/")) }
	slices.SortFunc(jobs, func(a, b job) int {
		return cmp.Or(isGits(a)-isGits(b), cmp.Compare(a.node.info.Size, b.node.info.Size))
	})
	allowance := int64(r.Budget.Seconds() * savingRate)
	jobs = slices.DeleteFunc(jobs, func(j job) bool {
		if j.node.isGivenUp = j.node.info.Size > allowance; !j.node.isGivenUp {
			allowance -= j.node.info.Size
		}
		return j.node.isGivenUp
	})
	w, err := r.db.NewWriter()
	if err != nil {
		return err
	}
	defer w.Abort()
	w.SetLimit(r.roomForSurvey(req))
	if err := (&saver{ctx: ctx, repo: r, w: w}).save(jobs, true); err != nil && !errors.Is(err, errLate) {
		return err
	}
	for _, j := range jobs {
		j.node.isGivenUp = j.node.failure != nil || j.node.id == gitobj.ID{}
		// What was written while it was being read is of no one moment.
		if now, err := lstat(j.path); err != nil || !isUnchanged(j.node.info, now.info) {
			j.node.id = gitobj.ID{}
		}
	}
	return cmp.Or(r.MayWrite(), w.Finish())
}

func (r *repo) roomForSurvey(req Survey) int64 {
	share := r.MaxBytes / scanShare
	if req.IsFirst {
		return share
	}
	used, _ := r.db.Size()
	return min(share, r.MaxBytes+share-used-r.JournalUsage().Bytes)
}

func (r *repo) isWorthSaving(req Survey, j job) bool {
	switch {
	case req.IsFirst:
		return true
	case j.node.isGivenUp:
		return false
	case j.node.info.Size <= r.MaxFileBytes:
		return true
	}
	// A log that some server goes on writing would hold up every command.
	var isOpen bool
	_ = disk.With(j.path, func(e disk.Entry) (err error) {
		isOpen, err = e.IsBeingWritten()
		return err
	})
	return !req.SparesLarge && (!isOpen || files.IsSQLite(files.DatabaseOf(j.path)))
}

// HoldSurveyed adds the content that the file of a survey names.
func HoldSurveyed(file string, held map[gitobj.ID]bool) {
	for _, folder := range readCache(file) {
		for entry := range slices.Chunk(folder.entries, entrySize) {
			if id := readEntry(entry).id; id != (gitobj.ID{}) {
				held[id] = true
			}
		}
	}
}
