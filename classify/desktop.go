package classify

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// osascript runs AppleScript or JavaScript for Automation.
func (sh *shell) osascript(words []string) outcome {
	p := args.Spec{Ordered: true, Values: []string{"-e", "-l", "-s"}}.Parse(words)
	code := strings.Join(p.All("-e"), "\n")
	if file := p.Operand(0); code == "" && (file == "" || file == "-") {
		code = sh.stdin
	} else if code == "" {
		code = sh.loaded(sh.contentOf(file), 1<<20)
	}
	injects := false
	// Every other part is the text of a string.
	for i, part := range strings.Split(strings.ReplaceAll(code, `\"`, ""), `"`) {
		if i%2 == 0 {
			injects = injects || opaque.In(part) && !sh.script || slices.ContainsFunc(identifiers(part), func(w string) bool {
				return wild.OneOf(strings.ToLower(w), "keystroke", "key", "keycode", "click", "activate", "axraise", "perform")
			})
		}
	}
	if injects {
		sh.raise(rules.InputInject, evidence{detail: code})
	}
	return sh.ordinary(nil)
}

// judgeInputLibraries looks for calls of the libraries that send input.
func (sh *shell) judgeInputLibraries(code string) {
	if !strings.Contains(code, "pyautogui") && !strings.Contains(code, "pynput") && !strings.Contains(code, "robotjs") {
		return
	}
	if slices.ContainsFunc(identifiers(code), func(w string) bool {
		return wild.OneOf(strings.ToLower(w), "*click", "type*", "write", "press", "hotkey", "key[dut]*", "drag*", "*scroll*", "moveto", "moverel", "movemouse")
	}) {
		sh.raise(rules.InputInject, evidence{})
	}
}

func identifiers(code string) []string {
	return strings.FieldsFunc(code, func(r rune) bool { return (r|0x20 < 'a' || r|0x20 > 'z') && r != '_' })
}

// listsMCPServers reports whether t is where an agent's MCP servers are set.
func listsMCPServers(t target) bool {
	return !t.away && slices.ContainsFunc([]string{t.path, t.written}, func(path string) bool {
		return wild.OneOf(strings.ToLower(path), "*/.mcp.json", "*/.*/mcp.json", "*/.claude.json", "*/mcp_config.json", "*/claude_desktop_config.json", "*/*mcp_settings.json", "*/opencode.json", "*/opencode.jsonc")
	})
}
