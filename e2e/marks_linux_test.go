package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// These tests are about what the review says has been taken back, and what can be.

// withAndWithoutGate runs a test in two worlds, in which each -c is an agent's.
func withAndWithoutGate(t *testing.T, test func(w *world)) {
	t.Parallel()
	for name, config := range map[string]string{"gate": "", "no gate": "exec_gate: false"} {
		t.Run(name, func(t *testing.T) {
			w := journalWorld(t)
			w.config(config)
			w.env = append(w.env, "CLAUDECODE=1")
			w.write(".gitignore", "ignored\n*.db\n")
			w.bare("git init -q")
			test(w)
		})
	}
}

func (w *world) agentRuns(lines ...string) {
	w.Helper()
	for _, line := range lines {
		w.hermes("-c", line).is(0)
	}
}

// rollsBackTo goes back to before a command.
func (w *world) rollsBackTo(command string, more ...string) {
	w.Helper()
	for row := range strings.Lines(w.hermes("checkpoints", "list").is(0).stdout) {
		if strings.Contains(row, command) {
			w.hermes(append([]string{"rollback", strings.Fields(row)[0], "--yes"}, more...)...).is(0)
			return
		}
	}
	w.Fatalf("there is no checkpoint before %s", command)
}

// marksAre is given "undone", "partly" or "" for each command.
func (w *world) marksAre(want ...string) {
	w.Helper()
	var review struct {
		Commands []struct {
			Undone bool
			Partly bool `json:"partly_undone"`
		}
	}
	w.must(json.Unmarshal([]byte(w.hermes("review", "--json").is(0).stdout), &review))
	got := make([]string, len(review.Commands))
	for i, c := range review.Commands {
		if c.Undone {
			got[i] = "undone"
		} else if c.Partly {
			got[i] = "partly"
		}
	}
	if !slices.Equal(got, want) {
		w.Fatalf("the marks are %q, want %q", got, want)
	}
}

func TestWhatARollbackTookBackShowsAsUndone(t *testing.T) {
	withAndWithoutGate(t, func(w *world) {
		w.write("notes", "1")
		w.write("ignored", "1")
		w.agentRuns("printf 2 >notes", "rm victim/file; echo x >brief", "printf 3 >notes; rm brief", "touch new; printf 2 >>ignored")
		w.hermes("sessions").is(0, "deleted files")

		w.rollsBackTo("rm victim/file")
		w.marksAre("", "undone", "undone", "partly")
		w.hermes("sessions").is(0).lacks("deleted files")
		w.hermes("blame", "victim/file").is(0, "it has been undone")

		w.hermes("redo", "--yes").is(0)
		w.marksAre("", "", "", "")
		w.hermes("sessions").is(0, "deleted files")
		w.hermes("blame", "victim/file").is(0, "hermes-sh undo "+w.review().Commands[1].ID)
	})
}

func TestWhatARollbackPutsBackInForceLosesItsMark(t *testing.T) {
	withAndWithoutGate(t, func(w *world) {
		w.write("a", "a")
		w.write("b", "b")
		w.agentRuns("rm victim/file", "rm a b")
		w.hermes("undo", "2", "--yes").is(0)
		w.marksAre("undone", "undone")
		w.rollsBackTo("rm a b")
		w.marksAre("", "undone")
	})
}

func TestARollbackOfSomePathsShowsAsPartlyUndone(t *testing.T) {
	withAndWithoutGate(t, func(w *world) {
		w.write("a", "a")
		w.write("b", "b")
		w.agentRuns("rm a b")
		w.rollsBackTo("rm a b", "--", "a")
		w.marksAre("partly")
		w.rollsBackTo("rm a b", "--", "b")
		w.marksAre("undone")
	})
}

func TestAnIgnoredFileThatComesBackEditedLeavesThatEditUnmarked(t *testing.T) {
	withAndWithoutGate(t, func(w *world) {
		w.write("ignored", "1")
		w.agentRuns("rm victim/file", w.python("open('ignored', 'w').write('2')"), "rm ignored")
		w.rollsBackTo("rm victim/file")
		w.holds("ignored", "2")
		w.marksAre("undone", "", "undone")
	})
}

func TestASessionIsUndoneAfterARollbackOfIt(t *testing.T) {
	withAndWithoutGate(t, func(w *world) {
		w.write("notes", "one\n")
		w.agentRuns("echo two >>notes; rm victim/file")
		w.rollsBackTo("rm victim/file")
		w.agentRuns("echo three >>notes")
		w.hermes("undo", "--session", "--yes").is(0)
		w.holds("notes", "one\n")
	})
}

func TestAWriteToSQLiteByInlineCodeCanBeUndone(t *testing.T) {
	withAndWithoutGate(t, func(w *world) {
		w.need("sqlite3") // The review counts the rows with it.
		const inline = `/usr/bin/python3 -c "import sqlite3; c = sqlite3.connect('app.db'); c.execute('%s'); c.commit()"`
		w.bare(fmt.Sprintf(inline, "create table t (n)"))
		w.agentRuns(fmt.Sprintf(inline, "insert into t values (1)"))
		w.hermes("review").is(0, "t: 0 rows to 1").lacks("cannot be undone")
		w.agentRuns(`/usr/bin/python3 -c "import os; os.getenv('X') and db.execute('insert into t values (1)')"`)
		w.hermes("review").is(0, "cannot be undone")
	})
}

func TestARollbackLeavesAFileThatWasMovedIn(t *testing.T) {
	withAndWithoutGate(t, func(w *world) {
		w.write("../thesis.md", "years of work")
		w.write("renamed", "text")
		w.bare("sleep 0.05") // The clock that stamps files moves in steps.
		w.agentRuns("rm victim/file", "mv ../thesis.md .; mv renamed other")
		w.rollsBackTo("rm victim/file")
		w.holds("thesis.md", "years of work")
		w.holds("renamed", "text")
		if w.exists("other") {
			w.Error("a file that went back to its old name stays under the new one too")
		}
	})
}

func TestACommitAloneShowsAsUndone(t *testing.T) {
	withAndWithoutGate(t, func(w *world) {
		w.bare("git commit -qm first --allow-empty; git add .")
		w.agentRuns("true && git commit -qm second")
		w.hermes("undo", "--yes").is(0)
		w.marksAre("undone")
	})
}

func TestALoopsEditsAreOneRow(t *testing.T) {
	w := journalWorld(t)
	w.write("../loop.sh", "for i in $(seq 30); do date >>log; done")
	w.hermes("run", "--", "bash", "../loop.sh").is(0)
	if review := w.hermes("review").is(0).stdout; strings.Count(review, "edits by") > 1 {
		t.Error(review)
	}
}
