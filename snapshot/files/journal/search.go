package journal

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// This file reads only those lines of a session that are about some paths,
// which is many times quicker than reading all.

// PathFilter accepts the paths that are wanted.
type PathFilter func(path string) bool

// acceptsLine is false only for a line of the log of changes that is certainly not wanted.
func (isWanted PathFilter) acceptsLine(line []byte) bool {
	_, rest, hasPath := bytes.Cut(line, []byte(`"path":"`))
	path, _, _ := bytes.Cut(rest, []byte(`"`))
	isEscaped := bytes.IndexByte(path, '\\') >= 0 || bytes.IndexByte(path, '%') >= 0
	return hasPath && (isEscaped || isWanted(string(path)))
}

// historyAt reads the history of some paths. What it says of content is incomplete.
func (s Store) historyAt(id string, isWanted PathFilter) (h history.History, err error) {
	_, err = readSomeChanges(s.folderOf(id), isWanted.acceptsLine, func(line *history.Entry) {
		if line.Op != history.OpFolder && line.Op != history.OpOutput && isWanted(string(line.Path)) {
			h.Add(line)
		}
	})
	return h, err
}

// mostFollowed is the number of files of which it is looked up where they came from or went.
const mostFollowed = 8

// otherNames returns the paths at which a session met the files that came to be or went in a history.
func (s Store) otherNames(id string, h *history.History) (names []string, err error) {
	var needles [][]byte
	for _, trail := range h.Trails {
		for _, span := range trail {
			if span.After != nil && span.Before.Exists() != span.After.Exists() {
				needles = append(needles, fmt.Appendf(nil, `"inode":%d,`, max(span.Before.Inode, span.After.Inode)))
			}
		}
	}
	if len(needles) == 0 || len(needles) > mostFollowed {
		return nil, nil
	}
	isOfThem := func(line []byte) bool { return containsAny(line, needles) }
	_, err = readSomeChanges(s.folderOf(id), isOfThem, func(line *history.Entry) {
		if path := string(line.Path); h.Trails[path] == nil && !slices.Contains(names, path) {
			names = append(names, path)
		}
	})
	return names, err
}

func containsAny(line []byte, needles [][]byte) bool {
	return slices.ContainsFunc(needles, func(needle []byte) bool { return bytes.Contains(line, needle) })
}

// Excerpt returns a session with only its prompts, its changes at some paths, and the commands that made those.
// It has the other half of each rename too. It is nil if the session changed none of the paths.
func (s Store) Excerpt(id string, isWanted PathFilter) (*Session, error) {
	h, err := s.historyAt(id, isWanted)
	if err != nil || len(h.Trails) == 0 {
		return nil, err
	}
	names, err := s.otherNames(id, &h)
	if len(names) > 0 {
		h, err = s.historyAt(id, func(path string) bool { return isWanted(path) || slices.Contains(names, path) })
	}
	if err != nil {
		return nil, err
	}
	var needles [][]byte
	for command := range h.Commands {
		needles = append(needles, []byte(command))
	}
	session, err := s.readSomeEvents(id, func(line []byte) bool {
		isOfCommand := bytes.Contains(line, []byte(`"command":`))
		isOfUndo := bytes.Contains(line, []byte(`"undo":`))
		return !isOfCommand || isOfUndo || len(needles) > mostFollowed || containsAny(line, needles)
	})
	if err != nil {
		return nil, err
	}
	session.History = h
	return session, nil
}

// Timeline reads a session without its changes.
func (s Store) Timeline(id string) (*Session, error) { return s.readTimeline(id) }

// During returns the other sessions and undos that were active in the time of one.
// It reads only the first line of each.
func (s Store) During(session *Session, until time.Time) (others []string) {
	ids, _ := s.IDs() // What cannot be read is named by List.
	for _, id := range ids {
		if id == session.ID || lastWritten(s.folderOf(id)).Before(session.Began.Add(-time.Duration(history.FileTick))) {
			continue
		}
		first, _ := store.FirstLine[event](filepath.Join(s.folderOf(id), commandsLog))
		if until.IsZero() || time.Unix(0, first.Time).Before(until) {
			others = append(others, id)
		}
	}
	return others
}

// LastChangeAt returns a session's latest change to a path, or nil.
// It reports whether the path is still as that left it.
func (s *Session) LastChangeAt(path string) (span *history.Span, isAsLeft bool) {
	own, _ := s.History.Trails[path].Of(history.EveryCommand)
	if span = own.Last(); span == nil {
		return nil, false
	}
	info, _ := s.Stat(path) // What cannot be looked at counts as gone.
	now := files.StateOf(path, info)
	if span.After == nil {
		return span, !span.Before.LooksLike(now)
	}
	return span, span.After.LooksLike(now)
}
