package sandbox

import (
	"cmp"
	"path"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
)

// Mount is a folder or file of the host that a sandbox sees.
type Mount struct {
	// Host is empty for an engine's named volume, whose files cannot be looked at.
	Host, Inside string
	Writable     bool
}

// Reach is what a command in a sandbox can touch. It is plain data.
type Reach struct {
	// Mounts has the deepest Inside path first.
	Mounts []Mount
	// Hidden are the host's paths that are out of sight although a mount holds them.
	Hidden []string
	// Image says that files and variables come from an image, unless they are
	// mounted or in Env.
	Image bool
	// Env holds what an image's commands are given besides forwarded variables.
	Env, Forwarded []string

	Network, Credentials bool
	// Openings says what, if anything, leaves the sandbox as good as open.
	Openings []string
	// Origin is the host's folder whose settings hold where no mount leads.
	Origin string
	// Fallback, if not empty, takes the place of [Workspace].
	Fallback string

	// Machine is the name of a real machine, on which every rule holds. Its own hermes-sh
	// judges the commands, unless IsBlind says that it has none.
	Machine string
	IsBlind bool
}

// Workspace is the working folder in an image, unless a mount has the host's.
const Workspace = "/workspace"

// Inside returns the sandbox's name for a path of the host.
func (r *Reach) Inside(host string) (inside string, visible bool) {
	longest := -1
	for _, m := range r.Mounts {
		if len(m.Host) > longest && paths.Within(host, m.Host) && !r.hides(m, host) {
			inside, longest = path.Join(m.Inside, host[len(m.Host):]), len(m.Host)
		}
	}
	return inside, longest >= 0
}

func (r *Reach) hides(m Mount, host string) bool {
	return slices.ContainsFunc(r.Hidden, func(dir string) bool {
		return paths.Within(host, dir) && paths.Within(dir, m.Host)
	})
}

// Workdir returns the working folder of a job that starts in a folder of the host.
func (r *Reach) Workdir(host string) string {
	if inside, visible := r.Inside(host); visible {
		return inside
	} else if r.Image {
		return cmp.Or(r.Fallback, Workspace)
	}
	return "/tmp"
}

func (r *Reach) mountAt(inside string) (m Mount, host string, found bool) {
	i := slices.IndexFunc(r.Mounts, func(m Mount) bool { return paths.Within(inside, m.Inside) })
	if i < 0 {
		return m, "", false
	}
	m = r.Mounts[i]
	host = path.Join(m.Host, inside[len(m.Inside):])
	return m, host, !r.hides(m, host)
}

// Host returns the host's name for a path in the sandbox, if it has one.
func (r *Reach) Host(inside string) (string, bool) {
	m, host, found := r.mountAt(inside)
	return host, found && m.Host != ""
}

// Nearest returns the host's folder whose project and settings hold in a folder of the
// sandbox: its own, or else the Origin.
func (r *Reach) Nearest(inside string) string {
	if host, mounted := r.Host(inside); mounted {
		return host
	}
	return r.Origin
}

// Moved returns the mounts as the classifier takes them. Without an image there
// are none, since every path keeps its name.
func (r *Reach) Moved() (mounts []classify.Mount) {
	for _, m := range r.Mounts {
		if r.Image && m.Host != "" {
			mounts = append(mounts, classify.Mount{Host: m.Host, Inside: m.Inside})
		}
	}
	return mounts
}

// Writes reports whether anything outside the sandbox can be written.
func (r *Reach) Writes() bool {
	return slices.ContainsFunc(r.Mounts, func(m Mount) bool { return m.Writable })
}

// Hit returns what a change to a path, and to all beneath it, does outside the
// sandbox: the host's paths, and "" for a named volume. The path is the host's if
// the classifier saw it lead into a mount, and otherwise the sandbox's.
func (r *Reach) Hit(name string) (hit []string) {
	for _, m := range r.Mounts {
		switch {
		case !m.Writable:
		case paths.Within(name, m.Host) && !r.hides(m, name):
			return []string{name}
		case paths.Within(m.Inside, name):
			hit = append(hit, m.Host)
		}
	}
	if m, host, found := r.mountAt(name); found && m.Writable && m.Host == "" {
		return []string{""}
	} else if found && m.Writable {
		return []string{host}
	}
	return hit
}

// Getenv narrows a caller's environment to what a command inside would have.
func (r *Reach) Getenv(caller func(string) (string, bool)) func(string) (string, bool) {
	if !r.Image {
		return caller
	}
	return func(name string) (string, bool) {
		if value, ok := caller(name); ok && slices.Contains(r.Forwarded, name) {
			return value, true
		}
		return environ.Lookup(r.Env)(name)
	}
}
