package programs

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Ordinary runs a program about which nothing more is known.
func Ordinary(proc *Process, words []string) Status {
	proc.Disk.Dirty = true
	if slices.ContainsFunc(words, func(w string) bool {
		return wild.OneOf(w, "-i", "--in-place", "--inplace", "-w", "--write", "-o", "--output")
	}) {
		proc.Files.GuardNamed(words)
	}
	if slices.ContainsFunc(words, wild.Set{"--in-place", "--inplace", "--write", "--fix"}.Has) {
		proc.Files.NoteEdited(words)
	}
	return Reader(proc, words)
}

// Reader runs a program that changes nothing, and prints something that may
// come from its input or from the files that it names.
func Reader(proc *Process, words []string) Status {
	if !proc.OutputIsRead() {
		return either
	}
	taint := opaque.Taint(words...) + opaque.Taint(proc.Stdin())
	for _, w := range words {
		if strings.HasPrefix(w, "-") || len(w) > 256 {
			continue
		}
		// Most words are not files, so only their names are looked at.
		if path := proc.Disk.Absolute(w); proc.Disk.EntryAt(path).Texts != nil || vfs.MayBeSecret(path) {
			taint += opaque.Taint(proc.Disk.ContentOf(w))
		}
	}
	proc.Print(opaque.Output + opaque.Taint(taint) + "\n")
	return either
}

// MatchRules raises the rules whose patterns match a tool's arguments, and reports
// whether one of them is more than routine.
func MatchRules(proc *Process, name string, words []string) (matched bool) {
	for _, rule := range rules.Match(name, opaque.ShowAll(words)) {
		var e report.Evidence
		if rule.ID == rules.KillByName && wild.OneOf(name, "pkill", "killall") {
			e.Chooser = slices.Concat([]string{name}, words)
		}
		if rule.ID == rules.KillByName && name == "tmux" {
			e.Chooser = tmuxServerChooser(words)
		}
		proc.Raise(rule.ID, e)
		matched = matched || !rule.Routine
	}
	return matched
}
