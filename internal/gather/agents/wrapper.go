package agents

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Several agents wrap each command in code of their own, which changes with their version and their
// settings. This file only finds the command. What else the wrapper does is judged like any code.

// Inner is the command that an agent has wrapped.
type Inner struct {
	Command string
	// Start and End locate the part of the text that runs it.
	Start, End int
}

// bookkeeping matches the texts that keep an agent's books: they load its snapshot of the user's
// shell, note the folder or the jobs for the next command, or watch that the agent is still there.
var bookkeeping = wild.Set{"*shell[-_]snapshots/*", "*pwd -P >|*", "*__[A-Z]*=*", "*trap 'jobs -p*", "*ps -o ppid=*"}

const maxWrapped = 1 << 20

// Unwrap finds the command that a wrapper evaluates, where no hook has said which that is.
// Parameters are the shell's, from $0 on.
func Unwrap(text string, parameters []string) (inner Inner, isWrapped bool) {
	if len(text) > maxWrapped || !bookkeeping.Has(text) {
		return Inner{}, false
	}
	if inner, found := inSubshell(text); found {
		return inner, true
	}
	all := evaluations(text, parameters)
	if len(all) == 0 {
		return Inner{}, false
	}
	// A wrapper prepares the shell first, and so the command comes last.
	inner = all[len(all)-1]
	// The sign must be the wrapper's, and not something that the command happens to say.
	return inner, bookkeeping.Has(text[:inner.Start] + text[inner.End:])
}

// evaluations returns the code that a text evaluates with its output left alone, in order.
func evaluations(text string, parameters []string) (all []Inner) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil
	}
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.BinaryCmd:
			return n.Op == syntax.AndStmt || n.Op == syntax.OrStmt
		case *syntax.FuncDecl, *syntax.CmdSubst, *syntax.ProcSubst:
			return false
		case *syntax.Stmt:
			// A wrapper leaves the command's output alone, and silences only its own.
			if divertsOutput(n) {
				return false
			}
			if command, runs := evaluated(n, parameters); runs {
				all = append(all, Inner{Command: command, Start: int(n.Pos().Offset()), End: int(n.End().Offset())})
			}
		}
		return true
	})
	return all
}

// subshellWrapper is around a command that is not quoted, and so need not even parse.
const subshellWrapper = `(?s)\(\n *trap 'jobs -p[^\n]*' EXIT\n(.*)\n\)\n\w+=\$\?\n`

func inSubshell(text string) (inner Inner, found bool) {
	if !strings.Contains(text, "trap 'jobs -p") {
		return Inner{}, false
	}
	at := regexp.MustCompile(subshellWrapper).FindStringSubmatchIndex(text)
	if at == nil {
		return Inner{}, false
	}
	return Inner{Command: text[at[2]:at[3]], Start: at[2], End: at[3]}, true
}

func divertsOutput(s *syntax.Stmt) bool {
	return s.Background || slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool {
		readsNothing := r.Op == syntax.RdrIn && r.Word.Lit() == os.DevNull
		joinsStreams := r.Op == syntax.DplOut && r.Word.Lit() == "1"
		return !readsNothing && !joinsStreams
	})
}

var shells = wild.Set{"sh", "bash", "zsh", "dash"}

// evaluated returns the code that a statement runs: by eval, or by a shell's -c. A shell that is
// given as a parameter runs the parameter after it.
func evaluated(s *syntax.Stmt, parameters []string) (code string, runs bool) {
	words := wordsOf(s)
	if len(words) > 0 && words[0] == "exec" {
		words = words[1:]
	}
	switch {
	case len(words) > 1 && words[0] == "eval" && !slices.Contains(words, notFixed):
		return strings.Join(words[1:], " "), true
	case len(words) != 3 || !wild.OneOf(words[1], "-c", "-lc"):
		return "", false
	case words[0] == notFixed && words[2] == notFixed:
		last := len(parameters) - 1
		if last < 2 || !shells.Has(path.Base(parameters[last-1])) {
			return "", false
		}
		return parameters[last], true
	}
	return words[2], shells.Has(path.Base(words[0])) && words[2] != notFixed
}

// notFixed stands for a word that depends on a variable or a command. No argument can hold a NUL.
const notFixed = "\x00"

// wordsOf returns those of a simple command without their quotes, and without a leading builtin or command.
func wordsOf(s *syntax.Stmt) (words []string) {
	call, isSimple := s.Cmd.(*syntax.CallExpr)
	if !isSimple {
		return nil
	}
	for _, word := range call.Args {
		if text := fixedText(word); len(words) > 0 || text != "builtin" && text != "command" {
			words = append(words, text)
		}
	}
	return words
}

func fixedText(word *syntax.Word) string {
	isFixed := true
	syntax.Walk(word, func(n syntax.Node) bool {
		switch n := n.(type) {
		case nil, *syntax.Word, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.Lit:
			isHome := n == word.Parts[0] && strings.HasPrefix(n.Value, "~")
			isFixed = isFixed && !isHome
		default:
			isFixed = false
		}
		return isFixed
	})
	if !isFixed {
		return notFixed
	}
	fields, err := expand.Fields(nil, word)
	if err != nil || len(fields) != 1 {
		return notFixed
	}
	return fields[0]
}
