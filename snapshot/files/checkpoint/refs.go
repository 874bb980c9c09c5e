package checkpoint

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
)

// refPath is refs/checkpoints/PROJECT/ID, so that a project's can be counted
// without reading any.
func (s *Store) refPath(project, id string) string {
	return s.Path("store", "refs", "checkpoints", digest(project), id)
}

func readRef(path string) (gitobj.ID, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return gitobj.ID{}, err
	}
	return gitobj.ParseID(string(text))
}

func (s *Store) writeRef(path string, id gitobj.ID) error {
	err := errors.Join(s.MayWrite(), os.MkdirAll(filepath.Dir(path), 0o700), os.MkdirAll(s.Path("tmp"), 0o700))
	if err != nil {
		return err
	}
	return durable.WriteFile(path, s.Path("tmp"), []byte(id.String()+"\n"), 0o600)
}

// refs returns the paths of those of all checkpoints.
func (s *Store) refs() (refs []string, err error) {
	err = filepath.WalkDir(s.Path("store", "refs", "checkpoints"), func(ref string, e fs.DirEntry, err error) error {
		if errors.Is(err, os.ErrNotExist) {
			return nil // It was discarded meanwhile.
		}
		if err == nil && !e.IsDir() {
			refs = append(refs, ref)
		}
		return err
	})
	return refs, err
}

// unpackRefs gives each ref its file again, if someone has run `git pack-refs`.
func (s *Store) unpackRefs() error {
	packed := s.Path("store", "packed-refs")
	if _, err := os.Lstat(packed); err != nil {
		return nil
	}
	unlock, err := durable.Lock(s.Path("unpacking"), durable.Exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	text, err := os.ReadFile(packed)
	if errors.Is(err, os.ErrNotExist) {
		return nil // Whoever held the lock has done it.
	}
	for line := range strings.Lines(string(text)) {
		head, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		_, statErr := os.Lstat(s.Path("store", name))
		if statErr != nil && strings.HasPrefix(name, "refs/checkpoints/") && filepath.IsLocal(name) {
			id, _ := gitobj.ParseID(head) // Then the ref is damaged, and a repair looks for its commit.
			err = errors.Join(err, s.writeRef(s.Path("store", name), id))
		}
	}
	if err != nil {
		return err
	}
	return os.Remove(packed)
}
