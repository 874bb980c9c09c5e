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
	// IsRemote says that jobs run on another machine, so no whole agent can.
	IsRemote bool
	// Prepare fills in the spec's Reach, and starts nothing.
	Prepare func(*Spec) (Opener, error)
	// Survey lists the sandboxes that outlast a process. It is nil for a kind that has none.
	Survey func(Site) ([]Instance, error)
}

// Instance is a sandbox that exists.
type Instance struct {
	Name      string `json:"name"`
	Backend   string `json:"backend"`
	IsRunning bool   `json:"running"`
	// Project is empty when it is not known.
	Project string `json:"project,omitempty"`
	// Stop ends it. A disk that was to be kept stays, unless it is to be deleted too.
	Stop func(deletesDisk bool) error `json:"-"`
}

// Opener readies a sandbox. It warns of each setting that cannot be applied.
type Opener func(warn func(string)) (Backend, error)

// Registry is the backends to choose from.
type Registry []Kind

// Find returns the backend with a name, in any letter case. Local is not one.
func (r Registry) Find(name string) (Kind, error) {
	lower := strings.ToLower(name)
	for _, kind := range r {
		if kind.Name == lower || slices.Contains(kind.Aliases, lower) {
			return kind, nil
		}
	}
	return Kind{}, fmt.Errorf("there is no backend %q; the backends are %s", name, strings.Join(r.Names(), ", "))
}

// Names lists what a user can choose, Local first.
func (r Registry) Names() []string {
	names := []string{Local}
	for _, kind := range r {
		names = append(names, kind.Name)
	}
	return names
}
