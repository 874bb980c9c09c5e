package e2e

import (
	"strings"
	"testing"
)

func TestWhereABackendApplies(t *testing.T) {
	w := parallelWorld(t)
	w.config("terminal: {backend: modal, container_memory: 5g, docker_imge: x}")
	w.hermes("-c", "true").is(0)
	w.hermes("run", "--", "true").is(126, "--commands-only")
	w.hermes("run", "--backend", "local", "--", "true").is(0)
	w.hermes("--backend", "dokcer", "-c", "true").is(126, "the backends are")
	w.hermes("--backend", "docker", "-c", "true").is(126, "config.yaml:1", "number of megabytes", "did you mean terminal.docker_image")
	w.hermes("run", "--no-network", "--backend", "local", "--", "true").is(2, "need a backend")

	w.config("")
	w.hermes("--backend", "vercel", "-c", "true").is(126, "VERCEL_TOKEN")
	w.write(".hermesrc", "terminal: {backend: daytona}\n")
	w.hermes("-c", "true").is(0)
	w.hermes("trust").is(0)
	w.hermes("-c", "true").is(126, "DAYTONA_API_KEY")
	w.feed(`{"tool_name": "Bash", "tool_input": {"command": "ls"}}`, "hermes-sh", "hook", "claude-code").is(2, "policy.backend", "hermes-sh run")
	s := w.open("sh", "-c", "cd ..; exec hermes-sh")
	s.send("cd app\rtouch ran\r").expect("this shell is on the host")
	if w.exists("ran") {
		t.Error("a line ran on the host")
	}
}

func TestToolsets(t *testing.T) {
	w := parallelWorld(t)
	w.config("disabled_toolsets: [Privilege, browser]\nplatform_toolsets: {cli: [terminal], cron: [terminal], codex: [privilege, file]}")
	w.hermes("--yolo", "-c", "env sudo -n true").is(126, "hermes-sh: blocked", "privilege toolset", "disabled_toolsets")
	w.hermes("check", "--platform", "codex", "sudo ls").is(4)
	w.hermes("check", "--cron", "git fetch").is(0)
	w.hermes("check", "--platform", "codex", "x=fetch; git $x").is(4, "platform_toolsets.codex")
	w.feed("", "env", "CODEX_THREAD_ID=1", "hermes-sh", "-c", "git fetch").is(126, "git-remote")

	w.config("sh: {platform_toolsets: {cron: [], interactive: [packages], env: [], claude: [computer_use, network]}}")
	w.write(".hermesrc", "platform_toolsets: {cron: [network]}\ndisabled_toolsets: [cloud]\n")
	w.hermes("check", "--cron", "curl example.com").is(4)
	w.hermes("check", "curl example.com").is(0)
	w.hermes("check", "aws s3 ls").is(4)
	w.shell("bash", "").send("git fetch\r").expect("platform_toolsets.interactive")
	w.hermes("run", "--", "env", "bash", "-c", "git fetch").has("platform_toolsets.env")
	call := func(agent, tool, input string) result {
		return w.feed(`{"tool_name": "`+tool+`", "tool_input": `+input+`}`, "hermes-sh", "hook", agent)
	}
	call("claude-code", "Read", `{"file_path": "a"}`).is(2, "file toolset")
	call("claude-code", "WebFetch", `{}`).is(2, "web toolset")
	call("claude-code", "mcp__db__query", `{}`).is(2, "mcp toolset")
	call("claude-code", "TodoWrite", `{}`).is(0)
	call("gemini", "mcp_desk_computer", `{"action": "screenshot"}`).is(0)
	call("gemini", "mcp_desk_computer", `{"action": "left_click"}`).is(2, "hermes-sh: denied", "input.inject")
	call("gemini", "write_file", `{"file_path": ".mcp.json"}`).is(2, "agent.mcp-change")
	w.config("approvals: {mcp_reload_confirm: false}")
	call("gemini", "write_file", `{"file_path": ".mcp.json"}`).is(0)

	w.config("disabled_toolsets: [netork]")
	w.hermes("-c", "true").is(126, "did you mean network")
}

func TestTheToolsPicker(t *testing.T) {
	w := parallelWorld(t)
	const theirs = "# mine\n\nmodel:   x\ndisabled_toolsets: [packages]\nsh:\n    quiet: true  # hush\n\nlast: 1"
	w.config(theirs)
	w.hermes("tools").is(2, "--summary")
	pick := func(keys, outcome string) {
		s := w.open("hermes-sh", "tools")
		s.expect("\x1b[?1049h", "interactive", "network", "Enter saves")
		s.send(keys).expect("\x1b[?1049l", outcome)
		s.exits(0)
	}
	pick(" q", "nothing was changed")
	pick("j \r", "nothing was changed")
	pick("\x1b[C \r", "saved")
	w.hermes("check", "curl example.com").is(4, "platform_toolsets.script")
	pick("l jja\r", "saved")
	w.hermes("check", "curl example.com").is(0)
	summary := strings.Join(strings.Fields(w.hermes("tools", "--summary").is(0).stdout), " ")
	if !strings.Contains(summary, "packages disabled") || !strings.Contains(summary, "git-remote off off off off off off off containers on") {
		t.Error(summary)
	}
	w.hermes("tools", "--json").is(0, `"name":"git-remote"`, `"script":false`)
	if saved := w.read("../.hermes/config.yaml"); !strings.HasPrefix(saved, strings.TrimSuffix(theirs, "\nlast: 1")) || !strings.HasSuffix(saved, "\n\nlast: 1\n") {
		t.Error(saved)
	}
}
