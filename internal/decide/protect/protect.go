// Package protect applies approvals.paths: it says which protected files a change or a
// read would hit. Start with [Bind].
package protect

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/ignore"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// Access is what is done to a file.
type Access uint8

// The kinds of access.
const (
	Write Access = iota
	Read
)

// Set is path rules, each tied to the folder that its patterns start from.
type Set []bound

// bound is the patterns of one rule that start from the same folder.
type bound struct {
	config.PathRule
	root     string
	patterns ignore.Rules
	// starts are the places beneath which the patterns can match.
	starts []string
}

// Bind ties rules to a project's root, which may be empty, and a home folder.
func Bind(rules []config.PathRule, project, home string) (set Set) {
	for _, rule := range rules {
		byRoot := map[string]*bound{}
		var roots []string
		for _, text := range rule.Match {
			pattern, isNegated := strings.CutPrefix(text, "!")
			root, pattern := rootOf(pattern, project, home)
			if root == "" {
				continue
			}
			if byRoot[root] == nil {
				byRoot[root] = &bound{PathRule: rule, root: root}
				roots = append(roots, root)
			}
			b := byRoot[root]
			if isNegated {
				pattern = "!" + pattern
			} else {
				b.starts = append(b.starts, startOf(root, pattern))
			}
			b.patterns = b.patterns.With(root, pattern)
		}
		for _, root := range roots {
			set = append(set, *byRoot[root])
		}
	}
	return set
}

func rootOf(pattern, project, home string) (root, rest string) {
	switch {
	case strings.HasPrefix(pattern, "~/"):
		return home, pattern[1:]
	case strings.HasPrefix(pattern, "//"):
		return "/", pattern[1:]
	case strings.HasPrefix(pattern, "./"):
		return project, pattern[1:]
	}
	return project, pattern
}

// startOf returns the deepest path that holds all that a pattern can match.
func startOf(root, pattern string) string {
	if !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
		return root
	}
	if wildcard := strings.IndexAny(pattern, `*?[\`); wildcard >= 0 {
		pattern = pattern[:strings.LastIndexByte(pattern[:wildcard], '/')+1]
	}
	return filepath.Join(root, pattern)
}

func (b bound) level(access Access) classify.Level {
	if access == Read {
		return b.Read
	}
	return b.Write
}

// installed are the folders whose files are some tool's. A pattern reaches into one only by naming it.
var installed = wild.Set{".git", "node_modules", "site-packages", "__pycache__"}

// covers reports whether a path is protected, itself or through a folder above it.
// The deepest match decides, so a negated pattern can free part of a folder.
func (b bound) covers(path string, isDir bool) bool {
	if !paths.Beneath(path, b.root) {
		return false
	}
	names := strings.Split(path[len(b.root):], "/")
	if i := slices.IndexFunc(names, installed.Has); i >= 0 && !b.names(names[i]) {
		return false
	}
	for ; path != b.root; path, isDir = filepath.Dir(path), true {
		dir := strings.TrimSuffix(filepath.Dir(path), "/")
		if protects, isMatched := b.patterns.Decide(dir, filepath.Base(path), isDir); isMatched {
			return protects
		}
	}
	return false
}

func (b bound) names(folder string) bool {
	return slices.ContainsFunc(b.Match, func(pattern string) bool { return strings.Contains(pattern, folder) })
}

// maxLookedAt is how many entries of a tree are searched for a protected file.
const maxLookedAt = 100_000

// beneath returns up to most protected paths in a folder. Complete is false if the folder
// was too large to search.
func (b bound) beneath(dir string, most int) (found []string, complete bool) {
	looked := 0
	for _, start := range b.starts {
		if paths.Within(dir, start) {
			start = dir
		} else if !paths.Within(start, dir) {
			continue
		}
		// What cannot be listed cannot be changed through its folder either.
		_ = filepath.WalkDir(start, func(path string, e fs.DirEntry, err error) error {
			looked++
			switch {
			case looked > maxLookedAt || len(found) >= most:
				return filepath.SkipAll
			case err != nil:
				return nil
			case b.covers(path, e.IsDir()):
				found = append(found, path)
			case !installed.Has(e.Name()) || b.names(e.Name()):
				return nil
			}
			if e.IsDir() {
				return filepath.SkipDir
			}
			return nil
		})
	}
	return found, looked <= maxLookedAt
}

// Hit is a protected path that an access would reach.
type Hit struct {
	Path   string
	Access Access
	Level  classify.Level
	Origin config.Origin
	// Unsure says that Path is a folder too large to search.
	Unsure bool
}

// Hit returns the strictest protection that an access to a path meets. With tree, the
// access is to all that lies beneath it too.
func (set Set) Hit(access Access, path string, tree bool) (hit Hit, found bool) {
	if len(set) == 0 {
		return hit, false
	}
	info, err := os.Lstat(path)
	isDir := err == nil && info.IsDir()
	for _, b := range set {
		next := Hit{Path: path, Access: access, Level: b.level(access), Origin: b.Origin}
		// The administrator's rules come first, and only a stricter one takes their place.
		if next.Level == "" || hit.Level == classify.Block ||
			hit.Origin.Layer == config.PolicyLayer && next.Level != classify.Block {
			continue
		}
		if !b.covers(path, isDir) {
			if !tree || !isDir {
				continue
			}
			inside, complete := b.beneath(path, 1)
			switch {
			case len(inside) > 0:
				next.Path = inside[0]
			case complete || found:
				continue
			default:
				next.Level, next.Unsure = classify.Ask, true
			}
		}
		hit, found = next, true
	}
	return hit, found
}

// Blocked lists the paths that exist, and that no one may access in this way.
func (set Set) Blocked(access Access) (all []string) {
	for _, b := range set {
		if b.level(access) == classify.Block {
			found, _ := b.beneath("/", maxLookedAt) // The rest is still judged by text.
			all = append(all, found...)
		}
	}
	return all
}

// Finding returns the finding for a hit, as yet without its command.
func (h Hit) Finding() classify.Finding {
	reason := "changes a path"
	traits := classify.Traits{Waivable: h.Origin.Layer != config.PolicyLayer, Local: true, Harm: classify.HarmFiles}
	if h.Access == Read {
		reason = "reads a path"
		traits.Harm = classify.HarmAnywhere
	} else if h.Unsure {
		reason = "changes a folder that is too large to search for a path"
	}
	return classify.Finding{
		Rule:    config.PathsRule,
		Level:   h.Level,
		Reason:  reason + " that approvals.paths protects, in " + h.Origin.File,
		Targets: []string{h.Path},
		Local:   true,
		Traits:  traits,
	}
}

// Limits reports whether any rule says something of this kind of access.
func (set Set) Limits(access Access) bool {
	return slices.ContainsFunc(set, func(b bound) bool { return b.level(access) != "" })
}
