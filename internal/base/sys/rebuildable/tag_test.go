package rebuildable

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
)

func TestATagDoesNotMakeACacheOfWhatWasThereBefore(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	write := func(name, content string) { err = errors.Join(err, os.WriteFile(dir+"/"+name, []byte(content), 0o600)) }
	write("old", "")
	time.Sleep(signSlack + 50*time.Millisecond)
	write("CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55")
	write("new", "")
	if err != nil {
		t.Fatal(err)
	}
	if info, _ := disk.Stat(dir); info.Born == 0 {
		t.Skip("this file system does not say when a file was made")
	}
	isOutput := In(dir, func(name string) bool { return Holds(dir, name) })
	for name, want := range map[string]bool{"old": false, "new": true, "yet to be made": true} {
		if got := isOutput(name); got != want {
			t.Errorf("%s is output: %v", name, got)
		}
	}
}
