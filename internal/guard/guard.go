// Package guard is the middle of every way in: classify, policy, reviewer,
// person, checkpoint and record. Start with [Guard.Decide].
package guard

import (
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/project"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// RefusedStatus is the exit status of a command that was not run.
const RefusedStatus = 126

// Person is someone at a terminal.
type Person interface {
	// Present reports whether Ask could reach them.
	Present() bool
	Ask(ctx context.Context, q prompt.Question) (prompt.Answer, error)
	// Status shows a passing line, such as progress. The empty line clears it.
	Status(line string)
}

// Guard decides commands. It may be used concurrently.
type Guard struct {
	Loader *config.Loader
	Flags  shellargs.Flags
	// Person is nil when no one can be asked directly.
	Person Person
	// Session is nil outside an interactive shell or a run.
	Session *Session
	// Platform is the agent, under run.
	Platform toolset.Platform

	userHome string
	realHome func() string
}

// New returns a guard with the settings of this process's environment.
func New(flags shellargs.Flags, person Person) *Guard {
	flags.Yolo = flags.Yolo || truthy(os.Getenv("HERMES_YOLO_MODE"))
	flags.Cron = flags.Cron || truthy(os.Getenv("HERMES_CRON_SESSION"))
	g := &Guard{Loader: &config.Loader{Home: config.FindHome()}, Flags: flags, Person: person, userHome: config.UserHome()}
	g.realHome = sync.OnceValue(func() string { return project.Real(g.userHome) })
	return g
}

func truthy(value string) bool {
	return value == "1" || strings.EqualFold(value, "true") || strings.EqualFold(value, "yes") || strings.EqualFold(value, "on")
}

// Place is a working folder of the host, with its links resolved, and its project.
type Place struct {
	Dir, Project string
	// Sandbox is nil unless commands run in one.
	Sandbox *sandbox.Reach
}

// PlaceOf finds the project of a folder.
func (g *Guard) PlaceOf(dir string) Place {
	if dir == "" {
		return Place{}
	}
	dir = project.Real(dir)
	return Place{Dir: dir, Project: project.Root(dir, g.realHome())}
}

// Config returns the settings at a place, flags included.
func (g *Guard) Config(at Place, visited ...string) config.Config {
	c := g.Loader.Load(config.RCFiles(at.Dir, at.Project), visited)
	if g.Flags.Mode != "" {
		c.Mode = config.Mode(strings.ToLower(g.Flags.Mode))
	}
	c.Checkpoints.Enabled = (c.Checkpoints.Enabled || g.Flags.Checkpoints) && !g.Flags.NoCheckpoints
	c.Quiet = c.Quiet || g.Flags.Quiet
	if g.Flags.Backend != "" {
		c.Backend, c.RunBackend = g.Flags.Backend, g.Flags.Backend
	}
	if g.Session != nil {
		c.Mode = config.Stricter(c.Mode, g.Session.Mode)
	}
	if c.Err != nil {
		c.Mode = config.Manual
	}
	return c
}

// Log returns the audit log.
func (g *Guard) Log() audit.Log { return audit.Log{Path: g.Loader.Home.Own("audit.jsonl")} }

// Waiting returns the requests that wait for an answer from elsewhere.
func (g *Guard) Waiting() prompt.Waiting { return prompt.Waiting(g.Loader.Home.Own("pending")) }

// Surroundings describes a shell that starts in dir with an environment.
func (g *Guard) Surroundings(dir string, at Place, getenv func(string) (string, bool)) classify.Surroundings {
	if at.Sandbox != nil {
		getenv = at.Sandbox.Getenv(getenv)
	}
	in := classify.Surroundings{
		Dir: dir, Home: g.userHome, Project: at.Project, Disk: classify.OSDisk{},
		Temp: []string{"/tmp", "/var/tmp", os.TempDir()}, Guarded: []string{g.Loader.Home.File(), g.Loader.Home.Own("")},
		Var: func(name string) (classify.Variable, bool) {
			text, ok := getenv(name)
			return classify.Variable{Values: []string{text}}, ok
		},
		Function: func(name string) (string, bool) {
			body, ok := getenv("BASH_FUNC_" + name + "%%")
			return name + " " + body, ok
		},
	}
	if at.Sandbox != nil {
		in.Disk, in.Mounts = at.Sandbox.Disk(), at.Sandbox.Moved()
	}
	return in
}

// Request is a command that is about to run.
type Request struct {
	Way     audit.Way
	Text    string
	Dialect classify.Dialect
	At      Place
	Result  classify.Result
	// Config, if not nil, is what Guard.Config gives at that place.
	Config *config.Config
	// Turn joins commands into one checkpoint.
	Turn string
	// Agent says that an agent sent it, so that a warning would go unread.
	Agent bool
	// Platform is the agent that sent it, if that is known.
	Platform toolset.Platform
	// Tool is the agent's own tool that is called, unless that is its shell.
	Tool toolset.Tool
	// Strayed marks a shell on the host under a run that has a sandbox for its shells.
	Strayed bool
	// Cron and Manual make the session's policy stricter for this request.
	Cron, Manual bool
	// Within is the approved line that started this command, if any.
	Within *Line
	// Patience, if not zero, caps the time that a person is given.
	Patience time.Duration
}

// Verdict is what the way in must do.
type Verdict struct {
	Allowed bool
	// Message goes to stderr: the refusal, or notes on a command that may run.
	Message string
	// Line remembers what was approved, for the commands that this one starts.
	Line *Line `json:"-"`
}
