// Package bwrap is the backend that needs no image: bubblewrap gives each job new
// namespaces over the host's own disk.
package bwrap

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/smallfile"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/proxy"
)

// Kind is this backend.
var Kind = sandbox.Kind{Name: "bwrap", SharesHostDisk: true, Prepare: prepare}

func prepare(s *sandbox.Spec) (sandbox.Opener, error) {
	err := layOut(s)
	return proxy.Around(s, func(warn func(string)) (sandbox.Backend, error) { return open(s, warn) }), err
}

var systemFolders = wild.Set{
	"/var/tmp", "/etc/*", "/usr/*", "/boot/*", "/sys/*", "/proc/*", "/dev/*", "/run/*", "/var/lib*", "/var/log*",
	"/var/spool*", "/root/.*", "/home/*/.*",
}

// isWorkFolder reports whether a folder that is in no project may be made writable.
func isWorkFolder(s *sandbox.Spec, dir string) bool {
	isTopLevel := filepath.Dir(dir) == "/"
	isDotFolder := strings.HasPrefix(dir, s.Site.UserHome+"/.")
	return !s.HoldsHome(dir) && !isTopLevel && !isDotFolder && !systemFolders.Has(dir)
}

// private are the folders of which bwrap gives each command an empty one.
var private = []string{"/tmp", "/var/tmp", "/run", "/dev", "/proc"}

func layOut(s *sandbox.Spec) (err error) {
	r, site := &s.Reach, s.Site
	r.Mounts = []sandbox.Mount{{Host: "/", Inside: "/"}}
	keepInSight(s, site.UserHome)
	work := site.Project
	if work == "" && isWorkFolder(s, site.Dir) {
		work = site.Dir
	}
	for _, name := range slices.Concat([]string{work, mainRepository(work)}, sandbox.Existing(site.State), s.Writable) {
		if host := s.Absolute(name); name != "" {
			err = errors.Join(err, s.AddMount(sandbox.Mount{Host: host, Inside: host, Writable: true}))
		}
	}
	// The host's files, and some of its variables and ports, are in reach.
	r.Credentials = true
	hidden := slices.DeleteFunc(s.CredentialPaths(), func(p string) bool {
		return slices.ContainsFunc(site.State, func(dir string) bool { return paths.Within(p, dir) })
	})
	for _, name := range s.Hidden {
		hidden = append(hidden, s.Absolute(name))
	}
	r.Hidden = slices.DeleteFunc(sandbox.Existing(slices.Concat(private, hidden,
		[]string{os.Getenv("XDG_RUNTIME_DIR")})), func(p string) bool {
		return slices.ContainsFunc(s.Writable, func(name string) bool { return s.Absolute(name) == p })
	})
	if own := project.Real(site.Home); !slices.Contains(r.Hidden, own) {
		r.Hidden = append(r.Hidden, own)
	}
	for _, path := range append(filepath.SplitList(os.Getenv("PATH")), site.Program) {
		if _, visible := r.Inside(path); !visible {
			keepInSight(s, filepath.Clean(path))
		}
	}
	return err
}

// keepInSight mounts what commands need from among the host's temporary files.
func keepInSight(s *sandbox.Spec, path string) {
	if _, err := os.Stat(path); err == nil &&
		wild.OneOf(path, "/tmp/?*", "/var/tmp/?*", "/run/?*") &&
		!paths.Within(path, s.Site.Home) {
		s.Reach.Mounts = append(s.Reach.Mounts, sandbox.Mount{Host: path, Inside: path})
	}
}

// mainRepository returns the .git that a linked work tree keeps its state in, or "". The sandbox
// can write the tree's pointer to it, so that counts only if the repository points back.
func mainRepository(tree string) string {
	pointer := func(file, prefix string) string {
		text, _ := smallfile.Read(file, 1) // In most projects .git is a folder.
		path := paths.From(filepath.Dir(file), strings.TrimSpace(strings.TrimPrefix(string(text), prefix)))
		return project.Real(path)
	}
	own := pointer(tree+"/.git", "gitdir:")
	isLinked := filepath.Base(filepath.Dir(own)) == "worktrees" && !paths.Within(own, tree)
	if tree == "" || !isLinked || pointer(own+"/gitdir", "") != tree+"/.git" {
		return ""
	}
	return filepath.Dir(filepath.Dir(own))
}
