package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestUndoTakesBackTheLastTurnsThatChangedSomething(t *testing.T) {
	w := journalWorld(t)
	w.write("old", "old")
	w.hermes("-c", "rm old").is(0)
	w.night("echo one > list").is(0)
	w.night(w.python("open('list', 'a').write('two\\n')"), w.python("shutil.rmtree('victim')"), "cat list; mktemp -u").is(0)
	w.write("../other/go.mod", "")
	w.feed("", "sh", "-c", "cd ../other; hermes-sh run -- sh -c 'echo x > elsewhere'").is(0)

	w.hermes("undo", "--yes").is(0, "restore  victim/file")
	w.holds("list", "one\ntwo\n")
	w.hermes("undo", "2", "--yes").is(0, "remove   list")
	if w.exists("old") || w.exists("list") || !w.exists("../other/elsewhere") {
		t.Fatal(w.bare("ls . ../other"))
	}
	w.hermes("redo", "--yes").is(0)
	w.holds("list", "one\ntwo\n")
	w.hermes("undo", "3", "--yes").is(0, "remove   list", "restore  old")
	w.hermes("undo", "--yes").is(1, "the number of turns that can be undone is 0")
}

func TestATurnThatIsOnlyPartlyUndoneIsTriedAgain(t *testing.T) {
	w := journalWorld(t)
	w.write("earlier", "earlier")
	w.night("rm earlier", "echo agent > go.mod; rm victim/file").is(0)
	w.write("go.mod", "the person's")
	for range 2 {
		w.hermes("undo", "--yes").is(1, "conflict: go.mod", "tries it again")
		w.victimIs(true)
		w.holds("go.mod", "the person's")
		if w.exists("earlier") || w.review().Commands[1].Undone {
			t.Fatal("the turn counts as undone")
		}
	}
	w.hermes("review").has("partly undone")
	w.hermes("undo", "--yes", "--force").is(0)
	w.hermes("undo", "--yes").is(0)
	w.holds("earlier", "earlier")
}

func TestATurnThatSomeoneHasTakenBackByHandIsPassedOnce(t *testing.T) {
	w := journalWorld(t)
	w.night("rm victim/file", "echo new > made").is(0)
	w.bare("rm made")
	w.hermes("undo", "--yes").is(0, "already as they were")
	w.victimIs(false)
	w.hermes("redo", "--yes").is(1, "no undo or rollback")
	w.hermes("undo", "--yes").is(0)
	w.victimIs(true)
}

func TestCommandsThatShareATurnGoBackTogether(t *testing.T) {
	w := journalWorld(t)
	for i, turn := range []string{"first", "second", "second"} {
		w.feed("", "env", "OPENCODE=1", "HERMES_TURN_ID="+turn, "hermes-sh", "-c", fmt.Sprint("touch made", i)).is(0)
	}
	w.hermes("undo", "--yes").is(0, "made 2 changes").lacks("made0")
}

// tellHook sends Claude Code's hook an event with some fields.
func (w *world) tellHook(fields string) result {
	w.Helper()
	return w.feed(fmt.Sprintf(`{"session_id":"s","cwd":%q,%s}`, w.dir, fields), "hermes-sh", "hook", "claude-code").is(0)
}

func TestAPromptIsATurn(t *testing.T) {
	w := journalWorld(t)
	prompt := func(text string, lines ...string) {
		w.tellHook(fmt.Sprintf(`"hook_event_name":"UserPromptSubmit","prompt":%q`, text))
		for _, line := range lines {
			w.feed("", "env", "CLAUDECODE=1", "hermes-sh", "-c", line).is(0)
		}
	}
	prompt("make one", "touch one")
	prompt("make two", "touch two", "touch too")
	prompt("make three", "touch three")
	prompt("only look", "ls; mkdir -p ~/.claude/todos; date > ~/.claude/todos/list")
	third := strings.TrimSuffix(w.hermes("undo").is(1, "make three").after("prompt "), ",")
	w.hermes("undo", third, "--yes").is(0, "make three", "made 1 change")
	second := strings.TrimSuffix(w.hermes("undo", "--yes").is(0, "make two", "made 2 changes").after("prompt "), ",")
	w.hermes("redo", "--yes").is(0)
	w.hermes("redo", "--yes").is(0)
	w.hermes("undo", "--since", second, "--yes").is(0, "made 3 changes")
	w.holds("one", "")
}

func TestAChangeThatIsEasyToMissIsStillATurn(t *testing.T) {
	t.Parallel()
	const look = "test -f version && cat version; git for-each-ref"
	changes := map[string]string{
		"the same size and time, in place":  "cp -p ../next version",
		"the same size and time, a new one": "cp -p ../next new; mv new version",
		"only a branch":                     "git branch -m other renamed",
		"a pipe in place of a file":         "rm version; mkfifo version",
	}
	ways := map[string]func(w *world, lines ...string){
		"the gate": func(w *world, lines ...string) { w.night(lines...).is(0) },
		"no gate":  func(w *world, lines ...string) { gatelessWays["its shell"](w.withoutGate(), lines...) },
	}
	for name, change := range changes {
		for way, send := range ways {
			t.Run(name+", "+way, func(t *testing.T) {
				w := journalWorld(t)
				w.bare(`echo 1.0 > version; echo 2.0 > ../next; touch -d 2001-01-01 version ../next
					git init -q; git commit -q --allow-empty -m first; git branch other`)
				before := w.bare(look)
				send(w, "echo kept > earlier", w.python(fmt.Sprintf("subprocess.check_call(%q, shell=True)", change)))
				w.hermes("undo", "--yes").is(0)
				if after := w.bare(look); after != before || !w.exists("earlier") {
					t.Errorf("another turn was undone, which leaves %s", after)
				}
			})
		}
	}
}

func TestALaterEditWithTheSameSizeAndTimeIsAConflict(t *testing.T) {
	w := journalWorld(t)
	w.write("version", "1.0")
	w.night("printf 2.0 > version").is(0)
	w.bare("printf 3.0 > ../next; touch -r version ../next; cp -p ../next version")
	w.hermes("undo", "--yes").is(1, "conflict: version")
	w.holds("version", "3.0")
}
