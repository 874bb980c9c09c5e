package files

import (
	"io"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
)

// SQLiteCompanions end the names of the files that a SQLite database has beside it.
var SQLiteCompanions = []string{"-wal", "-shm", "-journal"}

// DatabaseOf returns the main file of the database that a path may be a part of.
func DatabaseOf(path string) string {
	for _, suffix := range SQLiteCompanions {
		if main, isCompanion := strings.CutSuffix(path, suffix); isCompanion {
			return main
		}
	}
	return path
}

// IsSQLite reports whether a file starts as a SQLite database does.
func IsSQLite(path string) bool {
	const magic = "SQLite format 3\x00"
	f, err := disk.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start := make([]byte, len(magic))
	_, err = io.ReadFull(f, start)
	return err == nil && string(start) == magic
}
