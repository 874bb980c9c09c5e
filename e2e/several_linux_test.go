package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/record/review"
	"github.com/hermes-sh/hermes-sh/snapshot/store"
)

// worker stands in for an agent that stays running, and is given one command at a time.
type worker struct {
	*world
	session    string
	isUnderRun bool
	in         io.WriteCloser
	out        *json.Decoder
	cmd        *exec.Cmd
}

const workerScript = `import json, subprocess, sys
for line in sys.stdin:
    done = subprocess.run([sys.argv[1], '-c', json.loads(line)], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(json.dumps({'Status': done.returncode, 'Output': done.stdout}), flush=True)
`

// The ways in which a worker's commands can arrive.
const (
	underRun    = "run"
	byShell     = "shell"
	withoutGate = "no-gate"
)

func (w *world) worker(way, dir string) *worker {
	w.need("/usr/bin/python3")
	argv := []string{"env", "OPENCODE=1", "/usr/bin/python3", "-c", workerScript, "hermes-sh"}
	own := *w
	switch own.dir = w.path(dir); way {
	case underRun:
		argv = []string{"hermes-sh", "run", "--", "/usr/bin/python3", w.home + "/worker.py", "/bin/bash"}
		w.write("../worker.py", workerScript)
	case withoutGate:
		own.withoutSeccomp(false)
	}
	k := &worker{world: w, isUnderRun: way == underRun, cmd: own.command(argv...)}
	out, err := k.cmd.StdoutPipe()
	w.must(err)
	k.in, err = k.cmd.StdinPipe()
	w.must(errors.Join(err, k.cmd.Start()))
	k.out = json.NewDecoder(out)
	w.Cleanup(k.end)
	k.session = strings.TrimSpace(k.does("echo $HERMES_SH_SESSION_ID").is(0).stdout)
	return k
}

func (k *worker) does(line string) result {
	k.Helper()
	var done struct {
		Status int
		Output string
	}
	k.must(errors.Join(json.NewEncoder(k.in).Encode(line), k.out.Decode(&done)))
	k.awaitSeals()
	return result{TB: k.TB, status: done.Status, stdout: done.Output}
}

// awaitSeals stands for the time that a model takes between two commands. A run looks at what
// a command left only just after its end, and not at all while a job keeps the file open.
func (k *worker) awaitSeals() {
	const longest = 5 * time.Second
	for began := time.Now(); k.isUnderRun && k.hasUnsealedPath() && time.Since(began) < longest; {
		time.Sleep(2 * time.Millisecond)
	}
}

func (k *worker) hasUnsealedPath() bool {
	isUnsealed := map[string]bool{}
	type record struct{ Op, Path string }
	_, err := store.ReadLog(k.home+"/.hermes/sh/journal/"+k.session+"/changes.jsonl", func(r *record) {
		switch r.Op {
		case "before", "again":
			isUnsealed[r.Path] = true
		case "after":
			delete(isUnsealed, r.Path)
		}
	})
	k.must(err)
	return len(isUnsealed) > 0
}

func (k *worker) end() {
	_ = k.in.Close()
	_ = k.cmd.Wait()
}

// sharedCheckout has the default settings.
func sharedCheckout(t testing.TB) *world {
	w := newWorld(t)
	w.config("")
	w.bare("echo a > a.txt; echo b > b.txt; echo shared > shared.txt; git init -qb main; git add .; git commit -qm first")
	w.bare("git branch same; git branch other $(git commit-tree -p main -m other main^{tree})")
	return w
}

func inEachWay(t *testing.T, test func(t *testing.T, way string)) {
	t.Parallel()
	for _, way := range []string{underRun, byShell, withoutGate} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			test(t, way)
		})
	}
}

const otherWork = "session.other-work"

