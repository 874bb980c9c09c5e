package review

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file notes the files that another session changed too, while this one ran.

// SharedFile is one of those.
type SharedFile struct {
	Path    string `json:"path"`
	Session string `json:"session"`
	Agent   string `json:"agent"`
}

func (r *Report) addSharedFiles(sessions journal.Store) {
	isOwn := map[string]bool{}
	for _, c := range r.Commands {
		for _, change := range c.Changes {
			if !change.Folder && r.isUsers(change) {
				isOwn[change.Path] = true
			}
		}
	}
	if len(isOwn) == 0 {
		return
	}
	for _, id := range sessions.During(r.session, r.End) {
		other, err := sessions.Excerpt(id, func(path string) bool { return isOwn[path] })
		if err != nil {
			r.NotCovered = append(r.NotCovered, "what another session changed meanwhile is not known: "+err.Error())
		}
		if other == nil || other.Undo != nil {
			continue
		}
		for _, path := range slices.Sorted(maps.Keys(other.History.Trails)) {
			if last, _ := other.LastChangeAt(path); last != nil && isOwn[path] {
				r.Shared = append(r.Shared, SharedFile{path, id, other.Agent})
			}
		}
	}
}

func (r *Report) sharedRows() (rows []Row) {
	for _, s := range r.Shared {
		note := fmt.Sprintf("session %s of %s changed it too", s.Session, nameOfAgent(s.Agent))
		rows = append(rows, Row{Label: "shared file", Text: r.Short(s.Path), Note: note})
	}
	return r.folded(rows, "file")
}
