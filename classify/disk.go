package classify

import (
	"io/fs"
	"maps"
	"os"
	slashed "path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
)

type fileKind uint8

const (
	absent fileKind = iota
	regular
	directory
	symlink
	blockDevice
	otherKind
)

// entry is a file as the text has left it so far.
type entry struct {
	kind fileKind
	// texts are the contents that a regular file may have.
	texts []string
	link  string
	// origin is the real path of a file that was moved or copied here.
	origin string
	copied bool
	// temp marks what mktemp made.
	temp bool
	// stale says that the file may also still be what is on disk.
	stale bool
	// sink is the command that reads a >(…).
	sink []*syntax.Stmt
	src  *source
}

func (r *run) record(path string, e entry) {
	if r.overlay == nil {
		r.overlay = map[string]entry{}
	}
	r.overlay[path] = e
}

func (r *run) tempEntries() map[string]entry {
	kept := maps.Clone(r.overlay)
	maps.DeleteFunc(kept, func(path string, _ entry) bool { return !r.inFreshTemp(path) })
	return kept
}

// nearest returns the overlay's entry for path or for a folder above it.
func (r *run) nearest(path string) (e entry, at string, found bool) {
	if len(r.overlay) == 0 {
		return entry{}, "", false
	}
	for at = path; len(at) > 1; at = at[:max(strings.LastIndexByte(at, '/'), 0)] {
		if e, found = r.overlay[at]; found {
			return e, at, true
		}
	}
	return entry{}, "", false
}

func (r *run) inFreshTemp(path string) bool {
	for ; len(path) > 1 && len(r.overlay) > 0; path = path[:max(strings.LastIndexByte(path, '/'), 0)] {
		if r.overlay[path].temp {
			return true
		}
	}
	return false
}

// onDisk returns where the file that will be at path is now.
func (r *run) onDisk(path string) (real string, copied bool) {
	if e, at, found := r.nearest(path); found && e.origin != "" {
		return e.origin + path[len(at):], e.copied
	}
	return path, false
}

// lstat returns what will be at a resolved path.
func (r *run) lstat(path string) fileKind {
	if e, at, found := r.nearest(path); found {
		if at == path {
			return e.kind
		}
		if e.kind == absent || e.temp {
			return absent
		}
	}
	real, _ := r.onDisk(path)
	return r.lstatNow(real)
}

// lstatNow returns what is at a resolved path before the text runs.
func (r *run) lstatNow(path string) fileKind {
	if r.in.Disk == nil {
		return absent
	}
	kind, cached := r.stats[path]
	if !cached {
		if info, err := r.in.Disk.Lstat(path); err == nil {
			kind = kindOfMode(info.Mode())
		}
		if r.stats == nil {
			r.stats = map[string]fileKind{}
		}
		r.stats[path] = kind
	}
	return kind
}

func kindOfMode(mode fs.FileMode) fileKind {
	switch mode.Type() {
	case 0:
		return regular
	case fs.ModeDir:
		return directory
	case fs.ModeSymlink:
		return symlink
	case fs.ModeDevice:
		return blockDevice
	}
	return otherKind
}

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
func (r *run) resolve(path string, followLast bool, mounts ...Mount) string {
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
		if host, _ := onHost(next, mounts); (more || followLast) && !personal && links < 40 && r.lstat(host) == symlink {
			links++
			link := r.readlink(host)
			if todo = link + "/" + todo; strings.HasPrefix(link, "/") {
				done = "/"
			}
			continue
		}
		if done = next; done == "/proc/self/root" {
			done = "/"
		}
	}
	done, _ = onHost(done, mounts)
	return done
}

func (r *run) readlink(path string) string {
	if e, ok := r.overlay[path]; ok && e.link != "" {
		return e.link
	}
	real, _ := r.onDisk(path)
	link, err := r.in.Disk.Readlink(real)
	if err != nil {
		return opaque.Input
	}
	return link
}

