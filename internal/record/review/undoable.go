package review

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// Undoable is how much of a command can be taken back.
type Undoable string

// The answers.
const (
	Wholly   Undoable = "yes"
	Partly   Undoable = "partly"
	NotAtAll Undoable = "no"
)

func undoabilityOf(c *Command) (_ Undoable, why string) {
	saved := 0
	for _, change := range c.Changes {
		if change.Saved {
			saved++
		} else if why == "" {
			why = change.Path + ": " + change.Reason
		}
	}
	for _, r := range c.Resources {
		if r.Saved {
			saved++
		} else if why == "" {
			why = r.String() + ": " + r.Reason
		}
	}
	switch {
	case c.Verdict != audit.Allowed:
		return "", ""
	case c.Elsewhere:
		why = "it changes a server, a service or another machine"
	case c.Unwatched && !c.IsSurveyed && why == "":
		why = "no gate watched it, so only what its text names was saved"
	case len(c.Changes)+len(c.Resources) == 0:
		return "", ""
	}
	switch {
	case why == "":
		return Wholly, ""
	case saved > 0:
		return Partly, why
	}
	return NotAtAll, why
}

// noLongerUndoable has one row for the commands whose versions have left the store, though
// the session as a whole can still be taken back there.
func (r *Report) noLongerUndoable() []Row {
	isListed := map[string]bool{}
	for _, net := range r.Changes {
		isListed[net.Path] = !net.Saved
	}
	var rows []Row
	for _, c := range r.Commands {
		for _, change := range c.Changes {
			if !change.Saved && !isListed[change.Path] {
				rows = append(rows, Row{
					Label:   "not undoable",
					Text:    r.textOf(c),
					Note:    display.Line(change.Reason, maxCommand),
					Command: c,
					Changes: c.Changes,
				})
				break
			}
		}
	}
	if len(rows) == 0 {
		return nil
	}
	text := fmt.Sprintf("%s cannot be undone alone; the whole session can", display.Count(len(rows), "command"))
	return []Row{{Label: "not undoable", Text: text, Tone: Notable, Folded: rows}}
}

func (r *Report) findUndonePaths() {
	if len(r.standings) == 0 {
		return
	}
	r.isUndone = map[string]bool{}
	for _, c := range r.Commands {
		for _, change := range c.Changes {
			soFar, isKnown := r.isUndone[change.Path]
			r.isUndone[change.Path] = c.Undone && (soFar || !isKnown)
		}
	}
}

// markUndone notes which rows of files have been taken back.
func (r *Report) markUndone(rows []Row) []Row {
	stands := func(c journal.Change) bool { return !r.isUndone[c.Path] }
	for i, row := range rows {
		if len(row.Changes) > 0 && !slices.ContainsFunc(row.Changes, stands) {
			rows[i].Note, rows[i].Tone = strings.TrimPrefix(row.Note+"; undone", "; "), Good
		}
	}
	return rows
}

// standingsOf says how far undos and rollbacks have taken back each of a session's commands.
func (s shared) standingsOf(session *journal.Session, written resource.Reports) (map[string]journal.Standing, error) {
	standings := journal.Standings(session, s.undos())
	byUndos := maps.Clone(standings)
	rolledBack, err := s.rolledBack()
	rolledBack.Revise(standings, session)
	// A rollback changes only files.
	for id, reports := range written.ByCommand {
		if len(reports) > 0 && standings[id] != byUndos[id] {
			standings[id] = journal.PartlyUndone
		}
	}
	return standings, err
}
