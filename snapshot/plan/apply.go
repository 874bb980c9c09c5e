package plan

import (
	"cmp"
	"fmt"
	"math"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitwork"
	"github.com/hermes-sh/hermes-sh/internal/base/verdict"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// Applied is the result of [Store.Apply].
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
		p.undo.Checkpoints = append(p.undo.Checkpoints, p.Past.Undone...)
		p.undo.Reactivated = append(p.undo.Reactivated, p.Past.Reactivated()...)
	}
	if p.undo.Replaced, err = p.saveReplaced(id); err != nil {
		return done, fmt.Errorf("nothing was changed, since the present state could not be saved first: %w", err)
	}
	if p.Count() > 0 || p.IsPending() || p.settlesTurns() {
		if done, err = p.restore(id, at, text); err != nil {
			return done, err
		}
	}
	done.Replaced = p.undo.Replaced
	done.IsWhole = len(p.left(done.Failed)) == 0
	return done, nil
}

// settlesTurns reports whether the plan must go on record even with no change to make. The next undo
// then takes the turn before.
func (p *Plan) settlesTurns() bool {
	namesTurns := len(p.Commands)+len(p.undo.Checkpoints) > 0 && len(p.Paths) == 0
	return namesTurns && (p.undo.IsRollback || len(p.left(nil)) == 0)
}

// saveReplaced returns "" if the plan goes back to no checkpoint, or the store cannot be written.
func (p *Plan) saveReplaced(undo string) (id string, err error) {
	if p.undo.Replaced != "" {
		return p.undo.Replaced, nil // The first try has saved it.
	}
	var targets []checkpoint.Target
	for _, e := range p.Edits {
		if e.saved != nil {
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
	s := p.store
	c, err := s.Contents(p.Session)
	if err != nil {
		return Applied{}, err
	}
	done := Applied{ID: id, LeftBehind: map[string][]string{}}
	header := journal.Header{Project: p.Session.Project, Undo: &p.undo}
	if p.Past != nil {
		header.Project = cmp.Or(header.Project, files.Path(p.Past.Project))
	}
	w := restorer{
		Plan:     p,
		contents: c,
		recorder: s.Record(done.ID, header),
		id:       done.ID,
		attempt:  journal.NewID(),
		placed:   map[disk.Identity]string{},
		held:     map[disk.Identity]string{},
		saved:    map[string]bool{},
	}
	tips := map[string][]string{}
	for _, root := range p.repositories {
		tips[root], _ = gitwork.Tips(root) // The repository may be what is missing.
	}
	w.unrecorded = w.recorder.Note(journal.Command{
		ID: done.ID, Text: text, Dir: files.Path(at.Dir), Project: files.Path(at.Project), Verdict: verdict.Allowed,
	})
	w.unnoted = w.noteMerges()
	w.run()
	w.restoreResources()
	done.Failed = w.failed
	done.Made = max(p.Count()-len(w.failed), 0) + w.madeInPart
	c.Close()
	err = w.finish(journal.Outcome{Made: done.Made, Left: p.left(w.failed), HasFailed: len(w.failed) > 0, CanGoOn: w.canGoOn})
	if done.IsRecorded = err == nil; err != nil {
		done.Warnings = append(done.Warnings, "this could not all be recorded, so redo may not take it back: "+err.Error())
	}
	for root, before := range tips {
		if gitwork.Root(root) != root {
			continue
		}
		if done.LeftBehind[root], err = gitwork.Unreferenced(root, before); err != nil {
			done.Warnings = append(done.Warnings, "the commits that are left behind cannot be listed: "+err.Error())
		}
	}
	return done, nil
}

// IsPending reports whether the plan must be applied even if it has no edits, to end an undo that was stopped.
func (p *Plan) IsPending() bool { return p.resumed != "" || p.Session.IsUnfinished() }
