package checkpoint

import (
	"cmp"
	"io/fs"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
)

// ReadFile returns what a step holds at an absolute path: a file's content or a link's text,
// and its mode. The error is [fs.ErrNotExist] if it holds neither there.
func (s *Store) ReadFile(step Step, path string) (content []byte, mode fs.FileMode, err error) {
	err = s.with(durable.Shared, func(r *repo) error {
		n, _, err := r.lookup(storedRoot(step.tree), path)
		if n == nil || n.kind == folder {
			return cmp.Or(err, fs.ErrNotExist)
		}
		mode = fs.FileMode(n.perm).Perm()
		if n.kind == link {
			mode |= fs.ModeSymlink
		}
		content, err = r.db.Read(n.id)
		return err
	})
	return content, mode, err
}

// Files returns the paths of the files and links that a step holds at or beneath a path.
func (s *Store) Files(step Step, path string) (found []string, err error) {
	err = s.with(durable.Shared, func(r *repo) error {
		n, _, err := r.lookup(storedRoot(step.tree), path)
		if n == nil {
			return err
		}
		err = r.openAll(n)
		n.walk(path, func(path string, n *node) {
			if n.kind != folder {
				found = append(found, path)
			}
		})
		return err
	})
	return found, err
}
