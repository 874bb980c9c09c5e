package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

// documented has, for each agent, a shell call and a file call as its documentation or its source
// gives them, with COMMAND, FILE and DIR to fill in, and what it needs on stdout for a refusal.
var documented = map[string]struct{ shell, file, refusal string }{
	"copilot": {
		`{"sessionId":"s","timestamp":1,"cwd":"DIR","toolName":"bash","toolArgs":"{\"command\":\"COMMAND\"}"}`,
		`{"sessionId":"s","timestamp":1,"cwd":"DIR","toolName":"apply_patch","toolArgs":"*** Begin Patch\n*** Update File: FILE\n*** End Patch"}`,
		`{"permissionDecision":"deny","permissionDecisionReason":"hermes-sh: `,
	},
	"crush": {
		`{"event":"PreToolUse","session_id":"s","cwd":"/","tool_name":"bash","tool_input":{"command":"COMMAND","working_dir":"DIR"}}`,
		`{"event":"PreToolUse","session_id":"s","cwd":"DIR","tool_name":"multiedit","tool_input":{"file_path":"FILE"}}`, "",
	},
	"cline": {
		`{"taskId":"s","workspaceRoots":["DIR"],"hookName":"tool_call","tool_call":{"name":"run_commands","input":["echo '","COMMAND","echo '"]}}`,
		`{"taskId":"s","workspaceRoots":["DIR"],"hookName":"tool_call","tool_call":{"name":"editor","input":{"path":"FILE"}}}`,
		`{"cancel":true,"errorMessage":"hermes-sh: `,
	},
	"cursor": {
		`{"conversation_id":"s","hook_event_name":"preToolUse","cursor_version":"3","workspace_roots":["/"],"tool_name":"Shell","tool_input":{"command":"COMMAND","working_directory":"DIR"}}`,
		`{"conversation_id":"s","hook_event_name":"preToolUse","cursor_version":"3","workspace_roots":["DIR"],"cwd":"","tool_name":"Delete","tool_input":{"file_path":"FILE"}}`,
		`{"permission":"deny","user_message":"hermes-sh: `,
	},
	"goose": {
		`{"event":"PreToolUse","session_id":"s","tool_name":"developer__shell","tool_input":{"command":"COMMAND"},"working_dir":"DIR"}`,
		`{"event":"PreToolUse","session_id":"s","tool_name":"write","tool_input":{"path":"FILE"},"working_dir":"DIR"}`, "",
	},
	"hermes-agent": {
		`{"hook_event_name":"pre_tool_call","tool_name":"terminal","tool_input":{"command":"COMMAND","workdir":"DIR"},"session_id":"s","cwd":"/","extra":{}}`,
		`{"hook_event_name":"pre_tool_call","tool_name":"patch","tool_input":{"mode":"patch","patch":"*** Move File: FILE -> b"},"session_id":"s","cwd":"DIR"}`,
		`{"decision":"block","reason":"hermes-sh: `,
	},
}

func (w *world) hook(agent, payload, command string) result {
	w.Helper()
	cmd := w.command("hermes-sh", "hook", agent)
	cmd.Dir = "/"
	cmd.Stdin = strings.NewReader(strings.NewReplacer("COMMAND", command, "FILE", "victim/file", "DIR", w.dir).Replace(payload))
	return w.finish(cmd)
}

func TestPayloadsFromEachAgentsDocs(t *testing.T) {
	for agent, d := range documented {
		t.Run(agent, func(t *testing.T) {
			w := parallelWorld(t)
			w.hook(agent, strings.ReplaceAll(d.shell, `"echo '"`, `"true"`), "ls").is(0).lacks("hermes-sh")
			if r := w.hook(agent, d.shell, "rm -r victim").is(2, w.path("victim")); !strings.HasPrefix(r.stdout, d.refusal) {
				t.Error(r.stdout)
			}
			w.hook(agent, d.file, "").is(0)
			w.bare("echo spoilt >victim/file")
			w.hermes("undo", "--yes").is(0)
			w.victimIs(true)
			w.hermes("log", "--json").is(0, `"agent":"`+agent+`"`)
		})
	}
}

func TestCursorRunsClaudeCodesHook(t *testing.T) {
	w := parallelWorld(t)
	w.hook("claude-code", `{"conversation_id":"s","hook_event_name":"beforeSubmitPrompt","cursor_version":"3","workspace_roots":["DIR"],"prompt":"go"}`, "").
		is(0, `{"continue":true}`)
	w.hook("claude-code", documented["cursor"].shell, "rm -r victim").is(2, `"permission":"deny"`)
	// With a hook of its own, it would be asked twice.
	w.hermes("init", "cursor").is(0)
	w.hook("claude-code", documented["cursor"].shell, "rm -r victim").is(0)
	w.hook("cursor", documented["cursor"].shell, "rm -r victim").is(2)
}

