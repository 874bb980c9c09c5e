// Package cmdline is the one reading of hermes-sh's own arguments. The program acts on
// what [Parse] returns, and the classifier judges a nested hermes-sh by the same.
// So this package does no I/O, and imports nothing that imports the classifier.
package cmdline

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Command is what hermes-sh is asked to do.
type Command string

// The commands. A subcommand's name wins over a file of that name.
const (
	// Shell is none of the others: hermes-sh stands in for a shell.
	Shell       Command = ""
	Run         Command = "run"
	Check       Command = "check"
	Rollback    Command = "rollback"
	Undo        Command = "undo"
	Redo        Command = "redo"
	Sessions    Command = "sessions"
	Review      Command = "review"
	Blame       Command = "blame"
	Checkpoints Command = "checkpoints"
	Approvals   Command = "approvals"
	Trust       Command = "trust"
	Untrust     Command = "untrust"
	Log         Command = "log"
	Rules       Command = "rules"
	Tools       Command = "tools"
	Sandboxes   Command = "sandboxes"
	Doctor      Command = "doctor"
	Demo        Command = "demo"
	Init        Command = "init"
	Uninstall   Command = "uninstall"
	Hook        Command = "hook"
	// Help has its topic, if any, as the first operand.
	Help       Command = "help"
	Version    Command = "version"
	ShowStatus Command = "status"
	// Complete is how the completion scripts ask for the next word.
	Complete Command = cobra.ShellCompRequestCmd
)

// Verb is the word after a command that has several.
type Verb string

// The verbs.
const (
	List    Verb = "list"
	Status  Verb = "status"
	Prune   Verb = "prune"
	Repair  Verb = "repair"
	Forget  Verb = "forget"
	Clear   Verb = "clear"
	Revoke  Verb = "revoke"
	Suggest Verb = "suggest"
	Pending Verb = "pending"
	Approve Verb = "approve"
	Deny    Verb = "deny"
	Diff    Verb = "diff"
	Stop    Verb = "stop"
	Test    Verb = "test"
	Verify  Verb = "verify"
	Export  Verb = "export"
)

// Invocation is a command line, taken apart.
type Invocation struct {
	Command Command
	Verb    Verb
	Flags   Flags
	Options
	// Operands follow the command and its verb. For Shell they are the real shell's
	// arguments, untouched, and for Run the program and its arguments.
	Operands []string
	// Paths are what follows "--", for a command that takes paths there.
	Paths []string
	// Args are all the arguments but the command's name.
	Args []string
}

// Options are those of the subcommands. Their help says what each means.
type Options struct {
	JSON, Yes, All, Summary, Full bool

	Sandbox, NoNetwork, CommandsOnly, NoExecGate bool

	Script, Files, SARIF bool
	Platform             string

	Stat, Background, Quick bool

	// WholeSession is [Latest], or the id that was given as its value.
	WholeSession                        string
	Force, Merge, Remote, AskEverywhere bool

	Patch, Prompt bool
	// Page is the file to write as HTML.
	Page string

	Watch  bool
	Reason string

	Verdict, By, Rule, Session, Dir, Since string
	Limit                                  int
	Follow                                 bool

	Markdown, Remove, Delete, System, Purge bool
	APIURL                                  string
}

// Latest stands for the session that is meant when none is named.
const Latest = "latest"

// Operand returns operand i, or "" past the end.
func (in Invocation) Operand(i int) string {
	if i < len(in.Operands) {
		return in.Operands[i]
	}
	return ""
}

// Loosens reports whether the invocation weakens the guard, or approves something in
// a person's name.
func (in Invocation) Loosens() bool {
	switch in.Command {
	case Shell, Run:
		f := in.Flags
		return f.Yolo || f.Mode == mode.Off || f.Cron || f.NoCheckpoints || f.Backend == "local" || in.NoExecGate ||
			// The far side of the ssh backend takes its policy from stdin.
			strings.HasPrefix(in.Operand(0), "--far-side")
	case Trust, Uninstall:
		return true
	case Approvals:
		return in.Verb == Approve || in.Verb == Pending && in.Watch
	case Checkpoints:
		return in.Verb == Clear || in.Verb == Forget
	case Init:
		// A channel gives someone a say.
		return in.Remove || wild.OneOf(strings.ToLower(in.Operand(0)), "telegram", "discord", "slack", "ntfy")
	case Tools:
		return !in.Summary && !in.JSON
	}
	return false
}
