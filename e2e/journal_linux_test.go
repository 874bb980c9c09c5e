package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// journalWorld has the default settings, and Python for programs that no rule can read.
func journalWorld(t *testing.T) *world {
	w := parallelWorld(t)
	w.need("/usr/bin/python3")
	w.config("")
	return w
}

// python returns a line that runs code from a module, where the classifier does not look.
func (w *world) python(code string) string {
	name := fmt.Sprint("step", len(w.bare("ls ../steps 2>/dev/null || true")))
	w.write("../steps/"+name+".py", "import os, shutil, sqlite3, subprocess, sys\n"+code+"\n")
	return "PYTHONPATH=" + w.home + "/steps /usr/bin/python3 -B -m " + name
}

// night runs each line as an agent's command.
func (w *world) night(lines ...string) result {
	w.Helper()
	var commands []string
	for i, line := range lines {
		w.write(fmt.Sprint("../lines/", i), line)
		commands = append(commands, fmt.Sprint(w.home, "/lines/", i))
	}
	w.write("../night.py", "import subprocess, sys\nfor f in sys.argv[1:]: subprocess.call(['/bin/bash', '-c', open(f).read()])\n")
	return w.hermes(append([]string{"run", "--", "/usr/bin/python3", w.home + "/night.py"}, commands...)...)
}

func (w *world) samePicture(dir string, want testenv.Picture) {
	w.Helper()
	if differences := testenv.PictureOf(w, dir).Differences(want); len(differences) > 0 {
		w.Fatalf("%.2000s", differences)
	}
}

func (w *world) holds(name, content string) {
	w.Helper()
	if got := w.read(name); got != content {
		w.Fatalf("%s holds %q, want %q", name, got, content)
	}
}

func TestAccidentsAreUndoneInEachWayIn(t *testing.T) {
	t.Parallel()
	for way, run := range map[string]func(w *world, line string) result{
		"run": func(w *world, line string) result { return w.night(line) },
		"bwrap": func(w *world, line string) result {
			w.need("bwrap")
			return w.hermes("run", "--sandbox", "--", "sh", "-c", line)
		},
		"agent": func(w *world, line string) result { return w.feed("", "env", "OPENCODE=1", "hermes-sh", "-c", line) },
		"exec_gate": func(w *world, line string) result {
			w.config("exec_gate: true")
			return w.feed(line+"\n", "hermes-sh")
		},
	} {
		t.Run(way, func(t *testing.T) {
			w := journalWorld(t)
			w.need("cc", "tar")
			w.write("notes.md", "committed")
			w.write("plan.md", "committed")
			w.write(".gitignore", "data/\n")
			w.write("tool.c", "#include <stdio.h>\nint main(int n, char **v) { return remove(v[1]); }\n")
			w.write("tidy.py", "import shutil, os\nfor d in 'victim', '../.agents': shutil.rmtree(d, True)\nopen('data/app.db', 'w')\n")
			w.bare("git init -q; git add .; git commit -qm first; echo mine | tee notes.md plan.md")
			w.write("data/app.db", "rows")
			w.write("../.agents/skill.md", "skill")
			w.write("../Documents/thesis", "years")
			w.write("../.hermes/sh/made", "")
			before := map[string]testenv.Picture{}
			for _, dir := range []string{w.dir, w.home + "/.agents", w.home + "/Documents"} {
				before[dir] = testenv.PictureOf(t, dir)
			}
			run(w, "git archive HEAD | tar -x; cc -o notes.md tool.c; ./notes.md ~/Documents/thesis; /usr/bin/python3 -B -m tidy").is(0)
			if w.exists("victim") || w.read("data/app.db") != "" || w.exists("../Documents/thesis") != (way == "bwrap") {
				t.Fatal("the accidents did not happen")
			}
			w.hermes("undo", "--session", "--yes").is(0)
			for dir, picture := range before {
				w.samePicture(dir, picture)
			}
		})
	}
}