func TestAnApprovalAtTheHookServesOneShell(t *testing.T) {
	w := parallelWorld(t)
	w.write("payload", `{"tool_name":"Bash","tool_input":{"command":"rm -rf victim"}}`)
	w.hermes("approvals", "approve", w.feed(w.read("payload"), "hermes-sh", "hook", "claude-code").is(2).after("approvals approve")).is(0)
	// The text differs, as it does in an agent's wrapper.
	s := w.open("bash", "-c", `hermes-sh hook claude-code <payload; echo "hook $?"; read -r _
		for try in 1 2; do hermes-sh -c 'true; rm -rf victim'; echo "shell $?"; done`)
	s.expect("hook 0")
	w.hermes("-c", "true; rm -rf victim").is(126)
	if shown := s.send("\r").expect("shell 0"); strings.Contains(shown, "[o]nce") {
		t.Error(shown)
	}
	s.answer("d").expect("shell 126")
}

var allAgents = strings.Fields("claude-code codex gemini opencode copilot qwen-code crush cline droid cursor goose hermes-agent")

func TestEveryAgentIsSetUpAndLeftAsItWas(t *testing.T) {
	w := parallelWorld(t)
	w.rcFiles("", "")
	w.env = append(w.env, "GEMINI_CLI_TRUST_WORKSPACE=true")
	theirs := map[string]string{
		"../.hermes/config.yaml":      "# mine\nmodel: x\nhooks:\n  pre_tool_call: [{command: theirs, matcher: terminal}]\nlast: 1\n",
		"../.factory/hooks.json":      "{\n  \"Stop\": [\n    {\n      \"hooks\": []\n    }\n  ]\n}\n",
		"../.config/crush/crush.json": "{\n  \"hooks\": {\n    \"PreToolUse\": [\n      {\n        \"command\": \"theirs\"\n      }\n    ]\n  }\n}\n",
		"../.cline/hooks/PreToolUse":  "#!/bin/sh\n",
	}
	for name, content := range theirs {
		w.write(name, content)
	}
	for _, agent := range append(allAgents, allAgents...) {
		w.hermes("init", agent).is(0)
	}
	w.hermes("doctor", "--json").is(0, `"hermes-agent hook","state":"not governed"`, "say yes")
	w.env = append(w.env, "HERMES_ACCEPT_HOOKS=1")
	report := w.hermes("doctor", "--json").is(0)
	for _, agent := range allAgents {
		// Only a person can make Codex trust its hook.
		report.has(`"` + agent + ` hook","state":"` + map[bool]string{true: "not ", false: `governed"`}[agent == "codex"])
	}
	if settings := w.read("../.hermes/config.yaml"); strings.Count(settings, "fail_closed: true") != 1 || !strings.Contains(w.read("../.factory/hooks.json"), "\n  \"PreToolUse\"") {
		t.Error(settings)
	}

	w.hermes("-c", "rm victim/file").is(0)
	w.hermes("uninstall").is(1, "to remove: the hook in "+w.home+"/.claude/settings.json", "the links", "nothing was changed")
	w.hermes("-c", "hermes-sh uninstall --yes").is(126, "guard.")
	w.hermes("uninstall", "--yes").is(0, "chsh -s /bin/bash", "were kept")
	w.feed("", "grep", "-rlE", "--exclude-dir=sh", "--exclude=*history", "hermes-sh|HermesSh", w.home).is(1)
	for name, content := range theirs {
		if w.read(name) != content {
			t.Errorf("%s is now\n%s", name, w.read(name))
		}
	}
	w.hermes("undo", "--yes").is(0)
	w.victimIs(true)
	w.hermes("uninstall", "--purge", "--yes").is(0)
	if w.exists("../.hermes/sh") || !w.exists("../.hermes/config.yaml") {
		t.Error("--purge must take our folder, and only that")
	}
}

func TestGeminiRunsNoHookInAFolderThatItDoesNotTrust(t *testing.T) {
	w := parallelWorld(t)
	w.rcFiles("", "")
	w.hermes("init", "gemini").is(0, "Left to do:\n  gemini is not governed yet: start gemini in your project and trust the folder")
	w.hermes("doctor", "--json").is(0, `"gemini hook","state":"not governed"`, "trust the folder")
	w.write("../.gemini/trustedFolders.json", `{"`+w.home+`/any": "TRUST_PARENT"}`)
	w.hermes("doctor", "--json").is(0, `"gemini hook","state":"governed"`)
	w.write("../.gemini/trustedFolders.json", `{"`+w.home+`": "TRUST_FOLDER", "`+w.dir+`": "DO_NOT_TRUST"}`)
	w.hermes("doctor").is(1, "does not trust this folder")
}

