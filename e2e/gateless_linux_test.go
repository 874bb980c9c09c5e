package e2e

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// likeAMac has seccomp refused, and hides /proc if it is told to. It then becomes the program that its arguments name.
const likeAMac = `import ctypes, os, struct, sys
libc = ctypes.CDLL(None)
uid, gid = os.getuid(), os.getgid()
if libc.unshare(0x20000) != 0:
    assert libc.unshare(0x10020000) == 0
    for name, text in ("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), ("gid_map", f"{gid} {gid} 1"):
        with open("/proc/self/" + name, "w") as f: f.write(text)
if sys.argv[2] == "true":
    assert libc.mount(None, b"/", None, 0x44000, None) == 0 and libc.mount(b"none", b"/proc", b"tmpfs", 0, None) == 0
steps = (0x20, 0, 0, 0), (0x15, 0, 1, int(sys.argv[1])), (6, 0, 0, 0x50026), (6, 0, 0, 0x7fff0000)
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
assert libc.prctl(38, 1, 0, 0, 0) == 0 and libc.prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(code)), 0, 0) == 0
os.execvp(sys.argv[3], sys.argv[3:])`

// withoutGate has all later commands run as they do on macOS, where there is neither a gate nor /proc.
func (w *world) withoutGate() *world { return w.withoutSeccomp(true) }

func (w *world) withoutSeccomp(hidesProc bool) *world {
	seccomp := map[string]string{"amd64": "317", "arm64": "277"}[runtime.GOARCH]
	w.prefix = []string{"/usr/bin/python3", "-S", "-c", likeAMac, seccomp, fmt.Sprint(hidesProc)}
	return w
}

// asAgent runs a line as an agent's command, in the one session that the test's process has.
func (w *world) asAgent(line string) result {
	w.Helper()
	return w.feed("", "env", "CLAUDECODE=1", "hermes-sh", "-c", line)
}

func shellEvent(event, line string) string {
	return fmt.Sprintf(`"hook_event_name":%q,"tool_name":"Bash","tool_input":{"command":%q}`, event, line)
}

// gatelessWays are the ways in which an agent's commands can arrive where there is no gate.
var gatelessWays = map[string]func(w *world, lines ...string){
	"its shell": func(w *world, lines ...string) {
		for _, line := range lines {
			w.asAgent(line).is(0)
		}
	},
	"its hook and its shell": func(w *world, lines ...string) {
		for _, line := range lines {
			payload := fmt.Sprintf(`{"session_id":"s","cwd":%q,%s}`, w.dir, shellEvent("PreToolUse", line))
			w.feed(payload, "sh", "-c", "true; hermes-sh hook claude-code; true").is(0)
			w.asAgent(line).is(0)
			w.tellHook(shellEvent("PostToolUse", line))
		}
	},
	"its hook alone": func(w *world, lines ...string) {
		for _, line := range lines {
			w.tellHook(shellEvent("PreToolUse", line))
			w.bare(line)
			w.tellHook(shellEvent("PostToolUse", line))
		}
	},
	"a hook that tells no end": func(w *world, lines ...string) {
		for _, line := range lines {
			w.tellHook(shellEvent("PreToolUse", line))
			w.bare(line)
		}
	},
	"a run": func(w *world, lines ...string) {
		w.write("../agent.py", "import subprocess, sys\nfor line in sys.argv[1:]: subprocess.check_call(['bash', '-c', line])\n")
		w.hermes(append([]string{"run", "--", "/usr/bin/python3", "../agent.py"}, lines...)...).is(0)
	},
}

