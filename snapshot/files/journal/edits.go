package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/gitobj"
	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// A text file that has been changed again can still have one change taken out of it, if the two
// are to other lines. That needs the file as the first change left it.

const (
	// LargestText is the size of the largest file that is merged.
	LargestText = 256 << 10
	// mostEdits is how many files one look may find edited. More are a tool's work, such as a checkout.
	mostEdits = 200
)

func IsText(content []byte) bool { return bytes.IndexByte(content, 0) < 0 && utf8.Valid(content) }

func MayBeMerged(path string, s files.State) bool {
	return s.Kind == disk.File && s.Size <= LargestText && s.Names <= 1 && !strings.Contains(path, "/.git/")
}

// keepEdits copies the text files that have been edited, as they were left. The gate never sees
// someone else's later change, so it could not save them then.
func (r *Recorder) keepEdits(looks []look) error {
	var edited []*look
	for i := range looks {
		l := &looks[i]
		isWritten := l.state.Modified != l.call.atCall.Modified || l.state.Identity != l.call.atCall.Identity
		if l.isFinal && l.isEdit && isWritten && l.state.Size > 0 && MayBeMerged(l.path, l.state) {
			edited = append(edited, l)
		}
	}
	if len(edited) > mostEdits || r.isUndo {
		return nil
	}
	for _, l := range edited {
		// What cannot be read, or has been changed already, just cannot be merged around.
		if content, err := ReadFile(l.path, l.state); err == nil && IsText(content) {
			if l.kept, err = r.keepContent(content); err != nil {
				return err
			}
		}
	}
	return nil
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
	s.count++
	kept := copied{name: fmt.Sprint(r.name, "-", s.count), sum: gitobj.Sum(gitobj.Blob, content).String()}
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
	if now, failure := disk.Stat(path); err != nil || failure != nil || now.Size != s.Size || now.Modified != s.Modified {
		return nil, errSuperseded
	}
	return content, nil
}

// MergeResult is a line of the log of files that hold only a session's own work, in a state that it never left.
type MergeResult struct {
	Path     files.Path `json:"path"`
	Size     int64      `json:"size"`
	Modified int64      `json:"mtime"`
}

func MergeResultOf(path string, s files.State) MergeResult {
	return MergeResult{files.Path(path), s.Size, s.Modified}
}

// MergeResults returns those that undos of the session have left.
func (s *Session) MergeResults() (results map[MergeResult]bool, err error) {
	results = map[MergeResult]bool{}
	for _, member := range s.Members() {
		// Without its line, a file is taken for someone else's work, and is left alone.
		_, failure := store.ReadLog(filepath.Join(member.dir, mergedLog), func(r *MergeResult) { results[*r] = true })
		err = errors.Join(err, failure)
	}
	return results, err
}

// NoteMergeResults lets a later undo of the session know what this one's merges leave.
func (s *Session) NoteMergeResults(results []MergeResult) (err error) {
	if len(results) == 0 {
		return nil
	}
	for _, member := range s.Members() {
		err = errors.Join(err, store.AddToLog(filepath.Join(member.dir, mergedLog), results...))
	}
	return err
}
