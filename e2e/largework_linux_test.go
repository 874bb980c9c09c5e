package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// writeMany makes more files than a delete keeps copies of.
func (w *world) writeMany(dir string) {
	for n := range 600 {
		w.write(fmt.Sprint(dir, "/", n%7, "/", n), fmt.Sprint("content ", n))
	}
	// A file that has only just changed is saved again at its delete.
	w.bare("sleep 0.05")
}

func TestALargeDeleteIsSavedOnce(t *testing.T) {
	for way, remove := range map[string]func(w *world, line string) result{
		"under run":    func(w *world, line string) result { return w.night(line) },
		"from a shell": func(w *world, line string) result { return w.feed("", "env", "CLAUDECODE=1", "hermes-sh", "-c", line) },
	} {
		t.Run(way, func(t *testing.T) {
			w := journalWorld(t)
			w.writeMany("many")
			before := testenv.PictureOf(w, w.path("many"))
			remove(w, "rm -rf many").is(0)
			if copies, _ := filepath.Glob(w.home + "/.hermes/sh/journal/*/staged/*"); len(copies) > 0 {
				t.Errorf("the journal has %d copies of what the checkpoint holds", len(copies))
			}
			// The session keeps the content after its checkpoint has given way.
			w.config("checkpoints: {max_snapshots: 1}")
			w.write("other", "other")
			w.hermes("-c", "rm -r other").is(0)
			w.hermes("checkpoints", "prune").is(0)
			w.hermes("checkpoints", "verify").is(0)
			w.hermes("undo", "--yes", w.idOf("rm -rf many")).is(0)
			w.samePicture(w.path("many"), before)
		})
	}
}

func TestAFileThatChangesAfterItsCheckpointIsSavedAgain(t *testing.T) {
	w := journalWorld(t)
	w.writeMany("many")
	w.night("true" + w.meanwhile("echo mine > many/0/0") + "; rm -rf many").is(0)
	w.hermes("undo", "--session", "--yes").is(0)
	w.holds("many/0/0", "mine\n")
	w.holds("many/1/1", "content 1")
}

func TestNoPartOfANewPackageIsRecorded(t *testing.T) {
	w := journalWorld(t)
	w.need("npm")
	w.env = append(w.env, "npm_config_offline=true", "npm_config_update_notifier=false")
	w.write("package.json", "{}")
	w.write("../package/first.txt", "unpacked before the package can be known as one")
	w.write("../package/package.json", `{"name": "dep", "version": "1.0.0"}`)
	w.bare("tar -czf ../dep.tgz -C .. package/first.txt package/package.json")
	w.night("npm install --silent ../dep.tgz").is(0)
	w.hermes("review", "--full").is(0, "package-lock.json").lacks("first.txt")
}

func TestOnlyTheFirstEditsOfAToolAreKeptForMerging(t *testing.T) {
	w := journalWorld(t)
	for n := range 250 {
		w.write(fmt.Sprint("many/", n), "a\nb\nc\nd\n")
	}
	// With the pauses, no one look at the files finds many of them edited.
	w.night(w.python(`import time
def edit(n, first): open(f"many/{n}", "w").write(first + "\nb\nc\nd\n")
for n in range(250): edit(n, "once"); time.sleep(0.001)
edit(0, "twice")`)).is(0)
	w.bare("echo mine >> many/0; echo mine >> many/249")
	w.hermes("undo", "--session", "--yes", "--merge").is(1, "conflict: many/249")
	w.holds("many/0", "a\nb\nc\nd\nmine\n")
	w.holds("many/249", "once\nb\nc\nd\nmine\n")
	w.holds("many/248", "a\nb\nc\nd\n")
}
