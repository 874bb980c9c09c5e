package testenv

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
)

// Picture describes each path at and beneath a folder: kind, mode, owner, time, extended
// attributes, content, holes, and the first of its hard links.
type Picture map[string]string

// PictureOf takes one.
func PictureOf(t testing.TB, dir string) Picture {
	t.Helper()
	p := Picture{}
	if err := p.add(dir, map[disk.Identity]string{}); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p Picture) add(path string, firstNames map[disk.Identity]string) error {
	info, err := disk.Stat(path)
	if err != nil {
		return err
	}
	p[path] = fmt.Sprintf("%s %o %d:%d %d %q",
		info.Kind, info.Mode, info.UID, info.GID, info.Modified, disk.AttributesOf(path))
	switch info.Kind {
	case disk.Link:
		return disk.With(path, func(e disk.Entry) error {
			target, err := e.Target()
			p[path] += " to " + target
			return err
		})
	case disk.File:
		if firstNames[info.Identity] == "" {
			firstNames[info.Identity] = path
		}
		f, err := disk.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		sum := sha256.New()
		_, err = io.Copy(sum, f)
		p[path] += fmt.Sprintf(" %d bytes %.4x, holes %v, is %q",
			info.Size, sum.Sum(nil), info.IsSparse(), firstNames[info.Identity])
		return err
	case disk.Folder:
		names, err := disk.List(path)
		slices.Sort(names)
		for _, name := range names {
			if err == nil {
				err = p.add(path+"/"+name, firstNames)
			}
		}
		return err
	}
	return nil
}

// Differences has a line for each path that is not as another picture has it.
func (p Picture) Differences(want Picture) (lines []string) {
	all := maps.Clone(p)
	maps.Copy(all, want)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if p[path] != want[path] {
			lines = append(lines, fmt.Sprintf("%q\n  is   %s\n  want %s\n", path, p[path], want[path]))
		}
	}
	return lines
}
