package checkpoint

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
)

// refPath is refs/checkpoints/PROJECT/ID, so that a project's can be counted
// without reading any.
func (s *Store) refPath(project, id string) string {
	return s.Path("store", "refs", "checkpoints", digest(project), id)
}

func (r *repo) readRef(path string) (gitobj.ID, error) {
	text, err := os.ReadFile(path)
	if packed, isPacked := r.packedRefs[path]; isPacked && errors.Is(err, os.ErrNotExist) {
		return gitobj.ParseID(packed)
	}
	if err != nil {
		return gitobj.ID{}, err
	}
	return gitobj.ParseID(string(text))
}

func (r *repo) writeRef(path string, id gitobj.ID) error {
	if err := errors.Join(r.MayWrite(), os.MkdirAll(filepath.Dir(path), 0o700), os.MkdirAll(r.Path("tmp"), 0o700)); err != nil {
		return err
	}
	return durable.WriteFile(path, r.Path("tmp"), []byte(id.String()+"\n"), 0o600)
}

// readPackedRefs reads the checkpoints in a repository's file of packed refs.
func readPackedRefs(repository string) (map[string]string, error) {
	text, err := os.ReadFile(repository + "/packed-refs")
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	refs := map[string]string{}
	for line := range strings.Lines(string(text)) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(name, "refs/checkpoints/") && filepath.IsLocal(name) {
			refs[filepath.Join(repository, name)] = id
		}
	}
	return refs, err
}

// refsIn returns the paths of all of a repository's checkpoints, packed or not.
func refsIn(repository string, packed map[string]string) ([]string, error) {
	refs := slices.Collect(maps.Keys(packed))
	err := filepath.WalkDir(repository+"/refs/checkpoints", func(ref string, e fs.DirEntry, err error) error {
		if errors.Is(err, os.ErrNotExist) {
			return nil // It was discarded meanwhile.
		}
		if _, isPacked := packed[ref]; err == nil && !e.IsDir() && !isPacked {
			refs = append(refs, ref)
		}
		return err
	})
	return refs, err
}

// unpackRefs gives each packed ref a file again, so that it can be removed.
func (r *repo) unpackRefs() error {
	if r.packedRefs == nil {
		return nil
	}
	for ref := range r.packedRefs {
		id, err := r.readRef(ref)
		if err == nil {
			err = r.writeRef(ref, id)
		}
		if err != nil && !errors.Is(err, gitobj.ErrDamaged) {
			return err
		}
	}
	r.packedRefs = nil
	return os.Remove(r.Path("store", "packed-refs"))
}
