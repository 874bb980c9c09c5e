package plan

import (
	"context"
	"errors"

	"github.com/hermes-sh/hermes-sh/snapshot/resource"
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
	for _, undo := range p.store.Undos() {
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

func (w *restorer) restoreResources() {
	for _, r := range w.Resources.Restores {
		err := w.unrecorded
		if err == nil {
			err = r.Apply(context.Background(), w.store.Resources(w.id), w.id)
		}
		isHalfRestored := errors.Is(err, resource.ErrHalfRestored)
		w.canGoOn = w.canGoOn || isHalfRestored
		if isHalfRestored || errors.Is(err, resource.ErrInDoubt) {
			w.madeInPart++
		}
		w.try(r.String(), err)
	}
}
