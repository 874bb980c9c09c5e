package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// A SQLite database is one thing with the files beside it. One of them put back alone is ignored
// at best, and at worst is replayed onto another state of the database.

// openedDatabase returns the spans of a database that some commands wrote only through its log.
// Whoever closes it last moves those writes into the main file, and then that must go back too.
func openedDatabase(h *history.History, path string, isChosen history.Choice) history.Trail {
	if written, _ := h.Trails[path+"-wal"].Of(isChosen); len(written) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(h.Trails[path]), func(s *history.Span) bool { return !isChosen(s.Command) })
}

// keepDatabasesWhole takes back all of a database's files, or none.
func (p *planner) keepDatabasesWhole() {
	seen := map[string]bool{}
	for _, e := range p.sorted() {
		main := files.DatabaseOf(e.Path)
		// Each page of a database has at least this size.
		mayBeOne := main != e.Path || e.Action == files.Revert && e.Now.Size > 0 && e.Now.Size%512 == 0
		if !mayBeOne || seen[main] || !p.Present.IsSQLite(main) {
			continue
		}
		seen[main] = true
		parts := []string{main}
		for _, suffix := range files.SQLiteCompanions {
			parts = append(parts, main+suffix)
		}
		p.keepWhole(parts)
	}
}

func (p *planner) keepWhole(parts []string) {
	giveUp := func(how func(*Edit)) {
		for _, part := range parts {
			if e := p.edits[part]; e != nil {
				how(e)
			}
		}
	}
	if writer := p.Present.WriterOf(parts); writer != "" {
		cause := fmt.Errorf("%s has this database open, "+
			"and would go on with the newer content; stop it, and undo again", writer)
		giveUp(func(e *Edit) { p.lose(e, cause) })
		return
	}
	isLost := func(u files.Unsaved) bool { return slices.Contains(parts, u.Path) }
	if slices.ContainsFunc(p.Lost, isLost) {
		giveUp(func(e *Edit) { p.lose(e, errors.New("another file of its database cannot be brought back")) })
		return
	}
	later := p.laterParts(parts)
	if slices.ContainsFunc(parts, p.hasConflict) || len(later) > 0 && !p.Force {
		giveUp(func(e *Edit) { p.conflict(e, "its database has been written since") })
		return
	}
	for _, e := range later {
		p.add(e)
	}
}

// laterParts returns the removals of the companions that only someone else can have made,
// after the state that comes back.
func (p *planner) laterParts(parts []string) (removals []*Edit) {
	main := p.edits[parts[0]]
	if main == nil || len(main.own) == 0 {
		return nil
	}
	for _, part := range parts[1:] {
		own, _ := p.History.Trails[part].Of(p.IsChosen)
		now := p.Present.State(part)
		if len(own) == 0 && now.Size > 0 && now.Modified > main.own[0].Time {
			removals = append(removals, &Edit{Action: files.Remove, Path: part, Now: now})
		}
	}
	return removals
}
