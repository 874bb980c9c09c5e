package snapshot_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot"
)

func TestAwkwardFilesComeBackExactly(t *testing.T) {
	w := newWorld(t, snapshot.Options{MaxFileBytes: 100})
	t.Setenv("GIT_DIR", "/nonexistent")
	w.write(".gitattributes", "* text eol=lf filter=broken\n")
	for _, name := range []string{"crlf", "%notes", "%", "new\nline", "\xff\xfe", "GIT~1", `a\.git`, ".g\u200cit", ".GIT", "a.b", "a/b", "a-b", " ", ".gitmodules"} {
		w.write("d/"+name, "one\r\n"+name)
	}
	w.write("d/large", noise(1, 3<<20))
	w.sh(`git init -q; echo d/large > .gitignore; git init -q d/nested; mkdir -p d/empty/inner d/locked; echo x > d/locked/f
		ln -s missing d/dangling; ln -s / d/root; ln -s crlf d/nested/.gitmodules; chmod 4750 d/crlf; chmod 500 d/locked; chmod 1777 d/empty`)
	before := w.picture(w.root)
	taken := w.take(w.request(true, "."))
	w.sh("chmod -R u+w .; cd ..; rm -r project")
	history, err := w.store.List(w.root, "")
	if w.must(err); len(history) != 1 || len(taken.Unsaved) > 0 {
		t.Fatalf("the vanished project has %d checkpoints; unsaved: %v", len(history), taken.Unsaved)
	}
	w.rollback(taken.ID)
	w.expectPicture(w.root, before)
	w.fsck()
	for path, text := range w.picture(w.storeDir) {
		if text[4:10] != "------" {
			t.Errorf("%s is not private: %s", path, text)
		}
	}
}

func TestSameSizeEditWithinOneTick(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	for i := range 10 {
		w.write("f", fmt.Sprint(i))
		w.must(os.Chtimes(w.path("f"), time.Unix(1, 0), time.Unix(1, 0)))
		taken := w.take(w.request(false))
		w.write("f", "x")
		w.rollback(taken.ID)
		w.expect("f", fmt.Sprint(i))
	}
}

func TestACheckpointsTimeIsThatOfItsLastStep(t *testing.T) {
	first, last := time.Unix(1, 0), time.Unix(2, 0)
	c := snapshot.Checkpoint{Steps: []snapshot.Step{{Time: first}, {Time: last}}}
	if got := c.Time(); !got.Equal(last) {
		t.Errorf("got %v, want %v", got, last)
	}
}

func TestEachRepositoryOfARequestGetsItsWayBack(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.sh(`for r in a b; do git init -q $r; git -C $r commit -q --allow-empty -m one; done`)
	a, b := w.path("a"), w.path("b")
	for _, want := range [][]string{{a}, {b}, {a, b}} {
		req := w.request(false)
		req.Repositories = want
		taken := w.take(req)
		w.sh(`for r in a b; do git -C $r commit -q --allow-empty -m more; done`)
		p, err := w.store.PlanUndoOf(w.history(), snapshot.Undoing{Steps: []string{taken.ID}})
		w.must(err)
		var got []string
		for _, command := range p.Past.Git {
			got = append(got, command[2]) // git -C ROOT
		}
		if !slices.Equal(got, want) {
			t.Errorf("there is a way back for %q, want %q", got, want)
		}
	}
}

func TestRollbackTakesTheProjectBackAndCanBeUndone(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.sh(`git init -q; printf '.env\n*.log\nout/\n' > .gitignore; echo a > a; echo b > b; echo secret > .env; echo forced > kept.log; git add -f kept.log`)
	first := w.remove("a")
	w.remove(".env")
	w.sh("echo new > new; mkdir -p dir/sub out; echo x > dir/sub/x; echo o > out/o; echo l > later.log; echo edited > b; echo edited > kept.log")
	before := w.picture(w.root)
	applied := w.rollback(first.ID)
	for name, want := range map[string]string{
		"a": "a\n", "b": "b\n", ".env": "secret\n", "kept.log": "forced\n", "new": "<missing>", "out/o": "o\n", "later.log": "l\n",
	} {
		w.expect(name, want)
	}
	if _, err := os.Stat(w.path("dir")); err == nil {
		t.Error("a folder that was made since is still there")
	}
	if h := w.history(); len(h) != 3 || h[0].ID != applied.Replaced || !h[1].Inactive || !h[2].Inactive {
		t.Errorf("history after a rollback: %+v", h)
	}
	w.rollback(applied.Replaced)
	w.expectPicture(w.root, before)
}