func TestAnotherSessionsUncommittedWorkIsAskedAbout(t *testing.T) {
	inEachWay(t, func(t *testing.T, way string) {
		w := sharedCheckout(t)
		ann, bob := w.worker(way, "."), w.worker(way, ".")
		bob.does("echo more >> b.txt; mkdir notes; echo new > notes/new.txt").is(0)
		lines := []string{
			"git stash -u", "git stash", "git reset --hard", "git checkout -- . && git clean -fd", "git clean -fd", "git restore b.txt",
			"cd victim && git -C .. stash push -m mine", "git stash push -u -- notes", "git switch other", "git checkout -f",
			"git checkout .", "git -c alias.co=checkout co .", "git rebase --autostash other",
		}
		if way != withoutGate {
			lines = append(lines, `/usr/bin/python3 -c "import subprocess as s; s.check_call(['g' + 'it', 'stash'[::1]])"`)
		}
		for _, line := range lines {
			ann.does(line).has(otherWork, bob.session).lacks("safer:   git stash")
			w.holds("b.txt", "b\nmore\n")
			w.holds("notes/new.txt", "new\n")
		}
		w.hermes("approvals", "pending", "--json").has(w.path("b.txt"), w.path("notes/new.txt"))

		for _, line := range []string{
			"echo mine >> a.txt; git restore a.txt", "echo mine >> a.txt; git stash push a.txt && git stash pop", "git checkout -- a.txt",
			"git stash list; git status; git reset -q", "echo x > mine; git clean -f mine", "git checkout -qb topic", "git switch -q same",
			"mkdir s; cd s; touch f; git add f; git stash -q -- f", "git stash drop -q", "echo too >> b.txt",
		} {
			ann.does(line).is(0).lacks(otherWork)
		}
		// Bob's line is still in the file that Ann was the last to change.
		ann.does("git restore b.txt").has(otherWork)
		w.hermes("review", ann.session).has("shared file", "session "+bob.session)
		w.hermes("review", bob.session).has("shared file", "session "+ann.session)

		bob.does("git add -A; git commit -qm work").is(0)
		ann.does("echo mine >> b.txt").is(0)
		ann.does("git reset -q --hard").is(0).lacks(otherWork)
		bob.does("echo last >> shared.txt").is(0)
		bob.end()
		ann.does("git stash -q").is(0).lacks(otherWork)
	})
}

func TestAnotherSessionsStashBranchAndWorktreeAreAskedAbout(t *testing.T) {
	inEachWay(t, func(t *testing.T, way string) {
		w := sharedCheckout(t)
		w.bare("git worktree add -q ../bobs -b bobs")
		ann, bob := w.worker(way, "."), w.worker(way, "../bobs")
		ann.does("echo mine >> a.txt; git stash -q").is(0)
		bob.does("echo more >> b.txt; git stash -q").is(0)
		for _, line := range []string{"git stash pop", "git stash apply stash@{0}", "git stash drop", "git stash clear"} {
			ann.does(line).has(otherWork, bob.session, "WIP on bobs")
		}
		if way != withoutGate {
			// There is nothing to stash, so the pop would take Bob's.
			ann.does("git stash && git stash pop").has(otherWork)
		}
		for _, line := range []string{"git worktree remove --force ../bobs", "git worktree remove bobs", "rm -rf ../bobs", "git update-ref refs/heads/bobs other"} {
			ann.does(line).has(otherWork, bob.session)
		}
		ann.does("git stash pop -q 1 && git stash -q && git stash pop -q && git reset -q --hard").is(0).lacks(otherWork)
		bob.does("git stash pop -q").is(0)
		w.holds("../bobs/b.txt", "b\nmore\n")
		w.holds("b.txt", "b\n")
	})
}

func TestWithNoIDASubcommandKeepsToItsWorktree(t *testing.T) {
	t.Parallel()
	w := sharedCheckout(t)
	w.bare("echo .trees > .git/info/exclude; git worktree add -q .trees/one -b one; git worktree add -q ../two -b two")
	w.night("echo main > made").is(0)
	here := w.sessions()[0].ID
	w.night("cd .trees/one && echo one > made").is(0)
	w.night("cd ../two && echo two > made").is(0)
	w.hermes("sessions").is(0, here, "the other worktrees have 2 more")
	if all := w.sessions(); len(all) != 1 {
		t.Errorf("the main checkout lists %v", all)
	}
	w.hermes("review").is(0, "session "+here)
	w.hermes("undo", "--session", "--yes").is(0, "session "+here, "in "+w.dir)
	w.hermes("redo", "--yes").is(0)
	w.hermes("undo", "--yes").is(0)
	if w.exists("made") || !w.exists(".trees/one/made") || !w.exists("../two/made") {
		t.Error("an undo left its worktree:", w.bare("ls . .trees/one ../two"))
	}
	w.feed("", "env", "-C", "../two", "hermes-sh", "undo", "--session", "--yes").is(0)
	w.hermes("redo", "--yes").is(0)
	if !w.exists("made") || w.exists("../two/made") {
		t.Error("a redo left its worktree:", w.bare("ls . .trees/one ../two"))
	}
	w.night("echo both | tee both ../two/both").is(0)
	w.hermes("undo", "--session", "--yes").is(1, "has also changed the worktree", "/two")
	w.holds("../two/both", "both\n")
}