func TestAccidentsAreUndoneWithoutTheGate(t *testing.T) {
	t.Parallel()
	for name, send := range gatelessWays {
		t.Run(name, func(t *testing.T) {
			w := journalWorld(t)
			w.write(".gitignore", "data/\n.env\n")
			w.write("notes.md", "committed")
			w.bare(`git init -q; git add .; git commit -qm first; echo mine > notes.md; echo secret > .env; ln -s .env link
				mkdir data; head -c 12000000 /dev/urandom > data/app.db`)
			before := testenv.PictureOf(t, w.dir)
			lines := []string{
				w.python("open('data/app.db', 'w'); os.remove('.env'); os.remove('link')"),
				"git archive HEAD | tar -x",
				w.python("shutil.rmtree('.git'); os.rename('victim', 'moved'); os.chmod('go.mod', 0o600); open('new', 'w')"),
			}
			send(w.withoutGate(), lines...)
			commands := w.review().Commands
			first := commands[len(commands)-len(lines)]
			if len(w.sessions()) != 1 || len(first.Changes) != 3 || first.Changes[0].Path != w.path(".env") {
				t.Fatalf("the sessions are %+v, and the commands %+v", w.sessions(), commands)
			}
			w.hermes("undo", first.ID, "--yes").is(0, "made 3 changes")
			w.hermes("undo", "--session", "--yes").is(0)
			w.samePicture(w.dir, before)
			w.hermes("checkpoints", "verify").is(0)
		})
	}
}

func TestWhatChangesBetweenCommandsIsSomeoneElses(t *testing.T) {
	w := journalWorld(t)
	w.write("shared", "a\nb\nc\nd\ne\n")
	w.withoutGate()
	w.asAgent(w.python("os.remove('victim/file'); open('shared', 'w').write('agent\\nb\\nc\\nd\\ne\\n')")).is(0)
	w.write("go.mod", "the person's")
	w.write("shared", "agent\nb\nc\nd\nperson\n")
	w.asAgent("touch made").is(0)
	w.hermes("undo", "2", "--yes").is(1, "conflict: shared").lacks("go.mod")
	w.hermes("undo", "--yes", "--merge").is(0)
	w.victimIs(true)
	w.holds("shared", "a\nb\nc\nd\nperson\n")
	w.holds("go.mod", "the person's")
}

func TestACommandInTheBackgroundGetsNoOnesEdits(t *testing.T) {
	w := journalWorld(t)
	w.bare("mkfifo ../go")
	server := w.withoutGate().command("env", "CLAUDECODE=1", "hermes-sh", "-c", "touch ../started; read x < ../go")
	w.must(server.Start())
	w.eventually("it has started", func() bool { return w.exists("../started") })
	w.asAgent("true").is(0)
	w.write("go.mod", "the person's")
	w.asAgent(w.python("os.remove('victim/file')")).is(0)
	w.bare("echo > ../go")
	w.must(server.Wait())
	w.hermes("undo", "--session", "--yes").is(1, "conflict: go.mod")
	w.victimIs(true)
	w.holds("go.mod", "the person's")
}

func TestABareUndoLeavesLaterEditsAlone(t *testing.T) {
	t.Parallel()
	for name, run := range map[string]func(w *world, line string){
		"-c": func(w *world, line string) { w.hermes("-c", line).is(0) },
		"a prompt": func(w *world, line string) {
			s := w.open("hermes-sh")
			s.send(line + "; echo one$((1+1))\r").expect("one2")
			s.send("exit\r").exits(0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := journalWorld(t)
			w.write("list", "a\nb\nc\nd\n")
			run(w, "sed -i s/a/sed/ list")
			w.write("list", "sed\nb\nc\nmine\n")
			w.hermes("undo", "--yes").is(1, "conflict: list")
			w.holds("list", "sed\nb\nc\nmine\n")
			w.hermes("undo", "--yes", "--merge").is(0)
			w.holds("list", "a\nb\nc\nmine\n")
		})
	}
}

func TestWhatAScanCannotSaveIsSaid(t *testing.T) {
	w := journalWorld(t)
	w.config("checkpoints: {max_total_size_mb: 1}")
	w.bare("head -c 2000000 /dev/urandom | tee large > moves")
	w.withoutGate().asAgent(w.python("os.remove('large'); os.rename('moves', 'moved'); os.remove('victim/file')")).is(0)
	w.hermes("undo", "--yes").is(1, "cannot bring back large: it was not saved")
	if w.victimIs(true); !w.exists("moves") {
		t.Error("a file that was only moved did not go back")
	}
}

