package effects

import (
	"cmp"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
)

// JudgeDeparture judges a file's being moved away.
func (f Files) JudgeDeparture(found *Batch, name string) {
	t := f.disk.Target(name, false)
	s := f.disk.SweepOf(f.disk.Absolute(name))
	if s != nil && f.disk.IsVital(f.disk.Target(s.Dir, true)) && s.Dir != "/tmp" {
		f.judgeSweep(found, f.disk.Absolute(name), Removal{Recursive: true})
	}
	rule, ok := f.changing(t, true)
	if f.disk.IsVital(t) && t.Kind != vfs.Symlink || f.disk.IsSystemRoot(t) && !t.Void {
		found.Add(rules.Wipe, t, false)
	} else if ok {
		f.addSensitive(found, rule, t, false)
	}
}

// TransferFile judges what mv, cp or install does to one file.
func (f Files) TransferFile(source, name, tool string) {
	from := f.disk.Target(source, tool != "mv")
	text := f.disk.ContentOf(source)
	mode := Replacing
	if tool == "cp" || vfs.IsDisk(f.disk.Target(name, true)) {
		mode = Truncating
	}
	f.Write(name, mode)
	f.Feed(name, text)
	to := f.disk.Target(name, mode != Replacing)
	if tool != "mv" || from.Unknown || from.Away || from.Kind == vfs.Absent {
		return
	}
	real, copied := f.disk.OnDisk(from.Path)
	if !copied && f.disk.LstatNow(real) != vfs.Absent {
		f.report.AddChange(report.Move, real)
	}
	if e, ok := f.disk.Recorded(to.Path); ok {
		e.Origin = real
		e.Copied = copied
		e.Kind = from.Kind
		if from.Kind == vfs.Symlink {
			e.Link = f.disk.Readlink(from.Path)
		}
		f.disk.Record(to.Path, e)
	}
	if !f.process.InDoubt() && !f.disk.InFreshTemp(from.Path) {
		f.disk.Record(from.Path, vfs.Entry{})
	}
}

// TransferTree records a folder's being moved or copied.
func (f Files) TransferTree(found *Batch, from, to vfs.Target, move bool) {
	if to.Unknown || to.Away || to.Void {
		f.report.UnknownChanges = f.report.UnknownChanges || to.Unknown && !f.process.InScript() && !move
		return
	}
	if rule, ok := f.changing(to, false); ok || to.Kind == vfs.Absent && f.disk.IsGuarded(to, true) {
		found.Add(cmp.Or(rule, rules.GuardFiles), to, false)
	}
	real, copied := f.disk.OnDisk(from.Path)
	if move && !copied && f.disk.LstatNow(real) != vfs.Absent {
		f.report.AddChange(report.Move, real)
	}
	if to.Kind == vfs.Directory && !move {
		f.mergeTree(found, from.Path, to.Path)
		return
	}
	f.Overwritten(to.Path, Replacing)
	f.disk.Record(to.Path, vfs.Entry{Kind: vfs.Directory, Origin: real, Copied: copied || !move})
	for _, path := range f.disk.RecordedBeneath(from.Path) {
		e := f.disk.EntryAt(path)
		e.Copied = e.Copied || !move
		f.disk.Record(to.Path+path[len(from.Path):], e)
	}
	if move && !f.process.InDoubt() && !f.disk.EntryAt(from.Path).Temp {
		f.disk.Record(from.Path, vfs.Entry{})
	}
}

// mergeTree records the files that copying one folder over another replaces.
func (f Files) mergeTree(found *Batch, from, to string) {
	for _, name := range f.disk.List(from) {
		source := paths.Child(from, name)
		t := f.disk.Target(paths.Child(to, name), true)
		switch {
		case t.Kind == vfs.Directory && f.disk.Lstat(source) == vfs.Directory:
			f.mergeTree(found, source, t.Path)
		case t.Kind != vfs.Directory:
			f.judgeWrite(found, t, Truncating)
			f.Overwritten(t.Path, Truncating)
		}
	}
}

// Mirror judges making one folder an exact copy of another.
func (f Files) Mirror(found *Batch, from, to vfs.Target) {
	if f.disk.IsVital(to) {
		found.Add(rules.Wipe, to, false)
		return
	}
	f.judgeRemoval(found, to, Removal{Recursive: true})
	if from.Kind != vfs.Directory || to.Kind != vfs.Directory || f.disk.Dirty {
		f.erase(found, to, Removal{Recursive: true, Kind: report.Delete})
		return
	}
	f.mergeTree(found, from.Path, to.Path)
	var prune func(from, to string)
	prune = func(from, to string) {
		kept := f.disk.List(from)
		for _, name := range f.disk.List(to) {
			t := f.disk.Target(paths.Child(to, name), false)
			if _, has := slices.BinarySearch(kept, name); has &&
				t.Kind == vfs.Directory &&
				f.disk.Lstat(paths.Child(from, name)) == vfs.Directory {
				prune(paths.Child(from, name), t.Path)
			} else if !has || t.Kind == vfs.Directory {
				f.erase(found, t, Removal{Recursive: true, Kind: report.Delete})
			}
		}
	}
	prune(from.Path, to.Path)
}
