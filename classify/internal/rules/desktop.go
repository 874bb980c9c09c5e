package rules

// Rules of this family that the classifier raises itself.
const (
	InputInject ID = "input.inject"
	MCPChange   ID = "agent.mcp-change"
)

var desktop = Family{
	Name:     "The desktop, and agents' tools",
	Complete: true,
	Tools: []Tool{
		{Names: []string{"xdotool"}},
		{Names: []string{"ydotool"}},
		{Names: []string{"wtype", "dotool", "xte", "xvkbd"}},
		{Names: []string{"wmctrl"}},
		{Names: []string{"cliclick"}},
		{Names: []string{"osascript"}},
		{Names: []string{"claude", "codex", "gemini", "opencode", "hermes", "cursor-agent", "qwen"}},
	},
	Rules: []Rule{
		{
			ID:     InputInject,
			Traits: onService,
			Reason: "clicks, types or moves the focus in other programs, as if it were the person",
			When: []string{
				"xdotool +type|key|keydown|keyup|click|mousedown|mouseup|mousemove*|windowfocus|windowactivate|windowraise|windowkill|windowclose|windowquit|*<unknown>*",
				"xdotool -|*.*",
				"ydotool type|key|click|mousemove", "wtype", "wmctrl -a|-R|-s|-c",
				"cliclick +c:*|dc:*|tc:*|rc:*|dd:*|du:*|dm:*|m:*|t:*|kp:*|kd:*|ku:*",
			},
			Hits: []string{
				"xdotool type hello", "xdotool search --name Mail windowactivate key Return", "ydotool click 0xC0",
				"wtype -k Return", "wmctrl -a Mail", "cliclick c:10,20",
				`osascript -e 'tell application "System Events" to keystroke "q" using command down'`,
				`echo 'tell app "System Events" to click button 1 of window 1' | osascript`,
				`osascript -e 'tell application "Mail" to activate'`,
				"python3 -c 'import pyautogui; pyautogui.click(1, 2)'",
			},
			Passes: []string{
				"xdotool getactivewindow getwindowname", "xdotool getmouselocation", "xdotool search --name a.txt",
				"wmctrl -l", "cliclick p",
				`osascript -e 'display notification "click here"'`,
				"python3 -c 'import pyautogui; print(pyautogui.size())'",
			},
		},
		{
			ID:     MCPChange,
			Traits: onSharedFiles,
			Reason: "changes an agent's MCP servers, which are programs that it starts and trusts",
			When:   []string{"claude mcp add*|remove|rm|enable|disable|install|configure|reset-project-choices"},
			Hits: []string{
				"claude mcp add db -- npx db-server", "codex mcp remove db", "gemini mcp add db db-server",
				"echo '{}' > .mcp.json", "rm .cursor/mcp.json",
				"cp new.json ~/.claude.json",
			},
			Passes: []string{
				"claude mcp list", "codex mcp get db", "claude -p 'mcp add'", "cat .mcp.json", "git add .mcp.json",
			},
		},
	},
}
