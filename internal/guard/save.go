package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
)

// saving is what came of an attempt at a checkpoint.
type saving struct {
	// taken is nil if there is none.
	taken *checkpoint.Taken
	// unsaved has a line for each thing that could not be saved.
	unsaved  []string
	warnings []string
	diskFull bool
}

// save takes a command's checkpoint. Approved says that a person agreed to it.
func (g *Guard) save(m assessed, approved bool) saving {
	req, unknown := targetsOf(m.Result.Changes, m.Caller.Sandbox != nil)
	req.Command = audit.Text(m.shown.text)
	req.Dir = m.At.Dir
	req.Project = m.At.Project
	req.Turn = m.turn
	req.Approved = approved
	req.ListsFound = isScannable(m) || m.Caller.Watched
	if m.Tool.Name != "" {
		req.Targets = withMissingFolders(req.Targets)
	}
	if !m.Caller.Watched {
		req.Session = g.sessionOf(m.Caller) // Otherwise the journal has its first versions.
	}
	s := saving{unsaved: unknown}
	taken, err := g.take(m, req, func(message string) { s.warnings = append(s.warnings, message) })
	if err != nil {
		s.unsaved = []string{"no checkpoint could be taken: " + err.Error()}
		s.diskFull = durable.IsFull(err)
		return s
	}
	s.taken = &taken
	if m.Caller.Watched {
		g.lastDelete.Store(&savedDelete{g.sessionOf(m.Caller), taken.Time, deletedBy(taken)})
	}
	// What the session itself has made is no one's loss.
	own := g.Journal().OwnFiles(g.sessionOf(m.Caller))
	unsaved := taken.Unsaved
	for len(unsaved) > 0 && own.Include(unsaved[0].Path) {
		unsaved = unsaved[1:]
	}
	for _, u := range unsaved[:min(len(unsaved), maxHits)] {
		s.unsaved = append(s.unsaved, fmt.Sprintf("%s cannot be saved: %s", u.Path, u.Reason))
	}
	if more := len(unsaved) - maxHits; more > 0 {
		s.unsaved = append(s.unsaved, fmt.Sprintf("and %d more cannot be saved", more))
	}
	if taken.PruneDue {
		s.warnings = append(s.warnings, g.prune()...)
	}
	return s
}

// savedDelete is what a checkpoint has saved of the files that a command of a session is about to delete.
type savedDelete struct {
	session string
	began   time.Time
	files   []files.Saved
}

// deletedBy returns the files of a checkpoint that its command is going to delete.
func deletedBy(taken checkpoint.Taken) (deleted []files.Saved) {
	isDeleted := map[string]bool{}
	for _, target := range taken.Targets {
		isDeleted[target.Path] = target.Deleted
	}
	for _, found := range taken.Found {
		if isDeleted[found.Path] || isDeleted[filepath.Dir(found.Path)] {
			isDeleted[found.Path] = true
			deleted = append(deleted, found)
		}
	}
	return deleted
}

func (g *Guard) prune() (warnings []string) {
	if g.Prune == nil || g.Journal().IsBeingTidied() {
		return nil
	}
	if err := g.Prune(); err != nil {
		return []string{"old checkpoints could not be pruned: " + err.Error()}
	}
	return nil
}

// namelessTurn is how long a turn lasts for an agent that does not name its turns.
const namelessTurn = 10 * time.Minute

// StartTurn saves the project of an agent whose system calls no gate sees, once a turn.
// What its programs destroy there can then be rolled back, whatever their text says.
func (g *Guard) StartTurn(s Situation) (warnings []string) {
	session := g.sessionOf(s.Caller)
	if !s.Caller.IsAgent || s.Caller.Watched || session == "" || s.At.Project == "" || !s.Config.Checkpoints.Enabled {
		return nil
	}
	if box := s.Caller.Sandbox; box != nil && box.Machine != "" {
		return nil
	}
	turn := cmp.Or(s.Caller.Turn, fmt.Sprint(session, time.Now().Truncate(namelessTurn).Unix()))
	if checkpoint.In(g.Store()).Has(s.At.Project, turn) {
		return nil
	}
	warnings = g.scanProject(context.Background(), session, s.At.Project, s.Config.Checkpoints, nil)
	start := assessed{shown: shown{text: "(the start of a turn)"}, turn: turn}
	start.Caller, start.At, start.Config = s.Caller, s.At, s.Config
	saved := g.save(start, false)
	return slices.Concat(warnings, saved.warnings, saved.unsaved)
}

