package undo

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/plan"
	"github.com/hermes-sh/hermes-sh/snapshot/plan/rules"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Plan is what an undo would do.
type Plan struct {
	plan.Result
	// Resources is the part that is not about files.
	Resources resource.Plan
	// InUse has the id of a process for each file that is replaced while it has it open.
	InUse map[string]int
	// IsDamaged says that the session has lost records, so that the plan may lack something.
	IsDamaged bool
	// Gaps say in words what the commands may have changed unseen.
	Gaps []string

	Request
	store journal.Store
	// undos are the earlier ones, the latest first.
	undos []*journal.Session
	// about is what the undo's own session says of it.
	about    journal.Undo
	isChosen history.Choice
	// resumed is the id of the undo that this one goes on with, if any.
	resumed string
}

// Make works out how to take something back. It changes none of the user's files. If the same
// was begun and stopped, it goes on with that.
func Make(s store.Store, request Request) (*Plan, error) {
	p := &Plan{Request: request, store: journal.In(s)}
	p.Session = cmp.Or(p.Session, p.store.None())
	p.undos = p.store.Undos()
	p.IsDamaged = p.Session.Damaged > 0
	p.about = p.describe()
	p.isChosen = p.about.Choice(p.Session)
	p.Gaps = p.findGaps()
	if err := p.planFiles(); err != nil {
		return nil, err
	}
	if p.KnowsNoPath && (p.Past == nil || p.Past.IsRecorded()) {
		return nil, fmt.Errorf("a change at %s: %w", strings.Join(p.Paths, ", "), journal.ErrNotFound)
	}
	p.dropNeedlessGitCommands()
	p.findUsers()
	return p, p.planResources()
}

func (p *Plan) planFiles() error {
	contents, err := p.store.Contents(p.Session)
	if err != nil {
		return err
	}
	defer contents.Close()
	present := newOnDisk(p)
	defer present.entered.Leave()
	in := plan.Input{Options: p.options(), Present: present, Store: contents}
	if in.Past, err = p.readPast(); err != nil {
		return err
	}
	if in.Unseen, err = p.readUnseen(); err != nil {
		return err
	}
	if err := p.resume(); err != nil {
		return err
	}
	if in.Record, err = p.record(); err != nil {
		return err
	}
	p.Result = plan.Make(in)
	return nil
}

func (p *Plan) options() plan.Options {
	return plan.Options{
		Options:          rules.Options{Force: p.Force, CanChown: os.Geteuid() == 0},
		Paths:            p.Paths,
		LeavesAlone:      p.LeavesAlone,
		Merge:            p.Merge,
		TakesBackThrough: p.takesBackThrough,
		Now:              time.Now(),
	}
}

// resume adds to the session's history what the same undo has done of it, if that was stopped.
func (p *Plan) resume() error {
	for _, stopped := range journal.HalfDone(p.undos) {
		if stopped.Undo.IsSameAs(p.about) {
			p.resumed, p.about.Replaced = stopped.ID, stopped.Undo.Replaced
			return errors.Join(p.Session.AddProgressOf(stopped), stopped.SeparateCopies())
		}
	}
	if p.Session.IsUnfinished() {
		return p.Session.SeparateCopies()
	}
	return nil
}

func (p *Plan) record() (r plan.Record, err error) {
	s := p.Session
	r = plan.Record{
		History: &s.History, IsChosen: p.isChosen,
		Ends: map[string]time.Time{}, Projects: s.Projects(), Active: s.Active,
		IsLive: s.IsLive(), IsUndo: s.Undo != nil, WasCopied: s.WasCopied(), Resumed: p.resumed,
	}
	for _, c := range s.Commands {
		r.Ends[c.ID] = c.Ended
	}
	if p.Past != nil && p.Past.Project != "" {
		r.Projects = append(r.Projects, p.Past.Project)
	}
	if s.IsUnfinished() {
		r.Stopped = s.ID
	}
	r.IsUndone = p.undoneCommands()
	r.WasAnUndoAtWork = func(at time.Time) bool {
		return slices.ContainsFunc(p.undos, func(undo *journal.Session) bool { return undo.WasAtWork(at) })
	}
	r.Merged, err = s.MergeResults()
	return r, err
}

// undoneCommands works that out when it is first asked.
func (p *Plan) undoneCommands() history.Choice {
	standings := sync.OnceValue(func() map[string]journal.Standing {
		all := map[string]journal.Standing{}
		for _, member := range p.Session.Members() {
			maps.Copy(all, journal.Standings(member, p.undos))
		}
		return all
	})
	return func(command string) bool { return standings()[command] == journal.WhollyUndone }
}

func (p *Plan) findUsers() {
	p.InUse = map[string]int{}
	var open map[disk.Identity]int
	for _, e := range p.Edits {
		if e.Now.Kind != disk.File || e.Action == files.Chmod {
			continue
		}
		if open == nil {
			open = disk.OpenFiles()
		}
		if pid, isOpen := open[e.Now.Identity]; isOpen {
			p.InUse[e.Path] = pid
		}
	}
}

// IsExact reports whether all that was asked for is taken back.
func (p *Plan) IsExact() bool { return len(p.left(nil))+len(p.Partly)+len(p.Gaps) == 0 }

// Count returns the number of changes that the plan makes.
func (p *Plan) Count() int { return len(p.Edits) + len(p.Resources.Restores) }
