package realshell

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// versionManagers are written in bash, and start the program that a line has named through a chain of their scripts.
var versionManagers = wild.Set{"pyenv", "rbenv", "nodenv", "goenv", "jenv", "plenv", "phpenv", "asdf"}

// IsVersionManagers reports whether a script is a part of one of those, outside a project. Like any installed
// program it is then not read: the line that named the program has been.
func IsVersionManagers(script, project string) bool {
	if !filepath.IsAbs(script) || paths.Within(filepath.Clean(script), project) {
		return false
	}
	parts := strings.Split(filepath.Clean(script), "/")
	top := slices.IndexFunc(parts, func(part string) bool { return versionManagers.Has(strings.TrimPrefix(part, ".")) })
	if top < 0 || slices.Contains(parts[top:], "versions") || slices.Contains(parts[top:], "installs") {
		return false
	}
	return slices.ContainsFunc(parts[top:], wild.Set{"shims", "libexec", "plugins", "bin"}.Has)
}