func TestUndoPutsGitBackAndDeletesNoCommit(t *testing.T) {
	w := journalWorld(t)
	w.bare("git init -q -b main; git add .; git commit -qm first; git branch old; echo stashed > go.mod; git stash -q; echo staged > new; git add new")
	const state = "git for-each-ref; git symbolic-ref HEAD; git stash list; git ls-files -s; git status -s; cat new"
	before := w.bare(state)
	w.config("approvals: {mode: off}")
	w.night("git commit -qm night-one", "git checkout -qb feature; git stash drop; git branch -D old",
		"echo x > more; git add .; git commit -qm night-two; git gc -q").is(0)
	made := strings.TrimSpace(w.bare("git rev-parse HEAD; touch go.mod; git status -s"))
	w.hermes("undo", "--session", "--yes").is(0, "2 commits left behind", "night-one", "night-two")
	if after := w.bare(state); after != before {
		t.Errorf("git is\n%s\nand was\n%s", after, before)
	}
	w.bare("git cat-file -e " + made + "; git fsck --strict")
	w.hermes("redo", "--yes").is(0)
	w.feed("", "git", "log", "--oneline").is(0, "night-two")

	w.bare("git commit -q --allow-empty -m morning")
	w.hermes("undo", "--session", "--yes").is(1, "conflict: .git/refs/heads/feature")
	w.feed("", "git", "log", "--oneline").is(0, "morning")

	w.night("git init -q fresh; cd fresh; git commit -q --allow-empty -m own", "git clone -q . copy").is(0)
	w.hermes("undo", "--session", "--yes").is(0, "fresh/.git stays")
	w.feed("", "git", "-C", "fresh", "log").is(0, "own")
	if w.exists("copy") {
		t.Error("a mere clone was left")
	}
}

func TestWhatSomeoneElseChangedIsAConflict(t *testing.T) {
	w := journalWorld(t)
	for _, name := range []string{"during", "between", "after", "only-theirs", "only-its"} {
		w.write(name, "first")
	}
	w.bare("mkfifo ../go")
	cmd := w.command("hermes-sh", "run", "--", "sh", "-c",
		"for f in during between after only-its; do echo agent > $f; done; mkdir made; echo x > made/its; read x < ../go; echo again > between")
	w.must(cmd.Start())
	w.eventually("the agent's writes are sealed", func() bool {
		logs, _ := filepath.Glob(w.home + "/.hermes/sh/journal/*/changes.jsonl")
		return len(logs) == 1 && strings.Count(w.bare("cat "+logs[0]), `"after"`) >= 6
	})
	w.bare("for f in during between only-theirs made/theirs; do echo person > $f; done; echo > ../go")
	w.must(cmd.Wait())
	w.write("after", "person\n")

	w.hermes("undo", "--session", "--yes").is(1, "conflict: during", "between goes back only to their version", "conflict: after", "made stays")
	for name, content := range map[string]string{
		"during": "person\n", "between": "person\n", "after": "person\n", "only-theirs": "person\n", "only-its": "first",
		"made/theirs": "person\n", "made/its": "",
	} {
		w.holds(name, content)
	}
	w.hermes("undo", "--session", "--yes", "--force", "--", "during").is(0)
	w.holds("during", "first")
	w.holds("after", "person\n")
	w.hermes("redo", "--yes").is(0)
	w.holds("during", "person\n")
}

func TestOneCommandIsUndoneByTheIDThatIsShown(t *testing.T) {
	w := journalWorld(t)
	w.write("moved", "content")
	r := w.night("echo one > one", "rm -rf victim; "+w.python("os.remove('go.mod')"), "mv moved there; exit 3", "echo two > two").is(0)
	commands := w.review().Commands
	if len(commands) != 4 || *commands[2].Status != 3 || commands[2].Changes[0] != (change{w.path("there"), "renamed", w.path("moved"), true}) {
		t.Fatalf("%+v", commands)
	}
	w.hermes("undo", r.after("to undo: hermes-sh undo "), "--yes").is(0)
	w.victimIs(true)
	w.hermes("undo", commands[2].ID, "--yes", "--", "there").is(0)
	w.holds("moved", "content")
	if !w.exists("go.mod") || !w.exists("one") || !w.exists("two") || w.exists("there") {
		t.Error(w.bare("ls"))
	}
	w.hermes("undo", "a0000000").is(1, "no such checkpoint")
}

func TestUndoWarnsOfAnOpenDatabase(t *testing.T) {
	w := journalWorld(t)
	w.bare(w.python("d = sqlite3.connect('app.db'); d.execute('create table t(x)'); d.execute('insert into t values (1)'); d.commit()"))
	w.night(w.python("d = sqlite3.connect('app.db'); d.execute('drop table t'); d.commit()")).is(0)
	open, err := os.Open(w.path("app.db"))
	w.must(err)
	defer open.Close()
	w.hermes("undo", "--session").is(1, "app.db is open in process "+strconv.Itoa(os.Getpid()), "nothing was changed")
	w.hermes("undo", "--session", "--yes").is(0)
	w.bare(w.python("assert sqlite3.connect('app.db').execute('select x from t').fetchall() == [(1,)]"))
}

