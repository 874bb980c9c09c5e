// Package agents speaks each coding agent's pre-tool protocol, and installs the hook.
// An agent is an entry of [All]; the rest of the package reads those.
package agents

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Agent is a coding agent with a pre-tool hook.
type Agent struct {
	// Name is what hermes-sh calls it, and Program what it is run as.
	Name, Program string
	// Marks are variables that it sets for the commands that it runs.
	Marks []string
	// Keys match the variables that hold its own credentials.
	Keys []string
	// Note says what else a person should know.
	Note string

	// Its hook goes in file, in its folder. That is the one that dirVar names, or else dir, in
	// the folder that homeVar names or else the home folder.
	homeVar, dirVar, dir, file string
	// managed is where an administrator's hook goes, by operating system.
	managed managedFile
	format  format
	// off finds what has turned the hook off.
	off []offCheck
	// consent is nil if it runs a new hook unasked.
	consent consentCheck
	// data are the folders that it writes besides its own, under the XDG folders.
	data []xdgFolder
	// history, if not nil, names all that is its history and login in its own folder.
	history []string

	// The events that come before a tool call and at the start of a turn.
	toolEvent, turnEvent string
	// Those that come after a tool, and as the agent ends. Each may be empty.
	afterEvent, endEvent string
	// failedEvent, if not empty, comes in the place of afterEvent when the tool has failed.
	failedEvent string
	// handover is nil if it cannot be given a hook for one run.
	handover handover
	// tellModel is nil if a hook cannot add to its prompt.
	tellModel func(a Agent, line string) object
	// maskResult is nil if a hook cannot change what a tool returns,
	// and changeInput if it cannot change what a tool is given.
	maskResult  resultMasker
	changeInput func(call Call, input json.RawMessage) object
	// takesOurShell says that it runs its commands with the shell that SHELL or PATH name.
	takesOurShell bool
	// shellVar, if not empty, is the variable under "env" in its settings that names its shell.
	shellVar string
	tools    tools
	// hidesDir says that the folder of a command is known only if its tool names one.
	hidesDir bool
	// reply is nil if it needs only the exit status and stderr.
	reply        replier
	housekeeping housekeeping
}

// tools names those of an agent that run commands or change files.
type tools struct {
	shell, file []string
	// dirKeys are where a shell tool's input may name its folder.
	dirKeys []string
}

type managedFile struct{ linux, darwin string }

const macSupport = "/Library/Application Support/"

