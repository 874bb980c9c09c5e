// Package effects judges what happens to files, whichever program or redirection
// does it. Each method of [Files] raises the rules that its act trips, reports the
// changes, and leaves the disk view as the act would.
package effects

import (
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
)

// Process is whoever acts.
type Process interface {
	// Raise records a finding against the command being judged.
	Raise(rules.ID, report.Evidence)
	// Use records that it changes a path, or with read, reads it. With tree, all beneath is meant too.
	Use(t vfs.Target, read, tree bool)
	// Print adds to the standard output.
	Print(text string)
	// InScript reports whether the command comes from a script file.
	InScript() bool
	// InDoubt reports whether the command may not run at all.
	InDoubt() bool
}

// Files acts on files for one process.
type Files struct {
	process Process
	disk    *vfs.View
	report  *report.Report
}

// New returns the acts of a process that has this view of the disk.
func New(p Process, disk *vfs.View, r *report.Report) Files {
	return Files{process: p, disk: disk, report: r}
}
