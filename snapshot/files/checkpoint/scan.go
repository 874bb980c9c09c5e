package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/ignore"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

func describe(dirFD int, name string) (node, error) {
	info, err := disk.StatAt(dirFD, name, unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return node{}, err
	}
	n := node{name: name, kind: special, perm: info.Mode, uid: info.UID, gid: info.GID, info: info}
	switch info.Kind {
	case disk.File:
		n.kind = file
	case disk.Folder:
		n.kind = folder
	case disk.Link:
		n.kind, n.perm = link, 0o755
	}
	return n, nil
}

// isUnchanged reports whether nothing has happened to a file between two looks at it.
func isUnchanged(was, now disk.Info) bool {
	// A file system may give out a file's space later.
	was.Used = now.Used
	return was == now
}

func lstat(path string) (node, error) { return describe(unix.AT_FDCWD, path) }

func isAbsent(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) }

// maxEntries bounds the memory that one scan takes.
const maxEntries = 2_000_000

var errTooMany = errors.New("it has too many files")

// scanner lists a tree on disk, on all processors.
type scanner struct {
	// store is never saved in itself.
	store store.Store
	// project is set to leave out what is not the project's own: ignored and
	// large files, other repositories and other file systems.
	project  string
	maxBytes int64
	// withIgnored keeps the ignored files all the same.
	withIgnored bool
	// isSurvey also keeps large files, .git and the repositories within. With looksIntoPackages, it finds
	// the installed packages that someone has patched.
	isSurvey, looksIntoPackages bool
	// pace is for the reading of the files, after they have been listed.
	pace Pace
	// ctx ends the scan.
	ctx      context.Context
	tracking *gitwork.Tracking
	// cache gives unchanged files their ids, as far as db has those objects.
	cache statCache
	db    *gitobj.DB

	device  uint64
	entries atomic.Int64
	gaveUp  atomic.Bool
	workers chan struct{}
	wg      sync.WaitGroup

	mu          sync.Mutex
	rebuildable []string
	// large has the files that were left out for their size alone.
	large    []files.Path
	listings []listing
	// unchanged has the folders that a survey has found as its cache has them. They are not among the listings.
	unchanged []string
}

func (s *scanner) scan(path string) (*node, error) {
	n, err := lstat(path)
	if err != nil || n.kind != folder {
		return &n, err
	}
	s.device, s.workers = n.info.Device, newWorkers()
	var rules ignore.Rules
	if s.followsIgnoreRules() {
		config, _ := os.UserHomeDir()
		config = cmp.Or(os.Getenv("XDG_CONFIG_HOME"), config+"/.config")
		rules = withFile(withFile(nil, path, config+"/git/ignore"), path, path+"/.git/info/exclude")
	}
	s.folder(&n, path, rules, false)
	if s.wg.Wait(); s.gaveUp.Load() {
		return nil, errTooMany
	}
	return &n, nil
}

func (s *scanner) followsIgnoreRules() bool { return s.project != "" && !s.withIgnored }

func withFile(rules ignore.Rules, dir, path string) ignore.Rules {
	if n, err := lstat(path); err != nil || n.kind == special {
		return rules
	}
	text, _ := os.ReadFile(path) // Without its patterns, more is saved.
	return rules.With(dir, string(text))
}

