package publishing

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/ignore"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

var packageFlags = args.Spec{Style: args.GNU, Values: wild.Set{
	"--tag", "--access", "--otp", "--registry", "--token", "-p",
	"--password", "-u", "--username", "-r", "--repository", "--repository-url",
	"--index", "-w", "--workspace", "--filter", "--package",
}}

func packageOf(program string, words []string, dir string) (Publication, bool) {
	p := packageFlags.Parse(words)
	verb := slices.IndexFunc(p.Operands, wild.Set{"publish", "upload"}.Has)
	// Yarn has one more word before it, and `npm run publish` is a script.
	if verb < 0 || verb > 0 && p.Operand(0) != "npm" || p.Has("--dry-run", "-h", "--help") {
		return Publication{}, false
	}
	named := p.From(verb + 1)
	if len(named) == 0 && wild.OneOf(program, "uv", "poetry") {
		named, _ = filepath.Glob(dir + "/dist/*") // With nothing there, nothing is published.
	} else if len(named) == 0 {
		named = []string{"."}
	}
	search := func(s *Search) (err error) {
		for _, name := range named {
			path := paths.From(dir, name)
			if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
				err = errors.Join(err, packingOf(path).search(s, path, nil))
			} else {
				err = errors.Join(err, s.readFile(path, strings.TrimPrefix(path, dir+"/")))
			}
		}
		return err
	}
	return Publication{To: fmt.Sprintf("a package, by `%s %s`", program, p.Operand(verb)), search: search}, true
}

// packing says which files of a folder go into its package.
// The package manager is not asked, since that would run the package's scripts.
type packing struct {
	root string
	// listed, if not nil, has the patterns under "files" in package.json. They overrule the root's ignore file.
	listed ignore.Rules
}

func packingOf(root string) packing {
	var manifest struct{ Files []string }
	data, _ := os.ReadFile(root + "/package.json") // Other kinds of package have none.
	_ = json.Unmarshal(data, &manifest)
	patterns := strings.ReplaceAll("\n"+strings.Join(manifest.Files, "\n"), "\n./", "\n")
	return packing{root, ignore.Rules(nil).With(root, patterns)}
}

// neverPacked are left out of every package.
var neverPacked = wild.Set{".git", "node_modules", ".npmrc"}

func (p packing) search(s *Search, dir string, ignored ignore.Rules) error {
	if dir != p.root || p.listed == nil {
		ignored = ignored.With(dir, ignoreFileOf(dir))
	}
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		switch {
		case neverPacked.Has(e.Name()) || ignored.Ignores(dir, e.Name(), e.IsDir()):
		case e.IsDir():
			err = errors.Join(err, p.search(s, path, ignored))
		case e.Type().IsRegular() && p.lists(path):
			err = errors.Join(err, s.readFile(path, path[len(p.root)+1:]))
		}
	}
	return err
}

// ignoreFileOf returns a folder's .npmignore. Where there is one, the .gitignore beside it does not count.
func ignoreFileOf(dir string) string {
	text, err := os.ReadFile(dir + "/.npmignore")
	if err != nil {
		text, _ = os.ReadFile(dir + "/.gitignore") // Most folders have neither.
	}
	return string(text)
}

func (p packing) lists(path string) bool {
	if p.listed == nil || wild.OneOf(strings.ToLower(path[len(p.root)+1:]), "package.json", "readme*") {
		return true
	}
	for isFolder := false; path != p.root; path, isFolder = filepath.Dir(path), true {
		if isListed, isMatched := p.listed.Decide(filepath.Dir(path), filepath.Base(path), isFolder); isMatched {
			return isListed
		}
	}
	return false
}
