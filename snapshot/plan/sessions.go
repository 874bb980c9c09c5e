package plan

import (
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// wantedStates returns how each path that some commands changed was before them.
func wantedStates(h *history.History, isChosen history.Choice) map[string]*Edit {
	edits := make(map[string]*Edit, len(h.Trails))
	// A file with several names was as the first of them to be touched says.
	first := map[disk.Identity]*history.Span{}
	for path, t := range h.Trails {
		own, isChanged := t.Of(isChosen)
		if len(own) == 0 {
			own = openedDatabase(h, path, isChosen)
		}
		if len(own) == 0 {
			continue
		}
		isChanged = isChanged && !wasOnlyPutBack(h, t, own)
		edits[path] = &Edit{Path: path, own: own, isChangedMeanwhile: isChanged}
		was := own[0].Before
		if known := first[was.Identity]; was.IsFile() && (known == nil || own[0].Began < known.Began) {
			first[was.Identity] = own[0]
		}
	}
	for _, e := range edits {
		from := e.own[0]
		earliest := first[from.Before.Identity]
		if earliest != nil && (earliest.Before.Born != 0 || earliest.Before.Names > 1) {
			from = earliest
		}
		if own := e.own[0]; from == own || from.Before.Names > 1 || own.Before.Names > 1 {
			wantStartOf(h, e, from)
		} else if wantStartOf(h, e, own); e.Content != nil {
			// The file had one name at a time, and was moved here unseen. So two files come back.
			e.Want.Identity = disk.Identity{}
		}
	}
	followFilesOfOthers(edits)
	return edits
}

// wasOnlyPutBack reports whether the last that anyone else did between some spans was to give the file the content
// that the first of them found, as a rollback or `git checkout` does. To go back to that loses nothing of theirs.
// No other content counts, not even one that the commands left: theirs may be the only copy of it.
func wasOnlyPutBack(h *history.History, t, own history.Trail) bool {
	runs := t.RunsOf(own)
	first, later := own[0], runs[len(runs)-1][0]
	wanted, _ := h.ContentBefore(first) // Content that was not kept has no sum.
	found, _ := h.ContentBefore(later)
	withItsTime := later.Before
	withItsTime.Modified = first.Before.Modified
	isAlike := withItsTime.LooksLike(first.Before) && later.Before.Attributes.Equal(first.Before.Attributes)
	return isAlike && wanted.Sum != "" && wanted.Sum == found.Sum
}

// followFilesOfOthers marks the path that a file was moved to after someone else had changed it.
func followFilesOfOthers(edits map[string]*Edit) {
	changedAt := map[disk.Identity][]string{}
	for _, e := range edits {
		for _, s := range e.own[1:] {
			if s.ChangedByOthers && s.Before.Kind == disk.File {
				changedAt[s.Before.Identity] = append(changedAt[s.Before.Identity], e.Path)
			}
		}
	}
	for _, e := range edits {
		isElsewhere := func(path string) bool { return path != e.Path }
		after := e.own.Last().After
		if after != nil && slices.ContainsFunc(changedAt[after.Identity], isElsewhere) && !e.isChangedMeanwhile {
			e.isChangedMeanwhile, e.wasMovedHere = true, true
		}
	}
}

// wantStartOf has an edit go back to how a span began.
func wantStartOf(h *history.History, e *Edit, from *history.Span) {
	e.Want, e.Content = from.Before, nil
	if e.Want.Kind != disk.File {
		return
	}
	if k, attempted := h.ContentBefore(from); e.Want.Size == 0 {
		e.Content = &history.Content{}
	} else if attempted {
		e.Content = &k
	}
}

// leaveUndoneFilesGone is for commands that are undone out of order. What one of them has moved or deleted
// must not come back, if the command that made it has been undone since.
func (p *planner) leaveUndoneFilesGone() {
	for path, e := range p.edits {
		t := p.History.Trails[path]
		i := slices.Index(t, e.own[0])
		if i == 0 || e.own[0].ChangedByOthers || !e.Want.Exists() || !e.wasLeftAs(disk.Absent) {
			continue
		}
		if maker := t[i-1]; !maker.Before.Exists() && p.IsUndone(maker.Command) {
			wantStartOf(p.History, e, maker)
		}
	}
}

// narrow applies the request's paths. A file that was moved to one of them goes back
// where it came from, and a deleted folder above one comes back for it.
func (p *planner) narrow() {
	only := p.Paths
	if len(only) == 0 {
		return
	}
	chosen := map[string]*Edit{}
	movedTo := map[disk.Identity]bool{}
	for path, e := range p.edits {
		if p.IsSelected(path) {
			chosen[path] = e
			if after := e.own.Last().After; after != nil && after.Kind == disk.File {
				movedTo[after.Identity] = true
			}
		}
	}
	for path, e := range p.edits {
		if e.Want.Kind == disk.File && e.Content == nil && movedTo[e.Want.Identity] {
			chosen[path] = e
		}
	}
	for path, e := range chosen {
		if !e.Want.Exists() {
			continue
		}
		for dir := filepath.Dir(path); chosen[dir] == nil && p.edits[dir] != nil; dir = filepath.Dir(dir) {
			if above := p.edits[dir]; !above.wasLeftAs(disk.Folder) {
				chosen[dir] = above
			}
		}
	}
	p.edits = chosen
}

func (e *Edit) wasLeftAs(kind disk.Kind) bool {
	after := e.own.Last().After
	return after != nil && after.Kind == kind
}
