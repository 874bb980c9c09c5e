package resource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
)

// Request says which changes to take back.
type Request struct {
	// IsChosen says whether a command is meant. It is asked with "" about what something else did.
	IsChosen func(command string) bool
	Open     Opener
	// Force takes back what someone else has written too, and Remote what is not on this machine.
	Force, Remote bool
	// Undos are the logs of all undos and redos, which say what has been taken back already.
	Undos []Log
	// Resumes, if not nil, is the log of the same undo, which was stopped.
	Resumes *Log
	// IsRedo says that the session is itself an undo, and IsStopped that this was stopped.
	IsRedo, IsStopped bool
}

// Left is a resource that is not taken back, and why.
type Left struct {
	Ref
	Reason string
	// Object, if not empty, is the one of a database that is meant.
	Object string
}

func (l Left) String() string {
	if l.Object == "" {
		return l.Ref.String()
	}
	return l.Object + " in " + l.Ref.String()
}

// Plan is what an undo would do to resources.
type Plan struct {
	Restores []*Restore
	// Conflicts have been written by someone else, Lost cannot be brought back, and Remote was not asked for.
	Conflicts, Lost, Remote []Left
	// IsDamaged says that the log has lost lines.
	IsDamaged bool
}

// Restore is the taking back of one resource.
type Restore struct {
	Ref
	// Changes are those that it makes.
	Changes []Change

	// log is that of the session which is taken back.
	log Log
	// merge is set for a database, and the rest for any other resource.
	merge     *merge
	resource  Whole
	version   *Version
	want, now Summary
}

// conflict is why a resource is left alone unless that is forced.
type conflict string

func (c conflict) Error() string { return string(c) }

// AddTo works out how to take back what some commands did, and adds that to a plan. It changes nothing.
func (l Log) AddTo(ctx context.Context, p *Plan, request Request) error {
	all, damaged, err := l.read()
	p.IsDamaged = p.IsDamaged || damaged > 0
	earlier := len(p.Restores)
	for _, h := range all {
		from, isAffected := h.firstChosen(request.IsChosen)
		if !isAffected {
			i := slices.IndexFunc(h.begins, func(e *entry) bool {
				return e.Reason != "" && request.IsChosen(e.Command)
			})
			if i >= 0 {
				p.Lost = append(p.Lost, Left{Ref: h.Ref, Reason: "it was not saved: " + h.begins[i].Reason})
			}
			continue
		}
		if h.IsRemote && !request.Remote {
			p.Remote = append(p.Remote, Left{Ref: h.Ref, Reason: "it is not on this machine"})
			continue
		}
		if h.ByObjects {
			l.planDatabase(ctx, h, request, p)
			continue
		}
		restore, failure := l.planOne(ctx, h, from, request)
		switch _, isConflict := errors.AsType[conflict](failure); {
		case isConflict:
			p.Conflicts = append(p.Conflicts, Left{Ref: h.Ref, Reason: failure.Error()})
		case failure != nil:
			p.Lost = append(p.Lost, Left{Ref: h.Ref, Reason: failure.Error()})
		case len(restore.Changes) > 0:
			p.Restores = append(p.Restores, restore)
		}
	}
	p.Restores = append(p.Restores[:earlier], inOrder(p.Restores[earlier:], request.IsRedo)...)
	return err
}

// inOrder puts last what removes a resource, and the one that was made last comes first among those:
// it may depend on an earlier one. For the same reason a redo goes backwards.
func inOrder(restores []*Restore, isRedo bool) []*Restore {
	var first, last []*Restore
	for _, r := range restores {
		if isRedo || r.merge == nil && len(r.want.Parts) == 0 {
			last = append(last, r)
		} else {
			first = append(first, r)
		}
	}
	slices.Reverse(last)
	return append(first, last...)
}

// firstChosen returns the index of the first version that a chosen command made. That is past the last one
// if the command's result was never seen.
func (h *history) firstChosen(isChosen func(string) bool) (index int, isThere bool) {
	for i := 1; i < len(h.versions); i++ {
		if isChosen(h.versions[i].Command) {
			return i, true
		}
	}
	return len(h.versions), len(h.versions) > 0 && h.open != nil && isChosen(h.open.Command)
}

func (l Log) planOne(ctx context.Context, h *history, from int, request Request) (r *Restore, err error) {
	target := h.versions[from-1]
	if target.isDropped {
		return nil, errGaveWay
	}
	r = &Restore{Ref: h.Ref, log: l, version: target.Version}
	opened, err := request.Open(h.Description)
	if err != nil {
		return nil, err
	}
	r.resource = opened.(Whole)
	if r.now, err = r.resource.Save(ctx, io.Discard); err != nil {
		return nil, err
	}
	err = l.store.WithContent(durable.Shared, func(db *gitobj.DB) (err error) {
		if r.want, err = readSummary(db, target.Version); err != nil {
			return err
		}
		if r.Changes = Compare(r.now, r.want, time.Now()); len(r.Changes) == 0 {
			return nil
		}
		if r.now.IsAbsent && r.want.IfDeleted != "" {
			return errors.New(r.want.IfDeleted)
		}
		if !request.Force && request.stoppedAt(h.Description) == nil {
			if err := h.conflictAfter(db, from, r.now, request); err != nil {
				return err
			}
		}
		return copyChunks(io.Discard, db, target.Version.Chunks)
	})
	return r, err
}

