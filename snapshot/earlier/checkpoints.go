package earlier

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// migrateCheckpoints puts in the journal what only the checkpoints said of undos.
func migrateCheckpoints(s store.Store) error {
	mark := s.Path("store", migratedMark)
	if !s.Exists() || exists(mark) {
		return nil
	}
	if err := recordFirstUndos(s); err != nil {
		return err
	}
	if err := recordMarks(s); err != nil {
		return err
	}
	// In a store that cannot be written, the next call only finds again that there is nothing to do.
	if err := os.WriteFile(mark, nil, 0o600); !durable.IsUnwritable(err) && !durable.IsFull(err) {
		return err
	}
	return nil
}

// recordFirstUndos is for those of the first release, which left only a checkpoint of what they replaced.
func recordFirstUndos(s store.Store) error {
	isRecorded := map[string]bool{}
	for _, undo := range journal.In(s).Undos() {
		isRecorded[undo.Undo.Replaced] = true
		for _, c := range undo.Commands {
			isRecorded[c.Checkpoint] = true
		}
	}
	s.Warn = nil // Whoever reads the checkpoints next is told of damage.
	all, err := checkpoint.In(s).All()
	for _, c := range all {
		step := c.Steps[0]
		isTakenBack := c.Inactive || exists(s.Path("store", "marks", c.ID+inactiveMark))
		if step.Cause == checkpoint.BeforeCommand || step.NamesItsUndo() || isRecorded[c.ID] || isTakenBack {
			continue
		}
		undo := journal.Undo{IsRollback: step.Cause == checkpoint.BeforeRollback, Checkpoints: step.TookBack(), Replaced: c.ID}
		command := restOfUndo(c.ID)
		command.Text, command.Dir, command.Project = "hermes-sh "+step.Command, files.Path(step.Dir), files.Path(c.Project)
		header := journal.Header{Project: files.Path(c.Project), Undo: &undo}
		err = errors.Join(err, writeUndo(s, journal.IDOf(c.ID), step.Time, pastUndo{header, command, journal.Outcome{Made: 1}}))
	}
	return err
}

// An empty file in the folder of marks said that a checkpoint was undone, or was that of a rollback which had not ended.
const (
	inactiveMark   = ".inactive"
	unfinishedMark = ".unfinished"
)

// recordMarks writes one undo that changed nothing, and that took back the checkpoints which are marked.
func recordMarks(s store.Store) error {
	entries, _ := os.ReadDir(s.Path("store", "marks")) // Most stores have no such folder.
	var undo journal.Undo
	var marks []string
	for _, e := range entries {
		id, isInactive := strings.CutSuffix(e.Name(), inactiveMark)
		if isInactive = isInactive && !strings.HasPrefix(id, "scan-"); isInactive {
			undo.Checkpoints = append(undo.Checkpoints, id)
		}
		if isInactive || strings.HasSuffix(e.Name(), unfinishedMark) {
			marks = append(marks, s.Path("store", "marks", e.Name()))
		}
	}
	if len(marks) == 0 {
		return nil
	}
	err := writeUndo(s, journal.NewID(), time.Now(), pastUndo{Header: journal.Header{Undo: &undo}})
	for _, mark := range marks {
		if err == nil {
			err = os.RemoveAll(mark)
		}
	}
	return err
}

// pastUndo is all that is known of an undo.
type pastUndo struct {
	Header  journal.Header
	Command *journal.Command
	Outcome journal.Outcome
}

// writeUndo makes the log of an undo that was made at some time, unless that is there.
func writeUndo(s store.Store, id string, at time.Time, u pastUndo) error {
	dir := filepath.Join(s.JournalDir, id)
	log := filepath.Join(dir, commandsLog)
	if exists(log) {
		return nil
	}
	events := []event{{Version: 3, Header: &u.Header}, {Command: u.Command}, {Outcome: &u.Outcome}}
	var text []byte
	for _, e := range events {
		e.Time = at.UnixNano()
		object, err := json.Marshal(e)
		if err != nil {
			return err
		}
		text = store.AppendChecked(append(text, '\n'), object)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := durable.WriteFile(log, dir, text, 0o600); err != nil {
		return err
	}
	return os.Chtimes(log, time.Time{}, at)
}

// event is a line of such a log.
type event struct {
	Version int              `json:"v,omitempty"`
	Time    int64            `json:"time"`
	Header  *journal.Header  `json:"session,omitempty"`
	Command *journal.Command `json:"command,omitempty"`
	Outcome *journal.Outcome `json:"outcome,omitempty"`
}
