package save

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
	"github.com/hermes-sh/hermes-sh/internal/gather"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
)

// Saver saves files. It may be used concurrently.
type Saver struct {
	*record.Keeper
	// scan is nil unless this process has begun one.
	scan *firstScan
}

// New returns one that tells a keeper what it has saved.
func New(keeper *record.Keeper) *Saver { return &Saver{Keeper: keeper} }

// Saving is what came of an attempt at a checkpoint.
type Saving struct {
	// taken is nil if there is none.
	taken *checkpoint.Taken
	// Unsaved has a line for each thing that could not be saved.
	Unsaved  []string
	Warnings []string
	DiskFull bool
}

// TakeCheckpoint takes a command's checkpoint. Approved says that a person agreed to it.
func (saver *Saver) TakeCheckpoint(m judgement.Assessed, approved bool) Saving {
	req, unknown := targetsOf(m.Result.Changes, m.Caller.Sandbox != nil)
	req.Command = audit.Text(m.Shown.Text)
	req.Dir = m.At.Dir
	req.Project = m.At.Project
	req.Turn = m.Turn
	req.Approved = approved
	req.ListsFound = judgement.IsScannable(m) || m.Caller.Watched
	if m.Tool.Name != "" {
		req.Targets = withMissingFolders(req.Targets)
	}
	if !m.Caller.Watched {
		req.Session = saver.SessionOf(m.Caller) // Otherwise the journal has its first versions.
	}
	s := Saving{Unsaved: unknown}
	taken, err := saver.take(m, req, func(message string) { s.Warnings = append(s.Warnings, message) })
	if err != nil {
		s.Unsaved = []string{"no checkpoint could be taken: " + err.Error()}
		s.DiskFull = durable.IsFull(err)
		return s
	}
	s.taken = &taken
	if m.Caller.Watched {
		saver.NoteSavedDelete(saver.SessionOf(m.Caller), taken.Time, deletedBy(taken))
	}
	// What the session itself has made is no one's loss.
	own := saver.Journal().OwnFiles(saver.SessionOf(m.Caller))
	unsaved := taken.Unsaved
	for len(unsaved) > 0 && own.Include(unsaved[0].Path) {
		unsaved = unsaved[1:]
	}
	for _, u := range unsaved[:min(len(unsaved), judgement.MaxHits)] {
		s.Unsaved = append(s.Unsaved, fmt.Sprintf("%s cannot be saved: %s", u.Path, u.Reason))
	}
	if more := len(unsaved) - judgement.MaxHits; more > 0 {
		s.Unsaved = append(s.Unsaved, fmt.Sprintf("and %d more cannot be saved", more))
	}
	if taken.PruneDue {
		s.Warnings = append(s.Warnings, saver.PruneStore()...)
	}
	return s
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

// namelessTurn is how long a turn lasts for an agent that does not name its turns.
const namelessTurn = 10 * time.Minute

// StartTurn saves the project of an agent whose system calls no gate sees, once a turn.
// What its programs destroy there can then be rolled back, whatever their text says.
func (saver *Saver) StartTurn(s judgement.Situation) (warnings []string) {
	session := saver.SessionOf(s.Caller)
	if !s.Caller.IsAgent || s.Caller.Watched || session == "" || s.At.Project == "" || !s.Config.Checkpoints.Enabled {
		return nil
	}
	if box := s.Caller.Sandbox; box != nil && box.Machine != "" {
		return nil
	}
	turn := cmp.Or(s.Caller.Turn, fmt.Sprint(session, time.Now().Truncate(namelessTurn).Unix()))
	if checkpoint.In(saver.Store()).Has(s.At.Project, turn) {
		return nil
	}
	warnings = saver.scanProject(context.Background(), session, s.At.Project, s.Config.Checkpoints, checkpoint.AtOnce)
	start := judgement.Assessed{Shown: judgement.Shown{Text: "(the start of a turn)"}, Turn: turn}
	start.Caller, start.At, start.Config = s.Caller, s.At, s.Config
	saved := saver.TakeCheckpoint(start, false)
	return slices.Concat(warnings, saved.Warnings, saved.Unsaved)
}

// targetsOf turns changes into paths. A change whose paths git cannot tell costs only
// itself, and gets a line that says so.
func targetsOf(changes []classify.Change, sandboxed bool) (req checkpoint.Request, unknown []string) {
	for _, c := range changes {
		hit, err := gather.PathsOf(c, sandboxed)
		if err != nil {
			unknown = append(unknown, "what git would change cannot be saved: "+err.Error())
		}
		for _, path := range hit {
			req.Targets = append(req.Targets, checkpoint.Target{
				Path:    path,
				Deleted: c.Destroys() && c.Kind != classify.Overwrite && c.Kind != classify.Mode,
			})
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

func (saver *Saver) take(m judgement.Assessed, req checkpoint.Request, warn func(string)) (checkpoint.Taken, error) {
	s := saver.StoreFor(m.Config.Checkpoints)
	s.Warn = warn
	nextReport := time.Now().Add(500 * time.Millisecond)
	reported := false
	s.Progress = func(done, total int) {
		if now := time.Now(); now.After(nextReport) {
			nextReport = now.Add(200 * time.Millisecond)
			reported = true
			saver.ShowStatus(m, fmt.Sprintf("saving a checkpoint: %d of %d files", done, total))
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
		saver.ShowStatus(m, "")
	}
	return taken, err
}

// DiscardCheckpoint takes back a checkpoint whose command may not run after all.
func (saver *Saver) DiscardCheckpoint(s Saving) (warnings []string) {
	if s.taken == nil {
		return nil
	}
	if err := checkpoint.In(saver.Store()).Discard(*s.taken); err != nil {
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

// AddTo returns a ruling with the checkpoint.
func (s Saving) AddTo(r judgement.Ruling) judgement.Ruling {
	r.Taken = s.taken
	r.RunsUnsaved = len(s.Unsaved) > 0
	r.Notes = slices.Concat(r.Notes, s.Unsaved)
	r.Warnings = slices.Concat(r.Warnings, s.Warnings)
	return r
}
