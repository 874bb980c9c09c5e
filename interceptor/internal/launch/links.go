package launch

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
)

// NestedLinks names the folder of links through which a session starts a nested shell.
const NestedLinks = "/hermes-sh-nested"

// DropNestedLinks takes that folder off PATH again, once the nested shell has come here.
func DropNestedLinks() {
	if path := os.Getenv("PATH"); strings.Contains(path, NestedLinks) {
		dirs := slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool {
			return strings.HasSuffix(dir, NestedLinks)
		})
		_ = os.Setenv("PATH", strings.Join(dirs, ":"))
	}
}

// LinkShells makes a folder of links to hermes-sh, named as the shells that exist.
func LinkShells(dir string, names ...string) error {
	err := os.MkdirAll(dir, 0o700)
	for _, name := range names {
		if realshell.Locate(name) != "" {
			if linkErr := os.Symlink(realshell.Self(), dir+"/"+name); !errors.Is(linkErr, os.ErrExist) {
				err = errors.Join(err, linkErr)
			}
		}
	}
	return err
}

// LeadsHere reports whether all that is in a folder is a link to this very program.
func LeadsHere(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		target, err := filepath.EvalSymlinks(filepath.Join(dir, e.Name()))
		return err != nil || target != realshell.Self()
	})
}
