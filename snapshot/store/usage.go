package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
)

// Measuring the journal takes as long as it is large. So tidying writes down what it has measured,
// and each recorder adds a line for what it has added since.
const usageLog = "usage.jsonl"

// Usage is the space that a store takes, and how much of it waits to be packed.
type Usage struct {
	Bytes       int64 `json:"bytes"`
	StagedBytes int64 `json:"staged_bytes,omitempty"`
	StagedFiles int   `json:"staged_files,omitempty"`
}

// SpaceOf returns the space that a copy of a file takes.
func SpaceOf(info disk.Info) int64 {
	if info.IsSparse() {
		return info.Used
	}
	return (info.Size + disk.BlockSize - 1) / disk.BlockSize * disk.BlockSize
}

// Add counts a new copy.
func (u *Usage) Add(space int64) {
	u.Bytes += space
	u.StagedBytes += space
	u.StagedFiles++
}

// SpaceIn counts what it can see. Files come and go meanwhile.
func SpaceIn(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		info, err := disk.StatAt(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW)
		if err == nil && info.Kind == disk.File {
			bytes += SpaceOf(info)
		}
		return nil
	})
	return bytes
}

// JournalBytes measures the space that the sessions' folders take.
func (s Store) JournalBytes() int64 { return SpaceIn(s.JournalDir) }

// Bytes measures the space that the whole store takes.
func (s Store) Bytes() int64 { return s.ContentBytes() + s.JournalBytes() }

// Usage is a quick estimate of the whole store's.
func (s Store) Usage() Usage {
	u := s.JournalUsage()
	u.Bytes += s.ContentBytes()
	return u
}

// JournalUsage returns what has been written down. A recorder that is running, or was killed, is not in that.
func (s Store) JournalUsage() (total Usage) {
	lines := 0
	damaged, err := ReadLog(filepath.Join(s.JournalDir, usageLog), func(u *Usage) {
		lines++
		total = Usage{total.Bytes + u.Bytes, total.StagedBytes + u.StagedBytes, total.StagedFiles + u.StagedFiles}
	})
	if lines > 0 && damaged == 0 && err == nil {
		return total
	}
	total = Usage{Bytes: s.JournalBytes()}
	_ = s.WriteUsage(total) // Otherwise the next recorder measures again.
	return total
}

// ResetUsage has the journal measured afresh when that is next needed.
func (s Store) ResetUsage() error {
	if err := os.Remove(filepath.Join(s.JournalDir, usageLog)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// WriteUsage starts the log afresh.
func (s Store) WriteUsage(u Usage) error {
	if err := s.ResetUsage(); err != nil {
		return err
	}
	return s.AddUsage(u)
}

// AddUsage writes down what a recorder has added.
func (s Store) AddUsage(u Usage) error {
	log, err := OpenLog[Usage](filepath.Join(s.JournalDir, usageLog))
	if err != nil {
		return err
	}
	return errors.Join(log.Add(u), log.File.Close())
}
