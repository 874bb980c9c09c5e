package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// renamedWorld has a session that has given each of many files the next one's name.
func renamedWorld(t *testing.T, files int) (w *world, before, after string) {
	w = journalWorld(t)
	w.bare(fmt.Sprintf("mkdir many; cd many; for i in $(seq %d); do echo $i > $i; done", files))
	before = w.contentsOfMany()
	w.night(w.python(fmt.Sprintf("[os.rename(f'many/{i}', f'many/{i+1}') for i in range(%d, 0, -1)]", files))).is(0)
	return w, before, w.contentsOfMany()
}

func (w *world) contentsOfMany() string { return w.bare("grep -r . many | sort | cksum; ls -A") }

// interrupt kills hermes-sh once it has moved a file aside.
func (w *world) interrupt(args ...string) {
	cmd := w.command(append([]string{"hermes-sh"}, args...)...)
	w.must(cmd.Start())
	w.eventually("a file has been moved aside", func() bool {
		w.must(cmd.Process.Signal(syscall.SIGSTOP))
		held, _ := filepath.Glob(w.path("many/.hermes-sh-restoring-*"))
		if len(held) == 0 {
			w.must(cmd.Process.Signal(syscall.SIGCONT))
		}
		return len(held) > 0
	})
	w.must(cmd.Process.Kill())
	_ = cmd.Wait()
}

func TestAnInterruptedUndoIsFinishedOrTakenBack(t *testing.T) {
	testenv.Long(t)
	w, before, after := renamedWorld(t, 6000)
	leaves := func(want string) {
		t.Helper()
		if got := w.contentsOfMany(); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		w.hermes("status").lacks("half done")
	}
	w.interrupt("undo", "--session", "--yes")
	w.hermes("review").has("an undo is half done; `hermes-sh undo --session")
	w.hermes("undo", w.review().Commands[0].ID, "--yes").is(1, "nothing was changed: an undo is half done")
	w.hermes("redo", "--yes").is(0)
	leaves(after)

	w.interrupt("undo", "--session", "--yes")
	w.hermes("undo", "--session", "--yes").is(0)
	leaves(before)

	w.interrupt("redo", "--yes")
	w.hermes("sessions").has("a redo is half done")
	w.hermes("redo", "--yes").is(0)
	leaves(after)
}

func TestTwoUndosAtOnce(t *testing.T) {
	w, before, _ := renamedWorld(t, 1000)
	w.feed("", "sh", "-ec", "hermes-sh undo --session --yes & hermes-sh undo --session --yes; wait $!").is(0, "already as they were")
	if got := w.contentsOfMany(); got != before {
		t.Errorf("got %s, want %s", got, before)
	}
}

func TestAnUndoThatWaitedForItsAnswerPlansAgain(t *testing.T) {
	w, before, _ := renamedWorld(t, 3)
	s := w.open("hermes-sh", "undo", "--session")
	s.expect("Make 4 changes?")
	w.hermes("undo", "--session", "--yes").is(0)
	s.send("y\r").expect("another undo has run meanwhile", "already as they were")
	if got := w.contentsOfMany(); got != before {
		t.Errorf("got %s, want %s", got, before)
	}
}

