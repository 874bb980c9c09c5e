package journal

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/durable"
	"github.com/hermes-sh/hermes-sh/snapshot/files/history"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// The files of a session's folder.
const (
	commandsLog = "commands.jsonl"
	changesLog  = "changes.jsonl"
	// packedLog says under which name each staged copy was packed.
	packedLog    = "packed.jsonl"
	recreatedLog = "rebirths.jsonl"
	// droppedLog names the copies that were freed on purpose.
	droppedLog = "dropped.jsonl"
	mergedLog  = "merged.jsonl"
	stagedDir  = "staged"
	pagesDir   = "pages"
	writerLock = "writing"
)

// partPrefix starts the name of an earlier part of the log of changes. Its time follows.
const partPrefix = "changes-"

// readChanges reads all the parts of a session's log of changes, in order.
func readChanges(dir string, visit func(*history.Entry)) (damaged int, err error) {
	return readSomeChanges(dir, nil, visit)
}

func readSomeChanges(dir string, isWanted func(line []byte) bool, visit func(*history.Entry)) (damaged int, err error) {
	entries, err := os.ReadDir(dir)
	var parts []string
	for _, e := range entries {
		// For a moment a part exists both plain and compressed, and the plain one comes first.
		if strings.HasPrefix(e.Name(), partPrefix) && !slices.Contains(parts, strings.TrimSuffix(e.Name(), ".gz")) {
			parts = append(parts, e.Name())
		}
	}
	for _, part := range append(parts, changesLog) {
		n, failure := store.SearchLog(filepath.Join(dir, part), isWanted, visit)
		damaged += n
		err = errors.Join(err, failure)
	}
	return damaged, err
}

// compressAbove is the size from which a log of changes is worth compressing.
const compressAbove = 1 << 20

// compressChanges makes a compressed part of a large log, unless a recorder has it open.
func compressChanges(dir string) error {
	log := filepath.Join(dir, changesLog)
	if info, err := os.Stat(log); err != nil || info.Size() < compressAbove {
		return nil
	}
	unlock, lockErr := durable.Lock(filepath.Join(dir, writerLock), durable.IfFree)
	if lockErr != nil {
		return nil
	}
	part := filepath.Join(dir, fmt.Sprintf("%s%d.jsonl", partPrefix, time.Now().UnixNano()))
	err := os.Rename(log, part)
	unlock()
	if err != nil {
		return err
	}
	plain, err := os.Open(part)
	if err != nil {
		return err
	}
	defer plain.Close()
	var packed bytes.Buffer
	z, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid.
	_, err = io.Copy(z, plain)
	if err = errors.Join(err, z.Close()); err != nil {
		return err
	}
	if err := durable.WriteFile(part+".gz", dir, packed.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Remove(part)
}
