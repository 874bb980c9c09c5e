package inline

import (
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
)

type tokenKind uint8

const (
	punctuation tokenKind = iota
	identifier
	text
	// command is a string that is run by a shell, such as one in backquotes.
	command
	lineEnd
)

type token struct {
	kind tokenKind
	text string
	// template says that the string has expressions in it.
	template bool
	// indented says that its line does not start at the margin.
	indented bool
}

func isNameByte(c byte) bool {
	return c == '_' || c == '$' || c == '@' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func lex(language Language, code string) []token {
	var tokens []token
	indented := false
	slashComments := language == JavaScript || language == Mongo
	scripting := language == Perl || language == Ruby
	for code != "" {
		t := token{indented: indented}
		c, n := code[0], 1
		switch {
		case c == '\n':
			t.kind = lineEnd
			indented = strings.HasPrefix(code[1:], " ") || strings.HasPrefix(code[1:], "\t")
		case c == 0:
			t.kind = identifier
			t.text = opaque.Input
			n = min(2, len(code))
		case c <= ' ' || c == '\\':
			code = code[1:]
			continue
		case c == '#' && !slashComments, slashComments && strings.HasPrefix(code, "//"):
			code = code[len(line(code)):]
			continue
		case slashComments && strings.HasPrefix(code, "/*"):
			_, code, _ = strings.Cut(code[2:], "*/")
			continue
		case c == '"' || c == '\'' || c == '`':
			quote := code[:1]
			if triple := strings.Repeat(quote, 3); language == Python && strings.HasPrefix(code, triple) {
				quote = triple
			}
			t.kind, t.template = text, c == '`' || scripting && c == '"'
			if c == '`' && scripting {
				t.kind = command
			}
			if last := len(tokens) - 1; language == Python &&
				last >= 0 &&
				tokens[last].kind == identifier &&
				len(tokens[last].text) <= 2 &&
				strings.Trim(tokens[last].text, "frb") == "" {
				t.template = strings.Contains(tokens[last].text, "f")
				tokens = tokens[:last]
			}
			t.text, n = quoted(code, len(quote), quote)
		case scripting && quoteOperator(code) > 0:
			start := quoteOperator(code)
			t.kind, t.template = text, true
			if code[1] == 'x' {
				t.kind = command
			}
			t.text, n = quoted(code, start,
				strings.NewReplacer("(", ")", "{", "}", "[", "]").Replace(code[start-1:start]))
		case c == '/' && language != Python && startsRegexp(tokens):
			_, n = quoted(line(code[:min(len(code), 1024)]), 1, "/")
			t.kind, t.text = identifier, opaque.Input
		case isNameByte(c):
			for n < len(code) && isNameByte(code[n]) {
				n++
			}
			t.kind, t.text = identifier, code[:n]
		case strings.HasPrefix(code, "::") || strings.HasPrefix(code, "->"):
			t.text, n = ".", 2
		case c == '.' && language == Perl:
			t.text = "+"
		default:
			t.text = code[:1]
		}
		tokens = append(tokens, t)
		code = code[n:]
	}
	return tokens
}

func line(code string) string {
	first, _, _ := strings.Cut(code, "\n")
	return first
}

// quoteOperator returns the length of an opener such as qx( or %q{, or zero.
func quoteOperator(code string) int {
	for _, op := range []string{"qx", "qq", "%x", "%q", "%Q", "q"} {
		if len(code) > len(op) && strings.HasPrefix(code, op) && strings.Contains("({[/", code[len(op):len(op)+1]) {
			return len(op) + 1
		}
	}
	return 0
}

func startsRegexp(before []token) bool {
	if len(before) == 0 {
		return true
	}
	last := before[len(before)-1]
	return last.kind == punctuation && strings.Contains("(,=~!{;", last.text) ||
		last.kind == identifier && (last.text == "if" || last.text == "unless")
}

// quoted returns the value of a string that starts at an offset, and where it ends.
func quoted(code string, start int, closer string) (string, int) {
	var b strings.Builder
	for i := start; i < len(code); i++ {
		switch {
		case strings.HasPrefix(code[i:], closer):
			return b.String(), i + len(closer)
		case code[i] != '\\' || i+1 == len(code):
			b.WriteByte(code[i])
		case code[i+1] == 'n':
			b.WriteByte('\n')
			i++
		default:
			b.WriteByte(code[i+1])
			i++
		}
	}
	return b.String(), len(code)
}