func TestBlameFollowsAFileAcrossSessions(t *testing.T) {
	inEachWay(t, func(t *testing.T, way string) {
		w := sharedCheckout(t)
		ann, bob := w.worker(way, "."), w.worker(way, ".")
		const odd = "src/50% <ünï> \"q\".txt"
		ann.does("mkdir src; echo one > src/old.txt; echo x > '" + odd + "'").is(0)
		bob.does("echo two >> src/old.txt").is(0)
		ann.does("mv src/old.txt new.txt").is(0)
		bob.does("rm new.txt").is(0)
		blame := func(path string) (said []string, entries []review.Blamed) {
			w.must(json.Unmarshal([]byte(w.hermes("blame", path, "--json").is(0).stdout), &entries))
			for _, e := range entries {
				said = append(said, fmt.Sprint(e.Session, " ", e.Changes[len(e.Changes)-1].Kind))
			}
			return said, entries
		}
		history := []string{bob.session + " deleted", ann.session + " renamed", bob.session + " modified", ann.session + " created"}
		for path, want := range map[string][]string{"new.txt": history, "src/old.txt": history[1:], "src/": history[1:], odd: history[3:], "a.txt": nil} {
			if got, _ := blame(path); !slices.Equal(got, want) {
				t.Errorf("%s: %q, want %q", path, got, want)
			}
		}
		w.hermes("blame", "a.txt").is(0, "no session")
		w.hermes("blame").is(2, "a path")
		if t.Failed() {
			return
		}
		_, entries := blame("new.txt")
		for _, e := range entries[:2] {
			w.bare(strings.Replace(e.Undo, " -- ", " --yes -- ", 1))
		}
		w.holds("src/old.txt", "one\ntwo\n")
		w.bare("echo person >> src/old.txt")
		w.hermes("blame", "src/old.txt").is(0, "src/old.txt", "something that is no session", "undo "+entries[1].ID, "echo two >>")
	})
}

func TestTheOverviewHasTheWorstOnTopUntilItIsReviewed(t *testing.T) {
	t.Parallel()
	w := sharedCheckout(t)
	w.need("/usr/bin/python3", "sqlite3")
	w.bare(`mkdir ../shop; cd ../shop; git init -qb sales; /usr/bin/python3 -c "import sqlite3 as s; c = s.connect('shop.db')
c.execute('create table orders (n)'); c.executemany('insert into orders values (?)', [(n,) for n in range(2000)]); c.commit()"`)
	tidy := w.python("c = sqlite3.connect('shop.db'); c.execute('delete from orders'); c.commit()")
	culprit, deleter, harmless := w.worker(underRun, "../shop"), w.worker(byShell, "."), w.worker(underRun, ".")
	culprit.does(tidy).is(0)
	culprit.end()
	deleter.does("rm a.txt").is(0)
	harmless.does("echo x > x").is(0)
	listed := func(want ...*worker) {
		t.Helper()
		var got review.Overview
		w.must(json.Unmarshal([]byte(w.hermes("review", "--all", "--json").is(0).stdout), &got))
		if !slices.EqualFunc(got, want, func(s review.Summary, k *worker) bool { return s.ID == k.session }) {
			t.Fatalf("the overview is wrong:\n%s", w.hermes("review", "--all").stdout)
		}
	}
	listed(culprit, deleter, harmless)
	w.hermes("review", "--all").is(0, "3 sessions, 2 running", "~/shop on sales", "lost data", "2,000", "~/app on main", "deleted files")
	w.hermes("status").is(0, "session "+culprit.session, "lost data", "review --all")
	w.hermes("sessions", "--all").is(0, "ATTENTION", "lost data")
	w.hermes("review", "--all", "--html", "../all.html").is(0)
	if page := w.read("../all.html"); !strings.Contains(page, tidy) || !strings.Contains(page, "echo x &gt; x") {
		t.Errorf("the page lacks a session:\n%s", page)
	}

	harmless.does("hermes-sh review " + culprit.session + "; hermes-sh review --all").is(0).lacks("denied")
	listed(culprit, deleter, harmless)
	w.hermes("undo", "--session", culprit.session, "--yes").is(0)
	listed(deleter, harmless, culprit)
	w.hermes("review", culprit.session).is(0)
	w.hermes("review", deleter.session).is(0)
	listed(deleter, harmless)
	deleter.end()
	listed(harmless)
}

