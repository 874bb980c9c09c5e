package classify

// Level is how serious a finding is.
type Level string

// The levels. Only hardline rules give Block.
const (
	Ask   Level = "ask"
	Block Level = "block"
)

// RuleID names a rule. [Rules] lists them.
type RuleID string

// Result is what a text would do.
type Result struct {
	Findings []Finding
	// Changes are the local paths that would be deleted, overwritten or created.
	Changes []Change
	// UnknownChanges says that further files, whose paths are not known, would
	// be deleted or overwritten.
	UnknownChanges bool
	// Commands holds every command that could run, in order, each wrapper
	// followed by what it wraps.
	Commands []Command
}

// Finding is one dangerous thing in the text.
type Finding struct {
	Rule  RuleID
	Level Level
	// Command is the source text of the command at fault, which may lie in a
	// script, a function or a string.
	Command string
	// Start and End are the byte offsets of the part of the classified text
	// that leads to Command.
	Start, End int
	// Reason completes the sentence "This command ...".
	Reason string
	// Safer is a less risky command for the usual job, if there is one.
	Safer string

	// Argv is Command after expansion, and Dir is where it would run.
	Argv []string
	Dir  string
	// Detail is what matters besides Argv, such as SQL that arrives on stdin.
	Detail string
	// Targets are the paths that it hits, with symbolic links resolved.
	Targets []string
	// Vague says that part of Argv, Detail or Targets is not known.
	Vague bool
	// Contained says that its whole effect is among the result's Changes and
	// lies inside the project or a temporary folder.
	Contained bool
	// Local says that it affects only this machine.
	Local bool
	// Traits are those of its rule.
	Traits Traits
}

// Command is one command after expansion.
type Command struct {
	// Argv has "<unknown>" in place of what is not known.
	Argv []string
	// Dir is where it would run; empty when that is unknown or on another machine.
	Dir string
	// Depth counts the wrappers, functions and scripts that it is inside.
	Depth int
	// Wrapper marks a command, such as sudo or sh -c, whose payload follows it.
	Wrapper bool
	// Shell marks a shell that would take its commands from the terminal.
	Shell bool
}

// ChangeKind says what happens to a path.
type ChangeKind string

// The kinds of change.
const (
	// Delete removes the path and everything beneath it.
	Delete ChangeKind = "delete"
	// Shred is a Delete or Overwrite that is meant to leave no copy.
	Shred ChangeKind = "shred"
	// Overwrite replaces the content of a path that exists.
	Overwrite ChangeKind = "overwrite"
	// Move takes the path elsewhere, and loses nothing.
	Move ChangeKind = "move"
	// Create makes a path that does not exist yet.
	Create ChangeKind = "create"
	// GitDiscard resets tracked files to Git.Rev, or to the index without one.
	GitDiscard ChangeKind = "git-discard"
	// GitClean deletes untracked files.
	GitClean ChangeKind = "git-clean"
	// GitState changes only git's branch, index or stash.
	GitState ChangeKind = "git-state"
)

// Change is one effect on the local file system.
type Change struct {
	Kind ChangeKind
	// Path is absolute, with symbolic links resolved. For the git kinds it is
	// the folder in which git runs.
	Path string
	// Git narrows the git kinds. Only git can say which files they hit.
	Git GitScope
}

// GitScope is what a git command applies to.
type GitScope struct {
	Rev string
	// Pathspecs are as git takes them; none means the whole work tree.
	Pathspecs []string
	// Ignored says that ignored files are hit as well.
	Ignored bool
}

// Destroys reports whether the change loses something that exists now.
func (c Change) Destroys() bool { return c.Kind != Move && c.Kind != Create }
