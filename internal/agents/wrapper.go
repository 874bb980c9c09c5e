package agents

import (
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Inner is the command that an agent has wrapped in set-up code of its own.
type Inner struct {
	Command string
	// Start and End locate the part of the text that holds it.
	Start, End int
}

// wrapper is one agent's set-up code.
type wrapper struct {
	// sign is in every text that has this wrapper. It only spares other texts the parsing.
	sign string
	// runner matches what comes before the quoted command.
	runner string
	// setUp matches each other simple command that it may hold, redirections included.
	setUp []string
}

const (
	silenced  = `( 2?>/dev/null)?( 2>&1)?`
	plainPath = `[\w./ @+-]+`
	codexName = `__CODEX_\w+`
)

var wrappers = []wrapper{
	{ // Claude Code
		sign:   "pwd -P >",
		runner: `eval`,
		setUp: []string{
			`true|:|break`,
			// In a sandbox it has no snapshot, and returns to its own folder itself.
			`\$\{BASH_VERSINFO\+false\}\$\{ZSH_VERSION\+false\}`,
			`\\builtin \[ ("\$PWD" =|! -d) "\$\{__CLAUDE_CC_RETURN_TO-\}" \]`,
			`\\builtin (cd -P -- "\$__CLAUDE_CC_RETURN_TO"|exit 126)` + silenced,
			`\\builtin echo 0x33 >\| /proc/self/coredump_filter`,
			`source '?` + plainPath + `/shell-snapshots/snapshot-[\w-]+\.sh'?` + silenced,
			`(\\builtin )?(shopt -u|setopt|unalias --|unset -f --|unset -v)( '?\w+'?)+` + silenced,
			`__cc_lib_\w+=("[^" ]*("\$\w+")?[^" ]*"|\$\{#\w+\}|\d*)`,
			`LD_LIBRARY_PATH=("\$\{__cc_lib_kept:-/dev/null/none\}")?`,
			`pwd -P >\| '?` + plainPath + `/claude-\w+-cwd'?`,
		},
	},
	{ // Codex
		sign:   "exec '",
		runner: `exec '(/[\w./-]+)?/(ba|z)?sh' -l?c`,
		setUp: []string{
			`:|\[ (-[nz] |"[^"]*" != )"[^"]*" \]`,
			`\. '` + plainPath + `/shell_snapshots/[\w.-]+\.sh'` + silenced,
			codexName + `="\$\{\w+(\+x|-)\}"`,
			`export \w+(="\$\{` + codexName + `\}")?`,
			`export PATH='` + plainPath + `/codex-path'(:"\$PATH")?`,
			`(builtin|command) unset( \w+)+` + silenced,
		},
	},
}

// geminiWrapper is all of Gemini CLI's, around a command that is not quoted.
const geminiWrapper = `(?s)^(?:shopt -u [a-z ]+; )?_bgpids_file='?` + plainPath + `/gemini-shell-\w+/bgpids\.tmp'?\n` +
	`\(\n  trap 'jobs -p > "\$_bgpids_file"' EXIT\n(.*)\n\)\n__code=\$\?\nexit \$__code$`

// droidWrapper is the SHA-256 of Droid's, which takes a process, a shell and the command as its parameters.
const droidWrapper = "781d2b00bafd0eabddb274ca0cdcd313db0c7c88ed7ff1d566d7d820a3695936"

// Parameter finds the command that a known wrapper has among its parameters, which start with $0.
func Parameter(text string, parameters []string) (command string, found bool) {
	if len(parameters) != 4 || !wild.OneOf(parameters[2], "*/bash", "*/zsh", "bash", "zsh") ||
		fmt.Sprintf("%x", sha256.Sum256([]byte(text))) != droidWrapper {
		return "", false
	}
	return parameters[3], true
}

const maxWrapped = 1 << 20

// Unwrap finds the command in an agent's wrapper, for showing to a person. It reports
// false unless every part of the rest is known, since the rest will not be shown.
func Unwrap(text string) (Inner, bool) {
	if len(text) > maxWrapped || strings.Contains(text, "\r") {
		return Inner{}, false
	}
	if strings.HasSuffix(text, "exit $__code") {
		if at := regexp.MustCompile(geminiWrapper).FindStringSubmatchIndex(text); at != nil {
			return Inner{Command: text[at[2]:at[3]], Start: at[2], End: at[3]}, true
		}
	}
	for _, w := range wrappers {
		if !strings.Contains(text, w.sign) {
			continue
		}
		u := unwrapping{runner: whole(w.runner), setUp: whole(strings.Join(w.setUp, "|"))}
		if u.isKnown(text, true) && len(u.found) == 1 {
			return u.found[0], true
		}
	}
	return Inner{}, false
}

func whole(expr string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + expr + `)$`) }

// unwrapping reads a text as one wrapper.
type unwrapping struct {
	runner, setUp *regexp.Regexp
	found         []Inner
}

// isKnown reports whether a text holds only set-up code and, at the top, runners.
func (u *unwrapping) isKnown(text string, top bool) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return false
	}
	known := true
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			known = false
		case *syntax.Stmt:
			known = known && u.isKnownStatement(n, text, top)
		}
		return known
	})
	return known
}

func (u *unwrapping) isKnownStatement(s *syntax.Stmt, text string, top bool) bool {
	if s.Background || s.Coprocess {
		return false
	}
	switch c := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		return c.Op == syntax.AndStmt || c.Op == syntax.OrStmt
	case *syntax.Block, *syntax.Subshell, *syntax.IfClause, *syntax.CaseClause:
		return onlySilences(s)
	case *syntax.WhileClause:
		return !top && onlySilences(s)
	case *syntax.CallExpr:
		if inner, runner, ok := quotedCode(s, c, text); ok && top {
			switch {
			case u.runner.MatchString(runner):
				u.found = append(u.found, inner)
				return true
			case runner == "'eval'":
				// Claude Code quotes the name of the eval that holds more of its set-up.
				return u.isKnown(inner.Command, false)
			}
		}
	}
	return u.setUp.MatchString(strings.TrimRight(text[s.Pos().Offset():s.End().Offset()], " ;"))
}

// quotedCode splits a command whose last word is fixed text into that and the rest.
func quotedCode(s *syntax.Stmt, c *syntax.CallExpr, text string) (inner Inner, runner string, ok bool) {
	if len(c.Args) < 2 || !onlySilences(s) {
		return Inner{}, "", false
	}
	last := c.Args[len(c.Args)-1]
	fixed := true
	syntax.Walk(last, func(n syntax.Node) bool {
		switch n := n.(type) {
		case nil, *syntax.Word, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.Lit:
			fixed = fixed && !strings.HasPrefix(n.Value, "~")
		default:
			fixed = false
		}
		return fixed
	})
	if !fixed {
		return Inner{}, "", false
	}
	words, err := expand.Fields(nil, last)
	if err != nil || len(words) != 1 {
		return Inner{}, "", false
	}
	inner = Inner{Command: words[0], Start: int(s.Pos().Offset()), End: int(s.End().Offset())}
	return inner, strings.TrimSpace(text[c.Pos().Offset():last.Pos().Offset()]), true
}

// onlySilences reports whether a statement's redirections touch no file but /dev/null.
func onlySilences(s *syntax.Stmt) bool {
	return !slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool {
		joinsStreams := r.Op == syntax.DplOut && r.Word.Lit() == "1"
		return !joinsStreams && r.Word.Lit() != os.DevNull || r.Hdoc != nil
	})
}