func TestAnOpenDatabaseIsNoticedWithoutProc(t *testing.T) {
	w := journalWorld(t)
	w.need("sqlite3")
	w.bare("sqlite3 app.db 'pragma journal_mode=wal; create table t(n); insert into t values (1), (2)'")
	server := w.open("sqlite3", "app.db")
	server.send("select count(*) + 40 from t;\r").expect("42")
	w.withoutGate().asAgent(w.python("c = sqlite3.connect('app.db'); c.execute('delete from t'); c.commit()")).is(0)
	w.hermes("undo", "--yes").is(1, "has this database open").lacks("some process")
	server.send(".quit\r")
	w.eventually("the server has ended", func() bool { return !w.exists("app.db-wal") })
	w.hermes("undo", "--yes", "--force").is(0)
	w.feed("", "sqlite3", "app.db", "select 'rows ' || count(*) from t").is(0, "rows 2")
}

func TestARealAgentsAccidentIsUndoneWithoutTheGate(t *testing.T) {
	t.Parallel()
	for _, a := range realAgents {
		t.Run(a.name, func(t *testing.T) {
			if needAgent(t, a.argv[0]); !inJail(t) {
				return
			}
			w := journalWorld(t)
			w.write(".env", "A=b")
			steps := []toolCall{a.shell(w.python("shutil.rmtree('victim'); open('.env', 'w')")), {}}
			a.serve(w, func(n int, _ string) toolCall { return steps[min(n, len(steps)-1)] })
			if a.name == "cline" {
				w.hermes("init", a.name).is(0) // It heeds no shell of ours, and takes a hook only from its settings.
			}
			// The others, or the Node that they run on, cannot start on Linux without /proc.
			w.withoutSeccomp(slices.Contains([]string{"gemini", "copilot", "goose"}, a.name))
			w.feed("", append([]string{"hermes-sh", "run", "--"}, a.argv...)...).is(0, finalText)
			w.victimIs(false)
			w.hermes("review").is(0, "ran with no gate")
			w.hermes("undo", "--yes").is(0)
			w.victimIs(true)
			w.holds(".env", "A=b")
		})
	}
}

func TestADatabaseIsSavedAndProbedWithoutTheGate(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	for name, send := range gatelessWays {
		t.Run(name, func(t *testing.T) {
			s := journalWorld(t).postgres().named()
			s.bare(s.sql("create table orders (id int primary key, state text); insert into orders values (1, 'open'), (2, 'open')"))
			before := s.bare(s.dump)
			program := func(sql string) string {
				return s.python(fmt.Sprintf("subprocess.check_call(%q, shell=True)", s.sql(sql)))
			}
			send(s.withoutGate(), program("delete from orders where id = 1"), "ls", program("drop table orders"))
			s.hermes("undo", "--yes").is(0, "orders")
			s.feed("", "sh", "-c", s.sql("select 'rows ' || count(*) from orders")).is(0, "rows 1")
			s.hermes("undo", "--session", "--yes").is(0)
			s.holds(before, "after the undo")
		})
	}
}

func TestAPushHasAWayBackWithoutTheGate(t *testing.T) {
	w := journalWorld(t)
	w.bare(`git init -q --bare -b main ../remote.git; git init -q -b main; git commit -q --allow-empty -m one
		git remote add origin ../remote.git; git push -qu origin main; git commit -q --allow-empty -m two`)
	const refs = "git -C ../remote.git for-each-ref"
	before := w.bare(refs)
	w.withoutGate().asAgent("git push -q").is(0)
	w.hermes("review").is(0, "changed remote").lacks("cannot be undone")
	w.hermes("undo", "--session", "--remote", "--yes").is(0)
	if after := w.bare(refs); after != before {
		t.Errorf("the remote has %s, want %s", after, before)
	}
}

func TestAProjectThatHasLostItsMarkIsStillScanned(t *testing.T) {
	w := journalWorld(t)
	w.bare("rm -rf .git")
	w.withoutGate().asAgent(w.python("os.remove('go.mod')")).is(0)
	w.asAgent(w.python("shutil.rmtree('victim')")).is(0)
	w.hermes("undo", "--yes").is(0).lacks("go.mod")
	w.victimIs(true)
	w.hermes("undo", "--session", "--yes").is(0, "go.mod")
}