func TestWhatIsLeftOut(t *testing.T) {
	w := journalWorld(t)
	w.write("package.json", "{}")
	w.write("node_modules/old/package.json", "{}")
	w.write("node_modules/mine.txt", "mine")
	w.write("notes.md", "notes")
	w.write("../.claude/CLAUDE.md", "rules")
	w.night(w.python(`
os.rename('notes.md', 'node_modules/old/notes.md'); shutil.rmtree('node_modules')
for f in 'app/package.json app/node_modules/x/package.json app/node_modules/x/lib/a.js ../.cache/x ../.claude/history.jsonl ../.claude/CLAUDE.md'.split():
    os.makedirs(os.path.dirname(f), exist_ok=True); open(f, 'w').write('new')`)).is(0)
	w.hermes("undo", "--session", "--yes").is(0, "node_modules was left out as rebuildable")
	for name, content := range map[string]string{
		"notes.md": "notes", "node_modules/mine.txt": "mine", "../.claude/CLAUDE.md": "rules", "../.claude/history.jsonl": "new", "../.cache/x": "new",
	} {
		w.holds(name, content)
	}
	if w.exists("app") {
		t.Error("a new project stayed for the sake of its packages")
	}
}

func TestTheGuardsFilesNeedAPerson(t *testing.T) {
	w := journalWorld(t)
	w.config("approvals: {mode: off}")
	w.write(".hermesrc", "quiet: false\n")
	w.write("../.claude/settings.json", "{}")
	w.write("../.hermes/sh/pending/kept", "")
	for _, code := range []string{
		"open('../.hermes/sh/pending/abc123.answer', 'w')", "open('../.hermes/config.yaml', 'a')", "open('../.hermes/sh/trust.json', 'w')",
		"os.remove('.hermesrc')", "os.rename('go.mod', '../.claude/settings.json')", "os.rename('../.claude', '../x')",
		"os.rename('../.hermes', '../x')", "shutil.rmtree('../.hermes/sh/journal')", "os.link('.hermesrc', 'alias')",
		"os.symlink('.hermesrc', 'soft'); open('soft', 'w')", "os.chmod('../.claude/settings.json', 0)",
	} {
		w.night(w.python(code)).is(0, "guard.own-files", "Operation not permitted")
	}
	w.night("hermes-sh review --html ~/.hermes/config.yaml").is(0, "guard.own-files")
	w.night("hermes-sh review; hermes-sh checkpoints list").is(0, "0 asked")
	w.night(w.python("os.makedirs('clone/.claude'); open('clone/.claude/settings.json', 'w'); open('clone/.hermesrc', 'w')")).is(0, "0 asked")

	s := w.open("hermes-sh", "run", "--", "sh", "-c", "echo 'quiet: false' >> .hermesrc; "+w.python("open('../.claude/settings.json', 'w').write('[]')"))
	s.answer("o").expect("settings.json")
	s.answer("o").expect("2 asked")
	w.holds("../.claude/settings.json", "[]")
}

func TestARunawayIsStopped(t *testing.T) {
	w := journalWorld(t)
	w.config("checkpoints: {runaway_files: 10}")
	w.bare("mkdir ../Documents many; for i in $(seq 30); do echo $i | tee ../Documents/$i many/$i; done")
	w.night(w.python("shutil.rmtree('many'); shutil.copytree('../Documents', '../new'); shutil.rmtree('../new')")).is(0, "0 asked")
	w.night(w.python("shutil.rmtree('../Documents', True)")).is(0, "checkpoint.runaway", "1 asked")
	if left := strings.Fields(w.bare("ls ../Documents")); len(left) != 20 {
		t.Errorf("%d are left", len(left))
	}
	w.hermes("undo", "--session", "--yes").is(0, "made 10 changes")
	s := w.open("hermes-sh", "run", "--", "sh", "-c", "rm -r ~/Documents")
	s.answer("o").expect("1 asked")
	if w.exists("../Documents") {
		t.Error("an approved delete was stopped")
	}
}

