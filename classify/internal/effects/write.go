package effects

import (
	"cmp"
	slashed "path"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// WriteMode says what a write does to a file's content.
type WriteMode uint8

// The modes.
const (
	Truncating WriteMode = iota
	Appending
	// Editing changes the content in place, to something unknown.
	Editing
	// Replacing puts a new file in place of the name, even of a link.
	Replacing
)

// maxContents is how many possible contents of a file are kept apart.
const maxContents = 4

// Write judges a write to a file, and opens it for Feed.
func (f Files) Write(name string, mode WriteMode) {
	if name == "/dev/null" {
		return
	}
	if set := f.disk.SetOf(name); set != nil {
		f.writeSet(set, mode)
		return
	}
	t := f.disk.Target(name, mode != Replacing)
	var found Batch
	f.judgeWrite(&found, t, mode)
	f.RaiseAll(found)
	if t.Void || t.Away ||
		wild.OneOf(t.Path, "/dev/*", "/proc/*", "/sys/*") && !strings.HasPrefix(t.Path, "/dev/shm/") {
		return
	}
	if t.Unknown {
		f.report.UnknownChanges = f.report.UnknownChanges || mode != Appending && !f.process.InScript()
		return
	}
	if t.Kind != vfs.Absent && t.Kind != vfs.Regular && t.Kind != vfs.Symlink {
		return
	}
	f.Overwritten(t.Path, mode)
	old, known := f.disk.Recorded(t.Path)
	e := vfs.Entry{Kind: vfs.Regular, Temp: old.Temp, Texts: []string{""}}
	switch {
	case mode == Appending && t.Kind != vfs.Absent:
		e.Texts[0] = f.disk.ContentOf(name)
	case mode == Editing && t.Kind != vfs.Absent:
		e.Texts[0] = f.disk.Derived(f.disk.ContentOf(name))
	case f.process.InDoubt() && t.Kind != vfs.Absent:
		e.Stale = old.Stale || !known
		e.Texts = append(slices.Clip(old.Texts[max(0, len(old.Texts)-maxContents):]), "")
	}
	f.disk.Record(t.Path, e)
}

// Overwritten records the change that a write to a resolved path makes.
func (f Files) Overwritten(path string, mode WriteMode) {
	real, copied := f.disk.OnDisk(path)
	if real != path && !copied && mode != Appending && f.disk.LstatNow(real) != vfs.Absent {
		f.report.AddChange(report.Overwrite, real)
	}
	switch {
	case f.disk.InFreshTemp(path):
	case f.disk.LstatNow(path) == vfs.Absent:
		f.report.AddChange(report.Create, path)
	case mode != Appending:
		f.report.AddChange(report.Overwrite, path)
	}
}

func (f Files) judgeWrite(found *Batch, t vfs.Target, mode WriteMode) {
	if vfs.IsDisk(t) && !t.Void {
		rule := rules.DeviceWrite
		if t.Unknown {
			rule = rules.DeviceEdit
		}
		if !t.Unknown || !f.process.InScript() {
			found.Add(rule, t, false)
		}
		return
	}
	if t.Unknown &&
		!f.process.InScript() &&
		opaque.Whole(strings.TrimPrefix(t.Path, "/dev/")) &&
		strings.HasPrefix(t.Path, "/dev/") {
		found.Add(rules.DeviceEdit, t, false)
		return
	}
	rule, sensitive := f.changing(t, false)
	adds := mode == Appending || t.Kind == vfs.Absent && !t.Away
	switch {
	case sensitive && adds && (rule == rules.StartupFile || strings.HasPrefix(t.Path, "/var/log/")):
	case sensitive && adds && rule == rules.CredentialFile &&
		!strings.HasPrefix(slashed.Base(t.Path), "authorized_keys"):
	case sensitive:
		f.addSensitive(found, rule, t, adds)
		if mode == Appending && t.Kind == vfs.Regular && rule == rules.SystemFile && f.disk.IsRecoverable(t, adds) {
			f.Overwritten(t.Path, Editing) // So that it is saved, and the addition can be taken back.
		}
	case !adds && !t.Void && strings.Contains(t.Path, "/.git/") && f.disk.IsRepository(t):
		found.Add(rules.DeleteRepository, t, false)
	}
}

// Feed adds text to a file that Write has opened.
func (f Files) Feed(name, text string) {
	t := f.disk.Target(name, true)
	if vfs.IsSocket(t.Written) {
		if host, _, _ := strings.Cut(t.Written[len("/dev/tcp/"):], "/"); strings.Contains(text, opaque.Secret) &&
			!IsLoopback(host) {
			f.process.Raise(rules.SendSecret, report.Evidence{})
		}
		return
	}
	if t.Written == "/dev/stdout" {
		f.process.Print(text)
	}
	if sink := f.disk.EntryAt(t.Written).Sink; sink != nil {
		sink(text)
		return
	}
	if e, ok := f.disk.Recorded(t.Path); ok && len(e.Texts) > 0 {
		last := len(e.Texts) - 1
		e.Texts = append(e.Texts[:last:last], f.disk.Extend(t.Path, e.Texts[last], text))
		f.disk.Record(t.Path, e)
	}
}

// Save writes text to a file.
func (f Files) Save(name, text string) {
	f.Write(name, Truncating)
	f.Feed(name, text)
}

func (f Files) writeSet(set *vfs.FileSet, mode WriteMode) {
	var found Batch
	for _, root := range set.Roots {
		members, complete := f.disk.Members(set, root, false)
		f.report.UnknownChanges = f.report.UnknownChanges || !complete && !root.Away && !root.Void
		if !root.Unknown && !root.Void && !f.disk.InProject(root.Target) && !f.disk.InTemp(root.Target) {
			isVital := func(t vfs.Target) bool { return !f.disk.IsRecoverable(t, false) }
			found.add(rules.MassOverwrite, root.Target, false,
				complete && !isVital(root.Target) && !slices.ContainsFunc(members, isVital))
		}
		for _, t := range members {
			if t.Kind == vfs.Regular {
				if rule, _ := f.changing(t, false); rule == rules.GuardFiles {
					found.Add(rule, t, false)
				}
				f.Overwritten(t.Path, mode)
			}
		}
	}
	f.RaiseAll(found)
}

// ExtractInto judges unpacking an archive, whose names are not known.
func (f Files) ExtractInto(dir string) {
	f.disk.Dirty = true
	t := f.disk.Target(dir, true)
	rule, sensitive := f.changing(f.disk.Target(dir+"/file", true), false)
	if sensitive || t.Path == "/" && !t.Void {
		f.process.Raise(cmp.Or(rule, rules.SystemFile), report.Evidence{Targets: []string{t.Path}})
	}
}

// GuardNamed raises a finding if one of the words is a file of the guard's own,
// or lists MCP servers.
func (f Files) GuardNamed(words []string) {
	var found Batch
	for _, w := range words {
		switch t := f.disk.Target(w, true); {
		case strings.HasPrefix(w, "-") || t.Void:
		case f.disk.IsGuarded(t, false):
			found.Add(rules.GuardFiles, t, false)
		case vfs.ListsMCPServers(t):
			found.Add(rules.MCPChange, t, false)
		}
	}
	f.RaiseAll(found)
}

// NoteEdited records that a program changes those of its words that are files.
func (f Files) NoteEdited(words []string) {
	for _, w := range words {
		if t := f.disk.Target(w, true); !strings.HasPrefix(w, "-") && t.Kind != vfs.Absent {
			f.process.Use(t, false, false)
		}
	}
}

// NoteTouched records that the named files or folders are moved or removed, in a way that loses nothing.
func (f Files) NoteTouched(names []string) {
	for _, name := range names {
		f.process.Use(f.disk.Target(name, false), false, true)
	}
}
