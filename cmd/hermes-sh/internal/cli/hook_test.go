package cli_test

import (
	"fmt"
	"strings"
	"testing"
)

// These are the exit statuses of a hook.
const passed, refused = 0, 2

// hook sends a payload, in which DIR stands for the project. The hook is started outside it.
func (w world) hook(agent, payload string) result {
	w.Helper()
	w.Chdir("/")
	defer w.Chdir(w.dir)
	return w.feed(strings.ReplaceAll(payload, "DIR", w.dir), "hook", agent)
}

// toolCall is a payload in the form that most agents have.
func toolCall(tool, input string) string {
	const payload = `{"hook_event_name":"PreToolUse","session_id":"s","cwd":"DIR","tool_name":%q,"tool_input":%s}`
	return fmt.Sprintf(payload, tool, input)
}

// hookCase is a payload with what its refusal says. Without that, it must pass.
type hookCase struct{ agent, payload, refusal string }

func (w world) checkHooks(cases []hookCase) {
	w.Helper()
	for _, c := range cases {
		r := w.hook(c.agent, c.payload)
		r.args = append(r.args, c.payload)
		if c.refusal == "" {
			r.is(passed)
		} else {
			r.is(refused, c.refusal)
		}
	}
}

func TestWhatAHookMustAskAboutOrLetPass(t *testing.T) {
	w := newWorld(t)
	const (
		claude     = "claude-code"
		deleteRule = "fs.recursive-delete"
		deletes    = `{"command":"rm -r victim"}`
		python     = `{"code":"import shutil; shutil.rmtree('DIR/victim')"}`
		clinesCall = `{"toolName":"execute_command","parameters":` + deletes + `}`
	)
	inGoneFolder := func(input string) string {
		return strings.Replace(toolCall("Bash", input), "DIR", "DIR/gone/deeper", 1)
	}
	w.hook(claude, toolCall("PowerShell", `{"command":"Remove-Item -Recurse victim"}`)).
		is(refused, "is PowerShell, which cannot be read", "approvals approve")
	w.checkHooks([]hookCase{
		{claude, toolCall("Monitor", `{"ws":{"url":"wss://example.com"}}`), ""},
		{claude, `{"hook_event_name":"SomethingNew","session_id":"s"}`, ""},
		{claude, strings.Replace(toolCall("Bash", deletes), "Pre", "Post", 1), ""},
		{claude, inGoneFolder(`{"command":"cd DIR && ls"}`), ""},
		{claude, inGoneFolder(deletes), "fs.delete-unknown"},
		{"copilot", toolCall("Bash", deletes), deleteRule},
		{"hermes-agent", toolCall("execute_code", python), deleteRule},
		{"cursor", `{"hook_event_name":"beforeShellExecution","command":"rm -r victim","cwd":"DIR"}`, deleteRule},
		{"cline", `{"hookName":"PreToolUse","workspaceRoots":["DIR"],"preToolUse":` + clinesCall + `}`, deleteRule},
	})
}

func TestHooksFailClosed(t *testing.T) {
	w := newWorld(t)
	const claude = "claude-code"
	w.checkHooks([]hookCase{
		{claude, toolCall("Bash", `{"command": "ls"}`), ""},
		{claude, toolCall("Read", `{"file_path": 7}`), ""},
		{claude, toolCall("Bash", `{}`), "has no command"},
		{claude, toolCall("Bash", `{"command": 7}`), "cannot be read"},
		{claude, toolCall("Write", `{"file_path": "`+w.home+`/.claude/settings.json"}`), "guard.own-files"},
		{"gemini", toolCall("run_shell_command", `{"command": "rm -rf file", "dir_path": "victim"}`), "victim/file"},
		{"gemini", toolCall("run_shell_command", `{"command": "ls", "dir_path": "deleted"}`), ""},
		{"codex", toolCall("Bash", `{"command": "rm -rf victim"}`), "fs.delete-unknown"},
		{"codex", "{", "not JSON"},
		{"nobody", toolCall("Bash", `{}`), "nobody"},
	})
	huge := toolCall("Bash", `{"command": "`+strings.Repeat("a", 65<<20)+`"}`)
	w.feed(huge, "hook", claude).is(refused, "over the limit of 64 MiB")
}

func TestEachAgentsFileToolsKeepToProtectedPaths(t *testing.T) {
	w := newWorld(t)
	w.config("approvals: {paths: [{match: [victim/file], write: block}]}")
	cases := []hookCase{
		{"gemini", toolCall("write_file", `{"file_path":"victim/file","command":"view"}`), "policy.path"},
		{"goose", toolCall("developer__text_editor", `{"path":"victim/file","command":"view"}`), ""},
		{"crush", toolCall("lsp_replace_symbol", `{"file_path":"victim/file"}`), "policy.path"},
	}
	for _, header := range []string{
		`*** Delete File:  FILE`, `*** Delete File:FILE`, ` *** Update File:\tFILE \r`, `***Add  File: FILE`,
		`*** Move to: \u00a0FILE`,
	} {
		patch := `{"patchText":"*** Add File: other\n` + strings.Replace(header, "FILE", "victim/file", 1) + `\n"}`
		cases = append(cases, hookCase{"opencode", toolCall("apply_patch", patch), "policy.path"})
	}
	w.checkHooks(cases)
}