// targetsOf turns changes into paths. A change whose paths git cannot tell costs only
// itself, and gets a line that says so.
func targetsOf(changes []classify.Change, sandboxed bool) (req checkpoint.Request, unknown []string) {
	for _, c := range changes {
		hit, err := pathsOf(c, sandboxed)
		if err != nil {
			unknown = append(unknown, "what git would change cannot be saved: "+err.Error())
		}
		for _, path := range hit {
			req.Targets = append(req.Targets, checkpoint.Target{Path: path, Deleted: c.Destroys() && c.Kind != classify.Overwrite && c.Kind != classify.Mode})
		}
		if c.Kind != classify.GitDiscard && c.Kind != classify.GitState {
			continue
		}
		if root := gitwork.Root(c.Path); root != "" && !slices.Contains(req.Repositories, root) {
			req.Repositories = append(req.Repositories, root)
		}
	}
	return req, unknown
}

func pathsOf(c classify.Change, sandboxed bool) ([]string, error) {
	switch {
	case c.Kind == classify.GitDiscard && sandboxed:
		// A sandbox can write the repository's settings, and comparing files runs the
		// filters that those name. So every tracked file counts as hit.
		return gitwork.Indexed(c.Path, c.Git.Pathspecs)
	case c.Kind == classify.GitDiscard:
		return gitwork.Differing(c.Path, c.Git.Rev, c.Git.Pathspecs)
	case c.Kind == classify.GitClean:
		return gitwork.Untracked(c.Path, c.Git.Pathspecs, c.Git.Ignored)
	case c.Kind == classify.GitState:
		return nil, nil
	}
	return []string{c.Path}, nil
}

func (g *Guard) take(m assessed, req checkpoint.Request, warn func(string)) (checkpoint.Taken, error) {
	s := g.StoreFor(m.Config.Checkpoints)
	s.Warn = warn
	nextReport := time.Now().Add(500 * time.Millisecond)
	reported := false
	s.Progress = func(done, total int) {
		if now := time.Now(); now.After(nextReport) {
			nextReport = now.Add(200 * time.Millisecond)
			reported = true
			g.status(m, fmt.Sprintf("saving a checkpoint: %d of %d files", done, total))
		}
	}
	// Nearly all that a scan allocates lives until it ends, so collecting is wasted.
	usual := debug.SetGCPercent(800)
	taken, err := checkpoint.In(s).Take(req)
	debug.SetGCPercent(min(usual, 100))
	if m.Caller.Way == audit.Interactive {
		// The shell may now be idle for hours.
		go debug.FreeOSMemory()
	}
	if reported {
		g.status(m, "")
	}
	return taken, err
}

// discard takes back a checkpoint whose command may not run after all.
func (g *Guard) discard(s saving) (warnings []string) {
	if s.taken == nil {
		return nil
	}
	if err := checkpoint.In(g.Store()).Discard(*s.taken); err != nil {
		return []string{"an unused checkpoint stays until it ages out: " + err.Error()}
	}
	return nil
}

// withMissingFolders adds the folders that a file tool makes for its targets.
func withMissingFolders(targets []checkpoint.Target) []checkpoint.Target {
	for _, target := range slices.Clone(targets) {
		for dir := filepath.Dir(target.Path); isMissing(dir); dir = filepath.Dir(dir) {
			targets = append(targets, checkpoint.Target{Path: dir})
		}
	}
	return targets
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