// list reads a folder's entries into n.
func (s *scanner) list(n *node, path string) error {
	cached, access := s.cache[path], unix.O_RDONLY
	isAsCached := cached.self.holdsFor(n.info)
	if isAsCached {
		access = disk.SearchOnly
	}
	fd, err := unix.Open(path, access|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	earlier := names(cached.names)
	all := earlier
	if !isAsCached {
		if all, err = readNames(fd); err != nil {
			return err
		}
	}
	nodes := make([]node, len(all))
	n.children = make([]*node, 0, len(all))
	for i, name := range all {
		c, err := describe(fd, name)
		switch {
		case isAbsent(err) || name == files.TempName:
			nodes[i].name = name
			continue
		case err != nil:
			c = node{name: name, failure: err}
		case s.project != "" && c.info.Device != s.device && c.kind == folder:
			c.kind = special
		case c.kind != folder:
			if was, isKnown := cached.find(earlier, i, name); isKnown && was.holdsFor(c.info) {
				c.isGivenUp = was.isGivenUp
				if s.db.Has(was.id) {
					c.id = was.id
				}
			}
		}
		nodes[i] = c
		n.children = append(n.children, &nodes[i])
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listings = append(s.listings, listing{path, n.info, nodes})
	return nil
}

func readNames(fd int) (all []string, err error) {
	buf := make([]byte, 4<<10)
	for {
		n, err := unix.ReadDirent(fd, buf)
		if n <= 0 && !errors.Is(err, unix.EINTR) {
			slices.Sort(all)
			return all, err
		}
		_, _, all = unix.ParseDirent(buf[:max(n, 0)], -1, all)
	}
}

// folder scans one folder. In an ignored one, only tracked files are wanted.
func (s *scanner) folder(n *node, path string, rules ignore.Rules, ignored bool) {
	if s.entries.Load() > maxEntries || s.ctx.Err() != nil {
		s.gaveUp.Store(true)
	}
	if s.gaveUp.Load() {
		return
	}
	if s.passUnchanged(n, path) {
		for _, c := range n.children {
			spread(&s.wg, s.workers, func() { s.folder(c, paths.Child(path, c.name), nil, false) })
		}
		return
	}
	if n.failure = s.list(n, path); n.failure != nil {
		return
	}
	s.entries.Add(int64(len(n.children)))
	if s.project != "" && path != s.project && s.isAnotherProject(n, path) {
		n.children, n.partial = nil, true
		s.unlist(path)
		return
	}
	if s.followsIgnoreRules() && n.child(".gitignore") != nil {
		rules = withFile(rules, path, path+"/.gitignore")
	}
	if path != s.project {
		s.leaveOutRebuildable(n, path)
	}
	isIgnored := func(c *node) bool { return ignored || rules.Ignores(path, c.name, c.kind == folder) }
	if s.withIgnored {
		// A socket comes and goes with its program, and is no loss.
		n.children = slices.DeleteFunc(n.children, func(c *node) bool { return c.kind == special && c.info.Size == 0 })
	}
	n.omit(func(c *node) bool {
		switch {
		case c.kind == special, c.kind == folder && s.isStore(paths.Child(path, c.name)):
			return true
		case s.project == "" || s.isSurvey:
			return false
		}
		if c.name == ".git" || isIgnored(c) && !s.tracking.Has(s.project, paths.Child(path, c.name)) {
			return true
		}
		isLarge := c.kind == file && c.info.Size > s.maxBytes
		if isLarge {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.large = append(s.large, files.Path(paths.Child(path, c.name)))
		}
		return isLarge
	})
	for _, c := range n.children {
		if c.kind == folder {
			spread(&s.wg, s.workers, func() { s.folder(c, paths.Child(path, c.name), rules, isIgnored(c)) })
		}
	}
}

func (s *scanner) isStore(path string) bool { return path == s.store.Dir || path == s.store.JournalDir }

// isAnotherProject reports whether a folder is a repository of its own. For a survey, only a linked
// worktree is, since other sessions work in those.
func (s *scanner) isAnotherProject(n *node, path string) bool {
	git := n.child(".git")
	if git == nil || !s.isSurvey {
		return git != nil
	}
	if git.kind != file {
		return false
	}
	pointer, _ := os.ReadFile(path + "/.git") // Then it counts as a part of this project.
	return strings.Contains(string(pointer), "/worktrees/")
}

// unlist forgets the entries of a folder that is left out.
func (s *scanner) unlist(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, l := range slices.Backward(s.listings) {
		if l.path == path {
			s.listings = slices.Delete(s.listings, i, i+1)
			return
		}
	}
}
