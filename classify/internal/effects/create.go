package effects

import (
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
)

// MakeFolders records a new folder, and those above it that are missing.
func (f Files) MakeFolders(t vfs.Target) {
	f.process.Use(t, false, false)
	for dir := t.Path; dir != "/" && f.disk.Lstat(dir) == vfs.Absent; dir = vfs.Dirname(dir) {
		f.disk.Record(dir, vfs.Entry{Kind: vfs.Directory})
	}
}

// MakeTemp records a new temporary file or folder, in which nothing is a finding.
func (f Files) MakeTemp(name string, kind vfs.Kind) {
	e := vfs.Entry{Kind: kind, Temp: true}
	if kind == vfs.Regular {
		e.Texts = []string{""}
	}
	f.disk.Record(f.disk.Target(name, false).Path, e)
}

// Link judges putting a link, which leads to source, in place of a name.
func (f Files) Link(source, name string) {
	t := f.disk.Target(name, false)
	f.Write(name, Replacing)
	if t.IsInSight() && source != "" {
		f.disk.Record(t.Path, vfs.Entry{Kind: vfs.Symlink, Link: source})
	}
}
