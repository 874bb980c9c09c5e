// Package agents speaks each coding agent's pre-tool protocol, and installs the hook.
package agents

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/project"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
)

// Agent is a coding agent with a pre-tool hook.
type Agent struct {
	// Name is what hermes-sh calls it, and Program what it is run as.
	Name, Program string
	// Marks are variables that it sets for the commands that it runs.
	Marks []string
	// Keys match the variables that hold its own credentials.
	Keys []string
	// Its settings are at file in the folder that dirVar names, or else in dir under the home folder.
	dirVar, dir, file string
	// The events that come before a tool call and at the start of a turn. Without
	// the first, the hook is a plugin.
	toolEvent, turnEvent  string
	shellTools, fileTools []string
	// timeout is ten minutes, in the unit of its settings.
	timeout int
	// hidesDir says that its payload lacks the folder that a command runs in.
	hidesDir bool
	// Note says what else a person must do.
	Note string
}

// All lists the agents.
var All = []Agent{
	{
		Name:      "claude-code",
		Program:   "claude",
		Marks:     []string{"CLAUDECODE"},
		Keys:      []string{"ANTHROPIC_*", "CLAUDE_CODE_OAUTH_TOKEN"},
		dirVar:    "CLAUDE_CONFIG_DIR",
		dir:       ".claude",
		file:      "settings.json",
		toolEvent: "PreToolUse", turnEvent: "UserPromptSubmit", timeout: 600,
		shellTools: []string{"Bash", "Monitor"}, fileTools: []string{"Write", "Edit", "MultiEdit", "NotebookEdit"},
	},
	{
		Name: "codex", Program: "codex", Marks: []string{"CODEX_THREAD_ID", "CODEX_SANDBOX"}, Keys: []string{"OPENAI_API_KEY", "CODEX_API_KEY"},
		dirVar: "CODEX_HOME", dir: ".codex", file: "hooks.json", toolEvent: "PreToolUse", timeout: 600,
		shellTools: []string{"Bash"}, fileTools: []string{"apply_patch"}, hidesDir: true,
		Note: "Codex runs a new hook only once you have trusted it: start codex and open /hooks.",
	},
	{
		Name: "gemini", Program: "gemini", Marks: []string{"GEMINI_CLI"}, Keys: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		dir: ".gemini", file: "settings.json", toolEvent: "BeforeTool", turnEvent: "BeforeAgent", timeout: 600_000,
		shellTools: []string{"run_shell_command"}, fileTools: []string{"write_file", "replace"},
	},
	{
		Name: "opencode", Program: "opencode", Marks: []string{"OPENCODE"}, Keys: []string{"OPENCODE_*", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"},
		dirVar: "XDG_CONFIG_HOME", dir: ".config", file: "opencode/plugins/hermes-sh.js",
		shellTools: []string{"bash"}, fileTools: []string{"write", "edit", "multiedit", "patch", "apply_patch"},
	},
}

// Names lists what hermes-sh calls the agents.
func Names() (names []string) {
	for _, a := range All {
		names = append(names, a.Name)
	}
	return names
}

// Named returns an agent by its name or its program's.
func Named(name string) (Agent, error) {
	for _, a := range All {
		if name == a.Name || name == a.Program || name == a.Name+"-cli" {
			return a, nil
		}
	}
	names := Names()
	if name == "" {
		return Agent{}, fmt.Errorf("name an agent: %s", strings.Join(names, ", "))
	}
	return Agent{}, fmt.Errorf("there is no agent %q; the agents are %s", name, strings.Join(names, ", "))
}

// Call is a tool call, as the shell text that has the same effect.
type Call struct {
	// Text is empty for a tool that neither runs a command nor writes a file.
	Text    string
	IsShell bool
	// Reads is the same for a tool that reads files. It is judged only where those are protected.
	Reads string
	// Tool is the zero value for the shell, and when no tool is called.
	Tool       toolset.Tool
	Dir        string
	DirUnknown bool
	Turn       string
	// Session is the agent's own name for it, if it gives one.
	Session string
	// StartsTurn marks the event that comes with a new prompt, and is no call.
	StartsTurn bool
}

// payload is the union of what the agents send.
type payload struct {
	Event   string          `json:"hook_event_name"`
	Session string          `json:"session_id"`
	Turn    string          `json:"turn_id"`
	Prompt  string          `json:"prompt_id"`
	Dir     string          `json:"cwd"`
	Tool    string          `json:"tool_name"`
	Input   json.RawMessage `json:"tool_input"`
	Server  json.RawMessage `json:"mcp_context"`
}

type toolInput struct {
	Command  *string `json:"command"`
	Workdir  string  `json:"workdir"`
	DirPath  string  `json:"dir_path"`
	File     string  `json:"file_path"`
	FileName string  `json:"filePath"`
	Notebook string  `json:"notebook_path"`
	Patch    string  `json:"patchText"`
}

// ReadCall reads a hook's payload.
func (a Agent) ReadCall(r io.Reader, home config.Home) (Call, error) {
	var p payload
	if err := json.NewDecoder(r).Decode(&p); err != nil {
		return Call{}, fmt.Errorf("the hook's payload is not JSON of the expected shape: %w", err)
	}
	turnFile := home.Own("turns/" + filepath.Base("/"+a.Name+"-"+p.Session))
	call := Call{
		IsShell: slices.Contains(a.shellTools, p.Tool),
		Dir:     cmp.Or(p.Dir, project.WorkingDir()),
		Turn:    cmp.Or(p.Turn, p.Prompt),
		Session: p.Session,
	}
	if p.Event != "" && p.Event == a.turnEvent {
		call.StartsTurn = true
		call.Turn = cmp.Or(call.Turn, startTurn(turnFile))
		return call, nil
	}
	if p.Tool == "" {
		return call, errors.New("the hook's payload names no tool")
	} else if !call.IsShell {
		call.Tool = a.tool(p)
		if !slices.Contains(a.fileTools, p.Tool) {
			call.Reads = readCommands(call.Tool, p.Input)
			return call, nil
		}
	}
	var in toolInput
	if err := json.Unmarshal(p.Input, &in); err != nil {
		return call, fmt.Errorf("the input of %s cannot be read: %w", p.Tool, err)
	}
	if call.Turn == "" {
		turn, _ := os.ReadFile(turnFile)
		call.Turn = string(turn)
	}
	if !call.IsShell {
		call.Text = in.fileCommands()
		if call.Text == "" {
			return call, fmt.Errorf("the input of %s names no file", p.Tool)
		}
		return call, nil
	}
	if in.Command == nil {
		return call, fmt.Errorf("the input of %s has no command", p.Tool)
	}
	dir := cmp.Or(in.Workdir, in.DirPath)
	call.Text, call.DirUnknown = *in.Command, a.hidesDir && dir == ""
	if filepath.IsAbs(dir) {
		call.Dir = dir
	} else {
		call.Dir = filepath.Join(call.Dir, dir)
	}
	return call, nil
}

func (a Agent) tool(p payload) toolset.Tool {
	var in struct{ Action string }
	_ = json.Unmarshal(p.Input, &in) // Most tools have no action, and some use the word otherwise.
	// opencode puts the server's name before a tool's, and nothing else.
	joined := a.toolEvent == "" && strings.Contains(p.Tool, "_") && !wild.OneOf(p.Tool, "apply_patch", "plan_*")
	return toolset.Tool{
		Name:   p.Tool,
		Action: in.Action,
		MCP: joined ||
			len(p.Server) > len("null") ||
			wild.OneOf(strings.ToLower(p.Tool), "mcp_*", "*mcpresource*", "*_mcp_resource*"),
	}
}

// startTurn notes a new turn for an agent whose calls do not name theirs. If it
// cannot, calls join the last turn, and each still saves its own targets.
func startTurn(file string) (turn string) {
	turn = rand.Text()
	dir := filepath.Dir(file)
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
	_ = errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(file, []byte(turn), 0o600))
	return turn
}

