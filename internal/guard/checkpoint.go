package guard

import (
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/snapshot"
)

func needsCheckpoint(req Request) bool {
	return req.Result.UnknownChanges && req.At.Project != "" || slices.ContainsFunc(req.Result.Changes, classify.Change.Destroys)
}

// StoreOptions turns the settings into the store's limits.
func StoreOptions(c config.Checkpoints) snapshot.Options {
	return snapshot.Options{
		MaxCheckpoints: int(max(c.MaxSnapshots, 1)), MaxBytes: int64(c.MaxTotalMB * (1 << 20)), MaxFileBytes: int64(c.MaxFileMB * (1 << 20)),
		Retention: time.Duration(min(c.RetentionDays, 36500) * float64(24*time.Hour)), Budget: c.TimeBudget,
	}
}

// Store opens the checkpoint store.
func (g *Guard) Store(opts snapshot.Options) *snapshot.Store {
	return snapshot.Open(g.Loader.Home.Own("checkpoints"), opts)
}

// targetsOf turns changes into paths, asking git which files its commands hit.
// A sandbox can write the repository's settings, and comparing files runs the filters
// that those name, so then every tracked file counts as hit.
func targetsOf(changes []classify.Change, sandboxed bool) (req snapshot.Request, err error) {
	for _, c := range changes {
		paths := []string{c.Path}
		switch c.Kind {
		case classify.GitDiscard:
			if req.Repository = gitwork.Root(c.Path); sandboxed {
				paths, err = gitwork.Indexed(c.Path, c.Git.Pathspecs)
			} else {
				paths, err = gitwork.Differing(c.Path, c.Git.Rev, c.Git.Pathspecs)
			}
		case classify.GitClean:
			paths, err = gitwork.Untracked(c.Path, c.Git.Pathspecs, c.Git.Ignored)
		case classify.GitState:
			paths, req.Repository = nil, gitwork.Root(c.Path)
		}
		if err != nil {
			return req, err
		}
		for _, path := range paths {
			req.Targets = append(req.Targets, snapshot.Target{Path: path, Deleted: c.Destroys() && c.Kind != classify.Overwrite})
		}
	}
	return req, nil
}

// takeCheckpoint returns a line for each thing that could not be saved.
func (d *decision) takeCheckpoint() (unsaved []string, err error) {
	req, err := targetsOf(d.req.Result.Changes, d.req.At.Sandbox != nil)
	if err == nil {
		command, _ := Inner(d.req.Text)
		req.Command, req.Dir, req.Project, req.Turn, req.Approved = masked(command), d.req.At.Dir, d.req.At.Project, d.req.Turn, d.by == audit.ByPerson
		err = d.take(req)
	}
	if err != nil {
		return []string{"no checkpoint could be taken: " + err.Error()}, err
	}
	for i, u := range d.taken.Unsaved {
		if i == maxHits {
			return append(unsaved, fmt.Sprintf("and %d more cannot be saved", len(d.taken.Unsaved)-i)), nil
		}
		unsaved = append(unsaved, fmt.Sprintf("%s cannot be saved: %s", u.Path, u.Reason))
	}
	return unsaved, nil
}

func (d *decision) take(req snapshot.Request) error {
	opts := StoreOptions(d.Assessment.Config.Checkpoints)
	opts.Warn = func(message string) { d.warnings = append(d.warnings, message) }
	next, shown := time.Now().Add(500*time.Millisecond), false
	opts.Progress = func(done, total int) {
		if now := time.Now(); now.After(next) {
			next, shown = now.Add(200*time.Millisecond), true
			d.status(fmt.Sprintf("saving a checkpoint: %d of %d files", done, total))
		}
	}
	// Nearly all that a scan allocates lives until it ends, so collecting is wasted.
	usual := debug.SetGCPercent(800)
	taken, err := d.Store(opts).Take(req)
	if debug.SetGCPercent(min(usual, 100)); d.req.Way == audit.Interactive {
		// The shell may now be idle for hours.
		go debug.FreeOSMemory()
	}
	if shown {
		d.status("")
	}
	if err != nil {
		return err
	}
	if d.taken = &taken; taken.PruneDue {
		d.prune()
	}
	return nil
}

func (d *decision) discardCheckpoint() {
	if d.taken != nil {
		// If this fails, one checkpoint too many is kept until it ages out.
		_ = d.Store(snapshot.Options{}).Discard(*d.taken)
		d.taken = nil
	}
}

// prune applies the store's limits in another process, which then detaches, so
// that neither the command waits for it nor the shell inherits it as a child.
func (d *decision) prune() {
	self, err := os.Executable()
	if err != nil {
		return
	}
	cmd := exec.Command(self, "checkpoints", "prune", "--background")
	cmd.Args[0], cmd.Dir, cmd.SysProcAttr = "hermes-sh", d.req.At.Dir, &syscall.SysProcAttr{Setsid: true}
	_ = cmd.Run() // The next checkpoint tries again.
}
