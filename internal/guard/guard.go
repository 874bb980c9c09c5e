// Package guard is the middle of every way in. [Guard.Decide] takes a command through
// all of it: gather the facts, let policy decide, ask, save and record.
//
// A way in describes its caller, gets a [Scene] for it, and then either holds a
// [Conversation] or builds each [Request] itself.
package guard

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/approve"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/caller"
	"github.com/hermes-sh/hermes-sh/internal/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/journal"
	"github.com/hermes-sh/hermes-sh/internal/mode"
	"github.com/hermes-sh/hermes-sh/internal/project"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
	"github.com/hermes-sh/hermes-sh/prompt"
	"github.com/hermes-sh/hermes-sh/snapshot"
)

// Guard decides commands. It may be used concurrently.
type Guard struct {
	Loader *config.Loader
	Flags  cmdline.Flags
	// Console is where a person is asked first.
	Console approve.Console
	// Sinks get each record.
	Sinks []audit.Sink
	// Prune, if not nil, is called when the store is past a limit. It must not take long.
	Prune func() error
	// Session is nil outside an interactive shell or a run.
	Session *Session
	// Platform is the agent, under run.
	Platform toolset.Platform
	// Brief is nil, but on the far side of the ssh backend.
	Brief *Brief

	// recording guards recorder, which is the session's, once it has been needed.
	recording sync.Mutex
	recorder  *journal.Recorder
	// hasWarned says that its failure has been said.
	hasWarned atomic.Bool
	userHome  string
	realHome  func() string
}

// New returns a guard with the settings of this process's environment. The console is
// nil when no one can be asked directly.
func New(flags cmdline.Flags, console approve.Console) *Guard {
	if console == nil {
		console = approve.Nobody{}
	}
	g := &Guard{
		Loader:   &config.Loader{Home: config.FindHome()},
		Flags:    caller.WithEnvironment(flags),
		Console:  console,
		userHome: config.UserHome(),
	}
	g.Sinks = []audit.Sink{g.Log()}
	g.realHome = sync.OnceValue(func() string { return project.Real(g.userHome) })
	if brief := findBrief(); brief != nil {
		g.Adopt(brief)
	}
	return g
}

// Config returns the settings at a place, flags included. The visited .hermesrc files
// can only tighten them.
func (g *Guard) Config(at project.Place, visited ...string) config.Config {
	c := g.Loader.Load(config.RCFiles(at.Dir, at.Project), visited)
	c.Mode = cmp.Or(g.Flags.Mode, c.Mode)
	c.Checkpoints.Enabled = (c.Checkpoints.Enabled || g.Flags.Checkpoints) && !g.Flags.NoCheckpoints
	c.Quiet = c.Quiet || g.Flags.Quiet
	c.Backend = cmp.Or(g.Flags.Backend, c.Backend)
	c.RunBackend = cmp.Or(g.Flags.Backend, c.RunBackend)
	if g.Brief != nil {
		c.Grants = g.Brief.Grants
	}
	if g.Session != nil {
		c.Mode = mode.Stricter(c.Mode, g.Session.Mode)
	}
	if c.Err != nil {
		c.Mode = mode.Manual
	}
	return c
}

// Log returns the audit log.
func (g *Guard) Log() audit.Log { return audit.Log{Path: g.Loader.Home.Own("audit.jsonl")} }

// Waiting returns the requests that wait for an answer from elsewhere.
func (g *Guard) Waiting() prompt.Waiting { return prompt.Waiting(g.Loader.Home.Own("pending")) }

// Store opens the checkpoint store.
func (g *Guard) Store(opts snapshot.Options) *snapshot.Store {
	return snapshot.Open(g.Loader.Home.Own("checkpoints"), opts)
}

// StoreOptions turns the settings into the store's limits.
func StoreOptions(c config.Checkpoints) snapshot.Options {
	return snapshot.Options{
		MaxCheckpoints: int(max(c.MaxSnapshots, 1)),
		MaxBytes:       int64(c.MaxTotalMB * (1 << 20)),
		MaxFileBytes:   int64(c.MaxFileMB * (1 << 20)),
		Retention:      time.Duration(min(c.RetentionDays, 36500) * float64(24*time.Hour)),
		Budget:         c.TimeBudget,
	}
}
