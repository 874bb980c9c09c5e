package classify_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/classify"
)

// foldingDisk is the real disk beneath a folder, as a file system that ignores case shows it.
type foldingDisk struct {
	classify.OSDisk
	root string
}

func (d foldingDisk) Lstat(path string) (fs.FileInfo, error) {
	return os.Lstat(d.root + strings.ToLower(path))
}

func TestFileSystemThatIgnoresCase(t *testing.T) {
	root := t.TempDir()
	for _, dir := range []string{"/usr", "/data/dev/.hermes/sh"} {
		if err := os.MkdirAll(root+dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	in := classify.Surroundings{Dir: "/", Home: "/data/dev", Guarded: []string{"/data/dev/.hermes/sh"}, Disk: foldingDisk{root: root}}
	for text, want := range map[string]classify.RuleID{
		"RM -rf /USR": "fs.wipe", "rm -rf /Data/DEV": "fs.wipe", "date > /data/dev/.HERMES/sh/x": "guard.own-files",
	} {
		if found := classify.Classify(text, in).Findings; len(found) == 0 || found[0].Rule != want {
			t.Errorf("%q: got %v, want %s", text, found, want)
		}
	}
	if got := verdict(classify.Classify("rm -rf /USR", sample())); got != "ask" {
		t.Errorf("where case matters, /USR is not /usr: got %s", got)
	}
}
