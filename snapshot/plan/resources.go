package plan

import (
	"context"
	"errors"

	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// planResources plans what is not files. With paths, only files are meant.
func (p *Plan) planResources() (err error) {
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
	if p.resumed != "" {
		request.Resumes = new(p.store.Resources(p.resumed))
	}
	p.Resources, err = p.store.Resources(p.Session.ID).Plan(context.Background(), request)
	p.IsDamaged = p.IsDamaged || p.Resources.IsDamaged
	return err
}

func (w *restorer) restoreResources() {
	from, own := w.store.Resources(w.Session.ID), w.store.Resources(w.id)
	for _, r := range w.Resources.Restores {
		err := w.unrecorded
		if err == nil {
			err = from.Apply(context.Background(), r, own, w.id)
		}
		isHalfRestored := errors.Is(err, resource.ErrHalfRestored)
		w.canGoOn = w.canGoOn || isHalfRestored
		if isHalfRestored || errors.Is(err, resource.ErrInDoubt) {
			w.madeInPart++
		}
		w.try(r.String(), err)
	}
}
