package guard

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Inner returns the command that an agent has wrapped in set-up code of its
// own, for showing to a person. The whole text is what is judged.
func Inner(text string) (command string, wrapped bool) {
	// Claude Code evals the command, Codex executes a shell with it, and Gemini CLI
	// puts it in a subshell.
	claude := strings.Contains(text, "eval ") && strings.Contains(text, "pwd -P >")
	codex := strings.Contains(text, "exec ") && (strings.Contains(text, "__CODEX_") || strings.Contains(text, "/shell_snapshots/"))
	gemini := strings.Contains(text, "__code=$?")
	if !claude && !codex && !gemini || len(text) > 1<<20 {
		return text, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return text, false
	}
	command = text
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CallExpr:
			if last := len(n.Args) - 1; last > 0 && (claude && n.Args[0].Lit() == "eval" || codex && n.Args[0].Lit() == "exec") {
				if code, err := expand.Literal(nil, n.Args[last]); err == nil {
					command, wrapped = code, true
				}
			}
			return false
		case *syntax.Subshell:
			if gemini {
				command, wrapped = strings.TrimSpace(text[n.Lparen.Offset()+1:n.Rparen.Offset()]), true
				if first, rest, _ := strings.Cut(command, "\n"); strings.HasPrefix(first, "trap 'jobs -p") {
					command = rest
				}
			}
			return !gemini
		}
		return true
	})
	return command, wrapped
}
