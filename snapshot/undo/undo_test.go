package undo_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/keep"
	"github.com/hermes-sh/hermes-sh/snapshot/undo"
)

const lines = "a\nb\nc\nd\ne\n"

// database returns the one page of a SQLite database.
func database(text string) string { return fmt.Sprintf("SQLite format 3\x00%-496s", text) }

// Each world starts with a text, a picture and a SQLite database.
var start = []step{
	person("text", writes(lines)),
	person("picture", writes("\x00 first")),
	person("app.db", writes(database("first"))),
}

var (
	editsFirstLine = agent("text", writes("A\nb\nc\nd\ne\n"))
	editsPicture   = agent("picture", writes("\x00 agent"))
)

// notesOnlyEnds puts a hash of the text's first and last bytes in the place of its copy.
var notesOnlyEnds = editsLogs(func(line string) string {
	if !strings.Contains(line, `"op":"before"`) {
		return line
	}
	ends := sha256.Sum256([]byte(lines + lines))
	return regexp.MustCompile(`"copy":.*"`).ReplaceAllString(line, fmt.Sprintf(`"ends":"%x"`, ends[:16]))
})

func TestAnUndoIsKeptForAsLongAsItsSession(t *testing.T) {
	w := newWorld(t)
	for _, happen := range slices.Concat(start, []step{editsFirstLine, undoes}) {
		happen(w)
	}
	ageOut := func(id string) int {
		for _, log := range []string{"commands.jsonl", "changes.jsonl"} {
			w.must(os.Chtimes(filepath.Join(w.store.JournalDir, id, log), time.Time{}, longAgo))
		}
		removed, err := keep.Prune(w.store.Store)
		w.must(err)
		return removed.Sessions
	}
	if removed := ageOut(w.store.Undos()[0].ID); removed != 0 {
		t.Error("the undo went, so its command would count as not undone")
	}
	if removed := ageOut(night); removed != 2 {
		t.Errorf("%d went, want the session and its undo", removed)
	}
}

func TestAFoldersModeThatSomethingElseChangedIsNoticed(t *testing.T) {
	w := newWorld(t)
	person("folder/file", writes("x"))(w)
	_, err := checkpoint.In(w.store.Store).ScanProject(t.Context(), night, w.dir, checkpoint.AtOnce)
	w.must(err)
	agent("folder/new", writes("x"))(w)
	person("folder", chmods)(w)
	for force, want := range map[bool]string{
		false: "conflict folder, remove folder/new", true: "chmod folder, remove folder/new",
	} {
		if got := w.inWords(w.plan(undo.Request{Force: force})); got != want {
			t.Errorf("the plan is %q, want %q", got, want)
		}
	}
}

func TestAFolderGetsItsTimeBackWhenNothingElseChanged(t *testing.T) {
	for name, change := range map[string]step{
		"it was touched": agent("folder", touches),
		"a file came and went": func(w *world) {
			w.run(func(r *journal.Recorder, a journal.Actor) {
				w.must(r.Create(a, w.place("folder/brief")))
				person("folder/brief", writes("x"))(w)
				w.must(r.Delete(a, w.place("folder/brief")))
				person("folder/brief", removes)(w)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			person("folder/file", writes("x"))(w)
			w.must(os.Chtimes(w.path("folder"), time.Time{}, longAgo))
			change(w)
			undoes(w)
			if got := time.Unix(0, w.place("folder").Modified); !got.Equal(longAgo) {
				t.Errorf("the folder's time is %v, want %v", got, longAgo)
			}
			if undos := w.store.Undos(); len(undos) > 0 {
				t.Error("a redo would now mean this undo, which made no change")
			}
		})
	}
}

// These cases need the real times, hashes and logs of files. Package plan has the others.
func TestWhatAnUndoPlans(t *testing.T) {
	first := undo.Request{Command: "c1"}
	for name, c := range map[string]struct {
		steps   []step
		request undo.Request
		want    string
	}{
		"another mode": {steps: []step{agent("text", chmods)}, want: "chmod text"},
		"another time": {steps: []step{agent("text", touches)}, want: "touch text"},
		"a later command edited other lines": {
			[]step{editsFirstLine, agent("text", writes("A\nb\nc\nd\nE\n"))}, first, "merge text",
		},
		"a person edited other lines": {
			steps: []step{editsFirstLine, person("text", writes("A\nb\nc\nd\nE\n"))},
			want:  "--merge, conflict text",
		},
		"a person edited other lines, with --merge": {
			[]step{editsFirstLine, person("text", writes("A\nb\nc\nd\nE\n"))}, undo.Request{Merge: true}, "merge text",
		},
		"a person wrote to a database": {
			steps: []step{agent("app.db", writes(database("agent"))), person("app.db", writes(database("person")))},
			want:  "conflict app.db",
		},
		"a person wrote to a database's log": {
			steps: []step{
				agent("app.db", writes(database("agent"))), agent("app.db-wal", writes("agent")),
				person("app.db-wal", writes("person")),
			},
			want: "conflict app.db, conflict app.db-wal",
		},
		"a text has other content, with its size and time": {
			steps: []step{editsFirstLine, person("text", disguises("X\nb\nc\nd\ne\n"))},
			want:  "conflict text",
		},
		"a picture has other content, with its size and time": {
			steps: []step{editsPicture, person("picture", disguises("\x00 other"))},
			want:  "conflict picture",
		},
		"a new file has other content, with its size and time": {
			steps: []step{agent("new", writes("agent")), person("new", disguises("other"))},
			want:  "conflict new",
		},
		"a picture was moved away and back": {
			[]step{editsPicture, agentMoves("picture", "away"), agentMoves("away", "picture")}, first, "revert picture",
		},
		"a picture was brought back by an undo": {
			[]step{editsPicture, agent("picture", removes), undoes}, first, "revert picture",
		},

		"a picture's inode changed long after an undo of it was stopped": {
			steps: []step{editsPicture, stopsAnUndo("picture")},
			want:  "revert picture",
		},
		"a picture got other content, with its size and time, after an undo of it was stopped": {
			steps: []step{editsPicture, stopsAnUndo("picture"), waits, person("picture", disguises("\x00 other"))},
			want:  "conflict picture",
		},
		"a text changed long after its command, while it was open": {
			steps: []step{editsFirstLine, ranLongAgo},
			want:  "conflict text",
		},
		"a picture changed long after its command": {steps: []step{editsPicture, ranLongAgo}, want: "revert picture"},
		"a new log grew long after its command": {
			steps: []step{agent("log", writes("x")), ranLongAgo},
			want:  "remove log",
		},
		"an earlier release noted only the ends of a file that grew": {
			steps: []step{agent("text", writes(lines+"f\n")), notesOnlyEnds},
			want:  "partly text, revert text",
		},
		"the power was cut": {
			steps: []step{agent("text", removes), ranLongAgo, losesLinesWith(`"closed"`, `"written"`)},
			want:  "gap, restore text",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			for _, happen := range slices.Concat(start, c.steps) {
				happen(w)
			}
			if got := w.inWords(w.plan(c.request)); got != c.want {
				t.Errorf("the plan is %q, want %q", got, c.want)
			}
		})
	}
}
