// Package earlier has what is known of the formats of earlier releases.
//
// [Migrate] brings their sessions and checkpoints up to date, once, and only by adding to the logs.
// [TakeIn] is for the whole
// stores that they set aside. Package wholedump restores the databases that they saved.
package earlier

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// migratedMark is an empty file in the folder of a session of format 1, once that is up to date.
const migratedMark = "migrated"

const commandsLog = "commands.jsonl"

// Migrate must be called before a store's sessions are read. It writes nothing where all are up to date.
// It can be stopped at any point, and called again.
func Migrate(s store.Store) error {
	ids, err := journal.In(s).IDs()
	for _, id := range ids {
		if failure := migrateSession(s, filepath.Join(s.JournalDir, id)); failure != nil {
			err = errors.Join(err, fmt.Errorf("session %s cannot be brought up to date: %w", id, failure))
		}
	}
	if err != nil {
		return err
	}
	if err := migrateCheckpoints(s); err != nil {
		return fmt.Errorf("the checkpoints cannot be brought up to date: %w", err)
	}
	return nil
}

// line is an event or a change, as far as it is read or written here.
type line struct {
	Version int   `json:"v,omitempty"`
	Time    int64 `json:"time"`
	Session *struct {
		Undo *struct {
			// Saved is a checkpoint of some of what an undo of format 1 replaced.
			Saved string `json:"saved"`
		} `json:"undo"`
	} `json:"session,omitempty"`
	Command *journal.Command `json:"command,omitempty"`
	Outcome *journal.Outcome `json:"outcome,omitempty"`
	Op      string           `json:"op,omitempty"`
}

// namedCopy is a line of any log that names a copy of a file.
type namedCopy struct {
	Copy string `json:"copy"`
	Blob string `json:"blob,omitempty"`
}

func migrateSession(s store.Store, dir string) error {
	first, _ := store.FirstLine[line](filepath.Join(dir, commandsLog)) // One that is damaged is left as it is.
	if first.Version == 1 {
		if err := migrateContent(s, dir); err != nil {
			return err
		}
	}
	if first.Version > 2 || first.Session == nil || first.Session.Undo == nil {
		return nil
	}
	return migrateUndo(dir, first.Session.Undo.Saved)
}

// migrateUndo is for one of format 1 or 2. That did not say what it had left, and was half done while an empty
// file was beside its folder.
func migrateUndo(dir, saved string) error {
	hasOutcome := false
	_, err := store.ReadLog(filepath.Join(dir, commandsLog), func(l *line) {
		hasOutcome = hasOutcome || l.Outcome != nil
	})
	unfinished := dir + ".unfinished"
	if hasOutcome || err != nil {
		return err
	}
	var added []line
	if saved != "" {
		added = append(added, line{Command: restOfUndo(saved)})
	}
	outcome := journal.Outcome{Made: 1, HasFailed: exists(unfinished), CanGoOn: exists(unfinished)}
	if err := addKeepingTime(dir, commandsLog, append(added, line{Outcome: &outcome})...); err != nil {
		return err
	}
	return os.RemoveAll(unfinished)
}

// restOfUndo stands for those changes of an undo that only a checkpoint has.
func restOfUndo(checkpoint string) *journal.Command {
	return &journal.Command{ID: checkpoint, Text: "(the rest of the undo)", Unwatched: true, Checkpoint: checkpoint}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// migrateContent is for a session of format 1. That had packs of its own, kept no list of the copies that gave way,
// and did not note a recorder's end.
func migrateContent(s store.Store, dir string) error {
	logs, _ := fs.Glob(os.DirFS(dir), "changes*") // The pattern is sound.
	mark := filepath.Join(dir, migratedMark)
	if exists(mark) || len(logs) == 0 {
		return nil
	}
	err := s.WithContent(durable.Exclusive, func(db *gitobj.DB) error {
		if err := salvageAll(db, filepath.Join(dir, "packs")); err != nil {
			return err
		}
		dropped, err := missingCopies(db, dir, logs)
		if err != nil {
			return err
		}
		return errors.Join(
			store.AddToLog(filepath.Join(dir, "dropped.jsonl"), dropped...),
			addKeepingTime(dir, "changes.jsonl", line{Op: "closed"}),
			os.RemoveAll(filepath.Join(dir, "packs")),
			s.ResetUsage())
	})
	if err != nil {
		return err
	}
	return os.WriteFile(mark, nil, 0o600)
}

// missingCopies lists those of a session that are neither staged nor in the store.
func missingCopies(db *gitobj.DB, dir string, logs []string) (missing []namedCopy, err error) {
	isPacked := map[string]bool{}
	_, err = store.ReadLog(filepath.Join(dir, "packed.jsonl"), func(packed *namedCopy) {
		id, err := gitobj.ParseID(packed.Blob)
		isPacked[packed.Copy] = err == nil && db.Has(id)
	})
	for _, log := range logs {
		_, failure := store.ReadLog(filepath.Join(dir, log), func(change *namedCopy) {
			if change.Copy == "" || isPacked[change.Copy] {
				return
			}
			if _, statErr := os.Lstat(filepath.Join(dir, "staged", change.Copy)); statErr != nil {
				missing = append(missing, *change)
			}
		})
		err = errors.Join(err, failure)
	}
	return missing, err
}

// addKeepingTime adds to a session's log without making the session any younger.
func addKeepingTime(dir, name string, lines ...line) error {
	log := filepath.Join(dir, name)
	info, err := os.Stat(log)
	if errors.Is(err, fs.ErrNotExist) {
		info, err = os.Stat(filepath.Join(dir, commandsLog))
	}
	if err != nil {
		return err
	}
	for i := range lines {
		lines[i].Time = info.ModTime().UnixNano()
	}
	return errors.Join(store.AddToLog(log, lines...), os.Chtimes(log, time.Time{}, info.ModTime()))
}

// salvageAll adds what can be read of the packs in a folder, if there is such a folder.
func salvageAll(db *gitobj.DB, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var packs []string
	for _, e := range entries {
		if name, isPack := strings.CutSuffix(e.Name(), ".pack"); isPack {
			packs = append(packs, filepath.Join(dir, name))
		}
	}
	return store.Salvage(db, packs)
}
