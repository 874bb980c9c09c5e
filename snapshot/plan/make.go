package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Make works out how to take something back. It changes none of the user's files. If the same
// was begun and stopped, it goes on with that.
func Make(s store.Store, request Request) (*Plan, error) {
	plan := &Plan{Request: request, store: journal.In(s), InUse: map[string]int{}}
	plan.Session = cmp.Or(plan.Session, plan.store.None())
	plan.IsDamaged = plan.Session.Damaged > 0
	plan.undo = plan.describe()
	plan.isChosen = plan.undo.Choice(plan.Session)
	plan.Gaps = plan.findGaps()
	c, err := plan.store.Contents(plan.Session)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	p := planner{
		Plan:       plan,
		contents:   c,
		scope:      journal.NewScope("", string(plan.Session.Project)),
		unmoved:    map[disk.Identity]string{},
		conflicted: map[string]bool{},
		asWanted:   map[string]bool{},
		undos:      sync.OnceValue(plan.store.Undos),
	}
	if p.merged, err = plan.Session.MergeResults(); err != nil {
		return nil, err
	}
	if err := p.gather(); err != nil {
		return nil, err
	}
	entered := enterFolders(p.sorted(), func(string) {})
	defer entered.leave()
	p.findMisspelt()
	p.look(p.sorted(), entered)
	for _, e := range p.sorted() {
		p.compare(e)
	}
	p.emptyScannedFolders(entered)
	p.loseBeneathLinks()
	p.findSources()
	p.keepDatabasesWhole()
	p.keepDataFoldersWhole()
	p.keepBranchesInUse()
	p.keepRepositoriesWhole()
	p.keepWhatCannotGoBack()
	p.dropUnneededFolders()
	for _, e := range p.leftovers {
		p.add(e)
	}
	p.keepFoldersInUse()
	p.Edits = p.sorted()
	p.planFolderTimes()
	p.findMissingOutput()
	p.dropNeedlessGitCommands()
	p.findUsers()
	return plan, p.planResources()
}

// gather finds each path that may need an edit, and how it should be.
func (p *planner) gather() error {
	p.edits = wantedStates(&p.Session.History, p.isChosen)
	if p.LeavesAlone != nil {
		maps.DeleteFunc(p.edits, func(path string, _ *Edit) bool { return p.LeavesAlone(path) })
	}
	p.leaveGitsOwn()
	p.narrow()
	if err := p.gatherScans(); err != nil {
		return err
	}
	if len(p.Paths) > 0 && len(p.edits) == 0 && (p.Past == nil || p.Past.IsRecorded()) {
		return fmt.Errorf("a change at %s: %w", strings.Join(p.Paths, ", "), journal.ErrNotFound)
	}
	stopped := p.store.HalfDone()
	i := slices.IndexFunc(stopped, func(s *journal.Session) bool { return s.Undo.IsSameAs(p.undo) })
	if p.Session.IsUnfinished() {
		p.cleanUpAfter(p.Session.ID)
	}
	switch {
	case i >= 0:
		if err := p.resume(stopped[i]); err != nil {
			return err
		}
		p.cleanUpAfter(p.resumed)
	case p.Session.IsUnfinished():
		return p.Session.SeparateCopies()
	}
	return nil
}
