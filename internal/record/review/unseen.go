package review

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// addUnseen finds what something else changed in the project while the session ran.
func (r *Report) addUnseen() {
	checkpoints := checkpoint.In(r.sources.Store)
	step, err := checkpoints.Unseen(r.Session, journal.In(r.sources.Store).IsKnownWork(r.session))
	var past *checkpoint.Past
	if len(step.Targets) > 0 {
		past, err = checkpoints.PastOfScan(step)
	}
	if err != nil {
		r.NotCovered = append(r.NotCovered, "what something else changed in the project is not known: "+err.Error())
	}
	if past == nil {
		return
	}
	isDeleted := map[string]bool{}
	for _, t := range step.Targets {
		isDeleted[t.Path] = t.Deleted
	}
	slices.SortFunc(past.Paths, func(a, b files.Saved) int { return files.ComparePaths(a.Path, b.Path) })
	for _, saved := range past.Paths {
		wasDeleted, isTarget := isDeleted[saved.Path]
		if _, isListed := r.heldIn[saved.Path]; isListed || saved.IsAbove {
			continue
		}
		change := journal.Change{
			Path:   saved.Path,
			Kind:   journal.Modified,
			Saved:  true,
			Folder: saved.Kind == disk.Folder,
		}
		switch {
		case !saved.Exists():
			now, _ := disk.Stat(saved.Path) // It may have gone again.
			change.Kind, change.Folder = journal.Created, now.Kind == disk.Folder
		case wasDeleted || !isTarget:
			change.Kind = journal.Deleted
		}
		r.heldIn[saved.Path] = step
		r.Unseen = append(r.Unseen, change)
	}
	for _, u := range step.Unsaved {
		change := journal.Change{Path: u.Path, Kind: journal.Deleted, Reason: "it was not saved: " + u.Reason}
		if wasDeleted, isTarget := isDeleted[u.Path]; isTarget && !wasDeleted {
			change.Kind = journal.Modified
		}
		r.Unseen = append(r.Unseen, change)
	}
	slices.SortFunc(r.Unseen, byPath)
}

// unseenAttention has one row for all that something else has deleted or changed.
func (r *Report) unseenAttention() []Row {
	harmed := slices.DeleteFunc(slices.Clone(r.Unseen), func(c journal.Change) bool {
		return c.Kind == journal.Created || c.Folder
	})
	if len(harmed) == 0 {
		return nil
	}
	text := r.Short(harmed[0].Path)
	if len(harmed) > 1 {
		text += " and " + display.Count(len(harmed)-1, "more file")
	}
	note := strings.Join(r.tally(harmed), ", ") + "; undo --session --force takes that back too"
	if slices.ContainsFunc(harmed, func(c journal.Change) bool { return !c.Saved }) {
		note = strings.Join(r.tally(harmed), ", ") + "; not all of it was saved"
	}
	return []Row{{Label: labelNotByAgent, Text: text, Note: note, Tone: Notable, Folded: r.FileRows(harmed)}}
}