func TestAHookWhoseProgramIsGoneSaysWhatToRun(t *testing.T) {
	w := parallelWorld(t)
	w.need("python3", "fish", "node")
	program, err := os.ReadFile(binary)
	w.must(err)
	w.write("../a b/hermes-sh", string(program))
	w.bare(`for agent in claude-code cline opencode; do ~/'a b'/hermes-sh init $agent; done; rm -r ~/'a b'; cp ~/.config/opencode/plugins/hermes-sh.js plugin.mjs`)
	hook := w.bare(`python3 -c 'import json, sys; print(json.load(sys.stdin)["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"])' <~/.claude/settings.json`)
	const callsPlugin = `const { HermesSh } = await import("./plugin.mjs"); await (await HermesSh({}))["tool.execute.before"]({}, {})`
	const remedy = "mkdir -p ~/.hermes/sh/uninstalled"
	for _, status := range []int{2, 0} {
		for _, r := range []result{w.feed("", "sh", "-c", hook).is(status), w.feed("", "fish", "-c", hook).is(status), w.feed("", "node", "--input-type=module", "-e", callsPlugin).is(status / 2)} {
			if status != 0 {
				r.has(remedy)
			}
		}
		if reply := w.bare("~/.cline/hooks/PreToolUse.sh"); strings.HasPrefix(reply, `{"cancel":true`) != (status != 0) {
			t.Errorf("Cline is told %q", reply)
		}
		w.bare(remedy)
	}
}

func TestHermesAgentsOwnSettings(t *testing.T) {
	w := parallelWorld(t)
	w.rcFiles("", "")
	defaults, err := os.ReadFile("testdata/hermes-agent.yaml")
	w.must(err)
	w.config(string(defaults))
	w.hermes("-c", "echo ran").is(0, "ran").lacks("hermes-sh")
	w.hermes("check", "--backend", "docker", "ls").is(0)
	w.hermes("doctor").is(0, "which is Hermes Agent's default")
	w.hermes("run", "--", "true").is(0, "nothing that this agent does can be undone", "sh: {checkpoints: {enabled: true}}")

	w.write("../.hermes/.env", "LIMIT=0\n")
	w.config(strings.NewReplacer("max_total_size_mb: 500", "max_total_size_mb: 0", "max_file_size_mb: 10", "max_file_size_mb: ${env:LIMIT}", "cron_mode: deny", "cron_mode: allow",
		"timeout: 300", "timeout: ${UNSET}", "disabled_toolsets: []", "disabled_toolsets: [browser, web]").Replace(string(defaults)) +
		"audio: {}\nagents: []\nblocked: true\nsh: {checkpoints: {enabled: true}}")
	w.hermes("-c", "rm -rf victim").is(0, "saved first")
	w.hermes("undo", "--yes").is(0)
	w.victimIs(true)
	w.hermes("--cron", "--mode", "manual", "-c", "rm -rf victim").is(0, "approved by cron_mode")
	w.hook("hermes-agent", `{"tool_name":"web_search","tool_input":{}}`, "").is(2, "web toolset")
}

func TestWhatAgentsAreParticularAbout(t *testing.T) {
	w := parallelWorld(t)
	w.bare("git init -q")

	// Hermes Agent names its turn in a place of its own, and gives up on a hook early.
	for _, name := range []string{"a", "b"} {
		w.write(name, name)
		w.feed(fmt.Sprintf(`{"tool_name": "terminal", "tool_input": {"command": "rm %s", "workdir": %q}, "extra": {"turn_id": "t"}}`, name, w.dir),
			"hermes-sh", "hook", "hermes-agent").is(0)
	}
	w.hermes("log").is(0, ".2")
	w.config("plugins: {hook_callback_timeout: 0.3}")
	payload, agent, err := os.Pipe()
	w.must(err)
	hook := w.command("hermes-sh", "hook", "hermes-agent")
	hook.Stdin = payload
	w.finish(hook).is(2, "no verdict was reached within 275ms")
	w.must(errors.Join(payload.Close(), agent.Close()))

	w.env = append(w.env, "CRUSH_GLOBAL_CONFIG="+w.home+"/other")
	w.hermes("init", "crush").is(0, "other/crush.json")
}
