package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

// Local is the name of no sandbox at all: commands run on the host.
const Local = "local"

// IsLocal reports whether a backend's name, as a user wrote it, stands for the host.
func IsLocal(name string) bool { return name == "" || strings.EqualFold(name, Local) }

// Kind describes a backend.
type Kind struct {
	Name    string
	Aliases []string
	// SharesHostDisk says that jobs see the host's files and programs under their own
	// names. Otherwise they see an image's, and what is mounted.
	SharesHostDisk bool
	// Prepare fills in the spec's Reach, and starts nothing.
	Prepare func(*Spec) (Opener, error)
}

// Opener readies a sandbox. It warns of each setting that cannot be applied.
type Opener func(warn func(string)) (Backend, error)

// Registry is the backends to choose from.
type Registry []Kind

// unsupported are the backends that only Hermes Agent has.
var unsupported = []string{"modal", "daytona", "vercel", "vercel_sandbox", "ssh"}

// Find returns the backend with a name, in any letter case. Local is not one.
func (r Registry) Find(name string) (Kind, error) {
	lower := strings.ToLower(name)
	for _, kind := range r {
		if kind.Name == lower || slices.Contains(kind.Aliases, lower) {
			return kind, nil
		}
	}
	choices := strings.Join(r.Names(), ", ")
	if slices.Contains(unsupported, lower) {
		return Kind{}, fmt.Errorf("the %s backend is not supported yet, and hermes-sh will not run on the host in its place; "+
			"choose one of %s with --backend", lower, choices)
	}
	return Kind{}, fmt.Errorf("there is no backend %q; the backends are %s", name, choices)
}

// Names lists what a user can choose, Local first.
func (r Registry) Names() []string {
	names := []string{Local}
	for _, kind := range r {
		names = append(names, kind.Name)
	}
	return names
}