// stoppedAt returns the latest version in the log of the undo that is resumed, if that may have left a resource half
// restored. Otherwise it returns nil.
func (request Request) stoppedAt(d Description) *entry {
	if request.Resumes == nil {
		return nil
	}
	all, _, _ := request.Resumes.read() // Then what differs is a conflict.
	if h := historyOf(all, d); h.open != nil {
		return h.latest()
	}
	return nil
}

// conflictAfter returns nil if all that has happened from some version on is the chosen commands' doing.
func (h *history) conflictAfter(db *gitobj.DB, from int, now Summary, request Request) error {
	if h.open != nil && request.IsStopped {
		return nil
	}
	isOwn := func(v *entry) bool { return v.Command != "" && request.IsChosen(v.Command) }
	last := from - 1
	for last+1 < len(h.versions) && isOwn(h.versions[last+1]) {
		last++
	}
	rest := h.versions[last+1:]
	// An earlier undo may have gone back to any of the versions that the commands left.
	for _, v := range slices.Backward(h.versions[from : last+1]) {
		if left, err := readSummary(db, v.Version); err == nil && !v.isDropped && left.IsSameAs(now) {
			return nil
		}
	}
	switch {
	case slices.ContainsFunc(rest, func(v *entry) bool { return v.Command == "" }):
		return conflict("something else wrote to it while the session ran")
	case len(rest) > 0:
		return conflict("a later command wrote to it too: " + rest[0].Command)
	case h.open != nil:
		return conflict("how the session left it was not seen, so someone else may have written to it since")
	}
	return conflict("it has been written since")
}

// Apply first saves the resource as it is in the log of the undo, which has an id, and then restores it.
// If that fails halfway, it puts back what it has saved.
func (r *Restore) Apply(ctx context.Context, undo Log, id string) error {
	all, _, err := undo.read()
	if err != nil {
		return err
	}
	if r.merge != nil {
		return r.log.applyMerge(ctx, r.merge, undoing{undo, historyOf(all, r.merge.Describe()), id})
	}
	h := historyOf(all, r.resource.Describe())
	own := entry{Description: r.resource.Describe(), Command: id}
	now, err := undo.saveWhole(ctx, h, r.resource, own, math.MaxInt64)
	if err != nil {
		return fmt.Errorf("what is there cannot be saved first: %w", err)
	}
	if !now.IsSameAs(r.want) && !r.now.IsSameAs(now) {
		return errors.New("it has changed since the preview")
	}
	replaced := h.latest().Version
	if err := undo.write(h, entry{Op: opBegin, Command: id}); err != nil {
		return err
	}
	if failure := r.log.restore(ctx, r.resource, r.version, r.want, now); failure != nil {
		if _, wasRefused := errors.AsType[Refused](failure); wasRefused {
			return errors.Join(failure, undo.write(h, entry{Op: opSame}))
		}
		if err := undo.putBack(ctx, r.resource, replaced, now); err != nil {
			return fmt.Errorf("%w; it is %w, and could not be put back: %w", failure, ErrHalfRestored, err)
		}
		return errors.Join(fmt.Errorf("%w; it is as it was before the undo", failure), undo.write(h, entry{Op: opSame}))
	}
	after, err := undo.saveWhole(ctx, h, r.resource, own, math.MaxInt64)
	if err != nil {
		return fmt.Errorf("%w: it could not be read afterwards: %w", ErrInDoubt, err)
	}
	if differences := Compare(r.want, after, time.Now()); len(differences) > 0 {
		return fmt.Errorf("%w: %s", ErrInDoubt, InWords(differences, 3))
	}
	return nil
}

// Refused is the failure of a restore that has changed nothing. Nothing is put back then, since whatever
// differs is someone else's work.
type Refused struct{ Cause error }

func (r Refused) Error() string { return r.Cause.Error() }

// ErrInDoubt says that a restore has run to its end, but the check afterwards has not passed.
var ErrInDoubt = errors.New("it was restored, but may not be all as it was")

// ErrHalfRestored says that a resource is neither as it was, nor as it should be.
var ErrHalfRestored = errors.New("half restored")

func (l Log) putBack(ctx context.Context, r Whole, v *Version, want Summary) error {
	now, err := r.Save(ctx, io.Discard)
	if err == nil && want.IsSameAs(now) {
		return nil
	}
	return l.restore(ctx, r, v, want, now)
}

func (l Log) restore(ctx context.Context, r Whole, v *Version, want, now Summary) error {
	if err := l.store.MayWrite(); err != nil {
		return err
	}
	return l.store.WithContent(durable.Shared, func(db *gitobj.DB) error {
		dump, feed := io.Pipe()
		var feeding sync.WaitGroup
		feeding.Go(func() { feed.CloseWithError(copyChunks(feed, db, v.Chunks)) })
		err := r.Restore(ctx, dump, want, now)
		dump.CloseWithError(io.ErrClosedPipe)
		feeding.Wait()
		return err
	})
}
