package store_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

type entry struct {
	Text string `json:"text"`
}

// logOf returns the path and the bytes of a log with these texts.
func logOf(t *testing.T, texts ...string) (string, []byte) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log.jsonl")
	for _, text := range texts {
		must(t, store.AddToLog(path, entry{text}))
	}
	data, err := os.ReadFile(path)
	must(t, err)
	return path, data
}

func read(t *testing.T, path string) (texts []string, damaged int) {
	t.Helper()
	damaged, err := store.ReadLog(path, func(e *entry) { texts = append(texts, e.Text) })
	must(t, err)
	return texts, damaged
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAChangedLineIsCountedAndCostsNoOther(t *testing.T) {
	path, data := logOf(t, "first", "second", "third")
	must(t, os.WriteFile(path, bytes.Replace(data, []byte("second"), []byte("secund"), 1), 0o600))
	if texts, damaged := read(t, path); damaged != 1 || !slices.Equal(texts, []string{"first", "third"}) {
		t.Errorf("read %q, with %d damaged", texts, damaged)
	}
}

func TestALineThatACrashCutShortDoesNotRunIntoTheNext(t *testing.T) {
	path, data := logOf(t, "first", "second")
	for end := bytes.LastIndexByte(data, '\n'); end < len(data); end++ {
		must(t, os.WriteFile(path, data[:end], 0o600))
		must(t, store.AddToLog(path, entry{"third"}))
		if texts, damaged := read(t, path); damaged != 0 || !slices.Equal(texts, []string{"first", "third"}) {
			t.Errorf("after %q: read %q, with %d damaged", data[:end], texts, damaged)
		}
	}
}

func TestTheFirstFormatNeedsNoChecksum(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log.jsonl")
	must(t, os.WriteFile(path, []byte(`{"text":"old"}`), 0o600))
	if texts, damaged := read(t, path); damaged != 0 || !slices.Equal(texts, []string{"old"}) {
		t.Errorf("read %q, with %d damaged", texts, damaged)
	}
}