func TestAFileThatWasIgnoredThenIsNotTakenForNew(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.write(".gitignore", ".env\n")
	w.write(".env", "secret")
	w.rollback(w.remove(".gitignore").ID)
	w.expect(".env", "secret")
}

func TestUndoLeavesOtherEditsAlone(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.sh("mkdir d; echo 1 > d/one; echo 2 > two; echo 3 > other")
	w.remove("d")
	w.take(w.request(false, "two", "moved"))
	w.sh("mv two moved; mkdir d; echo new > d/new; echo edited > other")
	w.apply(w.store.PlanUndo(w.history(), 1))
	w.expect("two", "2\n")
	w.expect("moved", "<missing>")
	w.expect("d/one", "<missing>")
	w.apply(w.store.PlanUndo(w.history(), 1))
	w.expect("d/one", "1\n")
	w.expect("d/new", "new\n")
	w.expect("other", "edited\n")
	if _, err := w.store.PlanUndo(w.history(), 1); !errors.Is(err, snapshot.ErrNotFound) {
		t.Errorf("a third undo gave %v", err)
	}
}

func TestStepsOfOneTurn(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	req := w.request(true, "f")
	req.Turn = "turn"
	var steps []snapshot.Taken
	for _, content := range []string{"first", "second", "refused"} {
		w.write("f", content)
		steps = append(steps, w.take(req))
	}
	w.must(w.store.Discard(steps[2]))
	if h := w.history(); len(h) != 1 || len(h[0].Steps) != 2 || steps[1].ID != h[0].ID+".2" || steps[1].Whole {
		t.Fatalf("history: %+v", h)
	}
	w.rollback(steps[1].ID)
	w.expect("f", "second")
	w.rollback(steps[0].ID)
	w.expect("f", "first")
}

func TestRollbackOfSomePaths(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.sh("mkdir d; echo a > d/a; echo b > d/b")
	w.rollback(w.remove("d").ID, w.path("d/a"))
	w.expect("d/a", "a\n")
	w.expect("d/b", "<missing>")
}

func TestRestoringNeverWritesThroughALink(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.sh("mkdir d ../victim; echo mine > d/f; echo mine > g; echo theirs > ../victim/f")
	taken := w.remove("d/f", "g")
	w.sh("rmdir d; ln -s ../victim d; ln -s ../victim/f g")
	plan, err := w.store.PlanUndo(w.history(), 1)
	if w.apply(plan, err); len(plan.Lost) != 1 {
		t.Errorf("undo should report the file behind the link: %v", plan.Lost)
	}
	w.rollback(taken.ID)
	w.expect("../victim/f", "theirs\n")
	w.expect("d/f", "mine\n")
	w.expect("g", "mine\n")
}

func TestRebuildableOutput(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	for _, name := range []string{
		"package.json", "node_modules/dep/package.json", "node_modules/patched/index.js", "node_modules/photos/cat.jpg",
		".venv/pyvenv.cfg", ".venv/lib/x.py", "build/thesis.tex", "sub/node_modules/a/index.js",
	} {
		w.write(name, name)
	}
	w.sh("git init -q; git add node_modules/patched")
	taken := w.remove("node_modules", ".venv", "build", "sub")
	if want := []string{w.path(".venv"), w.path("node_modules")}; !slices.Equal(taken.Rebuildable, want) {
		t.Errorf("rebuildable: %v", taken.Rebuildable)
	}
	w.rollback(taken.ID)
	for _, name := range []string{"node_modules/patched/index.js", "node_modules/photos/cat.jpg", "build/thesis.tex", "sub/node_modules/a/index.js"} {
		w.expect(name, name)
	}
	w.expect("node_modules/dep/package.json", "<missing>")
	w.expect(".venv/lib/x.py", "<missing>")
}

func TestADatabaseIsSavedWithItsJournal(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.sh("echo 'app.db*' > .gitignore; echo db > app.db; echo wal > app.db-wal")
	taken := w.remove("app.db")
	w.sh("echo other > app.db-wal; echo hot > app.db-journal")
	w.rollback(taken.ID)
	w.expect("app.db-wal", "wal\n")
	w.expect("app.db-journal", "<missing>")
}

func TestEqualContentIsStoredOnce(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	for _, project := range []string{"a", "b", "a"} {
		w.write(project+"/one", noise(1, 2<<20))
		w.write(project+"/two", noise(1, 2<<20))
		w.take(snapshot.Request{Project: w.path(project)})
	}
	if status, err := w.store.Status(); err != nil || status.Bytes > 2200<<10 || status.Checkpoints != 3 {
		t.Errorf("%+v, %v", status, err)
	}
}

