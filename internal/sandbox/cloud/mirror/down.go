package mirror

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

// change is one that the sandbox has made.
type change struct {
	name string
	// to is nil for a removal.
	to *content
}

// bringBack deals with the paths that have changed in the copy, which are in order.
func (r *round) bringBack(names []string) error {
	for _, name := range beyondLimit(names, r.there) {
		r.leave(name, fmt.Sprintf("at most %d MB come back at once", service.MaxBytes>>20))
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return r.there[name] != "" && r.there[name] == r.Paths[name].There
	})
	fetched, err := r.fetch(names)
	if err != nil {
		return err
	}
	var wanted []change
	for _, name := range names {
		c := change{name, fetched[name]}
		if r.there[name].isFolder() {
			c.to = &content{mode: fs.ModeDir}
		} else if r.there[name] != "" && c.to == nil {
			r.listed.digest = "" // It has changed again, and the next round sees how.
			continue
		}
		if isWanted, err := r.sort(c); err != nil {
			return err
		} else if isWanted {
			wanted = append(wanted, c)
		}
	}
	return r.apply(wanted)
}

// sort reports whether a change is to be made here, and deals with any other.
func (r *round) sort(c change) (isWanted bool, _ error) {
	was, sum := r.Paths[c.name], c.to.sum()
	ownSum := was.Sum
	if r.here[c.name] != was.Here {
		own, err := r.read(c.name)
		if err != nil {
			return false, err
		}
		ownSum = own.sum()
	}
	switch {
	case sum == ownSum:
		r.agree(c.name, agreed{Here: r.here[c.name], There: r.there[c.name], Sum: sum})
	case sum == was.Sum:
		r.up = append(r.up, c.name) // It was only touched there.
	case ownSum != was.Sum:
		return false, r.setAside(c, "conflict: it has changed both here and in the sandbox")
	case r.isPinned(c.name):
		return false, r.setAside(c, "a sandbox may not change it")
	case c.to.isLink() && leavesProject(c.name, string(c.to.data)):
		r.leave(c.name, "it is a link that leads out of the project")
	default:
		return true, nil
	}
	return false, nil
}

// isPinned ignores letter case, as the file system may.
func (r *round) isPinned(name string) bool {
	full := strings.ToLower(path.Join(r.Here, name))
	return path.Base(full) == ".hermesrc" ||
		slices.ContainsFunc(r.Pinned, func(pinned string) bool { return paths.Within(full, strings.ToLower(pinned)) })
}

// leavesProject allows ".." only at the start. After a name, which may be a link, it could lead anywhere.
func leavesProject(link, target string) bool {
	parts := strings.Split(target, "/")
	firstName := slices.IndexFunc(parts, func(part string) bool { return part != ".." && part != "." })
	return path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(link), target)) ||
		firstName >= 0 && slices.Contains(parts[firstName:], "..")
}

// leave lets each side keep what it has.
func (r *round) leave(name, why string) {
	was := r.Paths[name]
	was.There = r.there[name]
	r.Paths[name] = was
	r.warn("%s was refused, and stays in the sandbox: %s", name, why)
}

// packs takes the copy, and the file with the names. A file that has gone meanwhile is left out.
const packs = `cd %[1]s || exit
tar -cz --no-recursion --hard-dereference --ignore-failed-read --null -T %[2]s >%[2]s.$$ 2>/dev/null
[ $? -le 1 ] && mv %[2]s.$$ %[2]s.tgz
`

// fetch returns the files and links among some paths. What was not asked for is dropped.
func (r *round) fetch(names []string) (map[string]*content, error) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !r.there[name].isContent() })
	if len(names) == 0 {
		return nil, nil
	}
	list := r.scratch + ".wanted"
	if err := r.Sandbox.Upload(list, nulSeparated(names)); err != nil {
		return nil, err
	}
	if _, err := r.Sandbox.Run(fmt.Sprintf(packs, sandbox.Quote(r.There), list)); err != nil {
		return nil, err
	}
	packed, err := r.Sandbox.Download(list + ".tgz")
	if err != nil {
		return nil, err
	}
	fetched, err := unpack(packed)
	if err != nil {
		return nil, fmt.Errorf("the files from the sandbox are garbled or too large: %w", err)
	}
	return fetched, nil
}

func unpack(packed []byte) (map[string]*content, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	found := map[string]*content{}
	room := int64(2 * service.MaxBytes)
	for archive := tar.NewReader(io.LimitReader(unzipped, room)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		// A sparse file may claim any size.
		if room -= header.Size; room < 0 {
			return nil, fs.ErrInvalid
		}
		switch header.Typeflag {
		case tar.TypeSymlink:
			found[header.Name] = &content{fs.ModeSymlink, []byte(header.Linkname)}
		case tar.TypeReg:
			c := &content{mode: fs.FileMode(header.Mode).Perm()}
			if c.data, err = io.ReadAll(archive); err != nil {
				return nil, err
			}
			found[header.Name] = c
		}
	}
}
