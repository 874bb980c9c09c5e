package journal

import (
	"errors"
	"hash/maphash"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// mostEdits is for how many files one command's edits are kept. More are a tool's work, such as a checkout.
const mostEdits = 200

// keepEdits copies the text files that have been edited, as they were left. The gate never sees
// someone else's later change, so it could not save them then.
func (r *Recorder) keepEdits(looks []look) error {
	if r.isUndo {
		return nil
	}
	for i := range looks {
		l := &looks[i]
		if !l.findsEdit() || !r.countEdit(l.path) {
			continue
		}
		// What cannot be read, or has been changed already, just cannot be merged around.
		if content, err := ReadFile(l.path, l.state); err == nil && history.IsText(content) {
			if l.kept, err = r.keepContent(content); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *look) findsEdit() bool {
	isWritten := l.state.Modified != l.call.atCall.Modified || l.state.Identity != l.call.atCall.Identity
	return l.isFinal && l.isEdit && isWritten && l.state.Size > 0 && history.MayBeMerged(l.path, l.state)
}

// countEdit reports whether a path is among the first [mostEdits] that its command has edited.
func (r *Recorder) countEdit(path string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := maphash.String(r.seed, path)
	command := r.seen[key].command
	if edited := r.edited[command]; len(edited) < mostEdits && !slices.Contains(edited, key) {
		r.edited[command] = append(edited, key)
	}
	return slices.Contains(r.edited[command], key)
}

// keepContent makes no copy if there is no room for it.
func (r *Recorder) keepContent(content []byte) (copied, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := &r.staging
	space := store.SpaceOf(disk.Info{Size: int64(len(content))})
	if r.changes == nil || r.openStaging() != nil || s.usage.Bytes+space > r.store.MaxBytes/4*3 {
		return copied{}, nil
	}
	kept := copied{name: r.newCopyName(), sum: gitobj.Sum(gitobj.Blob, content).String()}
	if err := os.WriteFile(r.stagedPath(kept.name), content, 0o600); err != nil {
		return copied{}, os.RemoveAll(r.stagedPath(kept.name))
	}
	s.usage.Add(space)
	s.added.Add(space)
	return kept, nil
}

var errSuperseded = errors.New("it has been changed since, and that version was not kept")

// ReadFile returns the content of a file that is in some state.
func ReadFile(path string, s files.State) ([]byte, error) {
	f, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content := make([]byte, s.Size)
	_, err = io.ReadFull(f, content)
	now, failure := disk.Stat(path)
	if err != nil || failure != nil || now.Size != s.Size || now.Modified != s.Modified {
		return nil, errSuperseded
	}
	return content, nil
}

// MergeResults returns those that undos of the session have left.
func (s *Session) MergeResults() (results map[history.MergeResult]bool, err error) {
	results = map[history.MergeResult]bool{}
	for _, member := range s.Members() {
		// Without its line, a file is taken for someone else's work, and is left alone.
		_, failure := store.ReadLog(filepath.Join(member.dir, mergedLog), func(r *history.MergeResult) {
			results[*r] = true
		})
		err = errors.Join(err, failure)
	}
	return results, err
}

// NoteMergeResults lets a later undo of the session know what this one's merges leave.
func (s *Session) NoteMergeResults(results []history.MergeResult) (err error) {
	if len(results) == 0 {
		return nil
	}
	for _, member := range s.Members() {
		err = errors.Join(err, store.AddToLog(filepath.Join(member.dir, mergedLog), results...))
	}
	return err
}
