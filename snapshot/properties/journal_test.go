package properties_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/keep"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
	"github.com/hermes-sh/hermes-sh/snapshot/undo"
)

// fixture is a folder of files and a recorder, which the test tells of its changes.
type fixture struct {
	*testing.T
	*journal.Recorder
	store journal.Store
	dir   string
}

func newFixture(t *testing.T) *fixture {
	root := project.Real(t.TempDir())
	f := &fixture{T: t, dir: root + "/files", store: journal.In(keep.Open(root+"/store", store.Limits{}))}
	f.must(os.Mkdir(f.dir, 0o755))
	f.Recorder = f.store.Record("night", journal.Header{})
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) write(name, content string) {
	f.must(os.WriteFile(f.dir+"/"+name, []byte(content), 0o644))
}

func (f *fixture) place(name string) journal.Place {
	info, err := disk.Stat(f.dir + "/" + name)
	f.must(err)
	return journal.Place{Path: f.dir + "/" + name, Info: info}
}

var actor = journal.Actor{Command: "one"}

func (f *fixture) remove(name string) {
	f.must(f.Delete(actor, f.place(name)))
	f.must(os.Remove(f.dir + "/" + name))
}

func (f *fixture) end() {
	_, err := f.Close(false)
	f.must(err)
}

// undo returns the session that it took back.
func (f *fixture) undo() *journal.Session {
	session, err := f.store.Load("night")
	f.must(err)
	plan, err := undo.Make(f.store.Store, undo.Request{Session: session})
	f.must(err)
	done, err := plan.Apply(project.Place{}, "undo")
	f.must(err)
	if len(plan.Lost)+len(plan.Conflicts)+len(done.Failed) > 0 {
		f.Fatal(plan.Lost, plan.Conflicts, done.Failed)
	}
	return session
}

func (f *fixture) expect(name, want string) {
	f.Helper()
	if got, err := os.ReadFile(f.dir + "/" + name); string(got) != want {
		f.Errorf("%s holds %q, want %q (%v)", name, got, want, err)
	}
}

// A delete is saved as a hard link. If it then fails, that is still the file in use.
func TestADeleteThatFailedSpoilsNoCopy(t *testing.T) {
	f := newFixture(t)
	f.write("a", "first")
	f.must(f.Delete(actor, f.place("a")))
	f.must(f.Truncate(actor, f.place("a")))
	f.write("a", "second version")
	f.end()
	f.undo()
	f.expect("a", "first")
}

func TestADamagedLineCostsOnlyItself(t *testing.T) {
	f := newFixture(t)
	f.write("a", "first")
	f.write("b", "second")
	f.remove("a")
	log, err := os.OpenFile(f.store.JournalDir+"/night/changes.jsonl", os.O_APPEND|os.O_WRONLY, 0)
	f.must(err)
	_, err = log.WriteString("\n\x00\x00 rot\n" + `{"op":"before","path":"/cut sh`)
	f.must(err)
	f.must(log.Close())
	f.remove("b")
	f.end()
	if damaged := f.undo().Damaged; damaged != 1 {
		t.Errorf("%d lines count as damaged; one that was cut short should not", damaged)
	}
	f.expect("a", "first")
	f.expect("b", "second")
}

func TestTidyingCompressesAndThenAgesOut(t *testing.T) {
	f := newFixture(t)
	name := func(i int) string { return fmt.Sprint(strings.Repeat("n", 200), i) }
	for i := range 1500 {
		f.write(name(i), "the same")
		f.remove(name(i))
	}
	f.end()
	before := f.store.Bytes()
	_, err := keep.Prune(f.store.Store)
	f.must(err)
	if parts, _ := filepath.Glob(f.store.JournalDir + "/night/changes*"); len(parts) != 1 || f.store.Bytes() > before/10 {
		t.Errorf("%d bytes became %d, in %v", before, f.store.Bytes(), parts)
	}
	f.undo()
	f.expect(name(1499), "the same")

	f.store.Retention = time.Nanosecond
	if done, err := keep.Prune(f.store.Store); err != nil || done.Sessions != 2 {
		t.Error(done, err)
	}
}

func TestANewerFormatIsNamed(t *testing.T) {
	f := newFixture(t)
	f.must(os.MkdirAll(f.store.JournalDir+"/later", 0o700))
	f.must(os.WriteFile(f.store.JournalDir+"/later/commands.jsonl", []byte(`{"v":99,"time":1}`), 0o600))
	if _, err := f.store.Load("later"); err == nil || !strings.Contains(err.Error(), "newer hermes-sh") {
		t.Error(err)
	}
}