func (in toolInput) fileCommands() string {
	var lines []string
	add := func(program, file string) {
		lines = append(lines, display.Words([]string{program, "--", strings.TrimRight(file, "\r\n")}))
	}
	if file := cmp.Or(in.File, in.FileName, in.Notebook); file != "" {
		add("tee", file)
	}
	if in.Command != nil {
		in.Patch = *in.Command
	}
	for line := range strings.Lines(in.Patch) {
		switch header, file, _ := strings.Cut(strings.TrimLeft(line, " \t"), ": "); header {
		case "*** Delete File":
			add("rm", file)
		case "*** Add File", "*** Update File", "*** Move to":
			add("tee", file)
		}
	}
	return strings.Join(lines, "\n")
}

// readCommands returns the text that reads what a tool would, or "".
func readCommands(tool toolset.Tool, input json.RawMessage) string {
	var in struct {
		File     string `json:"file_path"`
		FileName string `json:"filePath"`
		Absolute string `json:"absolute_path"`
		Notebook string `json:"notebook_path"`
		Path     string
		Paths    []string
		Include  json.RawMessage
	}
	if !tool.Reads() || json.Unmarshal(input, &in) != nil {
		return "" // The agent refuses an input of another shape itself.
	}
	var included []string
	_ = json.Unmarshal(in.Include, &included) // For a search it is one glob instead.
	var lines []string
	for _, file := range slices.Concat([]string{in.File, in.FileName, in.Absolute, in.Notebook, in.Path}, in.Paths, included) {
		if file != "" {
			lines = append(lines, display.Words([]string{"cat", "--", file}))
		}
	}
	return strings.Join(lines, "\n")
}

// DescribeEdits returns the text of a call to a file tool as people say it.
func DescribeEdits(text string) (edits string, isEdit bool) {
	edits = strings.NewReplacer("\ntee -- ", "\nedit ", "\nrm -- ", "\ndelete ", "\ncat -- ", "\nread ").Replace("\n" + text)[1:]
	return edits, edits != text
}
