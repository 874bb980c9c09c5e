package guard

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Inner returns the command that an agent has wrapped in set-up code of its
// own, for showing to a person. The whole text is what is judged.
func Inner(text string) (command string, wrapped bool) {
	evals := strings.Contains(text, "eval ") && strings.Contains(text, "pwd -P >")
	subshell := strings.Contains(text, "__code=$?")
	if !evals && !subshell || len(text) > 1<<20 {
		return text, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return text, false
	}
	command = text
	between := func(open, end syntax.Pos) string { return strings.TrimSpace(text[open.Offset()+1 : end.Offset()]) }
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CallExpr:
			if evals && len(n.Args) >= 2 && n.Args[0].Lit() == "eval" {
				if code, err := expand.Literal(nil, n.Args[1]); err == nil {
					command, wrapped = code, true
				}
			}
			return false
		case *syntax.Subshell:
			if subshell {
				command, wrapped = between(n.Lparen, n.Rparen), true
			}
			return !subshell
		case *syntax.Block:
			if subshell {
				command, wrapped = between(n.Lbrace, n.Rbrace), true
			}
			return !subshell
		}
		return true
	})
	return command, wrapped
}