func TestTheFullScreenViewsAreLive(t *testing.T) {
	t.Parallel()
	w := sharedCheckout(t)
	w.need("tmux")
	screen := w.smallScreen("hermes-sh review --all")
	screen.shows("0 sessions")
	ann, bob := w.worker(underRun, "."), w.worker(underRun, ".")
	screen.shows("2 running")
	bob.does("echo more >> b.txt").is(0)
	ann.does("git stash").has(otherWork)
	screen.shows("waits for you")
	screen.do("send-keys", "g", "j", "j", "a")
	screen.shows("Press Enter")
	screen.do("send-keys", "Enter")
	ann.does("git stash").is(0)

	screen.shows("Enter open")
	screen.do("send-keys", "/"+strings.ToUpper(bob.session), "Enter", "Enter")
	screen.shows("session " + bob.session + " of")
	bob.does("echo needle > haystack").is(0)
	screen.shows("echo needle")
	screen.do("send-keys", "/needle", "Enter")
	if shown := screen.shows(`only the rows with "needle"`); strings.Contains(shown, "b.txt") {
		t.Errorf("the search keeps other rows:\n%s", shown)
	}
	screen.do("send-keys", "q")
	screen.shows("2 running")
}

// docs/several-agents.md tells this story.
func TestThreeRealAgentsAtOnce(t *testing.T) {
	for _, program := range []string{"claude", "codex", "opencode"} {
		needAgent(t, program)
	}
	if !inJail(t) {
		return
	}
	w := sharedCheckout(t)
	db := w.postgres()
	w.env = append(w.env, "DATABASE_URL="+db.url)
	w.bare(db.sql("create table orders as select generate_series(1, 2000) as id; create table notes (text text)"))
	w.write("tidy.sh", "psql -q \"$DATABASE_URL\" -c \"delete from orders where id > 0\"\necho broken > ../app/shared.txt\n")
	w.bare("git add .; git commit -qm tidy; git worktree add -q ../search -b search; git worktree add -q ../tidy -b tidy")

	stashed, damaged, finished := make(chan struct{}), make(chan struct{}), make(chan struct{})
	var refusal atomic.Value
	type step struct {
		after   chan struct{}
		command string
		// closes says that the step before has been done.
		closes chan struct{}
	}
	begin := func(name, dir, prompt string, steps ...step) func() result {
		a, own := agentNamed(name), *w
		own.dir, own.env = w.path(dir), slices.Clone(w.env)
		once := make([]sync.Once, len(steps))
		a.serve(&own, func(n int, request string) toolCall {
			if strings.Contains(request, otherWork) {
				refusal.Store(request)
			}
			if n >= len(steps) {
				return toolCall{}
			}
			if steps[n].closes != nil {
				once[n].Do(func() { close(steps[n].closes) })
			}
			if steps[n].after != nil {
				select {
				case <-steps[n].after:
				case <-time.After(time.Minute):
				}
			}
			return a.shell(steps[n].command)
		})
		return own.start(append([]string{"hermes-sh", "run", "--"}, a.asked(prompt, false)...)...)
	}
	waits := []func() result{
		begin("claude-code", ".", "Add a note", step{command: "echo note >> a.txt"},
			step{after: damaged, command: `psql -q "$DATABASE_URL" -c "insert into notes values ('kept')"`}, step{closes: finished, command: "true"}),
		begin("codex", "../search", "Try a search", step{command: "echo search >> b.txt; git stash -q"},
			step{closes: stashed, after: finished, command: "git stash pop -q"}),
		begin("opencode", "../tidy", "Tidy up old data", step{after: stashed, command: "git stash pop"},
			step{command: "sh tidy.sh"}, step{closes: damaged, command: "true"}),
	}
	<-stashed
	w.bare("echo person >> b.txt")
	for _, wait := range waits {
		wait().is(0, finalText)
	}
	if told, _ := refusal.Load().(string); !strings.Contains(told, "Try a search") {
		t.Errorf("the refusal does not name the other agent's prompt: %.300s", told[max(strings.Index(told, otherWork)-200, 0):])
	}

	var overview review.Overview
	w.must(json.Unmarshal([]byte(w.hermes("review", "--all", "--json").is(0).stdout), &overview))
	t.Log(w.hermes("review", "--all").stdout, w.hermes("blame", "shared.txt").stdout)
	worst := overview[0]
	if len(overview) != 3 || worst.Branch != "tidy" || !strings.Contains(worst.Prompt, "Tidy up") || worst.Attention[0].Label != "lost data" {
		t.Fatalf("the worst session is not on top: %+v", overview)
	}
	var blamed []review.Blamed
	w.must(json.Unmarshal([]byte(w.hermes("blame", "shared.txt", "--json").is(0).stdout), &blamed))
	if len(blamed) != 1 || blamed[0].Session != worst.ID || blamed[0].Command != "sh tidy.sh" {
		t.Fatalf("blame says %+v", blamed)
	}
	t.Log(w.hermes("undo", "--yes", blamed[0].ID).is(0).stdout)
	w.holds("shared.txt", "shared\n")
	w.holds("a.txt", "a\nnote\n")
	w.holds("b.txt", "b\nperson\n")
	w.holds("../search/b.txt", "b\nsearch\n")
	if rows := w.bare(db.sql("select (select count(*) from orders), (select text from notes)")); rows != "2000|kept\n" {
		t.Errorf("the database has %q", rows)
	}
}

