package mounts

import (
	"path/filepath"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
)

// Alias is a second name that a mount gives to a folder or a file.
type Alias struct{ Name, Of string }

// AliasesOf returns the names outside a folder under which a table of mounts shows that folder, or a part of it.
func AliasesOf(dir string, table []Mount) (aliases []Alias) {
	// The whole is the folder, as if it were a mount. Of those that hold it, the last in the table is on top.
	var whole, holder Mount
	for _, m := range table {
		if paths.Within(dir, m.Point) && len(m.Point) >= len(holder.Point) {
			holder = m
			whole = Mount{Device: m.Device, Root: filepath.Join(m.Root, strings.TrimPrefix(dir, m.Point)), Point: dir}
		}
	}
	add := func(name, of string) {
		if !paths.Within(name, dir) {
			aliases = append(aliases, Alias{name, of})
		}
	}
	for _, name := range whole.PlacesAmong(table) {
		add(name, dir)
	}
	for _, m := range table {
		for _, part := range m.PlacesAmong([]Mount{whole}) {
			if part != dir {
				add(m.Point, part)
			}
		}
	}
	return aliases
}