// target is a file that a command names.
type target struct {
	// path has its links resolved; written is only made absolute and clean.
	path, written string
	kind          fileKind
	unknown       bool
	// away marks a file on another machine, and void one that does not matter.
	away, void bool
}

func (sh *shell) absolute(name string) string {
	if strings.HasPrefix(name, "/") || strings.HasPrefix(name, "\x00") {
		return slashed.Clean(name)
	}
	return slashed.Clean(sh.dir() + "/" + name)
}

func (sh *shell) target(name string, follow bool) target {
	if name == "" {
		return target{void: true}
	}
	sh.spend(1)
	full := name
	if name[0] != '/' && name[0] != 0 {
		full = sh.dir() + "/" + name
	}
	if rest, ok := strings.CutPrefix(full, "/proc/self/cwd"); ok {
		full = sh.dir() + rest
	}
	t := target{written: slashed.Clean(full), away: sh.place == host || sh.place == container}
	if sh.place == throwaway && !strings.HasPrefix(t.written, "/dev/") {
		var mounted bool
		if full, mounted = onHost(t.written, sh.mounts); !mounted {
			t.path, t.void = t.written, true
			return t
		}
		t.written = full
	}
	if !t.away {
		t.written, _ = onHost(t.written, sh.in.Mounts)
	}
	if t.unknown = opaque.In(full); t.unknown || t.away {
		t.path = t.written
		if t.unknown && !opaque.In(t.path) {
			t.path = opaque.Input
		}
		return t
	}
	t.path = sh.resolve(full, follow, sh.in.Mounts...)
	t.kind, t.unknown = sh.lstat(t.path), opaque.In(t.path)
	return t
}

func (sh *shell) kindOf(name string) fileKind { return sh.target(name, true).kind }

func (sh *shell) exists(name string) bool { return sh.target(name, false).kind != absent }

func (sh *shell) realpath(name string) string {
	if name == "" {
		return ""
	}
	return sh.target(name, true).path
}

// list returns the names in a folder, sorted.
func (sh *shell) list(dir string) []string {
	t := sh.target(dir, true)
	if t.kind != directory {
		return nil
	}
	var names []string
	if real, _ := sh.onDisk(t.path); sh.in.Disk != nil {
		// An unreadable folder lists nothing to the shell either.
		entries, _ := sh.in.Disk.ReadDir(real)
		for _, e := range entries {
			if over, ok := sh.overlay[paths.Child(t.path, e.Name())]; !ok || over.kind != absent {
				names = append(names, e.Name())
			}
		}
	}
	sh.spend(len(sh.overlay) / 16)
	for path, e := range sh.overlay {
		if e.kind != absent && slashed.Dir(path) == t.path {
			names = append(names, slashed.Base(path))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// within reports whether path is dir or beneath it, on a file system that may
// ignore case.
func (r *run) within(path, dir string) bool {
	if paths.Within(path, dir) {
		return true
	}
	if dir == "" || len(path) < len(dir) || r.in.Disk == nil || !strings.EqualFold(path[:len(dir)], dir) || !paths.Within(path, path[:len(dir)]) {
		return false
	}
	a, errA := r.in.Disk.Lstat(path[:len(dir)])
	b, errB := r.in.Disk.Lstat(dir)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

func (r *run) same(a, b string) bool { return len(a) == len(b) && r.within(a, b) }

// readNow returns the start of a file as it is before the text runs.
func (r *run) readNow(path string, limit int64) (string, bool) {
	if r.lstatNow(path) != regular || strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/sys/") {
		return "", false
	}
	data, err := r.in.Disk.ReadFile(path, limit)
	return string(data), err == nil
}

func dirname(name string) string {
	if opaque.Whole(name) {
		return opaque.From(name)
	}
	dir, _, found := cutLast(strings.TrimRight(name, "/"))
	if dir = strings.TrimRight(dir, "/"); dir != "" {
		return dir
	}
	if found || strings.HasPrefix(name, "/") {
		return "/"
	}
	return "."
}

func basename(name string) string {
	if name == "" {
		return ""
	}
	return slashed.Base(name)
}
