package history

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// This file tells a session's own work from that of others.

// Explains reports whether the spans account for a state. Any that they went through
// counts, since an undo may have gone back to it.
func (h *History) Explains(t Trail, s files.State) bool {
	for i := len(t) - 1; i >= 0; i-- {
		if t[i].After != nil && s.LooksLike(*t[i].After) || s.LooksLike(t[i].Before) {
			return true
		}
	}
	// The session may have changed the same file since, through another hard link.
	f := h.Files[s.Identity]
	wasHere := func(at *Span) bool {
		return at.Before.Identity == s.Identity || at.After != nil && at.After.Identity == s.Identity
	}
	if f == nil || s.Names < 2 && len(f.seen) == 0 || !slices.ContainsFunc(t, wasHere) {
		return false
	}
	isUnsealed := func(at *Span) bool { return at.After == nil }
	return slices.ContainsFunc(f.seen, s.LooksLike) || slices.ContainsFunc(f.spans, isUnsealed)
}

// AccountsFor reports whether the session left a path so, or changed its file under another name.
func (h *History) AccountsFor(path string, now files.State) bool {
	if t := h.Trails[path]; len(t) > 0 {
		return t.Last().After == nil && !t.Last().IsTooOldFor(now) || h.Explains(t, now)
	}
	return now.Kind == disk.File && h.Files[now.Identity] != nil
}

// ExplainsChangeTime reports whether the session itself may have given a file's inode its present time of change.
func (h *History) ExplainsChangeTime(path string, now files.State) bool {
	spans := h.Trails[path]
	if f := h.Files[now.Identity]; f != nil {
		if len(f.seen) > 0 {
			return true // It has had other names.
		}
		spans = slices.Concat(spans, f.spans)
	}
	return slices.ContainsFunc(spans, func(s *Span) bool {
		return s.After == nil || s.After.Changed == now.Changed && s.Before.Changed != now.Changed
	})
}

// HasMade reports whether the session made what is at a path, and no one else has changed it.
func (h *History) HasMade(path string, now files.State) bool {
	t := h.Trails[path]
	if len(t) == 0 || !h.AccountsFor(path, now) {
		return false
	}
	// A file that was moved here is older than the path, or was first met at another.
	isOlder := now.Born != 0 && now.Born < h.began-FileTick
	wasOthers := func(s *Span) bool { return s.ChangedByOthers || s.isFirst && s.Before.Identity == now.Identity }
	if f := h.Files[now.Identity]; f != nil && slices.ContainsFunc(f.spans, wasOthers) {
		return false
	}
	return !isOlder && !slices.ContainsFunc(t, wasOthers)
}

// MayBeOfStoppedUndo reports whether an undo that did not get to seal a path may have left it in some state.
func (h *History) MayBeOfStoppedUndo(path string, t Trail, now files.State) bool {
	began, wasPlacing := h.placing[path]
	isHalfMade := wasPlacing && now.Changed <= began+int64(files.UnseenEndGrace)
	isMovedAside := strings.HasPrefix(filepath.Base(path), files.TempName)
	return !now.Exists() || now.IsFolder() || isHalfMade || isMovedAside || h.Explains(t, now)
}