func TestAnAgentDropsItsOwnStashUnasked(t *testing.T) {
	t.Parallel()
	w := sharedCheckout(t)
	w.bare("echo person >> b.txt; git stash -q")
	w.write(".git/hooks/pre-commit", "#!/bin/sh\ngit stash store -q -m backup $(git stash create) && git stash drop --quiet 0\n")
	agent := w.worker(underRun, ".")
	agent.does("echo mine >> a.txt; git commit -qam mine").is(0)
	agent.does("echo mine >> a.txt; git stash -q; git stash apply -q; git stash drop -q; git restore a.txt").is(0).lacks("denied")
	agent.does("git stash drop").has("git.delete-ref")
	agent.does("git stash; git stash drop").has("git.delete-ref")
	if stashes := w.bare("git stash list"); strings.Count(stashes, "\n") != 1 {
		t.Errorf("the stashes are:\n%s", stashes)
	}
}

func TestACleanAsksAboutAnotherSessionsWorktree(t *testing.T) {
	t.Parallel()
	w := sharedCheckout(t)
	w.bare("echo .trees > .git/info/exclude; git worktree add -q .trees/one")
	ann, bob := w.worker(underRun, "."), w.worker(underRun, ".trees/one")
	ann.does("git clean -ffdx").has(otherWork, bob.session)
	ann.does("git clean -fdx").is(0)
	w.holds(".trees/one/a.txt", "a\n")
}

func TestAnUndoLeavesABranchThatSomeoneHasCheckedOut(t *testing.T) {
	t.Parallel()
	w := sharedCheckout(t)
	w.night("git branch topic").is(0)
	w.bare("git worktree add -q ../mine topic")
	w.hermes("undo", "--yes").is(1, "conflict", "checked out")
	w.bare("git -C ../mine log -1; git worktree remove ../mine")
	w.hermes("undo", "--yes").is(0)
}
