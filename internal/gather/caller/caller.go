// Package caller describes who sent a command. A way in builds one [Caller], and every
// later step gets it whole.
package caller

import (
	"cmp"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// Caller is the shell, program or agent that submits commands. It is plain data, and
// travels to a session's supervisor as it is.
type Caller struct {
	Way audit.Way
	// Platform is the agent, if it is one that is known by name.
	Platform toolset.Platform
	// IsAgent says that some agent sent it, so that a warning would go unread.
	IsAgent bool
	// Turn joins commands into one checkpoint.
	Turn string
	// Session is the id of its own, for an agent that is under no run. Otherwise its
	// commands are part of the session that judges them, if any.
	Session string
	// Conversation is the agent's own name for the one that it is in, and Subagent is the kind of
	// subagent that sent the call. Only a hook knows them.
	Conversation, Subagent string
	// AboveAgent are the ancestors of AgentProcess, when a hook tells of a prompt.
	AboveAgent []int
	// Process is the one that sends it, and AgentProcess that of the agent whose own Session
	// it is. Each is zero when it is not known.
	Process, AgentProcess int
	// Gated says that a gate judges every program that its commands start.
	Gated bool
	// Watched says that the gate also saves what they change.
	Watched bool
	// TellsEnd says that it waits for each command, and tells of its end when the verdict wants that.
	TellsEnd bool
	// ShellFollows says that it is an agent's hook, and that the agent's shell will send the same command.
	ShellFollows bool
	// CanAsk says that it has a prompt of its own, where a person can be asked.
	CanAsk bool

	// Dir is the working folder, as the commands know it.
	Dir string
	// DirUnknown says that Dir is only where the agent started.
	DirUnknown bool
	Env        []string
	Shell      Shell
	// Sandbox is where the commands run, or nil on the host.
	Sandbox *sandbox.Reach

	Limits Limits
	// Deadline, if not zero, is when it stops waiting for a verdict.
	Deadline time.Time
	// Terminal is the device that it could ask on itself, if any.
	Terminal string
}

// Shell is the shell that would run the commands.
type Shell struct {
	Dialect classify.Dialect
	// Args holds $0 and the positional parameters.
	Args []string
	// UnknownArgs says that those parameters may be anything instead.
	UnknownArgs bool
	// Options names the options that are on.
	Options []string
}

// ShellOf describes a shell of a kind, such as zsh, that was started under a name.
func ShellOf(kind, name string, call shellargs.Call) Shell {
	return Shell{
		Dialect: classify.DialectOf(kind),
		Args:    append([]string{cmp.Or(call.Name, name)}, call.Args...),
		Options: call.Options,
	}
}

// Limits is what a caller asks for beyond its session's policy. It can only tighten.
type Limits struct {
	// Mode is the loosest that it accepts, or empty. Manual rules out YOLO too.
	Mode mode.Mode
	// Cron says that there is no one to ask.
	Cron bool
	// Checkpoints says that it wants them, whatever the settings say.
	Checkpoints bool
}

// LimitsOf returns the part of some flags that tightens.
func LimitsOf(flags cmdline.Flags) Limits {
	l := Limits{Cron: flags.Cron, Checkpoints: flags.Checkpoints && !flags.NoCheckpoints}
	if flags.Mode != mode.Off {
		l.Mode = flags.Mode
	}
	return l
}

// And returns the limits that satisfy both.
func (l Limits) And(other Limits) Limits {
	return Limits{
		Mode:        mode.Stricter(l.Mode, other.Mode),
		Cron:        l.Cron || other.Cron,
		Checkpoints: l.Checkpoints || other.Checkpoints,
	}
}
