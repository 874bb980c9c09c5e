package fish

import (
	"strings"
)

func (p *parser) atWordEnd() bool {
	return p.code == "" || strings.ContainsAny(p.code[:1], " \t\r\n;|&<>)")
}

// words reads the arguments and redirections of a command.
func (p *parser) words() string {
	var b strings.Builder
	for p.spaces(); p.err == nil; p.spaces() {
		if op := p.redirection(); op != "" {
			p.spaces()
			b.WriteString(" " + op + p.word())
		} else if !p.atWordEnd() && !strings.HasPrefix(p.code, "2>|") {
			b.WriteString(" " + p.word())
		} else {
			break
		}
	}
	return b.String()
}

func (p *parser) redirection() string {
	rest := strings.TrimLeft(p.code, "0123456789")
	if strings.HasPrefix(rest, ">|") {
		return ""
	}
	for _, op := range []string{"&>>", "&>", ">>", ">&", ">?", ">", "<&", "<?", "<"} {
		if strings.HasPrefix(rest, op) {
			fd := p.code[:len(p.code)-len(rest)]
			p.code = rest[len(op):]
			// >? never overwrites, so it destroys as little as an append.
			return fd + strings.NewReplacer(">?", ">>", "<?", "<").Replace(op)
		}
	}
	return ""
}

func isNameByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func (p *parser) word() string {
	var b strings.Builder
	for braces := 0; p.code != "" && (!p.atWordEnd() || braces > 0 && p.code[0] == ' '); {
		c := p.code[:1]
		p.code = p.code[1:]
		switch c {
		case "'":
			b.WriteString(p.singleQuoted())
		case `"`:
			b.WriteString(p.doubleQuoted())
		case "(":
			b.WriteString(p.substitution())
		case "$":
			b.WriteString(p.variable())
		case `\`:
			b.WriteString(p.escape())
		case "{":
			// {$name} only delimits the name.
			if name, rest, _ := strings.Cut(p.code[:min(len(p.code), 128)], "}"); strings.HasPrefix(name, "$") &&
				!strings.Contains(name, ",") &&
				len(name+rest) < min(len(p.code), 128) {
				p.code = p.code[1:]
				b.WriteString(p.variable())
				p.accept("}")
				continue
			}
			braces++
			b.WriteString(c)
		case "}":
			braces--
			b.WriteString(c)
		case " ":
		case "`", "[", "]", "!":
			if b.Len() > 0 || !p.atWordEnd() || c == "`" {
				b.WriteString(`\`)
			}
			b.WriteString(c)
		default:
			b.WriteString(c)
		}
	}
	return b.String()
}

func (p *parser) escape() string {
	if p.code == "" {
		p.fail(ErrIncomplete)
		return ""
	}
	c, n := p.code[:1], 1
	digits := func(set string, most int) {
		for n < len(p.code) && n <= most && strings.Contains(set, p.code[n:n+1]) {
			n++
		}
	}
	const hex = "0123456789abcdefABCDEF"
	switch {
	case c == "x" || c == "X":
		digits(hex, 2)
	case c == "u":
		digits(hex, 4)
	case c == "U":
		digits(hex, 8)
	case strings.Contains("01234567", c):
		digits("01234567", 2)
	case !strings.Contains("abefnrtv", c):
		p.code = p.code[1:]
		return `\` + c
	}
	sequence := strings.Replace(p.code[:n], "X", "x", 1)
	p.code = p.code[n:]
	return `$'\` + sequence + `'`
}

func (p *parser) singleQuoted() string {
	var b strings.Builder
	for !p.accept("'") {
		switch {
		case p.code == "":
			p.fail(ErrIncomplete)
			return ""
		case p.accept(`\'`):
			b.WriteString(`'\''`)
		case p.accept(`\\`):
			b.WriteString(`\`)
		default:
			b.WriteByte(p.code[0])
			p.code = p.code[1:]
		}
	}
	return "'" + b.String() + "'"
}

func (p *parser) doubleQuoted() string {
	var b strings.Builder
	for !p.accept(`"`) {
		switch {
		case p.code == "":
			p.fail(ErrIncomplete)
			return ""
		case p.accept("$"):
			b.WriteString(p.variable())
		case p.accept("`"):
			b.WriteString("\\`")
		case p.code[0] == '\\' && len(p.code) > 1 && p.code[1] != '`':
			b.WriteString(p.code[:2])
			p.code = p.code[2:]
		case p.accept(`\`):
			b.WriteString(`\\`)
		default:
			b.WriteByte(p.code[0])
			p.code = p.code[1:]
		}
	}
	return `"` + b.String() + `"`
}

func (p *parser) substitution() string {
	body := p.nested(p.block)
	if !p.accept(")") {
		p.fail(ErrIncomplete)
	}
	if strings.HasPrefix(body, "(") {
		body = " " + body
	}
	return "$(" + strings.TrimSuffix(body, "\n") + ")"
}

// variable reads what follows a dollar sign.
func (p *parser) variable() string {
	if p.accept("(") {
		return p.substitution()
	}
	indirect := false
	for p.accept("$") {
		indirect = true
	}
	n := 0
	for n < len(p.code) && isNameByte(p.code[n]) {
		n++
	}
	name := p.code[:n]
	p.code = p.code[n:]
	const unknown = "${__fish_unknown}"
	if index, rest, closed := strings.Cut(p.code[:min(len(p.code), 256)], "]"); closed &&
		strings.HasPrefix(index, "[") &&
		!strings.Contains(index, "(") {
		p.code = p.code[min(len(p.code), 256)-len(rest):]
		index = index[1:]
		if index == "" || strings.Trim(strings.TrimPrefix(index, "-"), "0123456789") != "" || index == "-" {
			return unknown
		}
		name += "[" + index + "]"
	}
	if indirect || n == 0 || name[0] <= '9' {
		return unknown
	}
	return "${" + name + "}"
}
