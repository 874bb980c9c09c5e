package instance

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
	"github.com/hermes-sh/hermes-sh/internal/decide/policy"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/bwrap"
	"github.com/hermes-sh/hermes-sh/prompt"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/keep"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Instance is what the steps of a command's way share. It may be used concurrently.
type Instance struct {
	Loader *config.Loader
	Flags  cmdline.Flags
	// Console is where a person is asked first.
	Console approve.Console
	// Prune, if not nil, is called when the store is past a limit. It must not take long.
	Prune func() error
	// Session is nil outside an interactive shell or a run.
	Session *SessionState
	// Platform is the agent, under run.
	Platform toolset.Platform
	// Brief is nil, but on the far side of the ssh backend.
	Brief *Brief

	userHome string
	// RealHome returns the user's home folder with its links resolved.
	RealHome func() string
	// LoneSession returns the session in the records of a command that is part of none.
	LoneSession func() string
	// hasWarned says that a failure of the journal's has been said.
	hasWarned atomic.Bool
}

// New returns one with the settings of this process's environment. The console is
// nil when no one can be asked directly.
func New(flags cmdline.Flags, console approve.Console) *Instance {
	if console == nil {
		console = approve.Nobody{}
	}
	inst := &Instance{
		Loader:   &config.Loader{Home: config.FindHome(), PolicyDir: config.PolicyDir},
		Flags:    caller.WithEnvironment(flags),
		Console:  console,
		userHome: config.UserHome(),
	}
	inst.LoneSession = sync.OnceValue(journal.NewID)
	inst.RealHome = sync.OnceValue(func() string { return project.Real(inst.userHome) })
	if brief := findBrief(); brief != nil {
		inst.Adopt(brief)
	}
	return inst
}

// Config returns the settings at a place, flags included. The visited .hermesrc files
// can only tighten them.
func (inst *Instance) Config(at project.Place, visited ...string) config.Config {
	c := inst.Loader.Load(config.RCFiles(at.Dir, at.Project), visited)
	flags, _ := Permitted(inst.Flags, c)
	c.Mode = cmp.Or(flags.Mode, c.Mode)
	c.Checkpoints.Enabled = (c.Checkpoints.Enabled || flags.Checkpoints) && !flags.NoCheckpoints
	c.Quiet = c.Quiet || flags.Quiet
	c.Backend = cmp.Or(flags.Backend, c.Backend)
	c.RunBackend = cmp.Or(flags.Backend, c.RunBackend)
	if inst.Brief != nil {
		c.Grants = inst.Brief.Grants
	}
	if inst.Session != nil {
		c.Mode = mode.Stricter(c.Mode, inst.Session.Mode)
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
func (inst *Instance) Log() audit.Log { return audit.Log{Path: inst.Loader.Home.Own("audit.jsonl")} }

// Waiting returns the requests that wait for an answer from elsewhere.
func (inst *Instance) Waiting() prompt.Waiting {
	return prompt.Waiting(inst.Loader.Home.Own("pending"))
}

// Store opens the store with its own limits. It is shared, so one project's must not evict another's files.
func (inst *Instance) Store() store.Store {
	return inst.StoreFor(inst.Config(project.Place{}).Checkpoints)
}

// StoreFor opens the store with the limits of some settings.
func (inst *Instance) StoreFor(c config.Checkpoints) store.Store {
	return keep.Open(inst.Loader.Home.Own("checkpoints"), store.Limits{
		MaxCheckpoints: int(max(c.MaxSnapshots, 1)),
		MaxBytes:       int64(c.MaxTotalMB * (1 << 20)),
		MaxFileBytes:   int64(c.MaxFileMB * (1 << 20)),
		Retention:      time.Duration(min(c.RetentionDays, 36500) * float64(24*time.Hour)),
		Budget:         c.TimeBudget,
	})
}

// Journal opens the store's sessions.
func (inst *Instance) Journal() journal.Store { return journal.In(inst.Store()) }

// SessionOf returns the id of the session that a caller's commands belong to, or "".
func (inst *Instance) SessionOf(from caller.Caller) string {
	return cmp.Or(from.Session, inst.Session.ID())
}

// Standing returns what holds besides the settings. The line may be nil.
func (inst *Instance) Standing(within *judgement.Line) policy.Standing {
	s := policy.Standing{
		Yolo:     inst.Yolo(),
		Cron:     inst.Flags.Cron,
		Platform: inst.Platform,
		Grants:   inst.Session.Grants(),
	}
	if inst.Brief != nil {
		s.Grants = append(s.Grants, inst.Brief.SessionGrants...)
	}
	if within != nil {
		s.Approved = within.Approved
	}
	return s
}

// IsScheduled reports a command of a scheduled job, which has no one to ask.
func (inst *Instance) IsScheduled(m judgement.Assessed) bool {
	return inst.Flags.Cron || m.Caller.Limits.Cron
}

// ShowStatus tells whoever waits for a command what is going on. An empty line clears that.
func (inst *Instance) ShowStatus(m judgement.Assessed, line string) {
	if !m.Config.Quiet {
		inst.Console.Status(line)
	}
}

// PruneStore has the store's limits applied in the background, unless that is being done.
func (inst *Instance) PruneStore() (warnings []string) {
	if inst.Prune == nil || inst.Journal().IsBeingTidied() {
		return nil
	}
	if err := inst.Prune(); err != nil {
		return []string{"old checkpoints could not be pruned: " + err.Error()}
	}
	return nil
}

// WarnOnce spares a shell on a read-only home the same warning at each line.
func (inst *Instance) WarnOnce(warnings []string) []string {
	if len(warnings) > 0 && inst.hasWarned.Swap(true) {
		return nil
	}
	return warnings
}

// Unwritten returns the warning for a failure to write the journal, or none for nil.
func Unwritten(err error) (warnings []string) {
	if err == nil {
		return nil
	}
	return []string{"the journal could not be written: " + err.Error()}
}
