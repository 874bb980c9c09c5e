package keystores

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
)

// Holders tells the files that secrets are taken from by their paths alone, since a file may be gone by now.
type Holders struct {
	places Places
	listed []string
}

// HoldersIn returns those of some places.
func HoldersIn(p Places) Holders { return Holders{p, listedPatterns(p)} }

// Has reports whether secrets are taken from a file at a path.
func (h Holders) Has(path string) bool {
	return h.isEnvFile(path) || h.IsListed(path) || h.isStore(path)
}

// IsListed reports a file that the settings name, or that frameworks keep in a project.
func (h Holders) IsListed(path string) bool {
	return slices.ContainsFunc(h.listed, func(pattern string) bool {
		isMatch, _ := filepath.Match(pattern, path) // A folder's name may look like a broken pattern.
		return isMatch || pattern == path
	})
}

func (h Holders) isEnvFile(path string) bool {
	name, root := filepath.Base(path), h.places.At.Scope()
	if !mayBeEnvFile(name) || !IsEnvFile(name) || !paths.Beneath(path, root) {
		return false
	}
	parts := strings.Split(path[len(root)+1:], "/")
	folders := parts[:len(parts)-1]
	return len(folders) <= deepest && !slices.ContainsFunc(folders, skippedFolders.Has)
}

func (h Holders) isStore(path string) bool {
	if !paths.Beneath(path, h.places.Home) {
		return false
	}
	inHome := path[len(h.places.Home)+1:]
	if folder, name := filepath.Split(inHome); folder == ".ssh/" {
		return !notKeys.Has(name)
	}
	return slices.ContainsFunc(usual, func(s Store) bool { return s.Path == inHome })
}

// SecretsIn returns those in a text that one of the files has held.
func (h Holders) SecretsIn(path, text string) []secrets.Secret {
	f := newFinding(h.places)
	switch {
	case h.isEnvFile(path):
		f.addText(path, text, true, settingsIn)
	case h.IsListed(path):
		f.addText(path, text, false, settingsOrWhole)
	default:
		f.addText(path, text, false, readerOf(path))
	}
	return f.All()
}
