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
	// loaded is the session as it was at readAt.
	loaded *Session
	readAt time.Time
}

// OwnFiles returns those of a session. It reads nothing until it is asked.
func (s Store) OwnFiles(session string) *OwnFiles { return &OwnFiles{store: s, session: session} }

// historyLasts spares the removal of a large folder a reading of the log for each file.
const historyLasts = 2 * time.Second

// Include reports whether the session has made all that is at and beneath a path, and no one else has changed it.
func (o *OwnFiles) Include(path string) bool {
	if time.Since(o.readAt) < historyLasts && o.loaded.hasMadeAll(path) {
		return true
	}
	session, err := o.store.Load(o.session)
	if err != nil || session.Damaged > 0 {
		return false
	}
	o.loaded, o.readAt = session, time.Now()
	return o.loaded.hasMadeAll(path)
}

func (s *Session) hasMadeAll(path string) bool {
	info, err := s.Stat(path)
	if err != nil || !s.History.HasMade(path, files.StateOf(path, info)) {
		return false
	}
	if info.Kind != disk.Folder {
		return true
	}
	names, err := disk.List(path)
	isOthers := func(name string) bool { return !s.hasMadeAll(paths.Child(path, name)) }
	return err == nil && !slices.ContainsFunc(names, isOthers)
}
