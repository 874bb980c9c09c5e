package e2e

import (
	"strings"
	"syscall"
	"testing"
)

func TestTheQuestionSaysWhatIsAtStake(t *testing.T) {
	w := parallelWorld(t)
	w.env = append(w.env, "NO_COLOR=1")
	s := w.open("hermes-sh", "-c", "rm -rf victim")
	s.expect("victim (1 file, 8 bytes)", "This can be undone", "[o]nce")
	s.send("x").expect("not one of the choices", "[o]nce")
	s.send("?").expect("run it this once", "[o]nce")
	if said := s.send("n").expect("hermes-sh: denied", "\n"); strings.Contains(said+s.all(), "Do not retry") {
		t.Error("a person got an agent's advice")
	}
	s.exits(126)
	w.victimIs(true)

	w.bare("git init -q -b main; git commit -q --allow-empty -m one; git init -q --bare ../origin; git remote add origin ../origin; " +
		"git commit -q --allow-empty -m 'the fix'; git push -qu origin main")
	s = w.open("hermes-sh", "-c", "git reset --hard HEAD~1")
	s.expect("commit ", " the fix", "[o]nce")
	s.send("y").exits(0)
	s = w.open("hermes-sh", "-c", "git push --force")
	s.expect(" the fix", "cannot be undone", "[o]nce")
	s.send("\r").exits(126)
}

func TestADenialForTheSessionIsNotAskedAgain(t *testing.T) {
	w := parallelWorld(t)
	s := w.open("hermes-sh", "run", "--no-exec-gate", "--", "/bin/sh", "-c", "for i in 1 2; do $SHELL -c 'rm -rf victim'; done")
	s.answer("v keep it").expect("keep it", "denied for this session: keep it", "1 asked (2 denied)")
}

func TestNoQuestionIsLost(t *testing.T) {
	w := parallelWorld(t)
	w.config("approvals: {mode: manual, timeout: 0.5, deny: [touch x], notify_command: 'echo $HERMES_EVENT $HERMES_REQUEST_ID >> ~/notified'}")
	agent := []string{"hermes-sh", "run", "--no-exec-gate", "--", "/bin/sh", "-c", "$SHELL -c 'rm -rf victim'"}
	w.open(agent...).expect("no one answered in time", "approvals approve ", "1 denied")
	id := w.hermes("approvals", "pending").is(0, "just now").after("COMMAND\n")
	w.hermes("-c", "touch x").is(126)
	w.eventually("both are notified", func() bool {
		return strings.Contains(w.read("../notified"), "asked "+id+"\n") && strings.Contains(w.read("../notified"), "blocked\n")
	})

	w.config("approvals: {mode: manual}")
	w.bare("touch -d '23 hours ago' ../.hermes/sh/pending/*.request")
	watcher := w.open("hermes-sh", "approvals", "pending", "--watch")
	watcher.expect("[o]nce")
	watcher.send("\x03").expect("left waiting")
	watcher.exits(0)
	w.hermes("approvals", "pending").is(0, id)

	s := w.open(agent...)
	s.expect("[o]nce")
	w.hermes("approvals", "approve", id).is(0)
	s.expect("answered from another terminal", "0 denied")
	w.victimIs(false)
}

func TestTheLogGivesTheTrueReason(t *testing.T) {
	w := parallelWorld(t)
	s := w.open("hermes-sh", "-c", "rm -rf victim")
	s.expect("[o]nce")
	w.must(s.cmd.Process.Signal(syscall.SIGTERM))
	s.exits(126)
	w.hermes("log", "-n", "1").is(0, "denied  by no-one", "terminated signal")

	w.feed(`{"tool_name":"Write","tool_input":{"file_path":"`+w.path("go.mod")+`"}}`, "hermes-sh", "hook", "claude-code").is(0)
	w.hermes("log", "-n", "1", "--json").is(0, `"command":"edit /`).lacks("tee ")
	w.hermes("-c", "rm go.mod").is(0)
	w.hermes("undo", "--yes").is(0)
	w.hermes("log", "-n", "1").is(0, "hermes-sh undo 1")
}

func TestFirstUse(t *testing.T) {
	w := parallelWorld(t)
	w.hermes("version").is(0, "hermes-sh ")
	w.hermes("status").is(0, "not governed", "manual")
	w.hermes("status", "--prompt").is(0).lacks("hermes")
	w.hermes("rolback").is(127, "did you mean `hermes-sh rollback`")
	w.write("rolback", "echo my script\n")
	w.hermes("rolback").is(0, "my script")

	w.config("approvals: {colour: red}")
	w.hermes("doctor").has("approvals.colour", "unknown to hermes-sh", "not covered by undo")

	w.write("../bin/gemini", "")
	w.feed("", "env", "PATH="+w.home+"/bin", binary, "init").is(0, "found gemini").lacks("codex")
	if !strings.Contains(w.read("../.gemini/settings.json"), "hook gemini") {
		t.Error("the hook was not installed")
	}
	w.feed("", "env", "PATH=/nonexistent", binary, "init").is(1, "none of the agents")
}

func TestAGovernedShellIntroducesItselfAndKeepsItsHistory(t *testing.T) {
	eachShell(t, func(w *world, name string) {
		s := w.shell(name, "")
		if !strings.Contains(s.all(), "this "+name+" is governed, in manual mode") {
			w.Error(s.all())
		}
		s.run("/help", "/rollback [N]")
		s.run("hermes-sh status --prompt", "hermes:manual")
		s.run("sh -c 'exit 7'")
		s.refused("rm -rf victim")
		// Up and Enter must bring the same question.
		s.send("\x1b[A").expect("victim")
		s.send("\r").answer("d")
		s.prompt()
		var exit7 bool
		for _, c := range w.review().Commands {
			exit7 = exit7 || c.Command == "sh -c 'exit 7'" && c.Status != nil && *c.Status == 7
		}
		if !exit7 {
			w.Errorf("%+v", w.review())
		}
	})
}
