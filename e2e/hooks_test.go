package e2e

import (
	"strings"
	"testing"
)

func TestApprovalFromElsewhere(t *testing.T) {
	w := parallelWorld(t)
	id := w.hermes("-c", "rm -rf victim").is(126).after("approvals approve")
	w.hermes("approvals", "pending").is(0, id, "rm -rf victim")
	w.hermes("run", "--", "hermes-sh", "approvals", "approve", id).is(126)
	w.hermes("approvals", "deny", id, "not", "today").is(0)
	w.hermes("-c", "rm -rf victim").is(126, "a person: not today")
	w.hermes("-c", "rm -rf victim").is(126, id)
	w.hermes("approvals", "approve", id).is(0)
	w.hermes("-c", "rm -rf victim; true").is(126)
	w.feed("", "sh", "-c", "cd victim; hermes-sh -c 'rm -rf victim'").is(126)
	w.hermes("-c", "rm -rf victim").is(0)
	w.hermes("-c", "rm -rf victim").is(126)
	w.hermes("approvals", "approve", "../x").is(1, "no such request")

	w.bare("rm -r ../.hermes/sh/pending")
	watcher := w.open("hermes-sh", "approvals", "pending", "--watch")
	watcher.expect("watching")
	for answer, status := range map[string]int{"o": 0, "d": 126} {
		cmd := w.command("hermes-sh", "-c", "rm -rf "+answer)
		w.must(cmd.Start())
		watcher.expect("rm -rf " + answer)
		watcher.answer(answer)
		_ = cmd.Wait()
		if cmd.ProcessState.ExitCode() != status {
			t.Errorf("%s gave %v", answer, cmd.ProcessState)
		}
	}
}

func TestWhatAPatchDeletesIsSavedAtTheHook(t *testing.T) {
	w := parallelWorld(t)
	const patch = `*** Begin Patch\n*** Delete File: DIR/FILE\n*** End Patch`
	w.hook("codex", `{"cwd": "DIR", "tool_name": "apply_patch", "tool_input": {"command": "`+patch+`"}}`, "").is(0)
	w.bare("rm victim/file")
	w.hermes("undo", "--yes").is(0)
	w.victimIs(true)
}

func TestInitAndDoctor(t *testing.T) {
	w := parallelWorld(t)
	w.rcFiles("", "")
	const theirs = "{\n  \"z\": 1e400,\n  \"hooks\": {\n    \"PreToolUse\": [\n      {\n        \"hooks\": [\n          {\n            \"command\": \"a && b\"\n          }\n        ]\n      }\n    ]\n  },\n  \"a\": []\n}\n"
	w.write("../.claude/settings.json", theirs)
	for _, agent := range append(allAgents, "claude-code") {
		w.hermes("init", agent).is(0)
	}
	if n := strings.Count(w.read("../.claude/settings.json"), "hook claude-code"); n != 5 {
		t.Errorf("the hook is there %d times, for five events", n)
	}
	w.env = append(w.env, "SHELL="+w.home+"/.hermes/sh/bin/bash", "GEMINI_CLI_TRUST_WORKSPACE=true", "HERMES_ACCEPT_HOOKS=1")
	for line := range strings.Lines(w.hermes("doctor").is(0, "approvals.mode from", "exec gate", "opencode hook").stdout) {
		// Only a person can make Codex trust its hook.
		if isCodex := strings.HasPrefix(line, "codex hook"); isCodex != (strings.Contains(line, "not governed") || strings.Contains(line, "not proven")) {
			t.Errorf("doctor says: %s", line)
		}
	}
	w.write("../.gemini/settings.json", "{ // mine\n}")
	w.env = append(w.env, "SHELL=/bin/sh")
	w.hermes("doctor").is(1, "the hook was removed", "hermes-sh init gemini", "export SHELL=")
	w.hermes("init", "gemini").is(1, "left as it is")
	w.hermes("init", "claude-code", "--remove").is(0)
	if w.read("../.claude/settings.json") != theirs {
		t.Error(w.read("../.claude/settings.json"))
	}
}
