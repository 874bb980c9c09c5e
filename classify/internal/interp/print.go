package interp

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
)

// This file works out what the programs that only compute would print.

// format runs printf's formatting, and returns how many arguments it used.
func format(pattern string, words []string) (string, int) {
	encoded := make([]string, len(words))
	for i, w := range words {
		encoded[i] = encode(w)
	}
	text, used, err := expand.Format(nil, encode(pattern), encoded)
	if err != nil {
		return opaque.Output + opaque.Taint(append(words, pattern)...), len(words)
	}
	// A NUL separates items as a newline does.
	return decode(strings.ReplaceAll(text, "\x00", "\n")), used
}

func (sh *shell) echo(words []string) outcome {
	if sh.stdout == nil {
		return success
	}
	escapes, end := sh.dialect == Zsh, "\n"
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' && strings.Trim(words[0][1:], "neEr") == "" {
		escapes = escapes || strings.Contains(words[0], "e")
		if strings.Contains(words[0], "n") {
			end = ""
		}
		words = words[1:]
	}
	text := strings.Join(words, " ")
	// Some shells' echo turns \n into a line break unasked.
	if escapes || strings.Contains(text, `\n`) {
		text, _ = format("%b", []string{text})
	}
	sh.Print(text + end)
	return success
}

func (sh *shell) printf(words []string) outcome {
	p := args.Spec{Ordered: true, Values: []string{"-v"}}.Parse(words)
	name, assigns := p.Value("-v")
	if len(p.Operands) == 0 || sh.stdout == nil && !assigns {
		return either
	}
	var b strings.Builder
	pattern := p.Operands[0]
	rest := p.From(1)
	if strings.Contains(pattern, "%q") {
		pattern = strings.ReplaceAll(pattern, "%q", "%s")
		rest = slices.Clone(rest)
		for i, w := range rest {
			rest[i] = opaque.Quote(w)
		}
	}
	for padded := hasWideField(pattern); ; {
		if padded || strings.Contains(pattern, "%d") && slices.ContainsFunc(rest, opaque.In) {
			b.WriteString(opaque.Output + opaque.Taint(p.Operands...))
			break
		}
		text, used := format(pattern, rest[:min(len(rest), strings.Count(pattern, "%"))])
		b.WriteString(sh.bounded(text))
		rest = rest[min(used, len(rest)):]
		if used == 0 || len(rest) == 0 {
			break
		}
	}
	if assigns {
		sh.subscripts(name)
		sh.setVar(name, scalar(b.String()))
	} else {
		sh.Print(b.String())
	}
	return success
}

// hasWideField reports whether a format could pad to a huge width.
func hasWideField(pattern string) bool {
	for _, field := range strings.Split(pattern, "%")[1:] {
		rest := strings.TrimLeft(field, "-+ #.0123456789")
		if len(field)-len(rest) > 3 || strings.HasPrefix(rest, "*") {
			return true
		}
	}
	return false
}

func (sh *shell) pwd(words []string) outcome {
	if slices.Contains(words, "-P") {
		sh.Print(sh.disk.Realpath(".") + "\n")
	} else {
		sh.Print(sh.Dir() + "\n")
	}
	return success
}
