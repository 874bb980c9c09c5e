package caller

import (
	"fmt"
	"os"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// The variables by which a session makes itself known to what it starts.
const (
	// SessionVar names the session's socket.
	SessionVar = "HERMES_SH_SESSION"
	// SessionIDVar has the session's id, so that what it started can be told later.
	SessionIDVar = "HERMES_SH_SESSION_ID"
	// CommandVar has the id of the command that is being scanned, so that the shells which it starts are not.
	CommandVar = "HERMES_SH_COMMAND"
	// RunVar is set as well when the session governs a program, not a person.
	RunVar = "HERMES_SH_RUN"
)

// TurnVar is how an agent names its turn.
const TurnVar = "HERMES_TURN_ID"

// InSession reports whether this process was started inside a session.
func InSession() bool { return isSet(SessionVar) }

// UnderRun reports whether that session is a run.
func UnderRun() bool { return isSet(RunVar) }

func isSet(name string) bool { return os.Getenv(name) != "" }

// WithEnvironment adds the flags that this process's variables stand for.
func WithEnvironment(flags cmdline.Flags) cmdline.Flags {
	flags.Yolo = flags.Yolo || environ.IsOn("HERMES_YOLO_MODE")
	flags.Cron = flags.Cron || environ.IsOn("HERMES_CRON_SESSION")
	return flags
}

// OfThisProcess describes whoever started this process, with these flags.
func OfThisProcess(way audit.Way, flags cmdline.Flags) Caller {
	c := Caller{
		Way:     way,
		Process: os.Getpid(),
		Turn:    os.Getenv(TurnVar),
		Dir:     project.WorkingDir(),
		Env:     os.Environ(),
		Limits:  LimitsOf(WithEnvironment(flags)),
	}
	for _, a := range agents.All {
		if c.Platform == "" && slices.ContainsFunc(a.Marks, isSet) {
			c.Platform = toolset.Platform(a.Name)
		}
	}
	c.IsAgent = c.Platform != "" || slices.ContainsFunc([]string{TurnVar, "AI_AGENT"}, isSet)
	return c
}

// AgentProcess returns the process that started this one, and a name that no later one has.
// It looks past the programs that only pass a command on.
func AgentProcess(way audit.Way) (pid int, name string) {
	pid = os.Getppid()
	for {
		stat, known := procstat.Read(pid)
		argv := procstat.List(pid, "cmdline")
		runsHook := len(argv) >= 3 && agents.IsHook(argv[len(argv)-1], func(string) bool { return true })
		// Where arguments are not told, such a shell is known by having the hook's payload as its input too.
		runsHook = runsHook || way == audit.Hook && argv == nil && procstat.SharesInput(pid)
		if !known || !runsHook && !wild.OneOf(stat.Name, "env", "timeout", "nice", "nohup", "setsid") {
			return pid, fmt.Sprint(pid, " ", stat.Started)
		}
		pid = stat.Parent
	}
}
