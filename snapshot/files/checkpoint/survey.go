package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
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
	// LooksIntoPackages finds the installed packages that someone has patched, as a first survey does.
	LooksIntoPackages bool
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
		scanner := s.projectScanner(ctx, req.Project, new(gitwork.Tracking))
		scanner.withIgnored, scanner.isSurvey = true, true
		scanner.looksIntoPackages = req.IsFirst || req.LooksIntoPackages
		scanner.cache, scanner.db = readCache(req.File), r.db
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
		if len(scanner.listings) == 0 && len(scanner.unchanged) == len(scanner.cache) && scanner.cache != nil {
			return found(Surveyed{IsCompared: true})
		}
		latest := cacheOf(scanner.listings, began)
		for _, dir := range scanner.unchanged {
			latest[dir] = scanner.cache[dir]
		}
		c := comparison{repo: r, before: scanner.cache, after: latest}
		c.compareProject(req.Project, root.info)
		c.PruneDue = r.isPastLimits()
		if err := found(c.Surveyed); err != nil {
			return err
		}
		return latest.write(req.File)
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
	isOpen, _ := disk.IsBeingWritten(j.path) // Where that cannot be told, it is saved.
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

// passUnchanged spares a survey the nodes of a folder in which nothing has changed. It reports whether the
// folder is such a one, and then gives it only its own folders as children.
func (s *scanner) passUnchanged(n *node, path string) bool {
	cached, isKnown := s.cache[path]
	if !s.isSurvey || s.looksIntoPackages || !isKnown || !cached.self.holdsFor(n.info) {
		return false
	}
	fd, err := unix.Open(path, disk.SearchOnly|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var folders []*node
	rest := cached.entries
	for name := range strings.SplitSeq(cached.names, "/") {
		if len(rest) < entrySize {
			break // The folder is empty.
		}
		was := readEntry(rest)
		rest = rest[entrySize:]
		now, err := disk.StatAt(fd, name, unix.AT_SYMLINK_NOFOLLOW)
		if err != nil || !was.holdsFor(now) || was.awaitsSaving() {
			return false
		}
		if now.Kind == disk.Folder && !was.isOutput && now.Device == s.device && !s.isStore(paths.Child(path, name)) {
			folders = append(folders, &node{name: name, kind: folder, info: now})
		}
	}
	n.children = folders
	s.entries.Add(int64(len(cached.entries) / entrySize))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unchanged = append(s.unchanged, path)
	return true
}

// awaitsSaving reports whether an earlier survey has left the entry's content to a later one.
func (e cachedEntry) awaitsSaving() bool {
	hasContent := e.info.Kind == disk.File || e.info.Kind == disk.Link
	return hasContent && !e.isOutput && !e.isGivenUp && e.id == gitobj.ID{}
}
