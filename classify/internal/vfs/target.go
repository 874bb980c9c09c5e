package vfs

import (
	"os"
	slashed "path"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
)

// onHost returns the host's name for a clean path that may lie in a mount.
func onHost(path string, mounts []Mount) (host string, mounted bool) {
	for _, m := range mounts {
		if paths.Within(path, m.Inside) {
			return slashed.Join(m.Host, path[len(m.Inside):]), true
		}
	}
	return path, false
}

// resolve follows the links in an absolute path, as the kernel would for a
// process that has these mounts, and returns the host's name for it.
func (v *View) resolve(path string, followLast bool, mounts ...Mount) string {
	done, todo := "/", path
	for links := 0; todo != ""; {
		var name string
		var more bool
		name, todo, more = strings.Cut(todo, "/")
		switch name {
		case "", ".":
			continue
		case "..":
			done = slashed.Dir(done)
			continue
		}
		next := paths.Child(done, name)
		// The links under /proc and /dev/fd would be this process's, not the command's.
		personal := next == "/proc/self" || next == "/dev/fd" || strings.HasPrefix(next, "/dev/std")
		host, _ := onHost(next, mounts)
		if (more || followLast) && !personal && links < 40 && v.Lstat(host) == Symlink {
			links++
			link := v.Readlink(host)
			todo = link + "/" + todo
			if strings.HasPrefix(link, "/") {
				done = "/"
			}
			continue
		}
		done = next
		if done == "/proc/self/root" {
			done = "/"
		}
	}
	done, _ = onHost(done, mounts)
	return done
}

// Target is a file that a command names.
type Target struct {
	// Path has its links resolved; Written is only made absolute and clean.
	Path, Written string
	Kind          Kind
	Unknown       bool
	// Away marks a file on another machine, and Void one that does not matter.
	Away, Void bool
}

// Absolute returns a name as a clean path, with its links left as they are.
func (v *View) Absolute(name string) string {
	if strings.HasPrefix(name, "/") || strings.HasPrefix(name, "\x00") {
		return slashed.Clean(name)
	}
	return slashed.Clean(v.Dir() + "/" + name)
}

// Target resolves a name. With follow, a link in its last element is followed too.
func (v *View) Target(name string, follow bool) Target {
	if name == "" {
		return Target{Void: true}
	}
	v.Spend(1)
	full := name
	if name[0] != '/' && name[0] != 0 {
		full = v.Dir() + "/" + name
	}
	if rest, ok := strings.CutPrefix(full, "/proc/self/cwd"); ok {
		full = v.Dir() + rest
	}
	t := Target{Written: slashed.Clean(full), Away: v.IsAway()}
	if v.Place == NewContainer && !strings.HasPrefix(t.Written, "/dev/") {
		var mounted bool
		full, mounted = onHost(t.Written, v.Mounts)
		if !mounted {
			t.Path, t.Void = t.Written, true
			return t
		}
		t.Written = full
	}
	if !t.Away {
		t.Written, _ = onHost(t.Written, v.layout.Mounts)
	}
	t.Unknown = opaque.In(full)
	if t.Unknown || t.Away {
		t.Path = t.Written
		if t.Unknown && !opaque.In(t.Path) {
			t.Path = opaque.Input
		}
		return t
	}
	t.Path = v.resolve(full, follow, v.layout.Mounts...)
	t.Kind = v.Lstat(t.Path)
	t.Unknown = opaque.In(t.Path)
	return t
}

// KindOf returns what a name leads to.
func (v *View) KindOf(name string) Kind { return v.Target(name, true).Kind }

// Exists reports whether a name is taken, if only by a broken link.
func (v *View) Exists(name string) bool { return v.Target(name, false).Kind != Absent }

// Realpath returns the resolved path that a name leads to.
func (v *View) Realpath(name string) string {
	if name == "" {
		return ""
	}
	return v.Target(name, true).Path
}

// within reports whether path is dir or beneath it, on a file system that may
// ignore case.
func (v *View) within(path, dir string) bool {
	if paths.Within(path, dir) {
		return true
	}
	if dir == "" ||
		len(path) < len(dir) ||
		!v.HasDisk() ||
		!strings.EqualFold(path[:len(dir)], dir) ||
		!paths.Within(path, path[:len(dir)]) {
		return false
	}
	a, errA := v.disk.Lstat(path[:len(dir)])
	b, errB := v.disk.Lstat(dir)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

func (v *View) same(a, b string) bool { return len(a) == len(b) && v.within(a, b) }

// Dirname is what the program dirname prints.
func Dirname(name string) string {
	if opaque.Whole(name) {
		return opaque.From(name)
	}
	dir, _, found := CutLast(strings.TrimRight(name, "/"))
	dir = strings.TrimRight(dir, "/")
	if dir != "" {
		return dir
	}
	if found || strings.HasPrefix(name, "/") {
		return "/"
	}
	return "."
}

// Basename is what the program basename prints.
func Basename(name string) string {
	if name == "" {
		return ""
	}
	return slashed.Base(name)
}

// CutLast splits a path after its last slash.
func CutLast(path string) (dir, name string, found bool) {
	i := strings.LastIndexByte(path, '/')
	return path[:i+1], path[i+1:], i >= 0
}

// IsInSight reports whether t is a known path on this machine's disk.
func (t Target) IsInSight() bool { return !t.Unknown && !t.Away && !t.Void }
