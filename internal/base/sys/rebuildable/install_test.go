package rebuildable

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
)

func TestWhichFilesCameAfterTheirInstall(t *testing.T) {
	const second = int64(time.Second)
	for name, c := range map[string]struct {
		record, folder, file int64
		want                 bool
	}{
		"unpacked with its folder":             {record: 103, folder: 100, file: 101},
		"with the time of its archive":         {record: 103, folder: 100, file: 1},
		"written just after the record":        {record: 103, folder: 100, file: 104, want: true},
		"patched before a later install":       {record: 900, folder: 100, file: 500, want: true},
		"of an install that is still going on": {record: 103, folder: 200, file: 201},
		"patched where no record is kept":      {folder: 100, file: 500, want: true},
		"where folders have no time of birth":  {file: 500},
	} {
		folder := disk.Info{Identity: disk.Identity{Born: c.folder * second}}
		if got := (Install{ended: c.record * second}).isAfter(disk.Info{Modified: c.file * second}, folder); got != c.want {
			t.Errorf("a file %s: got %v", name, got)
		}
	}
}

func TestAPatchIsKnownWithoutTheTimeOfItsInstall(t *testing.T) {
	modules := filepath.Join(t.TempDir(), "node_modules")
	now := time.Now()
	for name, c := range map[string]struct {
		manifest, code time.Time
		want           bool
	}{
		"copied":             {now.Add(-time.Hour), now.Add(-time.Hour), false},
		"patched-and-copied": {now.Add(-time.Hour), now.Add(-time.Minute), true},
		"patched-soon":       {now, now.Add(5 * time.Second), true},
	} {
		for file, modified := range map[string]time.Time{"package.json": c.manifest, "index.js": c.code} {
			path := filepath.Join(modules, name, file)
			err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644))
			if err = errors.Join(err, os.Chtimes(path, modified, modified)); err != nil {
				t.Fatal(err)
			}
		}
		if got := InstallIn(modules).IsPatched(filepath.Join(modules, name)); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