func TestUndoMergesAroundLaterEdits(t *testing.T) {
	w := journalWorld(t)
	lines := func(words string) string { return strings.ReplaceAll(words, " ", "\n") + "\n" }
	w.write("list", lines("a b c d e f g h i"))
	w.night("sed -i s/a/first/ list", "sed -i s/e/second/ list; rm go.mod", "sed -i s/second/third/ list").is(0)
	commands := w.review().Commands
	w.hermes("undo", commands[1].ID, "--yes", "--", "list").is(1, "a later command changed it too, and it cannot be merged")
	w.hermes("undo", commands[0].ID, "--yes").is(0, "merge    list")
	w.holds("list", lines("a b c d third f g h i"))
	w.hermes("undo", commands[0].ID, "--yes").is(0, "already as they were")
	w.hermes("undo", "--session", "--yes", "--", "list").is(0)
	w.holds("list", lines("a b c d e f g h i"))
	w.hermes("redo", "--yes").is(0)
	w.hermes("redo", "--yes").is(0)

	w.bare("sed -i s/^i/person/ list")
	w.hermes("undo", "--since", commands[1].ID, "--yes").is(1, "restore  go.mod", "conflict: list", "--merge keeps their edits")
	w.hermes("undo", "--since", commands[1].ID, "--yes", "--merge").is(0, "merge    list")
	w.holds("list", lines("first b c d e f g h person"))
	if c := w.review().Commands; c[0].Undone || !c[1].Undone || !c[2].Undone {
		t.Errorf("%+v", c)
	}
	w.hermes("undo", "--since", "a0000000").is(1, "not in the journal")
	w.hermes("undo", "--since", commands[1].ID, "--session").is(2, "cannot go with")
}

func TestDamageIsFoundAndSaid(t *testing.T) {
	for name, damage := range map[string]string{
		"a copy":       "for f in journal/*/staged/*; do echo -n X | dd of=$f conv=notrunc status=none; done",
		"an empty log": "truncate -s 0 journal/*/changes.jsonl",
		"a cut log":    "sed -i '2,$d' journal/*/changes.jsonl",
	} {
		t.Run(name, func(t *testing.T) {
			w := journalWorld(t)
			w.night(w.python("shutil.rmtree('victim')")).is(0)
			w.hermes("checkpoints", "verify").is(0, "1 session; nothing is damaged")
			id := w.review().Commands[0].ID
			w.bare("cd ~/.hermes/sh; " + damage)
			w.hermes("checkpoints", "verify", "--json").is(1, `"damaged":[{"path":`)
			w.hermes("undo", id, "--yes").is(1, "damaged")
			w.hermes("undo", "--session", "--yes").is(1, "damaged")
			if content := w.read("victim/file"); content != "" && content != "precious" {
				t.Errorf("victim/file came back as %q", content)
			}
		})
	}
	t.Run("a checkpoint", func(t *testing.T) {
		w := journalWorld(t)
		w.hermes("-c", "rm -r victim").is(0)
		w.hermes("checkpoints", "verify").is(0, "read 1 checkpoint")
		w.bare("cd ~/.hermes/sh/checkpoints/store/objects/pack; chmod u+w *; echo -n XXXX | dd of=$(ls *.pack) bs=1 seek=18 conv=notrunc status=none")
		w.hermes("checkpoints", "verify").is(1, "damaged: ", "checkpoints repair")
	})
}

func TestABusyDatabaseCostsOnlyItsChangedPages(t *testing.T) {
	testenv.Long(t)
	w := journalWorld(t)
	w.need("sqlite3")
	w.config("checkpoints: {max_total_size_mb: 24}")
	w.bare("sqlite3 app.db 'create table t(n, b); with recursive c(n) as (select 1 union all select n+1 from c limit 4000) " +
		"insert into t select 0, randomblob(900) from c'")
	var writes []string
	for i := range 20 {
		writes = append(writes, fmt.Sprintf("sqlite3 app.db 'update t set n = 1 where rowid = %d'", 100*i+1))
	}
	w.night(writes...).is(0, "0 asked")
	w.hermes("checkpoints", "prune").is(0)
	w.hermes("review", "--json").has(`"undoable":"yes"`).lacks(`"why"`)
	w.hermes("undo", "--since", w.review().Commands[7].ID, "--yes").is(0)
	w.feed("", "sqlite3", "app.db", "pragma integrity_check; select 'rows ' || sum(n) from t").is(0, "ok\nrows 7\n")
}

