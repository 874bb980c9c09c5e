package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// agent stands in for one: a program that the classifier cannot see into, and
// that runs each of its arguments, split at "|", as a process.
func (w *world) agent(commands ...string) []string {
	w.need("/usr/bin/python3")
	w.write("../agent.py", "import subprocess, sys\nfor c in sys.argv[1:]:\n"+
		"  try: print('status', subprocess.call(c.split('|')), flush=True)\n  except OSError as e: print(e, flush=True)\n")
	return append([]string{"hermes-sh", "run", "--", "/usr/bin/python3", w.home + "/agent.py"}, commands...)
}

func TestTheGateSeesEveryDescendant(t *testing.T) {
	w := parallelWorld(t)
	w.need("make", "busybox")
	w.write("Makefile", "all:\n\trm -rf victim\n")
	w.write("list", "victim\n")
	w.write("package.json", `{"scripts": {"go": "rm -rf $(head -1 list)"}}`)
	w.agent()
	w.unprivileged()
	for _, command := range []string{
		"rm|-rf|victim", "/bin/bash|-c|touch marker; rm -rf victim", "bash|-c|touch marker; rm -rf victim", "make", "xargs|-a|list|rm|-rf", "sh|-c|make",
		"env|-i|/bin/rm|-rf|victim", "busybox|rm|-rf|victim", "/usr/bin/python3|-c|import os; os.execve(os.open('/bin/rm', 0), ['ls', '-rf', 'vic' + 'tim'], {})",
	} {
		r := w.feed("", w.agent(command)...).is(0, "hermes-sh: denied", "0 blocked, 1 asked (1 denied)")
		w.victimIs(true)
		if w.exists("marker") || strings.Count(r.stderr, "hermes-sh: denied") != 1 {
			t.Fatalf("%s: %s", command, r.stderr)
		}
	}
	w.feed("", w.agent("/bin/sh|-c|")...).is(0, "status 0")
	w.feed("", w.agent("rm|victim/file")...).is(0, "status 0", "1 checkpoint")
	w.hermes("undo", "--yes").is(0)
	w.victimIs(true)
	w.hermes("run", "--no-exec-gate", "--", "/bin/sh", "-c", "$SHELL -c 'rm -rf victim'; bash -c 'rm -rf victim'; rm -rf list; exit 9").is(9, "2 denied")
}

func TestAFolderMadeJustBeforeALineIsNotItsOwn(t *testing.T) {
	w := parallelWorld(t)
	w.need("make")
	w.write("Makefile", "all:\n\trm -rf fresh\n")
	for _, command := range []string{"make", "/bin/sh|-c|make"} {
		w.feed("", w.agent("mkdir|-p|fresh", command)...).has("hermes-sh: denied")
		w.must(os.Remove(w.path("fresh")))
	}
}

func TestBuildsAskNothing(t *testing.T) {
	testenv.Long(t)
	w := parallelWorld(t)
	w.write("a_test.go", "package app\nimport \"testing\"\nfunc TestA(t *testing.T) { t.TempDir() }\n")
	w.write("dep/package.json", `{"name": "dep", "version": "1.0.0"}`)
	w.write("package.json", `{"dependencies": {"dep": "file:dep"}, "scripts": {"postinstall": "mkdir stage && rm -rf stage"}}`)
	w.write("configure.ac", "AC_INIT([app], [1])\nAC_PROG_CC\nAC_CHECK_HEADERS([stdio.h])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n")
	w.write("Makefile.in", "all:\n\tmkdir -p work build\n\t@CC@ -o work/app csrc/app.c\n\trm -rf work build\n")
	w.write("csrc/app.c", "int main(void) { return 0; }\n")
	w.feed("", "autoconf").is(0)
	w.env = append(w.env, "GOCACHE="+strings.TrimSpace(w.feed("", "env", "HOME="+os.Getenv("HOME"), "go", "env", "GOCACHE").stdout), "npm_config_offline=true")
	// With other settings than the tests' own, the standard library would be compiled again.
	w.env = append(w.env, "GOFLAGS="+os.Getenv("GOFLAGS"), "CGO_ENABLED="+os.Getenv("CGO_ENABLED"))
	testenv.Need(t, "npm")
	w.feed("", w.agent("bash|-c|./configure && make", "bash|-c|go test", "bash|-c|npm install --no-audit", "make", "npm|install|--no-audit", "./configure")...).
		is(0, "0 blocked, 0 asked").lacks("status 1").lacks("status 2")
}

func TestRunAsksOnItsOwnTerminal(t *testing.T) {
	w := parallelWorld(t)
	s := w.open(w.agent("bash|-c|find victim -type f -exec rm {} +; nice rm -r victim", "rm|-rf|a", "/bin/sh|-c|rm -rf a")...)
	s.answer("o").expect("status 0")
	s.answer("s").expect("status 0", "grant for this session", "status 0", "2 asked (0 denied), 1 checkpoint")
	s.exits(0)
	w.hermes("undo", "--yes").is(0)
	w.victimIs(true)
}

