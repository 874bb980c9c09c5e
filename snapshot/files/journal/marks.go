package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
)

// This file has what those who read a session leave in its folder. None of it is needed for an undo.

// The files.
const (
	// ReviewedFile has the size that the log of commands had when a person last reviewed the session.
	ReviewedFile = "reviewed"
	// SummaryFile spares a list of sessions the reading of each.
	SummaryFile = "summary.json"
)

// progressOf changes with each command of a session.
func (s Store) progressOf(id string) string {
	info, _ := disk.Stat(filepath.Join(s.folderOf(id), commandsLog)) // It may have written nothing.
	return strconv.FormatInt(info.Size, 10)
}

// MarkReviewed says that a person has seen a session, as far as it had got when it was read.
func (s Store) MarkReviewed(session *Session) error {
	err := os.WriteFile(filepath.Join(session.dir, ReviewedFile), []byte(session.progress), 0o600)
	if durable.IsUnwritable(err) || durable.IsFull(err) {
		return nil
	}
	return err
}

// IsReviewed reports whether a person has seen all of a session.
func (s Store) IsReviewed(id string) bool {
	seen, err := os.ReadFile(filepath.Join(s.folderOf(id), ReviewedFile))
	return err == nil && string(seen) == s.progressOf(id)
}

// SummaryPath returns where the summary of a session is kept.
func (s Store) SummaryPath(id string) string { return filepath.Join(s.folderOf(id), SummaryFile) }

// SecretsPath returns where the digests of the secrets that a session has known are kept.
func (s Store) SecretsPath(id string) string { return filepath.Join(s.folderOf(id), "secrets.jsonl") }

// Fingerprint changes with all that is stored of a session.
func (s Store) Fingerprint(id string) string {
	var b strings.Builder
	entries, _ := os.ReadDir(s.folderOf(id)) // It may have just aged out.
	for _, e := range entries {
		if name := e.Name(); name == ReviewedFile || name == SummaryFile || name == writerLock {
			continue
		}
		if info, err := e.Info(); err == nil {
			fmt.Fprint(&b, e.Name(), " ", info.Size(), " ", info.ModTime().UnixNano(), " ")
		}
	}
	return IDOf(b.String())
}
