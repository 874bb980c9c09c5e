package resource

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
)

// Report is what some commands did to one resource. Its JSON is part of `review --json`.
type Report struct {
	Ref
	IsRemote bool `json:"remote,omitempty"`
	// Saved says that the changes can be taken back. Otherwise Reason says why not.
	Saved   bool     `json:"saved"`
	Reason  string   `json:"reason,omitempty"`
	Changes []Change `json:"changes"`
	// IsShared says that some of the changes may be someone else's.
	IsShared bool `json:"shared,omitempty"`
	// IsUnseen says that a command reached it, and that hermes-sh was ended before it saw the result.
	IsUnseen bool `json:"unseen,omitempty"`
}

// Reports is what a session did to resources.
type Reports struct {
	// Net has each resource that it met, with the effect of all of it.
	Net []Report
	// ByCommand has those that a command changed, or may have. Under "", it is what something else did.
	ByCommand map[string][]Report
	// Damaged counts the lines of the log that cannot be read.
	Damaged int
}

var errGaveWay = errors.New("that version has given way to newer ones")

// Reports sums up the log.
func (l Log) Reports() (r Reports, err error) {
	all, damaged, err := l.read()
	if len(all) == 0 || err != nil {
		return Reports{Damaged: damaged}, err
	}
	r = Reports{ByCommand: map[string][]Report{}, Damaged: damaged}
	err = l.store.WithContent(durable.Shared, func(db *gitobj.DB) error {
		for _, h := range all {
			if !h.IsBystander || len(h.versions) > 1 {
				r.Net = append(r.Net, h.net(db))
			}
			h.addCommands(r.ByCommand)
		}
		return nil
	})
	return r, err
}

func (h *history) report(reason string) Report {
	return Report{Ref: h.Ref, IsRemote: h.IsRemote, Saved: reason == "", Reason: reason, Changes: []Change{}}
}

func (h *history) net(db *gitobj.DB) Report {
	switch {
	case h.latest() == nil && h.unsaved != nil:
		return h.report(h.unsaved.Reason)
	case h.latest() == nil:
		return h.report("the session ended before it was saved")
	}
	first, firstErr := readSummary(db, h.versions[0].Version)
	last, lastErr := readSummary(db, h.latest().Version)
	if err := cmp.Or(firstErr, lastErr); err != nil {
		return h.report(err.Error())
	}
	r := h.report("")
	changes, err := changesBetween(&objects.Packs{DB: db}, first, last, time.Unix(0, h.latest().Time))
	if err != nil {
		return h.report(err.Error())
	}
	r.IsShared = slices.ContainsFunc(h.versions, func(v *entry) bool { return v.IsShared })
	r.Changes = append(r.Changes, changes[:min(len(changes), mostChanges)]...)
	switch {
	case last.IsAbsent && !first.IsAbsent && first.IfDeleted != "":
		r.Saved, r.Reason = false, first.IfDeleted
	case h.unsaved != nil:
		r.Reason = "how it was left is not known: " + h.unsaved.Reason
	}
	return r
}

func (h *history) addCommands(byCommand map[string][]Report) {
	for i := 1; i < len(h.versions); i++ {
		v, r := h.versions[i], h.report(h.versions[i].Reason)
		if h.versions[i-1].isDropped {
			r = h.report(errGaveWay.Error())
		}
		r.Changes, r.IsShared = append(r.Changes, v.Changes...), v.IsShared
		byCommand[v.Command] = append(byCommand[v.Command], r)
	}
	if h.isLeftUnseen() && !h.IsBystander {
		r := h.report("")
		r.IsUnseen = true
		byCommand[h.open.Command] = append(byCommand[h.open.Command], r)
	}
	// A command that reached it when it could not be saved may have done anything.
	isListed := map[string]bool{}
	for _, begin := range h.begins {
		if begin.Reason != "" && !isListed[begin.Command] {
			isListed[begin.Command] = true
			byCommand[begin.Command] = append(byCommand[begin.Command], h.report(begin.Reason))
		}
	}
}

// isLeftUnseen reports that a command has reached it, and that no process is left to look at the result.
func (h *history) isLeftUnseen() bool {
	return h.open != nil && h.latest() != nil && h.unsaved == nil && h.open.Watcher > 0 && !isRunning(h.open.Watcher)
}