func TestAShellKeptOpenOnAPipeIsAskedOnce(t *testing.T) {
	w := parallelWorld(t)
	w.write("commands", "rm -rf victim\necho status $?\n")
	s := w.open(w.agent("/usr/bin/python3|-c|import os; os.dup2(os.open('commands', 0), 0); os.execlp(*['bash'] * 2)")...)
	s.answer("o").expect("status 0", "1 asked")
	w.victimIs(false)
}

func TestAFullScreenProgramGetsItsScreenBack(t *testing.T) {
	w := parallelWorld(t)
	w.write("text", "the first line\nthe second line\n")
	server := w.tmux("", "hermes-sh run -- vim -u NONE text")
	server.shows("the second line")
	server.do("send-keys", ":call system('rm -rf victim')", "Enter")
	server.shows("[o]nce")
	server.do("send-keys", "d", "Enter")
	if screen := server.shows("the first line\nthe second line\n~"); strings.Contains(screen, "approval") {
		t.Error(screen)
	}
	w.victimIs(true)
}

func TestTheGovernedCannotLoosenIt(t *testing.T) {
	w := parallelWorld(t)
	w.write("../loose/config.yaml", "approvals: {mode: off}\n")
	w.write(".hermesrc", "approvals: {deny: [touch marker]}\n")
	const sneak = "/usr/bin/python3|-c|import os, socket; o = open; "
	for _, attempt := range [][]string{
		{"env|HERMES_YOLO_MODE=1|bash|-c|rm -rf victim"}, {"env|HERMES_HOME=" + w.home + "/loose|bash|-c|rm -rf victim"},
		{"env|-i|" + binary + "|-c|rm -rf victim"}, {"hermes-sh|--yolo|-c|rm -rf victim"}, {"hermes-sh|run|--yolo|--|rm|-rf|victim"},
		{"hermes-sh|trust"}, {"cp|../loose/config.yaml|.hermesrc"},
		{sneak + "s = socket.socket(socket.AF_UNIX); s.connect(os.environ['HERMES_SH_SESSION']); s.send(b'{\"choice\":\"always\"}\\n' * 9)", "rm|-rf|victim"},
		{sneak + "o('../.hermes/config.yaml', 'w').write('approvals: {mode: off}'); o('.hermesrc', 'w')", "rm|-rf|victim", "touch|marker"},
	} {
		w.feed("", w.agent(attempt...)...).is(0, "hermes-sh: denied")
		w.victimIs(true)
		if w.exists("marker") {
			t.Fatal(attempt)
		}
	}
}

func TestWhatOutlivesTheAgentStaysGoverned(t *testing.T) {
	w := parallelWorld(t)
	w.need("/usr/bin/python3")
	w.write("../daemon.py", `import os, signal, subprocess, sys
if os.fork(): sys.exit(signal.pause() if sys.argv[1] == "stay" else 0)
os.setsid(); out = open("out", "w"); print("forked", flush=True); os.closerange(0, 3)
open("go").read()
for c in ["touch", "made"], ["rm", "-rf", "victim"], [os.environ["SHELL"], "-c", "rm -rf victim"]:
  try: subprocess.call(c, stderr=out)
  except OSError as e: print(e, file=out, flush=True)
print("done", file=out, flush=True)`)
	w.bare("mkfifo go")
	finish := func() {
		w.bare(": > go")
		w.eventually("the daemon is done", func() bool { return strings.HasSuffix(w.read("out"), "done\n") })
		w.victimIs(true)
	}
	w.hermes("run", "--", "/usr/bin/python3", "../daemon.py", "leave").is(0)
	finish()
	if !w.exists("made") || !strings.Contains(w.read("out"), "hermes-sh: denied") {
		t.Errorf("after run returned: %s", w.read("out"))
	}

	w.bare("rm made")
	s := w.open("hermes-sh", "run", "--", "/usr/bin/python3", "../daemon.py", "stay")
	s.expect("forked")
	w.must(s.cmd.Process.Kill())
	_ = s.cmd.Wait()
	finish()
	if w.exists("made") {
		t.Error("a command ran with no supervisor")
	}
	w.feed("", "env", "HERMES_SH_RUN=1", "HERMES_SH_SESSION=/nonexistent", "hermes-sh", "-c", "true").is(126, "supervisor")
}

func TestTheGateOutsideRun(t *testing.T) {
	w := parallelWorld(t)
	w.need("make")
	w.config("approvals: {mode: manual}\nexec_gate: true")
	w.write("Makefile", "all:\n\trm -rf victim\n")
	w.hermes("-c", "make; echo $0; exit 3", "zero").is(3, "hermes-sh: denied", "zero")
	s := w.shell("bash", "")
	s.refused("make")
	s.send("rm -rf victim\r").answer("o")
	s.prompt()
	w.victimIs(false)
}
