package journal

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Verify reads every record and all content. It lists what is damaged, and changes nothing.
func (s Store) Verify() (sessions int, damaged []files.Unsaved, err error) {
	ids, err := s.IDs()
	if len(ids) == 0 {
		return 0, nil, err
	}
	unlock, err := s.lockForReading()
	if err != nil {
		return 0, nil, err
	}
	defer unlock()
	for _, id := range ids {
		found, err := s.verifySession(id)
		if err != nil {
			found = append(found, files.Unsaved{Path: s.folderOf(id), Reason: err.Error()})
		}
		damaged = append(damaged, found...)
	}
	return len(ids), damaged, nil
}

// lockForReading keeps content from being removed. On a store that cannot be written, none can be.
func (s Store) lockForReading() (unlock func(), err error) {
	unlock, err = s.lock(durable.Shared)
	if durable.IsUnwritable(err) {
		return func() {}, nil
	}
	return unlock, err
}

func (s Store) verifySession(id string) (damaged []files.Unsaved, err error) {
	session, err := s.readTimeline(id)
	if err == nil {
		err = session.ReadChanges()
	}
	if err != nil {
		return nil, err
	}
	for _, log := range []string{packedLog, droppedLog, mergedLog, recreatedLog} {
		lines, failure := store.ReadLog(filepath.Join(session.dir, log), func(*struct{}) {})
		session.Damaged += lines
		err = errors.Join(err, failure)
	}
	if session.Damaged > 0 {
		reason := fmt.Sprintf("the logs of session %s are damaged or cut short in %s",
			id, display.Count(session.Damaged, "place"))
		damaged = append(damaged, files.Unsaved{Path: session.dir, Reason: reason})
	}
	found, failure := s.verifyCopies(session)
	return append(damaged, found...), errors.Join(err, failure)
}

func (s Store) verifyCopies(session *Session) (damaged []files.Unsaved, err error) {
	copies, _, err := readCopies(session.dir)
	dropped, failure := readDropped(session.dir)
	if err = errors.Join(err, failure); err != nil {
		return nil, err
	}
	c, err := s.contentsOf(session.dir)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	ofResources, err := s.Resources(session.ID).Verify(c.db)
	for _, damage := range ofResources {
		damaged = append(damaged, files.Unsaved{
			Path:   session.dir,
			Reason: fmt.Sprintf("in session %s, %s", session.ID, damage),
		})
	}
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		k := copies[name]
		if dropped[name] || k.Unsaved != "" {
			continue
		}
		err := c.Check(k)
		// A delta goes with what it rests on.
		isDropped := isDelta(name) && len(dropped) > 0
		switch {
		case err == nil, errors.Is(err, errDropped) && isDropped:
			continue
		case errors.Is(err, errDropped):
			err = errors.New("its copy is missing from the store")
		}
		damaged = append(damaged, files.Unsaved{
			Path:   k.Path,
			Reason: fmt.Sprintf("in session %s, %v", session.ID, err),
		})
	}
	return damaged, err
}
