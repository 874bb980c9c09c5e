// Package guard is the middle of every way in. [Guard.Decide] takes a command through
// all of it: gather the facts, let policy decide, ask, save and record.
//
// A way in describes its caller, gets a [Situation] for it, and then either holds a
// [Conversation] or builds each [Request] itself.
package guard

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/ask/approve"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/bwrap"
	"github.com/hermes-sh/hermes-sh/prompt"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/keep"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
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
	Session *SessionState
	// Platform is the agent, under run.
	Platform toolset.Platform
	// Brief is nil, but on the far side of the ssh backend.
	Brief *Brief

	// recording guards recorder, which is the session's, once it has been needed.
	recording sync.Mutex
	recorder  *journal.Recorder
	// lastDelete waits for the recorder to be told of it.
	lastDelete atomic.Pointer[savedDelete]
	databases  knownDatabases
	reaching   reaching
	agent      runsAgent
	// resourceWatches has a *resourceWatch for each command that this process waits for, by its id.
	resourceWatches sync.Map
	// scan is nil unless this process has begun one.
	scan     *firstScan
	activity activity
	// hasWarned says that its failure has been said.
	hasWarned atomic.Bool
	userHome  string
	realHome  func() string
	// loneSession is the session in the records of a command that is part of none.
	loneSession func() string
}

// New returns a guard with the settings of this process's environment. The console is
// nil when no one can be asked directly.
func New(flags cmdline.Flags, console approve.Console) *Guard {
	if console == nil {
		console = approve.Nobody{}
	}
	g := &Guard{
		Loader:   &config.Loader{Home: config.FindHome(), PolicyDir: config.PolicyDir},
		Flags:    caller.WithEnvironment(flags),
		Console:  console,
		userHome: config.UserHome(),
	}
	g.loneSession = sync.OnceValue(journal.NewID)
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
	flags, _ := Permitted(g.Flags, c)
	c.Mode = cmp.Or(flags.Mode, c.Mode)
	c.Checkpoints.Enabled = (c.Checkpoints.Enabled || flags.Checkpoints) && !flags.NoCheckpoints
	c.Quiet = c.Quiet || flags.Quiet
	c.Backend = cmp.Or(flags.Backend, c.Backend)
	c.RunBackend = cmp.Or(flags.Backend, c.RunBackend)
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

// Permitted returns the flags without those that would loosen a locked setting, and the names of those.
func Permitted(flags cmdline.Flags, c config.Config) (_ cmdline.Flags, ruledOut []string) {
	p := c.Policy
	if flags.Mode != "" && mode.Stricter(flags.Mode, p.Mode) != flags.Mode {
		flags.Mode, ruledOut = "", append(ruledOut, "--mode "+string(flags.Mode))
	}
	if flags.Yolo && p.Locks(config.ModeKey) {
		flags.Yolo, ruledOut = false, append(ruledOut, "YOLO")
	}
	if flags.NoCheckpoints && p.Locks(config.CheckpointsKey) {
		flags.NoCheckpoints, ruledOut = false, append(ruledOut, "--no-checkpoints")
	}
	// A sandbox on this machine is only stricter than none.
	isTighter := sandbox.IsLocal(c.RunBackend) && flags.Backend == bwrap.Kind.Name
	if flags.Backend != "" && flags.Backend != c.RunBackend && !isTighter && p.Locks(config.BackendKey) {
		flags.Backend, ruledOut = "", append(ruledOut, "--backend "+flags.Backend)
	}
	return flags, ruledOut
}

// Log returns the audit log.
func (g *Guard) Log() audit.Log { return audit.Log{Path: g.Loader.Home.Own("audit.jsonl")} }

// Waiting returns the requests that wait for an answer from elsewhere.
func (g *Guard) Waiting() prompt.Waiting { return prompt.Waiting(g.Loader.Home.Own("pending")) }

// Store opens the store with its own limits. It is shared, so one project's must not evict another's files.
func (g *Guard) Store() store.Store { return g.StoreFor(g.Config(project.Place{}).Checkpoints) }

// StoreFor opens the store with the limits of some settings.
func (g *Guard) StoreFor(c config.Checkpoints) store.Store {
	return keep.Open(g.Loader.Home.Own("checkpoints"), store.Limits{
		MaxCheckpoints: int(max(c.MaxSnapshots, 1)),
		MaxBytes:       int64(c.MaxTotalMB * (1 << 20)),
		MaxFileBytes:   int64(c.MaxFileMB * (1 << 20)),
		Retention:      time.Duration(min(c.RetentionDays, 36500) * float64(24*time.Hour)),
		Budget:         c.TimeBudget,
	})
}