func TestOnlyTargetsPastTheBudget(t *testing.T) {
	w := newWorld(t, snapshot.Options{Budget: time.Nanosecond})
	w.sh("echo a > a; echo b > b")
	taken := w.remove("a")
	w.write("b", "edited")
	if w.rollback(taken.ID); taken.Whole {
		t.Error("the whole project was saved")
	}
	w.expect("a", "a\n")
	w.expect("b", "edited")
}

func TestRoutineCheckpointsDoNotEvictADeletion(t *testing.T) {
	w := newWorld(t, snapshot.Options{MaxCheckpoints: 3})
	w.write("only", "copy")
	deletion := w.remove("only")
	var last snapshot.Taken
	for i := range 20 {
		w.write("f", noise(byte(i), 100<<10))
		last = w.take(w.request(false, "f"))
	}
	pruned, err := w.store.Prune()
	if w.must(err); !last.PruneDue || pruned.Checkpoints != 17 || pruned.FreedBytes < 1700<<10 || len(w.history()) != 4 {
		t.Errorf("due %v, %+v, %d left", last.PruneDue, pruned, len(w.history()))
	}
	w.fsck()
	w.rollback(deletion.ID, w.path("only"))
	w.expect("only", "copy")
}

func TestAFullStore(t *testing.T) {
	w := newWorld(t, snapshot.Options{MaxBytes: 1 << 20})
	put := func(seed byte, deleted, approved bool) snapshot.Taken {
		w.write("f", noise(seed, 400<<10))
		req := w.request(deleted, "f")
		req.Approved = approved
		return w.take(req)
	}
	// A routine checkpoint gives way, then an approved deletion, but never an unasked one.
	put(1, false, false)
	put(2, true, true)
	first, second, third := put(3, true, false), put(4, true, false), put(5, true, false)
	if len(first.Unsaved)+len(second.Unsaved) > 0 || len(third.Unsaved) != 1 || !strings.Contains(third.Unsaved[0].Reason, "no room") {
		t.Fatal(first.Unsaved, second.Unsaved, third.Unsaved)
	}
	w.rollback(first.ID)
	w.expect("f", noise(3, 400<<10))
	w.write("huge", noise(6, 2<<20))
	if unsaved := w.take(w.request(true, "huge")).Unsaved; len(unsaved) != 1 || !strings.Contains(unsaved[0].Reason, "larger than the store") {
		t.Error(unsaved)
	}
}

func TestCheckpointsAgeOut(t *testing.T) {
	w := newWorld(t, snapshot.Options{Retention: time.Nanosecond})
	w.write("f", noise(1, 1<<20))
	w.remove("f")
	w.must(os.WriteFile(w.storeDir+"/store/objects/pack/tmp_pack_left", []byte(noise(2, 1<<20)), 0o600))
	pruned, err := w.store.Prune()
	if left, _ := os.ReadDir(w.storeDir + "/store/objects/pack"); err != nil || pruned.Checkpoints != 1 || len(left) > 0 {
		t.Errorf("%+v, %v, left %v", pruned, err, left)
	}
}

func TestForget(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.sh("echo hunter2 > key; cp key copy; echo a > a")
	taken := w.remove("a")
	if forgotten, err := w.store.Forget(w.path("key")); err != nil || forgotten.Checkpoints != 1 {
		t.Fatal(forgotten, err)
	}
	w.fsck()
	if all := w.sh("git --git-dir " + w.storeDir + "/store cat-file --batch-all-objects --batch"); strings.Contains(all, "hunter2") {
		t.Error("the secret is still in the store")
	}
	w.rollback(taken.ID)
	w.expect("a", "a\n")
	w.expect("key", "hunter2\n")
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	w := newWorld(t, snapshot.Options{})
	w.write(".gitignore", "\ufeff*.o\r\n!keep.o\n/top\nlogs/\na/**/z\ndoc/*.txt\n**/gen\nall/**\n\\#hash\n[x-y].tmp\n")
	w.write("sub/.gitignore", "/local\n!*.o\n")
	taken := w.take(w.request(false))
	for name := range strings.FieldsSeq("m.o keep.o top d/top logs/l d/logs a/z a/b/c/z b/a/z doc/t.txt doc/d/t.txt d/gen/g all/x #hash x.tmp z.tmp sub/local sub/d/local sub/m.o") {
		w.write(name, "")
	}
	want := strings.Fields(w.sh("git init -q; git ls-files -o --exclude-standard | grep -v gitignore"))
	plan, err := w.store.PlanRollback(w.history(), taken.ID, nil)
	w.must(err)
	var got []string
	for _, e := range plan.Edits {
		if !e.Folder {
			got = append(got, strings.TrimPrefix(e.Path, w.project+"/"))
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("not ignored: %v; git says %v", got, want)
	}
}
