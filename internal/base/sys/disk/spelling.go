package disk

import (
	"path/filepath"
	"slices"
	"strings"
)

// A file system that ignores case finds a file by any spelling of its name. Only its folder's list
// tells which of them is its own.

// Misspelt returns those of some paths that differ from another of them only in case, and that no folder
// lists. Whatever is found at such a path belongs to the other one.
func Misspelt(paths []string) map[string]bool {
	spellings := make(map[string]int, len(paths))
	for _, path := range paths {
		spellings[strings.ToLower(path)]++
	}
	listed := map[string][]string{}
	var isMisspelt func(path string) bool
	isMisspelt = func(path string) bool {
		if spellings[strings.ToLower(path)] < 2 {
			return false
		}
		dir := filepath.Dir(path)
		if _, isListed := listed[dir]; !isListed {
			listed[dir], _ = List(dir) // Nothing is known of a folder that cannot be listed.
		}
		name := filepath.Base(path)
		isOtherSpelling := func(other string) bool { return strings.EqualFold(other, name) }
		hasOnlyOther := !slices.Contains(listed[dir], name) && slices.ContainsFunc(listed[dir], isOtherSpelling)
		return hasOnlyOther || isMisspelt(dir)
	}
	misspelt := map[string]bool{}
	for _, path := range paths {
		if isMisspelt(path) {
			misspelt[path] = true
		}
	}
	return misspelt
}

// OwnSpelling returns a path with its last name as its folder lists it.
func OwnSpelling(path string) string {
	dir, name := filepath.Split(path)
	other := strings.ToUpper(name)
	if other == name {
		other = strings.ToLower(name)
	}
	if info, _ := Stat(dir + other); other == name || !info.Exists() {
		return path
	}
	names, _ := List(filepath.Clean(dir)) // Then the path stays as it is.
	i := slices.IndexFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) })
	if i < 0 || slices.Contains(names, name) {
		return path
	}
	return dir + names[i]
}
