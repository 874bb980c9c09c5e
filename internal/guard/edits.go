package guard

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file records an agent's own file tools where no gate sees them. Its hook is called before and after each.

// editNote returns the file that has the paths of a call between the two.
func (g *Guard) editNote(from caller.Caller, text string) string {
	return agents.NoteFile(g.Loader.Home, "edit-"+journal.IDOf(from.Session+text))
}

// beforeEdit has the journal record the paths that an allowed call names. It reports whether that has them all.
func (g *Guard) beforeEdit(m assessed) (isRecorded bool) {
	if !m.Caller.CallsAfterEdits || m.Caller.Watched || m.Caller.Session == "" || m.id == "" || m.Tool.Name == "" || m.Tool.MCP {
		return false
	}
	if !m.Config.Checkpoints.Enabled || m.Result.UnknownChanges || len(m.Result.Changes) == 0 {
		return false
	}
	recorder := g.Journal().Record(m.Caller.Session, g.headerOf(m.Caller, m.At))
	actor := journal.Actor{Command: m.id, Thread: m.Caller.AgentProcess}
	var err error
	for _, change := range m.Result.Changes {
		for _, path := range withMissingFolders(change.Path) {
			info, statErr := disk.Stat(path)
			err = errors.Join(err, statErr, recorder.Foresee(actor, journal.Place{Path: path, Info: info}, func(string) bool { return false }))
		}
	}
	unfinished, closeErr := recorder.Close(true)
	note, jsonErr := json.Marshal(pathsToStore(unfinished))
	// After a failure the call counts as unwatched, and its checkpoint stands in.
	return errors.Join(err, closeErr, jsonErr, durable.Replace(g.editNote(m.Caller, m.Text), note)) == nil
}

// withMissingFolders returns a path, after the folders that must be made for it.
func withMissingFolders(path string) []string {
	if _, err := os.Lstat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) {
		return append(withMissingFolders(filepath.Dir(path)), path)
	}
	return []string{path}
}

func pathsToStore(paths []string) (stored []files.Path) {
	for _, path := range paths {
		stored = append(stored, files.Path(path))
	}
	return stored
}

// AfterEdit records how a call to a file tool has left its paths.
func (g *Guard) AfterEdit(s Situation, text string) error {
	file := g.editNote(s.Caller, text)
	note, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var paths []files.Path
	if err = errors.Join(err, json.Unmarshal(note, &paths), os.Remove(file)); err != nil {
		return err
	}
	recorder := g.Journal().Record(s.Caller.Session, g.headerOf(s.Caller, s.At))
	for _, path := range paths {
		recorder.Resume([]string{string(path)})
	}
	_, err = recorder.Close(false)
	return err
}

// EndAgentsSession writes down that an agent which is under no run has ended. It reports whether that had a session.
func (g *Guard) EndAgentsSession(s Situation) (hadOne bool, err error) {
	id := s.Caller.Session
	if !g.Journal().Has(id) {
		return false, nil
	}
	recorder := g.Journal().Record(id, g.headerOf(s.Caller, s.At))
	err = errors.Join(recorder.Begin(), recorder.Ended("", 0))
	_, closeErr := recorder.Close(false)
	session, loadErr := g.Journal().Load(id)
	if err = errors.Join(err, closeErr, loadErr); err != nil {
		return true, err
	}
	// The review says if the scan is gone.
	if err := checkpoint.In(g.Store()).EndScan(id, g.Journal().IsKnownWork(session)); !errors.Is(err, checkpoint.ErrScanIsGone) {
		return true, err
	}
	return true, nil
}
