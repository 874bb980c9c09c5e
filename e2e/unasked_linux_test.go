package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheGateProtectsPathsFromAnyProgram(t *testing.T) {
	w := journalWorld(t)
	w.write(".hermesrc", `approvals:
  paths:
    - {match: [migrations/], write: block}
    - {match: [.env], write: ask, read: ask}`)
	for name := range strings.FieldsSeq("migrations/001.sql db/migrations/001.sql node_modules/a/migrations/b.js .env") {
		w.write(name, "precious")
	}
	w.bare("git init -q; git add -A; git commit -qm one")
	w.feed("", "sh", "-c", "cd; hermes-sh --yolo -c 'rm app/migrations/001.sql'").is(126, "policy.path")
	w.write("../tool.py", "import os, sys\ndef main():\n  eval(sys.argv[1])\nmain()\n")
	tool := func(code string) string { return fmt.Sprintf("/usr/bin/python3 ../tool.py %q", code) }
	w.night(
		tool("os.unlink('migr' + 'ations/001.sql')"),
		tool("os.rename('d' + 'b', 'old')"),
		tool("open('.e' + 'nv', 'a')"),
		tool("open('node_modules/a/migrations/b.js', 'w').write('new')"),
	).has("blocked: this command changes a path", "denied: this command changes a path")
	w.holds("migrations/001.sql", "precious")
	w.holds("db/migrations/001.sql", "precious")
	w.holds("node_modules/a/migrations/b.js", "new")

	// One yes to the line holds for its calls.
	s := w.open(w.agent("bash|-c|echo more >> .env")...)
	s.answer("o").exits(0)
	w.holds(".env", "preciousmore\n")
}

func TestASandboxHidesWhatMayNotBeRead(t *testing.T) {
	w := parallelWorld(t)
	w.need("bwrap")
	w.write(".hermesrc", "approvals: {paths: [{match: [keys/], read: block}, {match: [victim/], write: block}]}")
	w.write("keys/a", "hunter2")
	w.hermes("--backend", "bwrap", "-c", "grep -r hunter .; cd victim; ls | sed 's/^/rm /' | sh").lacks("hunter2").has("Read-only")
	w.victimIs(true)
}

func TestTheGateAsksAboutAnUnlistedProgram(t *testing.T) {
	w := journalWorld(t)
	w.stub("deployctl")
	w.feed("", w.agent("deployctl|destroy|api", "deployctl|status")...).has("unlisted.destroy")
	w.holds("ran", "status\n")
}

// asMachine runs hermes-sh where /srv and /etc/opt are folders of the test's.
func (w *world) asMachine(args ...string) result {
	w.Helper()
	mounts := []string{"bwrap", "--dev-bind", "/", "/", "--bind", w.root + "/srv", "/srv", "--bind", w.root + "/etc", "/etc/opt", binary}
	return w.feed("", append(mounts, args...)...)
}

func TestWhatCanBeUndoneOutsideTheProjectRunsUnasked(t *testing.T) {
	w := parallelWorld(t)
	w.config("")
	w.write("../../etc/site.conf", "old\n")
	w.write("../../srv/www/index.html", "page")
	undo := func(r result) {
		t.Helper()
		w.asMachine("undo", "--yes", r.is(0).after("hermes-sh undo")).is(0)
	}
	for _, command := range []string{
		"echo new > /etc/opt/site.conf", "echo more | tee -a /etc/opt/site.conf", "sed -i s/old/new/ /etc/opt/site.conf",
		"rm /etc/opt/site.conf", "mv /etc/opt/site.conf /etc/opt/new.conf", "ln -s site.conf /etc/opt/new.conf",
		"find /srv/www -type f -exec sed -i s/page/x/ {} +",
	} {
		w.asMachine("--mode", "manual", "-c", command).is(126)
		undo(w.asMachine("-c", command))
		w.holds("../../etc/site.conf", "old\n")
		w.holds("../../srv/www/index.html", "page")
		if w.exists("../../etc/new.conf") {
			t.Fatalf("%s: the new file is still there", command)
		}
	}
	modes := func() string { return w.bare("stat -c '%a %u' ../../srv/www ../../srv/www/*") }
	before := modes()
	commands := []string{"chmod -R go-rx /srv/www"}
	if os.Geteuid() == 0 {
		commands = append(commands, "chown -R 65534 /srv/www")
	}
	for _, command := range commands {
		r := w.asMachine("-c", command)
		if modes() == before {
			t.Fatalf("%s changed nothing: %s", command, r.stderr)
		}
		if undo(r); modes() != before {
			t.Fatalf("after %s and undo: %s, want %s", command, modes(), before)
		}
	}
	for _, command := range []string{
		"echo x > /etc/hosts", "echo x > /etc/cron.d/job", "echo x > /etc/sudoers.d/me", "echo x > /etc/systemd/system/a.service",
		"echo x > /etc/ld.so.preload", "cp go.mod /usr/bin/env", "echo x > /etc/nginx/.htpasswd", "chmod -R 777 /srv/www",
		"chown -R dev /usr/local", "rm -rf /srv/www", "echo x > /var/lib/mysql/ibdata1", "tar -xf a.tar -C /etc/nginx",
	} {
		w.hermes("check", command).is(3)
	}
}

func TestCheckingOutAFileFromHeadIsUndoable(t *testing.T) {
	w := parallelWorld(t)
	w.config("")
	w.bare("git init -q; git add -A; git commit -qm one; echo staged > victim/file; git add -A; echo edited > victim/file")
	for _, command := range []string{"git checkout HEAD -- victim/file", "git checkout HEAD victim/file", "git restore -s HEAD victim/file"} {
		id := w.hermes("-c", command).is(0).after("hermes-sh undo")
		w.victimIs(true)
		w.hermes("undo", "--yes", id).is(0)
		w.holds("victim/file", "edited\n")
	}
}

func TestKillingByNameLooksAtTheRealProcesses(t *testing.T) {
	w := journalWorld(t)
	w.need("pkill")
	// A name that no other process on the machine has.
	name := "z" + strings.TrimPrefix(filepath.Base(w.root), "e2e-")
	w.bare(`cp "$(command -v sleep)" ` + name)
	w.hermes("check", "pkill -9 "+name+"; killall "+name+"; kill $(pgrep -f "+name+")").is(0, "by session")
	for _, command := range []string{"pkill node", "pkill -f python3", "pkill -u dev", "pkill -v " + name, "ssh h pkill " + name} {
		w.hermes("check", command).is(3)
	}
	w.hermes("check", "--mode", "manual", "pkill "+name).is(3)

	start := "./" + name + " 100 >/dev/null 2>&1 & until pgrep " + name + "; do :; done"
	w.night(start, "pkill -f "+name+" && echo ended", "pgrep "+name+" || echo gone").has("0 asked", "gone")
	w.hermes("log", "--by", "session").is(0, "pkill")

	// An agent's earlier command has left an orphan.
	w.env = append(w.env, "CLAUDECODE=1")
	for _, settings := range []string{"exec_gate: false", ""} {
		w.config(settings)
		w.hermes("-c", start).is(0)
		w.hermes("-c", "pkill "+name).is(0)
		w.eventually("it ends", func() bool { return len(w.findings("pkill " + name)[0].Processes) == 0 })
	}

	foreign := w.command(w.path(name), "100")
	foreign.SysProcAttr = nil
	w.must(foreign.Start())
	defer func() { _, _ = foreign.Process.Kill(), foreign.Wait() }()
	// This agent is not the process that started it.
	w.night("pkill "+name).has("denied", fmt.Sprint("process ", foreign.Process.Pid, ": "))
}