func TestALogThatIsOnlyAddedToIsCutBack(t *testing.T) {
	w := journalWorld(t)
	w.config("checkpoints: {max_total_size_mb: 1}")
	sum := w.bare("head -c 3000000 /dev/urandom > big.log; cksum big.log")
	w.night("echo one >> big.log", "echo two >> big.log").is(0, "0 asked")
	w.hermes("undo", "--session", "--yes").is(0)
	w.feed("", "cksum", "big.log").is(0, sum)
}

func TestADatabaseThatAServerHoldsIsNotClaimed(t *testing.T) {
	w := journalWorld(t)
	w.need("sqlite3")
	w.bare("sqlite3 app.db 'pragma journal_mode=wal; create table t(n); insert into t values (1), (2)'")
	server := w.open("sqlite3", "app.db")
	server.send("select count(*) + 40 from t;\r").expect("42")
	w.night(w.python("import sqlite3; c = sqlite3.connect('app.db'); c.execute('delete from t'); c.commit()")).is(0)
	w.hermes("undo", "--session", "--yes", "--force").is(1, "(sqlite3) has this database open")
	server.send(".quit\r")
	w.eventually("the server has ended", func() bool { return !w.exists("app.db-wal") })
	w.hermes("undo", "--session", "--yes", "--force").is(0)
	w.feed("", "sqlite3", "app.db", "select 'rows ' || count(*) from t").is(0, "rows 2")
}

func TestWhatIsHiddenAmongOutputIsNotLost(t *testing.T) {
	w := journalWorld(t)
	w.bare("echo {} > package.json; mkdir -p node_modules/dep; echo {} > node_modules/dep/package.json; echo mine > victim/index.js")
	w.night(w.python("os.rename('victim', 'node_modules/victim'); shutil.rmtree('node_modules')"),
		"mkdir -p env/lib; touch env/pyvenv.cfg; echo built > env/lib/site.py").is(0)
	w.bare("sleep 0.05") // The clock that stamps files moves in steps.
	w.write("env/lib/notes.txt", "the person's")
	w.hermes("undo", "--session", "--yes").is(0, "env/lib/notes.txt stays")
	w.victimIs(true)
	w.holds("victim/index.js", "mine\n")
	w.holds("env/lib/notes.txt", "the person's")
}

func TestAFileThatIsDeletedWhileWrittenComesBackAsItWas(t *testing.T) {
	w := journalWorld(t)
	writer, err := os.OpenFile(w.path("victim/file"), os.O_WRONLY, 0)
	w.must(err)
	defer writer.Close()
	w.night(w.python("shutil.rmtree('victim')")).is(0)
	_, err = writer.WriteString("never")
	w.must(err)
	w.hermes("undo", "--session", "--yes").is(0)
	w.holds("victim/file", "precious")
}

func TestClearingLosesNothingThatComesLater(t *testing.T) {
	w := journalWorld(t)
	w.bare("mkfifo ../go")
	cmd := w.command("hermes-sh", "run", "--", "sh", "-c", "echo early > go.mod; read x < ../go; echo late > victim/file")
	w.must(cmd.Start())
	w.eventually("the first change is made", func() bool { return w.read("go.mod") == "early\n" })
	w.hermes("checkpoints", "clear", "--yes").is(0)
	w.bare("echo > ../go")
	w.must(cmd.Wait())
	w.hermes("undo", "--session", "--yes").is(1, "`hermes-sh checkpoints clear` deleted what this session had done until then")
	w.holds("victim/file", "precious")
}

func TestTheMonitorGoesOnWithTheSessionsSettings(t *testing.T) {
	w := journalWorld(t)
	w.config("approvals: {deny: ['touch forbidden']}")
	w.bare("mkfifo ../go")
	w.night("setsid sh -c 'read x < ../go; /bin/touch $x; : > done' >/dev/null 2>&1 &").is(0)
	w.config("{}")
	w.bare("echo forbidden > ../go")
	w.eventually("the daemon is done", func() bool { return w.exists("done") })
	if w.exists("forbidden") {
		t.Error("a rule was dropped when the session ended")
	}
}
