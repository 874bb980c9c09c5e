package agents

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

// Call is a tool call, as the shell text that has the same effect. Without a text or a
// tool, it is an event that needs no decision.
type Call struct {
	// Sender is the agent that the payload is from.
	Sender Agent
	// Text is empty for a tool that neither runs a command nor writes a file.
	Text    string
	IsShell bool
	// Language is that of the text, if it is one that cannot be read.
	Language string
	// Reads is the text for a tool that reads files. It is judged only where those are protected.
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
	// Prompt is what the person asked, with that event. It is empty if the agent has only prompted itself.
	Prompt string
	// Subagent is the kind of subagent that the payload is from. It is empty for the agent itself.
	Subagent string
	// IsOver marks the event after a call, and EndsSession the one that comes as the agent ends.
	IsOver, EndsSession bool
	// CanAsk says that the agent would put a question of the hook's to a person.
	CanAsk bool
	// Answer, if not empty, is what the sender gets on stdout if the call is allowed.
	Answer string

	// result is what the tool has returned, with the event after it. With hasFailed, that is an error.
	result    json.RawMessage
	hasFailed bool
	// fileInput is what a file tool is given, with the event before it.
	fileInput json.RawMessage
}

// payload is what the agents send, under each one's names.
type payload struct {
	object
	event, tool string
	input       json.RawMessage
}

func readPayload(r io.Reader) (p payload, _ error) {
	if err := json.NewDecoder(r).Decode(&p.object); err != nil {
		return p, fmt.Errorf("the hook's payload is not JSON of the expected shape: %w", err)
	}
	p.event = p.first("hook_event_name", "event", "hookName")
	p.tool = p.first("tool_name", "toolName")
	p.input = p.value("tool_input", "toolArgs")
	if nested, _ := get[object](p.object, "tool_call"); nested != nil {
		p.tool, p.input = nested.first("name"), nested.value("input")
	} else if nested, _ := get[object](p.object, "preToolUse"); nested != nil {
		p.tool, p.input = nested.first("toolName", "tool"), nested.value("parameters")
	}
	// Cursor's event for a shell is its own input.
	if p.event == "beforeShellExecution" {
		p.event, p.tool, p.input = "preToolUse", "Shell", p.raw()
	}
	// Goose puts this before its own tools.
	p.tool = strings.TrimPrefix(p.tool, "developer__")
	return p, nil
}

func (p payload) is(event string) bool { return p.event != "" && strings.EqualFold(p.event, event) }

// claudeCanAsk holds where a person sits at Claude Code, and no mode of its own answers for them.
func claudeCanAsk(p payload) bool {
	return wild.OneOf(os.Getenv("CLAUDE_CODE_ENTRYPOINT"), "cli", "claude-vscode", "claude-desktop") &&
		wild.OneOf(p.first("permission_mode"), "default", "acceptEdits", "plan")
}

func (p payload) isFromCursor() bool {
	return p.value("cursor_version") != nil || p.tool == "Shell" ||
		p.event == "preToolUse" || p.event == "beforeSubmitPrompt"
}

// isAmong ignores letter case, as Copilot gives a tool either of two spellings.
func (p payload) isAmong(tools []string) bool {
	return slices.ContainsFunc(tools, func(tool string) bool { return strings.EqualFold(tool, p.tool) })
}

// selfPrompts are what an agent sends itself as a prompt, as when a job in the background has ended.
var selfPrompts = wild.Set{"<task-notification>*", "<system-reminder>*</system-reminder>"}

// prompt returns what the person asked.
func (p payload) prompt() string {
	ofCline, _ := get[object](p.object, "userPromptSubmit")
	ofHermes, _ := get[object](p.object, "extra")
	prompt := cmp.Or(p.first("submitted_prompt"), p.first("prompt", "message"), ofHermes.first("user_message"))
	prompt = strings.TrimSpace(cmp.Or(prompt, withoutTag(ofCline.first("prompt"), "user_input")))
	if selfPrompts.Has(prompt) || p.subagent() != "" {
		return ""
	}
	return prompt
}

// withoutTag returns what is inside an element, if that is all of a text.
func withoutTag(text, tag string) string {
	element, hasEnd := strings.CutSuffix(text, "</"+tag+">")
	_, inside, _ := strings.Cut(element, ">")
	if !hasEnd || !strings.HasPrefix(element, "<"+tag) {
		return text
	}
	return inside
}

// subagent returns the kind of subagent that the payload is from, or "".
func (p payload) subagent() string {
	// Cline gives its main agent an id too, and names a parent for the others.
	isCline := p.value("taskId") != nil
	if p.first("parent_agent_id") == "" && (isCline || p.first("agent_id") == "") {
		return ""
	}
	return display.Line(cmp.Or(p.first("agent_type"), "subagent"), 40)
}