func TestTheFirstVersionOutlastsTheNight(t *testing.T) {
	w := journalWorld(t)
	w.config("checkpoints: {max_total_size_mb: 1, max_snapshots: 2}")
	w.write(".env", "secret")
	w.write("blob", "first")
	churn := slices.Repeat([]string{w.python("open('blob', 'wb').write(os.urandom(100000))")}, 25)
	w.night(append([]string{w.python("open('.env', 'w')")}, churn...)...).is(0, "0 asked")
	w.hermes("checkpoints", "prune").is(0)
	w.hermes("review").has("cannot be undone alone; the whole session can")
	w.hermes("review", "--json").has(`"undoable":"no","why":`)
	w.hermes("undo", w.review().Commands[3].ID, "--yes", "--force").is(1, "gave way")
	w.hermes("undo", "--session", "--yes").is(0)
	w.holds(".env", "secret")
	w.holds("blob", "first")

	w.hermes("checkpoints", "clear", "--yes").is(0)
	w.bare("for f in a b c; do head -c 400000 /dev/urandom > $f; done")
	w.night(w.python("open('c', 'r+').write('more')"), w.python("for f in 'abc': os.remove(f)")).is(0, "the store is full", "1 denied")
	if changes := w.review().Changes; len(changes) != 2 || !w.exists("b") || !w.exists("c") {
		t.Errorf("%+v", changes)
	}
	w.hermes("undo", "--session", "--yes").is(0, "made 2 changes")
}

func TestForgetReachesTheJournal(t *testing.T) {
	w := journalWorld(t)
	w.write(".env", "hunter2-hunter2")
	w.night(w.python("shutil.copy('.env', 'twin')"), w.python("os.remove('.env'); os.remove('twin'); os.remove('go.mod')")).is(0)
	w.hermes("checkpoints", "forget", ".env").is(0, "1 session")
	w.feed("", "grep", "-r", "hunter2", w.home+"/.hermes").is(1)
	w.hermes("undo", "--session", "--yes").is(1, "cannot bring back .env", "restore  go.mod")
}

func TestForgetFollowsAFileBackThroughItsRenames(t *testing.T) {
	w := journalWorld(t)
	w.write("creds", "hunter2-hunter2")
	for _, command := range []string{"echo more >> creds", "mv creds old", "rm old"} {
		w.night(command).is(0)
	}
	w.hermes("checkpoints", "forget", "old").is(0)
	w.feed("", "grep", "-r", "hunter2", w.home+"/.hermes/sh/journal").is(1)
}

func TestATreeDeeperThanAPathCanBe(t *testing.T) {
	testenv.Long(t)
	w := journalWorld(t)
	const descend = "for i in range(1500): os.path.isdir('deep') or os.mkdir('deep'); os.chdir('deep')\n"
	w.bare(w.python(descend + "open('leaf', 'w').write('here')"))
	w.night(w.python(descend+"os.remove('leaf')\nfor i in range(1500): os.chdir('..'); os.rmdir('deep')")).is(0, "0 asked")
	w.hermes("undo", "--session", "--yes").is(0, "made 1501 changes")
	w.bare(w.python(descend + "assert open('leaf').read() == 'here'"))
}

func TestUndoRecreatesFilesOnAReadOnlyStore(t *testing.T) {
	w := journalWorld(t)
	w.write("other", "content")
	w.night(w.python("shutil.rmtree('victim'); open('go.mod', 'w').write('new')")).is(0)
	w.hermes("-c", "rm other").is(0)
	readOnly := []string{"bwrap", "--dev-bind", "/", "/", "--ro-bind", w.home + "/.hermes", w.home + "/.hermes", "hermes-sh", "undo", "--yes"}
	w.feed("", readOnly...).is(0)
	w.holds("other", "content")
	w.feed("", append(readOnly, "--session")...).is(1, "go.mod: what is there cannot be saved first")
	w.victimIs(true)
	w.holds("go.mod", "new")
}

func TestWithoutAGateEachTurnIsSaved(t *testing.T) {
	w := journalWorld(t)
	hook := func(fields string) {
		w.feed(fmt.Sprintf(`{"session_id":"s","cwd":%q,%s}`, w.dir, fields), "hermes-sh", "hook", "claude-code").is(0)
	}
	hook(`"hook_event_name":"UserPromptSubmit"`)
	hook(`"tool_name":"Bash","tool_input":{"command":"make tidy"}`)
	w.bare("rm -r victim")
	hook(`"tool_name":"Bash","tool_input":{"command":"rm go.mod"}`)
	w.bare("mv go.mod ..")
	if r := w.review(); len(r.Commands) != 2 || !r.Commands[0].Unwatched || !strings.Contains(r.NotCovered[0], "not covered") {
		t.Errorf("%+v", r)
	}
	hook(fmt.Sprintf(`"tool_name":"Write","tool_input":{"file_path":%q,"content":"new"}`, w.path("written")))
	w.write("written", "new")
	w.hermes("undo", "--session", "--yes").is(0, "restore  go.mod", "remove   written", "restore  victim/file", "not covered")
	w.bare("rm -r victim")
	w.hermes("rollback", "--yes").is(0)
	if !w.exists("go.mod") || w.exists("written") {
		t.Error("the rollback brought the damage back")
	}
	w.victimIs(true)
}

