package snapshot_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/snapshot"
)

func (w *world) stat(name string) disk.Info {
	w.Helper()
	info, err := disk.Stat(w.path(name))
	w.must(err)
	return info
}

func TestWhatComesBackIsWhatWent(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.write("a", "old")
	w.write("d/x", "linked")
	w.write("d/sparse", "start")
	then := time.Unix(1_000_000_000, 123)
	w.must(os.Link(w.path("a"), w.path("b")))
	w.must(os.Link(w.path("d/x"), w.path("d/y")))
	w.must(os.Truncate(w.path("d/sparse"), 30<<20))
	w.must(os.Chtimes(w.path("d/x"), then, then))
	w.must(os.Chtimes(w.path("d"), then, then))
	hasAttributes := unix.Setxattr(w.path("d/x"), "user.note", []byte("a b"), 0) == nil

	w.take(w.request(true, "a", "d"))
	w.write("a", "new")
	w.must(os.RemoveAll(w.path("d")))
	w.apply(w.store.PlanUndo(w.history(), 1))

	w.expect("b", "old")
	x := w.stat("d/x")
	if x.Identity != w.stat("d/y").Identity || x.Modified != then.UnixNano() || w.stat("d").Modified != then.UnixNano() {
		t.Errorf("%+v", x)
	}
	if sparse := w.stat("d/sparse"); sparse.Size != 30<<20 || sparse.Used > 1<<20 {
		t.Errorf("%+v", sparse)
	}
	if got := disk.AttributesOf(w.path("d/x")); hasAttributes && string(got["user.note"]) != "a b" {
		t.Errorf("%q", got)
	}
}

func TestARollbackSaysWhatItDoesNotHold(t *testing.T) {
	w := newWorld(t, snapshot.Options{MaxCheckpoints: 2})
	w.write(".gitignore", "ignored\n")
	for _, name := range []string{"gone", "other", "ignored", "churn"} {
		w.write(name, "first")
	}
	first := w.remove("gone")
	lost := func(only ...string) string {
		plan, err := w.store.PlanRollback(w.history(), first.ID, only)
		w.must(err)
		return fmt.Sprint(plan.Lost)
	}
	if got := lost(w.path("ignored")); !strings.Contains(got, "not saved") || lost(w.path("other")) != "[]" || lost() != "[]" {
		t.Error(got, lost(w.path("other")), lost())
	}
	for range 3 {
		w.take(w.request(false, "churn"))
	}
	_, err := w.store.Prune()
	w.must(err)
	if !strings.Contains(lost(), "gave way") || !strings.Contains(lost(w.path("other")), "not saved") || lost(w.path("gone")) != "[]" {
		t.Error(lost(), lost(w.path("other")), lost(w.path("gone")))
	}
}

func TestASessionsFirstVersionOutlastsTheCount(t *testing.T) {
	w := newWorld(t, snapshot.Options{MaxCheckpoints: 2})
	overwrite := func(name, content string) string {
		req := w.request(false, name)
		req.Session = "night"
		id := w.take(req).ID
		w.write(name, content)
		return id
	}
	w.write(".env", "secret")
	w.write("code", "0")
	first := overwrite(".env", "")
	for i := range 10 {
		overwrite("code", fmt.Sprint(i+1))
	}
	_, err := w.store.Prune()
	w.must(err)
	if kept := len(w.history()); kept != 4 {
		t.Errorf("%d were kept, want the two firsts and the two newest", kept)
	}
	w.apply(w.store.PlanUndoOf(w.history(), snapshot.Undoing{Steps: []string{first}}))
	w.expect(".env", "secret")
	w.expect("code", "10")
}

func TestUndoOfOneStepLeavesWhatALaterOneHit(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.write("a", "1")
	w.write("b", "1")
	first := w.take(w.request(false, "a", "b"))
	w.write("a", "2")
	w.write("b", "2")
	w.take(w.request(false, "b"))
	w.write("b", "3")
	plan, err := w.store.PlanUndoOf(w.history(), snapshot.Undoing{Steps: []string{first.ID}})
	w.apply(plan, err)
	w.expect("a", "1")
	w.expect("b", "3")
	if len(plan.Conflicts) != 1 {
		t.Error(plan.Conflicts)
	}
}

func TestARollbackSaysWhichLargeFilesItLeaves(t *testing.T) {
	w := newWorld(t, snapshot.Options{MaxFileBytes: 10})
	w.write(".gitignore", "*.log\n")
	for _, name := range []string{"same", "edited", "gone", "deleted", "old.log"} {
		w.write(name, "more than ten bytes")
	}
	taken := w.remove("deleted")
	for _, name := range []string{"edited", "new", "old.log", "new.log"} {
		w.write(name, "other than those bytes")
		w.must(os.Chtimes(w.path(name), time.Time{}, time.Now()))
	}
	w.must(os.Remove(w.path("gone")))
	plan, err := w.store.PlanRollback(w.history(), taken.ID, nil)
	w.apply(plan, err)
	w.expect("deleted", "more than ten bytes")
	var said []string
	for _, u := range slices.Concat(plan.Lost, plan.Kept) {
		said = append(said, filepath.Base(u.Path))
	}
	if !slices.Equal(said, []string{"edited", "gone", "new"}) || len(plan.Kept) != 1 || plan.IsExact() {
		t.Errorf("lost: %v; kept: %v", plan.Lost, plan.Kept)
	}
}

func TestARollbackGivesAFileItsOtherNamesBack(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.write(".gitignore", "edited\n")
	for name, other := range map[string]string{"d/a": "same", "d/b": "edited"} {
		w.write(name, "old")
		w.must(os.Link(w.path(name), w.path(other)))
	}
	taken := w.remove("d")
	w.write("edited", "new")
	plan, err := w.store.PlanRollback(w.history(), taken.ID, nil)
	w.apply(plan, err)
	w.expect("d/b", "old")
	w.expect("edited", "new")
	if w.stat("d/a").Identity != w.stat("same").Identity {
		t.Error("it came back as a copy")
	}
	if len(plan.Partly) != 1 || plan.Partly[0].Path != w.path("d/b") {
		t.Errorf("the copies that are named are %v", plan.Partly)
	}
}
