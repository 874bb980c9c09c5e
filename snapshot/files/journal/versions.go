package journal

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
)

// Version is a path on one side of a change.
type Version struct {
	Kind disk.Kind
	Mode uint32
	// Content is a file's, or the text of a link.
	Content []byte
}

// ErrTooLarge says that a file is past the limit that was asked for.
var ErrTooLarge = errors.New("it is too large to compare")

// Versions reads the content on both sides of a session's changes.
type Versions struct {
	contents *Contents
}

// Versions opens a session's content. Close must be called soon, since tidying waits for it.
func (s Store) Versions(session *Session) (*Versions, error) {
	c, err := s.Contents(session)
	return &Versions{c}, err
}

// Close lets go of the store.
func (v *Versions) Close() {
	v.contents.Close()
}

// IsRecorded is false for a change that did not come from a journal.
func (c Change) IsRecorded() bool { return c.first != nil }

// Before returns what a change found, unless that has more than limit bytes.
func (v *Versions) Before(c Change, limit int64) (Version, error) {
	return v.read(*c.before, c.first.Began, c.Path, limit)
}

// Of returns both sides of a change, unless a file has more than limit bytes.
func (v *Versions) Of(c Change, limit int64) (before, after Version, err error) {
	if before, err = v.Before(c, limit); err != nil {
		return before, after, err
	}
	if left := c.last.Left; left != nil && left.Size <= limit && v.contents.Lack(*left) == nil {
		var content bytes.Buffer
		err = v.contents.CopyTo(&content, *left)
		return before, Version{Kind: disk.File, Mode: c.after.Mode, Content: content.Bytes()}, err
	}
	after, err = v.read(*c.after, c.last.Ended, c.Path, limit)
	return before, after, err
}

// read returns a state's content: the first copy from some record on, or else the file itself.
func (v *Versions) read(s files.State, from int, path string, limit int64) (Version, error) {
	version := Version{Kind: s.Kind, Mode: s.Mode, Content: []byte(s.Target)}
	if s.Kind != disk.File || s.Size == 0 {
		return version, nil
	}
	if s.Size > limit {
		return version, ErrTooLarge
	}
	var content bytes.Buffer
	places := []string{path, cmp.Or(v.contents.session.History.LastSeen(s.Identity), path)}
	k, attempted := v.contents.session.History.ContentBefore(&history.Span{Began: from, Before: s})
	if attempted && from > 0 && k.Size == s.Size && k.Modified == s.Modified {
		err := v.contents.Lack(k)
		if err == nil {
			err = v.contents.CopyTo(&content, k)
		}
		version.Content = content.Bytes()
		return version, err
	}
	for _, place := range places {
		if now, err := v.contents.session.Stat(place); err != nil || !files.StateOf(place, now).HoldsSameAs(s) {
			continue
		}
		f, err := disk.Open(place)
		if err != nil {
			return version, err
		}
		_, err = io.CopyN(&content, f, s.Size)
		version.Content = content.Bytes()
		return version, errors.Join(err, f.Close())
	}
	return version, errSuperseded
}

// Between returns a file's content as one of the session's spans found it, and as another left it.
func (c *Contents) Between(path string, first, last *history.Span) (before, after []byte, err error) {
	change := Change{Path: path, first: first, last: last, before: &first.Before, after: last.After}
	found, left, err := (&Versions{c}).Of(change, history.LargestText)
	return found.Content, left.Content, err
}