func (p payload) dir() string {
	var roots []string
	_ = json.Unmarshal(p.value("workspace_roots", "workspaceRoots"), &roots) // Most agents have none.
	return cmp.Or(p.first("cwd", "working_dir"), cmp.Or(roots...), project.WorkingDir())
}

// ReadCall reads a hook's payload. With an error, the call still has its sender.
func (a Agent) ReadCall(r io.Reader, home config.Home) (Call, error) {
	p, err := readPayload(r)
	if err != nil {
		return Call{Sender: a}, err
	}
	if a.Name == claudeCode && p.isFromCursor() {
		a, _ = Named(cursor)
		if a.Installed(ForUser).Command != "" || a.Installed(ForEveryone).Command != "" {
			return Call{Sender: a}, nil // Its own hook judges the call.
		}
	}
	extra, _ := get[object](p.object, "extra") // Only Hermes Agent has that.
	call := Call{
		Sender:   a,
		Dir:      p.dir(),
		Turn:     cmp.Or(p.first("turn_id", "prompt_id", "generation_id"), extra.first("turn_id")),
		Session:  p.first("session_id", "sessionId", "conversation_id", "taskId"),
		Subagent: p.subagent(),
	}
	// Copilot does not name its events.
	call.IsOver = p.is(a.afterEvent) || p.is(a.failedEvent) ||
		p.event == "" && p.value("toolResult", "tool_response") != nil
	call.EndsSession = p.is(a.endEvent) || a.endEvent != "" && p.event+p.tool == "" && p.value("reason") != nil
	call.CanAsk = a.Name == claudeCode && claudeCanAsk(p)
	turnFile := NoteFile(home, a.Name+"-"+call.Session)
	switch {
	case call.EndsSession:
		return call, nil
	case call.IsOver:
		call.result, call.hasFailed = p.value("tool_response", "toolResult", "tool_output", "error"),
			p.is(a.failedEvent)
		// Nothing can be refused any more, and what cannot be read was not recorded.
		if p.isAmong(a.tools.file) || p.isAmong(a.tools.shell) {
			_ = a.readInput(&call, p)
		}
		return call, nil
	case p.is(a.turnEvent), p.event+p.tool == "" && p.value("prompt") != nil:
		call.StartsTurn = true
		call.Prompt = p.prompt()
		if call.Turn == "" {
			call.Turn = startTurn(home, turnFile)
		}
		return call, nil
	case p.event != "" && !strings.EqualFold(p.event, a.toolEvent) && !strings.EqualFold(p.event, "PreToolUse"):
		return call, nil
	case p.tool == "":
		return call, errors.New("the hook's payload names no tool")
	}
	if err := a.readInput(&call, p); err != nil {
		return call, fmt.Errorf("the input of %s %w", p.tool, err)
	}
	if p.isAmong(a.tools.file) {
		call.fileInput = p.input
	}
	if call.Turn == "" && call.Text != "" {
		turn, _ := os.ReadFile(turnFile) // Without it, the call is a turn of its own.
		call.Turn = string(turn)
	}
	// A shell whose folder is gone runs its command in another, or not at all.
	isFolder := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	}
	for len(call.Dir) > 1 && !isFolder(call.Dir) {
		call.Dir, call.DirUnknown = filepath.Dir(call.Dir), true
	}
	return call, nil
}

func (a Agent) readInput(call *Call, p payload) (err error) {
	in := inputOf(p.input)
	if !p.isAmong(a.tools.shell) {
		named, isMCP := a.mcpCallOf(p, in)
		call.Tool = toolset.Tool{Name: p.tool, Action: in.first("action"), MCP: isMCP}
		if isMCP {
			readMCP(call, named, in)
			return nil
		}
		if !p.isAmong(a.tools.file) || in.isViewBy(p.tool) {
			call.Reads = in.readCommands(call.Tool)
		} else if call.Text = in.fileCommands(p.tool); call.Text == "" {
			return errors.New("names no file")
		}
		return nil
	}
	if call.Text, err = in.shellText(p.tool); err != nil {
		return err
	}
	if strings.EqualFold(p.tool, "PowerShell") {
		call.Language = "PowerShell"
	}
	call.IsShell = call.Language == ""
	dir := in.first(a.tools.dirKeys...)
	call.DirUnknown = a.hidesDir && dir == ""
	call.Dir = paths.From(call.Dir, dir)
	return nil
}

// Payload returns what the agent could send before running a shell command.
func (a Agent) Payload(command, dir string) string {
	return string(object{
		{"cwd", text(dir)}, {"tool_name", text(a.tools.shell[0])},
		{"tool_input", object{{"command", text(command)}}.raw()},
	}.raw())
}