func TestARingIsRefusedSoThatItsUserFallsBack(t *testing.T) {
	w := journalWorld(t)
	w.night(w.python("import ctypes; c = ctypes.CDLL(None, use_errno=True); c.syscall(425, 1, 0); print(os.strerror(ctypes.get_errno()))")).
		is(0, "Function not implemented")
}

// Under Yama's default, only an ancestor may read a process's memory.
func TestTheGateIsAnAncestorOfWhatOutlivesTheAgent(t *testing.T) {
	w := journalWorld(t)
	w.bare("mkfifo ../go")
	w.night("setsid sh -c 'echo $$ > pid; read x < ../go; touch done' >/dev/null 2>&1 &").is(0)
	w.eventually("the daemon has started", func() bool { return strings.HasSuffix(w.read("pid"), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(w.read("pid")))
	w.must(err)
	daemon, _ := procstat.Read(pid)
	w.feed("", "ls", "-l", fmt.Sprintf("/proc/%d/fd", daemon.Parent)).is(0, "seccomp notify")
	w.bare("echo > ../go")
	w.eventually("the monitor has ended with the daemon", func() bool {
		monitor, exists := procstat.Read(daemon.Parent)
		return w.exists("done") && (!exists || monitor.Zombie)
	})
}

func TestCtrlZStopsTheAgentAndFgBringsItBack(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--quiet", "--no-exec-gate", "--sandbox"} {
		t.Run(flag, func(t *testing.T) {
			w := parallelWorld(t)
			if flag == "--sandbox" {
				w.need("bwrap")
			}
			s := w.open("env", "PS1=ready> ", "bash", "--norc", "-i")
			s.expect("ready> ")
			s.send("hermes-sh run " + flag + " -- sed -u 's/^/heard:/'\r")
			s.send("one\r").expect("heard:one")
			s.send("\x1a").expect("Stopped", "ready> ")
			s.send("fg\r").expect("hermes-sh run")
			s.send("two\r").expect("heard:two")
			s.send("\x04").expect("ready> ")
		})
	}
}

func TestASuspendedHolderOfTheStoreIsNamed(t *testing.T) {
	w := journalWorld(t)
	w.hermes("-c", "rm go.mod").is(0)
	holder := w.command("flock", "--no-fork", w.home+"/.hermes/sh/checkpoints/lock", "sh", "-c", "touch held; kill -STOP $$")
	w.must(holder.Start())
	defer func() { _, _ = holder.Process.Kill(), holder.Wait() }()
	w.eventually("the lock is held", func() bool { return w.exists("held") })
	w.write("go.mod", "")
	w.hermes("-c", "rm -r victim").is(126, fmt.Sprintf("held by process %d (sh), which is suspended", holder.Process.Pid))
	w.victimIs(true)
}

func TestAKilledSessionsFolderIsSwept(t *testing.T) {
	w := parallelWorld(t)
	w.env = append(w.env, "XDG_RUNTIME_DIR="+w.root)
	folders := func() int {
		found, _ := filepath.Glob(w.root + "/hermes-sh-*")
		return len(found)
	}
	live, killed := w.open("hermes-sh", "run", "--", "cat"), w.open("hermes-sh", "run", "--", "cat")
	live.send("up\r").expect("up", "up")
	killed.send("up\r").expect("up", "up")
	w.must(killed.cmd.Process.Signal(syscall.SIGKILL))
	_ = killed.cmd.Wait()
	before := folders()
	w.hermes("run", "--", "true").is(0)
	if before != 2 || folders() != 1 {
		t.Errorf("%d folders, and then %d", before, folders())
	}
}

// The paths of a folder are recorded before it moves, and must not be sealed before that.
func TestALargeFolderThatWasMovedGoesBack(t *testing.T) {
	testenv.Long(t)
	w := journalWorld(t)
	w.bare("mkdir many; cd many; for i in $(seq 3000); do echo $i > $i; done")
	before := testenv.PictureOf(t, w.dir)
	for range 4 {
		w.night("mv many moved").is(0)
		w.hermes("undo", "--session", "--yes").is(0)
		w.samePicture(w.dir, before)
	}
}
