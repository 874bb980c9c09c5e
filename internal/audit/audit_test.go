package audit_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/audit"
)

func TestConcurrentWritersAcrossRotations(t *testing.T) {
	log := audit.Log{Path: t.TempDir() + "/audit.jsonl", MaxBytes: 500 << 10}
	var wg sync.WaitGroup
	for writer := range 20 {
		wg.Go(func() {
			for i := range 10 {
				if err := log.Append(audit.Record{Session: fmt.Sprint(writer, "/", i), Command: strings.Repeat("x", 10<<10)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	var records []audit.Record
	reader, err := log.Read(func(r audit.Record) { records = append(records, r) })
	reader.Close()
	parts, _ := filepath.Glob(log.Path + ".[0-9]")
	inOrder := slices.IsSortedFunc(records, func(a, b audit.Record) int { return a.Time.Compare(b.Time) })
	if err != nil || len(records) != 200 || reader.Torn > 0 || len(parts) < 3 || !inOrder {
		t.Errorf("%v; %d records, %d torn, %d older parts, in order: %v", err, len(records), reader.Torn, len(parts), inOrder)
	}
}
