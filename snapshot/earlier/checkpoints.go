package earlier

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// An empty file in the folder of marks said that a checkpoint was undone,
// or was that of a rollback which had not ended.
const (
	inactiveMark   = ".inactive"
	unfinishedMark = ".unfinished"
)

// migrateCheckpoints puts in the journal what only the checkpoints said of undos.
func migrateCheckpoints(s store.Store) error {
	marks, undone := readMarks(s)
	if len(marks) == 0 {
		return nil
	}
	if err := recordFirstUndos(s, undone); err != nil {
		return err
	}
	// One undo that changed nothing stands for all the marks.
	header := journal.Header{Undo: &journal.Undo{Checkpoints: undone}}
	err := writeUndo(s, journal.NewID(), time.Now(), event{Header: &header}, event{Outcome: &journal.Outcome{}})
	for _, mark := range marks {
		if err == nil {
			err = os.RemoveAll(mark)
		}
	}
	return err
}

// readMarks returns their paths, and the ids of the checkpoints that were undone.
func readMarks(s store.Store) (marks, undone []string) {
	entries, _ := os.ReadDir(s.Path("store", "marks")) // Most stores have no such folder.
	for _, e := range entries {
		id, isUndone := strings.CutSuffix(e.Name(), inactiveMark)
		if strings.HasPrefix(id, "scan-") || !isUndone && !strings.HasSuffix(id, unfinishedMark) {
			continue
		}
		marks = append(marks, s.Path("store", "marks", e.Name()))
		if isUndone {
			undone = append(undone, id)
		}
	}
	return marks, undone
}

// recordFirstUndos is for those of the first release, which left only a checkpoint of what they replaced.
func recordFirstUndos(s store.Store, undone []string) error {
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
		if step.Cause == checkpoint.BeforeCommand || isRecorded[c.ID] || c.Inactive || slices.Contains(undone, c.ID) {
			continue
		}
		undo := journal.Undo{
			IsRollback:  step.Cause == checkpoint.BeforeRollback,
			Checkpoints: step.TookBack(),
			Replaced:    c.ID,
		}
		header := journal.Header{Project: files.Path(c.Project), Undo: &undo}
		command := restOfUndo(c.ID)
		command.Text, command.Dir, command.Project = "hermes-sh "+step.Command, files.Path(step.Dir), header.Project
		events := []event{{Header: &header}, {Command: command}, {Outcome: &journal.Outcome{Made: 1}}}
		err = errors.Join(err, writeUndo(s, journal.NewID(), step.Time, events...))
	}
	return err
}

// event is a line of an undo's log of commands.
type event struct {
	Version int              `json:"v,omitempty"`
	Time    int64            `json:"time"`
	Header  *journal.Header  `json:"session,omitempty"`
	Command *journal.Command `json:"command,omitempty"`
	Outcome *journal.Outcome `json:"outcome,omitempty"`
}

// writeUndo makes the whole log of an undo that was made at some time.
func writeUndo(s store.Store, id string, at time.Time, events ...event) error {
	events[0].Version = 3
	var text []byte
	for _, e := range events {
		e.Time = at.UnixNano()
		object, err := json.Marshal(e)
		if err != nil {
			return err
		}
		text = store.AppendChecked(append(text, '\n'), object)
	}
	dir := filepath.Join(s.JournalDir, id)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	log := filepath.Join(dir, commandsLog)
	if err := durable.WriteFile(log, dir, text, 0o600); err != nil {
		return err
	}
	return os.Chtimes(log, time.Time{}, at)
}
