package plan

import (
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// Each session has a log of resources of its own. So where a plan spans several sessions, its resources
// are planned and restored for one session at a time, the latest first.

// memberResources is the part of a plan's resources that one session changed.
type memberResources struct {
	session *journal.Session
	planned resource.Plan
}

func (p *Plan) planResourcesOfMembers() error {
	if len(p.Session.Parts) == 0 {
		return p.planResources()
	}
	for _, member := range p.Session.Parts {
		part := *p
		part.Session, part.Resources = member, resource.Plan{}
		if err := part.planResources(); err != nil {
			return err
		}
		p.members = append(p.members, memberResources{member, part.Resources})
		p.IsDamaged = part.IsDamaged
		p.Resources.Restores = append(p.Resources.Restores, part.Resources.Restores...)
		p.Resources.Lost = append(p.Resources.Lost, part.Resources.Lost...)
		p.Resources.Conflicts = append(p.Resources.Conflicts, part.Resources.Conflicts...)
		p.Resources.Remote = append(p.Resources.Remote, part.Resources.Remote...)
	}
	return nil
}

func (w *restorer) restoreResourcesOfMembers() {
	if len(w.members) == 0 {
		w.restoreResources()
		return
	}
	whole := w.Plan
	defer func() { w.Plan = whole }()
	for _, member := range whole.members {
		part := *whole
		part.Session, part.Resources = member.session, member.planned
		w.Plan = &part
		w.restoreResources()
	}
}
