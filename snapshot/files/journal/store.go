package journal

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/parallel"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// Store is the sessions of a store.
type Store struct{ store.Store }

// In returns the sessions of a store.
func In(s store.Store) Store { return Store{s} }

// ErrNotFound says that there is no such session or command.
var ErrNotFound = errors.New("it is not in the journal")

// NewID returns an id for a session or a command.
func NewID() string { return IDOf(rand.Text()) }

// IDOf returns the id that always stands for a text. It starts with a letter, so that it
// is never taken for a number of turns.
func IDOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	id := []byte(hex.EncodeToString(sum[:4]))
	id[0] = 'a' + sum[4]%6
	return string(id)
}

func (s Store) folderOf(id string) string { return filepath.Join(s.JournalDir, filepath.Base("/"+id)) }

func (s Store) lock(mode durable.Mode) (unlock func(), err error) {
	return durable.Lock(filepath.Join(s.JournalDir, "lock"), mode)
}

// IDs returns those of all sessions and undos, in no order.
func (s Store) IDs() (ids []string, err error) {
	entries, err := os.ReadDir(s.JournalDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		if e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			ids = append(ids, e.Name())
		}
	}
	return ids, err
}

// List returns the sessions without their changes, the one that was last active first.
// One that cannot be read is left out, and named in the error.
func (s Store) List() ([]*Session, error) {
	ids, err := s.IDs()
	list := make([]*Session, len(ids))
	failures := make([]error, len(ids))
	parallel.Each(len(ids), func(i int) { list[i], failures[i] = s.readTimeline(ids[i]) })
	for i, failure := range failures {
		if failure != nil {
			list[i], err = nil, errors.Join(err, failure)
		}
	}
	list = slices.DeleteFunc(list, func(session *Session) bool { return session == nil || session.IsBlank() })
	slices.SortFunc(list, func(a, b *Session) int { return b.Active.Compare(a.Active) })
	return list, err
}

// Load reads a session with its changes.
func (s Store) Load(id string) (*Session, error) {
	if info, err := os.Stat(s.folderOf(id)); err != nil || !info.IsDir() || s.folderOf(id) == s.JournalDir {
		return nil, fmt.Errorf("session %s: %w", id, ErrNotFound)
	}
	session, err := s.readTimeline(id)
	if err != nil {
		return nil, err
	}
	return session, s.Complete(session)
}

// Complete reads the changes of a session of [Store.List].
func (s Store) Complete(session *Session) error { return s.Completer()(session) }

// Completer returns [Store.Complete] for many sessions. What they share is read only once.
func (s Store) Completer() func(*Session) error {
	recreated := sync.OnceValues(s.readRecreations)
	return func(session *Session) (err error) {
		if session.History.Recreated, err = recreated(); err != nil {
			return err
		}
		return session.ReadChanges()
	}
}

// ReadChanges completes a session of [Store.List], as far as is needed to sum it up.
func (s *Session) ReadChanges() error {
	damaged, err := s.eachChange(s.History.Add)
	s.Damaged += damaged
	s.noteCuts()
	s.notePowerCut()
	return err
}

// eachChange reads the log of changes. A command whose entry another has replaced goes by the id of that one.
func (s *Session) eachChange(visit func(*history.Entry)) (damaged int, err error) {
	return readChanges(s.dir, func(line *history.Entry) {
		if c := s.byID[line.Command]; c != nil {
			line.Command = c.ID
		}
		visit(line)
	})
}

// Clear deletes every session. One that is running goes on afresh.
func (s Store) Clear() error {
	ids, err := s.IDs()
	if len(ids) == 0 {
		return err
	}
	unlock, err := s.lock(durable.Exclusive)
	if err != nil {
		return err
	}
	defer unlock()
	// Each goes in one step, so that a recorder never adds to half of a folder.
	bin := filepath.Join(s.JournalDir, ".cleared")
	err = errors.Join(os.RemoveAll(bin), os.Mkdir(bin, 0o700))
	for _, id := range ids {
		err = errors.Join(err, os.Rename(s.folderOf(id), filepath.Join(bin, id)))
	}
	return errors.Join(err, os.RemoveAll(bin), s.ResetUsage())
}

// Undos is [Store.List] for the sessions that are undos and redos. Of the others it reads only the start.
func (s Store) Undos() (undos []*Session) {
	ids, _ := s.IDs() // What cannot be read is named by List, and undid nothing that is known.
	for _, id := range ids {
		first, _ := store.FirstLine[event](filepath.Join(s.folderOf(id), commandsLog))
		if first.Header == nil || first.Header.Undo == nil {
			continue
		}
		if session, err := s.readTimeline(id); err == nil {
			undos = append(undos, session)
		}
	}
	slices.SortFunc(undos, func(a, b *Session) int { return b.Active.Compare(a.Active) })
	return undos
}

// None returns a session that has done nothing, for an undo that has only checkpoints to go by.
func (s Store) None() *Session { return &Session{dir: s.folderOf(".none")} }
