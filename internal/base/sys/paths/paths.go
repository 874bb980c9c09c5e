// Package paths answers questions about clean, absolute paths.
package paths

import (
	"path/filepath"
	"strings"
)

// Within reports whether path is dir or lies beneath it. Nothing is within "".
func Within(path, dir string) bool {
	if dir == "" || !strings.HasPrefix(path, dir) {
		return false
	}
	return len(path) == len(dir) || dir == "/" || path[len(dir)] == '/'
}

// Beneath reports whether path lies strictly beneath dir.
func Beneath(path, dir string) bool {
	return path != dir && Within(path, dir)
}

// Child joins a folder and a name without cleaning either.
func Child(dir, name string) string {
	if dir == "/" {
		return "/" + name
	}
	return dir + "/" + name
}

// From returns the path that a name means in a folder. A name that is absolute stays as it is.
func From(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}
