// Package fish rewrites fish code in bash's syntax.
//
// Only the syntax changes. Variables, substitutions and builtins such as set
// keep fish's meaning, which the classifier applies to the result.
package fish

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxDepth = 200

// ErrIncomplete says that the code ends inside a quote or a block.
var ErrIncomplete = errors.New("the code ends inside a quote, a substitution or a block")

// ToBash translates code. On an error it returns the statements before it.
func ToBash(code string) (string, error) {
	p := parser{code: code}
	out := p.block()
	if p.err == nil && p.code != "" {
		p.fail(fmt.Errorf("unexpected %q", p.code[:min(len(p.code), 10)]))
	}
	return out, p.err
}

type parser struct {
	code  string
	depth int
	err   error
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.code = ""
}

func (p *parser) accept(prefix string) bool {
	var ok bool
	p.code, ok = strings.CutPrefix(p.code, prefix)
	return ok
}

func (p *parser) spaces() {
	for p.accept(" ") || p.accept("\t") || p.accept("\r") || p.accept("\\\n") {
	}
	if strings.HasPrefix(p.code, "#") {
		p.skipLine()
	}
}

func (p *parser) skipLine() {
	if i := strings.IndexByte(p.code, '\n'); i >= 0 {
		p.code = p.code[i:]
	} else {
		p.code = ""
	}
}

func (p *parser) separators() {
	for p.spaces(); p.accept("\n") || p.accept(";"); {
		p.spaces()
	}
}

// at reports whether the next word is one of the keywords.
func (p *parser) at(keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(k string) bool {
		rest, ok := strings.CutPrefix(p.code, k)
		return ok && (rest == "" || strings.ContainsAny(rest[:1], " \t\r\n;|&<>)"))
	})
}

func (p *parser) keyword(k string) bool {
	if !p.at(k) {
		return false
	}
	p.accept(k)
	p.spaces()
	return true
}

func (p *parser) nested(parse func() string) string {
	p.depth++
	if p.depth > maxDepth {
		p.fail(errors.New("blocks nest too deeply"))
		return ""
	}
	defer func() { p.depth-- }()
	return parse()
}

// block reads statements up to the keyword or bracket that ends them.
func (p *parser) block() string {
	var b strings.Builder
	for p.separators(); p.code != "" && p.code[0] != ')' && !p.at("end", "else", "case", "}"); p.separators() {
		if statement := p.conjunction(); p.err == nil {
			b.WriteString(statement + "\n")
		}
	}
	return b.String()
}

func (p *parser) body() string { return ":\n" + p.nested(p.block) }

func (p *parser) end() {
	if !p.keyword("end") {
		p.fail(ErrIncomplete)
	}
}

// conjunction reads a job with what &&, ||, "and" and "or" join to it.
func (p *parser) conjunction() string {
	var b strings.Builder
	if p.keyword("and") || p.keyword("or") {
		b.WriteString("status && ")
	}
	b.WriteString(p.job())
	for p.err == nil {
		p.spaces()
		switch before := p.code; {
		case p.accept("&&"), p.accept("||"):
			p.separators()
			b.WriteString(" " + before[:2] + " " + p.job())
		case p.accept("&"):
			return b.String() + " &"
		default:
			p.separators()
			switch {
			case p.keyword("and"):
				b.WriteString(" && " + p.job())
			case p.keyword("or"):
				b.WriteString(" || " + p.job())
			default:
				return b.String()
			}
		}
	}
	return ""
}

func (p *parser) job() string {
	negated := false
	for p.at("not", "!", "time") {
		negated = negated != !p.at("time")
		p.word()
		p.spaces()
	}
	var b strings.Builder
	b.WriteString(p.nested(p.statement))
	for p.spaces(); p.pipe(); p.spaces() {
		p.separators()
		b.WriteString(" | " + p.nested(p.job))
	}
	if negated {
		return "{ ! " + b.String() + "; }"
	}
	return b.String()
}

func (p *parser) pipe() bool {
	return !strings.HasPrefix(p.code, "||") && (p.accept("|") || p.accept("&|") || p.accept("2>|") || p.accept(">|"))
}

func (p *parser) statement() string {
	var out string
	switch {
	case p.keyword("begin"):
		out = "{ " + p.body() + "}"
	case p.keyword("{"):
		out = "{ " + p.body() + "}"
		if !p.keyword("}") {
			p.fail(ErrIncomplete)
		}
		return out + p.words()
	case p.keyword("if"):
		out = "if " + p.condition() + "then " + p.body()
		for p.keyword("else") {
			if p.keyword("if") {
				out += "elif " + p.condition() + "then " + p.body()
			} else {
				out += "else " + p.body()
			}
		}
		out += "fi"
	case p.keyword("while"):
		out = "while " + p.condition() + "do " + p.body() + "done"
	case p.keyword("for"):
		out = "for" + p.words() + "; do " + p.body() + "done"
	case p.keyword("switch"):
		out = p.cases()
	case p.keyword("function"):
		out = p.function()
	default:
		return p.simple()
	}
	p.end()
	return out + p.words()
}

func (p *parser) condition() string { return p.conjunction() + "\n" }

func (p *parser) simple() string {
	// Some words are keywords or declarations only to bash.
	reserved := p.at("do", "done", "then", "fi", "elif", "esac", "until", "select", "coproc", "let", "[[", "in")
	out := strings.TrimPrefix(p.words(), " ")
	switch {
	case out == "" && p.code == "":
		p.fail(ErrIncomplete)
	case out == "":
		p.fail(fmt.Errorf("expected a command before %q", p.code[:1]))
	case reserved:
		return `\` + out
	}
	return out
}

func (p *parser) cases() string {
	out := "case" + p.words() + " in\n"
	for p.separators(); p.keyword("case"); {
		patterns := []string{"$'\\1'"}
		for ; !p.atWordEnd(); p.spaces() {
			// A quoted star is a wildcard here as well.
			if word := p.word(); strings.ContainsAny(word, "*?") {
				patterns = append(patterns, `"$__fish_pattern"`)
			} else {
				patterns = append(patterns, word)
			}
		}
		out += strings.Join(patterns, "|") + ") " + p.body() + ";;\n"
	}
	return out + "esac"
}

func (p *parser) function() string {
	name := p.word()
	var prologue string
	position, naming := 0, false
	for p.spaces(); !p.atWordEnd(); p.spaces() {
		switch word := p.word(); {
		case strings.HasPrefix(word, "-"):
			naming = word == "-a" || word == "--argument-names" || word == "--argument"
		case naming:
			position++
			prologue += fmt.Sprintf("set -l %s ${argv[%d]}\n", word, position)
		}
	}
	return "function " + strings.Trim(name, `'"`) + " { " + prologue + p.body() + "}"
}
