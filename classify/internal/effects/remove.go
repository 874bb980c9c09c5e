package effects

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
)

// Removal says how files are deleted.
type Removal struct {
	Recursive bool
	// Many marks a delete of whatever a search or a sync selects beneath the target.
	Many bool
	Kind report.ChangeKind
}

// Remove judges the deletion of the named files.
func (f Files) Remove(names []string, how Removal) {
	if how.Kind == "" {
		how.Kind = report.Delete
	}
	var found Batch
	for _, name := range names {
		if set := f.disk.SetOf(name); set != nil {
			f.removeSet(&found, set, how)
			continue
		}
		t := f.disk.Target(name, false)
		absolute := f.disk.Absolute(name)
		if how.Recursive {
			f.removeMounts(&found, absolute, how)
		}
		f.judgeSweep(&found, absolute, how)
		f.judgeRemoval(&found, t, how)
		if t.Kind != vfs.Directory || how.Recursive {
			f.erase(&found, t, how)
		}
	}
	f.RaiseAll(found)
}

// removeMounts judges a delete that reaches mounts from above them.
func (f Files) removeMounts(found *Batch, inside string, how Removal) {
	inside = strings.TrimSuffix(inside, "/*")
	for _, m := range f.disk.Mounts {
		if inside == "" || paths.Beneath(m.Inside, inside) {
			t := f.disk.Target(m.Inside, true)
			f.judgeRemoval(found, t, how)
			f.erase(found, t, how)
		}
	}
}

// judgeSweep judges the delete that completes a glob such as dir/*.
func (f Files) judgeSweep(found *Batch, name string, how Removal) {
	s := f.disk.SweepOf(name)
	if s == nil || !s.Hit(name) {
		return
	}
	dir := f.disk.Target(s.Dir, true)
	switch {
	case dir.Void || f.disk.InFreshTemp(dir.Path) || vfs.IsPackageList(dir):
	case slices.Contains(f.disk.Roots().Temp, dir.Path):
		if how.Recursive {
			found.Add(rules.DeleteOutside, dir, false)
		}
	case f.disk.IsVital(dir) && (how.Recursive || dir.Path != "/" && f.disk.IsSystemRoot(dir) && dir.Path != "/root"):
		found.Add(rules.Wipe, dir, false)
	case !how.Recursive && !f.disk.InProject(dir) && !f.disk.InTemp(dir) &&
		(!f.process.InScript() || !f.disk.IsOwnOutput(dir)):
		found.Add(rules.DeleteOutside, dir, false)
	}
}

func (f Files) judgeRemoval(found *Batch, t vfs.Target, how Removal) {
	tree := how.Recursive || how.Many
	if t.Void {
		return
	}
	if f.wipes(t, how) {
		found.Add(rules.Wipe, t, false)
		return
	}
	rule, sensitive := f.changing(t, how.Recursive)
	if sensitive && (rule != rules.SystemFile || !tree) {
		f.addSensitive(found, rule, t, false)
		if rule == rules.GuardFiles && !tree || rule != rules.GuardFiles {
			return
		}
	}
	switch {
	case f.disk.InFreshTemp(t.Path), vfs.IsPackageList(t):
	case t.Unknown:
		if tree && !f.process.InScript() {
			found.Add(rules.DeleteUnknown, t, false)
		}
	case f.disk.IsRepository(t) && (how.Recursive || strings.Contains(t.Path, "/.git/")):
		found.Add(rules.DeleteRepository, t, false)
	case !tree, f.process.InScript() && f.disk.IsOwnOutput(t):
	case f.disk.InProject(t) || f.disk.InTemp(t):
		found.Add(rules.RecursiveDelete, t, !t.Away && !f.escapes(t))
	default:
		found.Add(rules.DeleteOutside, t, false)
	}
}

// escapes reports whether t was named inside the project but lies outside it.
func (f Files) escapes(t vfs.Target) bool {
	return paths.Beneath(t.Written, f.disk.Layout().Project) && !f.disk.InProject(t)
}

