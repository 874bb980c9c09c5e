package undo

import (
	"context"
	"errors"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/restore"
)

// planResources plans what is not files, for one session at a time, the latest first. With paths, only files are meant.
func (p *Plan) planResources() error {
	if p.Open == nil || len(p.Paths) > 0 || p.Session.ID == "" {
		return nil
	}
	request := resource.Request{
		IsChosen:  p.isChosen,
		Open:      p.Open,
		Force:     p.Force,
		Remote:    p.Remote || p.IsRedo,
		IsRedo:    p.IsRedo,
		IsStopped: p.Session.IsUnfinished(),
	}
	for _, undo := range p.undos {
		request.Undos = append(request.Undos, p.store.Resources(undo.ID))
	}
	if p.resumed != "" {
		request.Resumes = new(p.store.Resources(p.resumed))
	}
	for _, member := range p.Session.Members() {
		if err := p.store.Resources(member.ID).AddTo(context.Background(), &p.Resources, request); err != nil {
			return err
		}
	}
	p.IsDamaged = p.IsDamaged || p.Resources.IsDamaged
	return nil
}

// takesBackThrough reports whether the plan covers the databases of a kind of server,
// by what the session saved of them.
func (p *Plan) takesBackThrough(kind database.Kind) bool {
	if p.Open == nil || len(p.Paths) > 0 {
		return false
	}
	isSaved := func(r resource.Report) bool { return r.Kind == string(kind) && r.Saved && !r.IsRemote }
	return slices.ContainsFunc(p.Session.Members(), func(member *journal.Session) bool {
		reports, err := p.store.Resources(member.ID).Reports()
		return err == nil && slices.ContainsFunc(reports.Net, isSaved)
	})
}

// restoreResources adds to what has been done to the files.
// It counts the failures that have changed something all the same.
func (p *Plan) restoreResources(id string, unrecorded error, done *restore.Done) (madeInPart int) {
	for _, r := range p.Resources.Restores {
		err := unrecorded
		if err == nil {
			err = r.Apply(context.Background(), p.store.Resources(id), id)
		}
		if err == nil {
			continue
		}
		isHalfRestored := errors.Is(err, resource.ErrHalfRestored)
		done.CanGoOn = done.CanGoOn || isHalfRestored || durable.IsFull(err)
		done.Failed = append(done.Failed, files.Unsaved{Path: r.String(), Reason: err.Error()})
		if isHalfRestored || errors.Is(err, resource.ErrInDoubt) {
			madeInPart++
		}
	}
	return madeInPart
}
