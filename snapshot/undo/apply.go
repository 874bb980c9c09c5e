package undo

import (
	"cmp"
	"fmt"
	"math"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/verdict"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/restore"
)

// Applied is the result of [Plan.Apply].
type Applied struct {
	// ID is that of the session which records the undo.
	ID string
	// Replaced is the checkpoint of what was replaced, for a plan that goes back to one.
	Replaced string
	// IsRecorded says that a redo can take it back.
	IsRecorded bool
	// IsWhole says that trying it again could take back nothing more.
	IsWhole bool
	// Made counts the changes that were made, in whole or in part.
	Made int
	// Failed lists those that were not made in whole, and why.
	Failed []files.Unsaved
	// LeftBehind has, for a repository, a line for each commit that no ref leads to any more.
	LeftBehind map[string][]string
	// Warnings say what could not be recorded or looked up.
	Warnings []string
}

// Apply carries out a plan, and records that as a session of its own. The arguments say what to
// call it there. On a store that cannot be written, what destroys nothing is still done.
func (p *Plan) Apply(at project.Place, text string) (done Applied, err error) {
	id := cmp.Or(p.resumed, journal.NewID())
	if p.Past != nil {
		p.about.Checkpoints = append(p.about.Checkpoints, p.Past.Undone...)
		p.about.Reactivated = append(p.about.Reactivated, p.Past.Reactivated()...)
	}
	if p.about.Replaced, err = p.saveReplaced(id); err != nil {
		return done, fmt.Errorf("nothing was changed, since the present state could not be saved first: %w", err)
	}
	if p.Count() > 0 || p.IsPending() || p.settlesTurns() {
		if done, err = p.restore(id, at, text); err != nil {
			return done, err
		}
	} else if len(p.left(nil)) == 0 {
		// This is not recorded, so that a redo still means the last undo that made a change.
		restore.SetFolderTimes(p.FolderTimes)
	}
	done.Replaced = p.about.Replaced
	done.IsWhole = len(p.left(done.Failed)) == 0
	return done, nil
}

// settlesTurns reports whether the plan must go on record even with no change to make. The next undo
// then takes the turn before.
func (p *Plan) settlesTurns() bool {
	namesTurns := len(p.Commands)+len(p.about.Checkpoints) > 0 && len(p.Paths) == 0
	return namesTurns && (p.about.IsRollback || len(p.left(nil)) == 0)
}

// saveReplaced returns "" if the plan goes back to no checkpoint, or the store cannot be written.
func (p *Plan) saveReplaced(undo string) (id string, err error) {
	if p.about.Replaced != "" {
		return p.about.Replaced, nil // The first try has saved it.
	}
	var targets []checkpoint.Target
	for _, e := range p.Edits {
		if e.IsFromScan() {
			isDeleted := e.Action == files.Remove || e.Action == files.Revert
			targets = append(targets, checkpoint.Target{Path: e.Path, Deleted: isDeleted})
		}
	}
	if p.Past == nil || p.IsRedo || len(targets) == 0 {
		return "", nil
	}
	if id, err = checkpoint.In(p.store.Store).SaveReplaced(undo, p.Past, targets); durable.IsUnwritable(err) {
		return "", nil
	}
	return id, err
}

func (p *Plan) restore(id string, at project.Place, text string) (Applied, error) {
	// A store that is past its limit must not stand in the way of getting things back.
	p.store.MaxBytes = math.MaxInt64 / 2
	contents, err := p.store.Contents(p.Session)
	if err != nil {
		return Applied{}, err
	}
	tips := p.tipsOfRepositories()
	recorder := p.store.Record(id, p.header())
	unrecorded := recorder.Note(journal.Command{
		ID: id, Text: text, Dir: files.Path(at.Dir), Project: files.Path(at.Project), Verdict: verdict.Allowed,
	})
	unnoted := p.noteMerges()

	done := restore.Run(restore.Job{
		Result: p.Result, History: &p.Session.History, Store: p.store.Store, Contents: contents,
		Recorder: recorder, ID: id, IsUnrecorded: unrecorded != nil, Force: p.Force,
	})
	madeInPart := p.restoreResources(id, unrecorded, &done)
	contents.Close()

	applied := Applied{ID: id, Made: max(p.Count()-len(done.Failed), 0) + madeInPart, Failed: done.Failed}
	if unrecorded == nil {
		unnoted = cmp.Or(unnoted, recorder.NoteOutcome(p.outcome(applied.Made, done)))
	}
	_, closeErr := recorder.Close(false)
	err = cmp.Or(unrecorded, recorder.Shortfall(), done.Unnoted, unnoted, closeErr)
	if applied.IsRecorded = err == nil; err != nil {
		applied.Warnings = []string{"this could not all be recorded, so redo may not take it back: " + err.Error()}
	}
	applied.findLeftBehind(tips)
	return applied, nil
}

func (p *Plan) header() journal.Header {
	header := journal.Header{Project: p.Session.Project, Undo: &p.about}
	if p.Past != nil {
		header.Project = cmp.Or(header.Project, files.Path(p.Past.Project))
	}
	return header
}

// noteMerges lets a later undo of the same session know what this one's merges leave.
func (p *Plan) noteMerges() error {
	var results []history.MergeResult
	for _, e := range p.Edits {
		if e.IsMerge && e.IsSessionsOwn {
			results = append(results, history.MergeResultOf(e.Path, e.Want))
		}
	}
	return p.Session.NoteMergeResults(results)
}

// tipsOfRepositories returns the commits that the refs of each lead to.
func (p *Plan) tipsOfRepositories() map[string][]string {
	tips := map[string][]string{}
	for _, root := range p.Repositories {
		tips[root], _ = gitwork.Tips(root) // The repository may be what is missing.
	}
	return tips
}

// findLeftBehind is given the tips from before the undo.
func (a *Applied) findLeftBehind(tips map[string][]string) {
	a.LeftBehind = map[string][]string{}
	for root, before := range tips {
		if gitwork.Root(root) != root {
			continue
		}
		var err error
		if a.LeftBehind[root], err = gitwork.Unreferenced(root, before); err != nil {
			a.Warnings = append(a.Warnings, "the commits that are left behind cannot be listed: "+err.Error())
		}
	}
}

// IsPending reports whether the plan must be applied even if it has no edits, to end an undo that was stopped.
func (p *Plan) IsPending() bool { return p.resumed != "" || p.Session.IsUnfinished() }