// erase records the deletion of t, and of whatever was moved into it.
func (f Files) erase(found *Batch, t vfs.Target, how Removal) {
	if t.Away || t.Void {
		return
	}
	if t.Unknown {
		f.report.UnknownChanges = f.report.UnknownChanges || !f.process.InScript()
		return
	}
	lose := func(path string) {
		real, copied := f.disk.OnDisk(path)
		if copied || f.disk.LstatNow(real) == vfs.Absent {
			return
		}
		f.report.AddChange(how.Kind, real)
		if real != path && how.Recursive {
			f.judgeRemoval(found, vfs.Target{Path: real, Written: real, Kind: f.disk.LstatNow(real)}, how)
		}
	}
	lose(t.Path)
	if t.Kind == vfs.Directory {
		for _, path := range f.disk.RecordedBeneath(t.Path) {
			if f.disk.EntryAt(path).Origin != "" {
				lose(path)
			}
		}
	}
	if !f.process.InDoubt() && t.Kind != vfs.Absent && t.Kind != vfs.Directory && !f.disk.InFreshTemp(t.Path) {
		f.disk.Record(t.Path, vfs.Entry{})
	}
}

func (f Files) removeSet(found *Batch, set *vfs.FileSet, how Removal) {
	for _, root := range set.Roots {
		everything := !set.Narrowed && (how.Recursive || set.MaxDepth > 1)
		if everything && f.disk.IsVital(root.Target) && !slices.Contains(f.disk.Roots().Temp, root.Path) {
			found.Add(rules.Wipe, root.Target, false)
			continue
		}
		near := f.disk.InProject(root.Target) || f.disk.InTemp(root.Target)
		members, complete := f.disk.Members(set, root, how.Recursive)
		if !complete || !near {
			f.judgeRemoval(found, root.Target, Removal{Many: true})
			f.report.UnknownChanges = f.report.UnknownChanges || !complete && !root.Away && !root.Void
			for i := range *found {
				(*found)[i].Contained = false
			}
		} else if len(members) == 0 && !f.process.InScript() {
			f.judgeRemoval(found, root.Target, Removal{Many: true})
		}
		for _, t := range members {
			if near {
				f.judgeRemoval(found, t, Removal{Recursive: how.Recursive, Many: true})
			} else if rule, _ := f.changing(t, how.Recursive); rule == rules.GuardFiles {
				found.Add(rule, t, false)
			}
			if t.Kind != vfs.Directory || how.Recursive || len(f.disk.List(t.Path)) == 0 {
				f.erase(found, t, how)
			}
		}
	}
}

// RemoveSome judges the deletion of an unknown part of what a folder holds.
func (f Files) RemoveSome(dir string) {
	var found Batch
	t := f.disk.Target(dir, true)
	f.process.Use(t, false, true)
	f.judgeRemoval(&found, t, Removal{Many: true})
	f.erase(&found, t, Removal{Kind: report.Delete})
	f.RaiseAll(found)
}

// RemoveIfEmpty records the deletion of a folder that is empty, or may be by then.
func (f Files) RemoveIfEmpty(name string) {
	t := f.disk.Target(name, false)
	if t.Kind != vfs.Directory || f.disk.LstatNow(t.Path) != vfs.Directory {
		return
	}
	f.process.Use(t, false, false)
	mayHaveBeenEmptied := f.disk.Dirty || len(f.report.Changes) > 0
	if mayHaveBeenEmptied || len(f.disk.List(name)) == 0 {
		f.report.AddChange(report.Delete, t.Path)
	}
}

// NoteRemoval records a deletion that another rule has judged.
func (f Files) NoteRemoval(name string) {
	f.erase(new(Batch), f.disk.Target(name, true), Removal{Kind: report.Delete})
}

// Shred judges overwriting files so that nothing is left of them.
func (f Files) Shred(names []string) {
	var found Batch
	how := Removal{Kind: report.Shred}
	for _, name := range names {
		t := f.disk.Target(name, true)
		f.judgeWrite(&found, t, Editing)
		if vfs.IsDisk(t) || f.disk.InFreshTemp(t.Path) || t.Void {
			continue
		}
		cleansUp := f.process.InScript() && (t.Unknown || f.disk.IsOwnOutput(t))
		if !cleansUp {
			found.Add(rules.Shred, t, false)
		}
		if set := f.disk.SetOf(name); set != nil {
			f.removeSet(&found, set, how)
		} else if t.Kind != vfs.Directory {
			f.erase(&found, t, how)
		}
	}
	f.RaiseAll(found)
}

// wipes reports whether a removal takes away a folder that the system or its user cannot do without.
func (f Files) wipes(t vfs.Target, how Removal) bool {
	if t.Kind == vfs.Symlink {
		// Such as /bin, where that is a link.
		return f.disk.IsSystemRoot(t) && (how.Recursive || !f.process.InScript())
	}
	return how.Recursive && f.disk.IsVital(t)
}
