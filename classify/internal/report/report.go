// Package report collects what an analysis has found so far. Package classify
// turns it into its public result, whose types say what each field means.
package report

import (
	"slices"

	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
)

// Report is the findings, changes and commands, in the order in which they were met.
type Report struct {
	Findings       []Finding
	Changes        []Change
	UnknownChanges bool
	Commands       []Command
}

// Evidence is what a finding says beyond its rule.
type Evidence struct {
	// Note is added to the rule's reason.
	Note    string
	Detail  string
	Targets []string
	// Vague says that part of the evidence is not known.
	Vague bool
	// Contained says that all of the effect is among the report's changes, and lies
	// inside the project or a temporary folder.
	Contained bool
}

// Site locates a statement.
type Site struct {
	Text string
	// Start and End are offsets in the classified text, of the statement that leads here.
	Start, End int
}

// Finding is a rule that a command trips. Its texts may hold marks of unknown text.
type Finding struct {
	Rule *rules.Rule
	Evidence
	Site Site
	Argv []string
	// Dir is empty when it is unknown or on another machine.
	Dir string
	// Here says that the command runs on this machine.
	Here bool
	// Softened says why a hardline rule only asks, if it does.
	Softened string
}

// Blocks reports whether the finding is certain and its rule hardline.
func (f Finding) Blocks() bool { return f.Rule.Hardline && f.Softened == "" }

// Soften turns a block into a question.
func (f *Finding) Soften(why string) {
	if f.Blocks() {
		f.Softened = why
	}
}

// Command is one command after expansion.
type Command struct {
	Argv    []string
	Dir     string
	Depth   int
	Wrapper bool
	Shell   bool
}

// ChangeKind says what happens to a path.
type ChangeKind string

// The kinds of change.
const (
	Delete     ChangeKind = "delete"
	Shred      ChangeKind = "shred"
	Overwrite  ChangeKind = "overwrite"
	Move       ChangeKind = "move"
	Create     ChangeKind = "create"
	GitDiscard ChangeKind = "git-discard"
	GitClean   ChangeKind = "git-clean"
	GitState   ChangeKind = "git-state"
)

// Change is one effect on the local file system.
type Change struct {
	Kind ChangeKind
	Path string
	Git  GitScope
}

// GitScope is what a git command applies to.
type GitScope struct {
	Rev       string
	Pathspecs []string
	Ignored   bool
}

// AddChange records what happens to a resolved path.
func (r *Report) AddChange(kind ChangeKind, path string) {
	r.Changes = append(r.Changes, Change{Kind: kind, Path: path})
}

// Uncertainly runs judge, whose hardline findings are possible but not certain.
func (r *Report) Uncertainly(judge func()) {
	from := len(r.Findings)
	judge()
	r.SoftenFrom(from)
}

// SoftenFrom marks the findings from an index on as not certain.
func (r *Report) SoftenFrom(from int) {
	for i := from; i < len(r.Findings); i++ {
		r.Findings[i].Soften("possibly: it depends on what happens before")
	}
}

// Ignoring runs judge, and drops what it finds under these rules.
func (r *Report) Ignoring(ids []rules.ID, judge func()) {
	from := len(r.Findings)
	judge()
	kept := slices.DeleteFunc(r.Findings[from:], func(f Finding) bool { return slices.Contains(ids, f.Rule.ID) })
	r.Findings = r.Findings[:from+len(kept)]
}
