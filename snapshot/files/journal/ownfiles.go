package journal

import (
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

// OwnFiles knows the files that a session itself has made. Losing one of them loses no one else's work.
type OwnFiles struct {
	store   Store
	session string
	// history is the session's as it was at readAt.
	history *History
	readAt  time.Time
}

// OwnFiles returns those of a session. It reads nothing until it is asked.
func (s Store) OwnFiles(session string) *OwnFiles { return &OwnFiles{store: s, session: session} }

// historyLasts spares the removal of a large folder a reading of the log for each file.
const historyLasts = 2 * time.Second

// Include reports whether the session has made all that is at and beneath a path, and no one else has changed it.
func (o *OwnFiles) Include(path string) bool {
	if time.Since(o.readAt) < historyLasts && o.history.hasMadeAll(path) {
		return true
	}
	session, err := o.store.Load(o.session)
	if err != nil || session.Damaged > 0 {
		return false
	}
	o.history, o.readAt = &session.History, time.Now()
	return o.history.hasMadeAll(path)
}

func (h *History) hasMadeAll(path string) bool {
	info, err := h.Stat(path)
	if err != nil || !h.hasMade(path, files.StateOf(path, info)) {
		return false
	}
	if info.Kind != disk.Folder {
		return true
	}
	names, err := disk.List(path)
	isOthers := func(name string) bool { return !h.hasMadeAll(paths.Child(path, name)) }
	return err == nil && !slices.ContainsFunc(names, isOthers)
}

func (h *History) hasMade(path string, now files.State) bool {
	t := h.Trails[path]
	if len(t) == 0 || !h.accountsFor(path, now) {
		return false
	}
	// A file that was moved here is older than the path, or was first met at another.
	isOlder := now.Born != 0 && now.Born < h.began-fileTick
	wasOthers := func(s *Span) bool { return s.ChangedByOthers || s.isFirst && s.Before.Identity == now.Identity }
	if f := h.Files[now.Identity]; f != nil && slices.ContainsFunc(f.spans, wasOthers) {
		return false
	}
	return !isOlder && !slices.ContainsFunc(t, wasOthers)
}