// All lists the agents.
var All = []Agent{
	{
		Name: claudeCode, Program: "claude", Marks: []string{"CLAUDECODE"},
		Keys:   []string{"ANTHROPIC_*", "CLAUDE_CODE_OAUTH_TOKEN"},
		dirVar: "CLAUDE_CONFIG_DIR", dir: ".claude", file: "settings.json",
		managed: managedFile{"/etc/claude-code/managed-settings.json", macSupport + "ClaudeCode/managed-settings.json"},
		format:  jsonHooks{isGrouped: true, timeout: 600},
		off: []offCheck{
			toggle{"disableAllHooks", "true", []string{".claude/settings.local.json", ".claude/settings.json"}}.check,
			onlyManagedHooks, variable("CLAUDE_CODE_SIMPLE"), variable("CLAUDE_CODE_SAFE_MODE"),
		},
		toolEvent: "PreToolUse", turnEvent: "UserPromptSubmit", afterEvent: "PostToolUse", endEvent: "SessionEnd",
		failedEvent: "PostToolUseFailure", handover: asClaudePlugin, tellModel: inHookOutput,
		maskResult: asUpdatedOutput, changeInput: asUpdatedInput, takesOurShell: true,
		shellVar: "CLAUDE_CODE_SHELL", reply: replyToClaude,
		housekeeping: housekeeping{wrapsAll: true, programs: everyProgram},
		tools: tools{
			shell: []string{"Bash", "Monitor", "PowerShell"},
			file:  []string{"Write", "Edit", "MultiEdit", "NotebookEdit"},
		},
	},
	{
		Name: codex, Program: "codex", Marks: []string{"CODEX_THREAD_ID", "CODEX_SANDBOX"},
		Keys:   []string{"OPENAI_API_KEY", "CODEX_API_KEY"},
		dirVar: "CODEX_HOME", dir: ".codex", file: "hooks.json",
		managed:   managedFile{"/etc/codex/hooks.json", "/etc/codex/hooks.json"},
		format:    jsonHooks{isGrouped: true, timeout: 600},
		off:       []offCheck{codexFeature, codexOnlyManagedHooks},
		consent:   codexConsent,
		toolEvent: "PreToolUse", turnEvent: "UserPromptSubmit", afterEvent: "PostToolUse", hidesDir: true,
		handover: asCodexFlags, tellModel: inHookOutput,
		maskResult: asReason("decision", json.RawMessage(`"block"`), "reason"),
		housekeeping: housekeeping{
			programs: everyProgram,
			lines:    wild.Set{"*# Snapshot file*", "set -e; . *shell_snapshots/*"},
		},
		tools: tools{shell: []string{"Bash"}, file: []string{"apply_patch"}, dirKeys: []string{"workdir"}},
	},
	{
		Name: "gemini", Program: "gemini", Marks: []string{"GEMINI_CLI"},
		Keys:    []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		homeVar: "GEMINI_CLI_HOME", dir: ".gemini", file: "settings.json",
		managed: managedFile{"/etc/gemini-cli/settings.json", macSupport + "GeminiCli/settings.json"},
		format:  jsonHooks{isGrouped: true, timeout: 600_000},
		off: []offCheck{
			toggle{"hooksConfig.enabled", "false", []string{".gemini/settings.json"}}.check,
			toggle{"hooksConfig.disabled", " hook gemini", []string{".gemini/settings.json"}}.check,
			geminiDistrust,
		},
		consent:   geminiConsent,
		toolEvent: "BeforeTool", turnEvent: "BeforeAgent", afterEvent: "AfterTool", endEvent: "SessionEnd",
		tellModel:  inHookOutput,
		maskResult: asReason("decision", json.RawMessage(`"deny"`), "reason"), takesOurShell: true,
		housekeeping: housekeeping{wrapsAll: true, programs: everyProgram},
		tools: tools{
			shell:   []string{"run_shell_command"},
			file:    []string{"write_file", "replace"},
			dirKeys: []string{"dir_path"},
		},
	},
	{
		Name: "opencode", Program: "opencode", Marks: []string{"OPENCODE"},
		Keys:    []string{"OPENCODE_*", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"},
		homeVar: configHome, dir: "opencode", file: "plugins/hermes-sh.js",
		format:   pluginFile{},
		off:      []offCheck{variable("OPENCODE_PURE")},
		data:     []xdgFolder{dataHome, stateHome},
		handover: asOpencodePlugin, tellModel: underKey("context"),
		maskResult: asResultUnder("result"), changeInput: asResultUnder("input"), takesOurShell: true,
		housekeeping: housekeeping{programs: everyProgram},
		tools: tools{
			shell:   []string{"bash"},
			file:    []string{"write", "edit", "multiedit", "patch", "apply_patch"},
			dirKeys: []string{"workdir"},
		},
	},
	{
		Name: "copilot", Program: "copilot", Marks: []string{"COPILOT_CLI"}, Keys: []string{"COPILOT_*"},
		dirVar: "COPILOT_HOME", dir: ".copilot", file: "hooks/hermes-sh.json",
		managed: managedFile{
			"/etc/github-copilot/policy.d/hermes-sh.json", "/etc/github-copilot/policy.d/hermes-sh.json",
		},
		format: jsonHooks{blank: `{"version": 1}`, timeout: 600},
		off: []offCheck{
			toggle{
				"disableAllHooks", "true",
				[]string{".github/copilot/settings.local.json", ".github/copilot/settings.json"},
			}.check,
		},
		history: []string{
			"session-state", "logs", "config.json", "session-store.db", "session-store.db-wal", "session-store.db-shm",
		},
		toolEvent: "preToolUse", turnEvent: "userPromptSubmitted", afterEvent: "postToolUse", endEvent: "sessionEnd",
		reply: replyToCopilot, handover: asCopilotPlugin, tellModel: underKey("additionalContext"),
		maskResult:   asResultUnder("modifiedResult"),
		housekeeping: housekeeping{programs: everyProgram, shells: plainShell, lines: wild.Set{":", "*__copilot_*"}},
		tools: tools{
			shell: []string{"bash", "write_bash", "powershell"},
			file:  []string{"create", "write", "edit", "apply_patch", "str_replace_editor"},
		},
	},
	{
		Name: "qwen-code", Program: "qwen", Marks: []string{"QWEN_CODE"},
		Keys:   []string{"OPENAI_API_KEY", "DASHSCOPE_API_KEY", "QWEN_*"},
		dirVar: "QWEN_HOME", dir: ".qwen", file: "settings.json",
		managed: managedFile{"/etc/qwen-code/settings.json", macSupport + "QwenCode/settings.json"},
		// Without a version, it would rewrite the file as it starts.
		format:    jsonHooks{isGrouped: true, timeout: 600, blank: `{"$version": 4}`},
		off:       []offCheck{toggle{"disableAllHooks", "true", []string{".qwen/settings.json"}}.check},
		toolEvent: "PreToolUse", turnEvent: "UserPromptSubmit", afterEvent: "PostToolUse", endEvent: "SessionEnd",
		failedEvent: "PostToolUseFailure", tellModel: inHookOutput,
		maskResult:    asReason("continue", json.RawMessage("false"), "stopReason"),
		takesOurShell: true,
		handover:      settingsFile{"QWEN_CODE_SYSTEM_DEFAULTS_PATH", "system-defaults.json"}.hand,
		housekeeping:  housekeeping{programs: everyProgram, shells: plainShell},
		tools: tools{
			shell:   []string{"run_shell_command", "monitor"},
			file:    []string{"write_file", "edit", "notebook_edit"},
			dirKeys: []string{"directory"},
		},
	},
	{
		Name: "crush", Program: "crush", Marks: []string{"CRUSH"},
		Keys:    []string{"CRUSH_*", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"},
		homeVar: configHome, dirVar: "CRUSH_GLOBAL_CONFIG", dir: "crush", file: "crush.json",
		format:    jsonHooks{timeout: 600},
		data:      []xdgFolder{dataHome},
		history:   []string{},
		toolEvent: "PreToolUse",
		tools: tools{
			shell:   []string{"bash"},
			file:    []string{"write", "edit", "multiedit", "download", "lsp_replace_symbol"},
			dirKeys: []string{"working_dir"},
		},
	},
	{
		Name: "cline", Program: "cline",
		Keys:   []string{"CLINE_*", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"},
		Note:   "Cline ends its task when a hook refuses. Under `hermes-sh run` it is told why, and goes on.",
		dirVar: "CLINE_DIR", dir: ".cline", file: "hooks/PreToolUse.sh",
		format:    scriptFile{},
		history:   []string{"data"},
		toolEvent: "tool_call", turnEvent: "prompt_submit", reply: replyToCline,
		housekeeping: housekeeping{programs: wild.Set{"git", "rg"}, shells: plainShell, lines: clineHooks},
		tools: tools{
			shell: []string{"run_commands", "execute_command"},
			file:  []string{"editor", "apply_patch", "write_to_file", "replace_in_file"},
		},
	},
	{
		Name: "droid", Program: "droid", Keys: []string{"FACTORY_API_KEY"},
		homeVar: "FACTORY_HOME_OVERRIDE", dir: ".factory", file: "settings.json",
		managed: managedFile{"/etc/factory/settings.json", macSupport + "Factory/settings.json"},
		format:  jsonHooks{isGrouped: true, timeout: 600, eventsFile: "hooks.json"},
		off: []offCheck{
			toggle{"hooksDisabled", "true", []string{".factory/hooks.json", "~/.factory/hooks.json"}}.check,
			toggle{
				"hooks.hooksDisabled", "true", []string{".factory/settings.local.json", ".factory/settings.json"},
			}.check,
		},
		history:   []string{"sessions", "logs", "cache", "temp", "snapshots", "telemetry"},
		toolEvent: "PreToolUse", turnEvent: "UserPromptSubmit", afterEvent: "PostToolUse", endEvent: "SessionEnd",
		handover: settingsFile{variable: "FACTORY_RUNTIME_SETTINGS_PATH"}.hand, tellModel: inHookOutput,
		housekeeping: housekeeping{wrapsAll: true, programs: everyProgram},
		tools:        tools{shell: []string{"Execute"}, file: []string{"Create", "Edit", "MultiEdit", "ApplyPatch"}},
	},
	{
		Name: cursor, Program: "cursor-agent", Marks: []string{"CURSOR_AGENT"}, Keys: []string{"CURSOR_API_KEY"},
		dir: ".cursor", file: "hooks.json",
		managed:   managedFile{"/etc/cursor/hooks.json", macSupport + "Cursor/hooks.json"},
		format:    jsonHooks{blank: `{"version": 1}`, timeout: 600, failsClosed: true},
		history:   []string{"chats", "projects"},
		toolEvent: "preToolUse", turnEvent: "beforeSubmitPrompt", hidesDir: true, reply: replyToCursor,
		tools: tools{
			shell:   []string{"Shell"},
			file:    []string{"Write", "StrReplace", "Edit", "Delete", "ApplyPatch"},
			dirKeys: []string{"working_directory", "cwd"},
		},
	},
	{
		Name: "goose", Program: "goose", Marks: []string{"GOOSE_TERMINAL", "AGENT_SESSION_ID"},
		Keys: []string{"GOOSE_*", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"},
		dir:  ".agents/plugins/hermes-sh", file: "hooks/hooks.json",
		format:        jsonHooks{isGrouped: true, timeout: 600, manifest: "plugin.json"},
		takesOurShell: true,
		off: []offCheck{
			toggle{
				"disabledPlugins", `"hermes-sh"`,
				[]string{".config/goose/settings.json", "~/.config/goose/settings.json"},
			}.check,
		},
		data:      []xdgFolder{dataHome, stateHome},
		history:   []string{},
		toolEvent: "PreToolUse", turnEvent: "UserPromptSubmit", afterEvent: "PostToolUse", endEvent: "SessionEnd",
		housekeeping: housekeeping{programs: everyProgram},
		tools:        tools{shell: []string{"shell"}, file: []string{"write", "edit", "text_editor"}},
	},
	{
		Name: HermesAgent, Program: "hermes",
		dirVar: "HERMES_HOME", dir: ".hermes", file: "config.yaml",
		format:    yamlHooks{},
		off:       []offCheck{variable("HERMES_SAFE_MODE")},
		consent:   hermesConsent,
		history:   []string{"sessions", "logs", "cache", "checkpoints", "state.db", "state.db-wal", "state.db-shm"},
		toolEvent: "pre_tool_call", turnEvent: "pre_llm_call", hidesDir: true,
		reply: replyToHermes, tellModel: underKey("context"),
		tools: tools{
			shell:   []string{"terminal", "execute_code"},
			file:    []string{"write_file", "patch"},
			dirKeys: []string{"workdir"},
		},
	},
}

// HermesAgent is the one whose folder hermes-sh shares.
const HermesAgent = "hermes-agent"

// These agents have ways of their own. Cursor, for one, runs Claude Code's hooks too.
const (
	claudeCode = "claude-code"
	codex      = "codex"
	cursor     = "cursor"
)

// events lists those for which the agent calls the hook.
func (a Agent) events() []string {
	all := []string{a.toolEvent, a.turnEvent, a.afterEvent, a.failedEvent, a.endEvent}
	return slices.DeleteFunc(all, func(event string) bool { return event == "" })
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
