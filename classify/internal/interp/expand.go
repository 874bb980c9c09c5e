package interp

import (
	"fmt"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify/internal/limits"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
)

// piece is a stretch of an expanded word.
type piece struct {
	text string
	// literal text is not a pattern.
	literal bool
	// loose text came from an unquoted expansion and is split into fields.
	loose bool
	// starts marks the first piece of another field, as in "$@".
	starts bool
	// choices makes the word one field for each, as a list does in fish.
	choices []string
	choice  bool
}

// quoting is where in a word a part stands.
type quoting uint8

const (
	unquoted quoting = iota
	doubleQuoted
	heredoc
)

// fields expands words into arguments.
func (sh *shell) fields(words ...*syntax.Word) []string {
	out := make([]string, 0, len(words))
	for _, w := range words {
		sh.Spend(1)
		if lit, ok := w.Parts[0].(*syntax.Lit); ok &&
			len(w.Parts) == 1 &&
			!strings.ContainsAny(lit.Value, `\*?[{~(`) &&
			lit.Value[0] != '=' {
			out = append(out, decode(lit.Value))
			continue
		}
		split := *w
		if !syntax.SplitBraces(&split) {
			out = sh.appendFields(out, sh.pieces(w.Parts, unquoted))
			continue
		}
		if braceCount(&split) > limits.MaxFields {
			panic(limits.Exceeded(fmt.Sprintf("a brace expansion gives more than %d words", limits.MaxFields)))
		}
		for one, err := range expand.BracesSeq(nil, &split) {
			if err != nil {
				panic(limits.Exceeded("a brace expansion is too large: " + err.Error()))
			}
			sh.Spend(1)
			out = sh.appendFields(out, sh.pieces(one.Parts, unquoted))
		}
	}
	return out
}

// braceCount returns how many words a brace expansion gives, up to the limit.
func braceCount(w *syntax.Word) int {
	total := 1
	for _, part := range w.Parts {
		b, ok := part.(*syntax.BraceExp)
		if !ok {
			continue
		}
		n := 0
		if b.Sequence {
			from, _ := strconv.ParseFloat(b.Elems[0].Lit(), 64)
			to, _ := strconv.ParseFloat(b.Elems[1].Lit(), 64)
			step := 1.0
			if len(b.Elems) > 2 {
				step, _ = strconv.ParseFloat(b.Elems[2].Lit(), 64)
			}
			n = int(min(max(to-from, from-to)/max(step, -step, 1), limits.MaxFields)) + 1
		} else {
			for _, e := range b.Elems {
				n += braceCount(e)
			}
		}
		total = min(total*n, limits.MaxFields+1)
	}
	return total
}

func (sh *shell) appendFields(out []string, pieces []piece) []string {
	for i, p := range pieces {
		if p.choice {
			for _, text := range p.choices {
				sh.Spend(len(pieces))
				chosen := append([]piece(nil), pieces...)
				chosen[i] = piece{text: text, literal: true}
				out = sh.appendFields(out, chosen)
			}
			return out
		}
	}
	var field []piece
	flush := func() {
		if len(field) > 0 {
			out = sh.glob(out, field)
			field = field[:0]
		}
	}
	for _, p := range pieces {
		if p.starts {
			flush()
		}
		if !p.loose {
			if p.text != "" || p.literal {
				field = append(field, p)
			}
			continue
		}
		separators := sh.separators()
		for text := p.text; text != ""; {
			end := separatorIndex(text, separators)
			if end < 0 {
				field = append(field, piece{text: text})
				break
			}
			if end > 0 || !strings.Contains(" \t\n", text[:1]) {
				field = append(field, piece{text: text[:end]})
			}
			sh.Spend(1)
			flush()
			text = text[end+1:]
		}
	}
	flush()
	return out
}

// separatorIndex is strings.IndexAny, but never splits a mark of unknown text.
func separatorIndex(text, separators string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == 0 {
			i++
		} else if text[i] < 0x80 && strings.IndexByte(separators, text[i]) >= 0 {
			return i
		}
	}
	return -1
}

func (sh *shell) separators() string {
	if b := sh.state[key{variables, "IFS"}]; len(b) == 1 && b[0].set && !opaque.In(b[0].text) {
		return b[0].text
	}
	return " \t\n"
}

func joined(pieces []piece, asPattern bool) string {
	if len(pieces) == 1 && !asPattern && !pieces[0].choice {
		return pieces[0].text
	}
	var b strings.Builder
	for _, p := range pieces {
		if p.starts {
			b.WriteByte(' ')
		}
		text := p.text + strings.Join(p.choices, " ")
		if asPattern && p.literal {
			text = strings.ReplaceAll(pattern.QuoteMeta(text, 0), "(", `\(`)
		}
		b.WriteString(text)
	}
	return b.String()
}

// literal expands a word that is neither split nor matched against files.
func (sh *shell) literal(w *syntax.Word) string {
	if w == nil {
		return ""
	}
	return sh.bounded(joined(sh.pieces(w.Parts, unquoted), false))
}

// bounded keeps a value that doubles itself from exhausting memory.
func (sh *shell) bounded(text string) string {
	sh.Spend(len(text) / 64)
	return text
}

func (sh *shell) pattern(w *syntax.Word) string {
	if w == nil {
		return ""
	}
	return joined(sh.pieces(w.Parts, unquoted), true)
}

func (sh *shell) document(w *syntax.Word) string {
	if w == nil {
		return ""
	}
	return sh.bounded(joined(sh.pieces(w.Parts, heredoc), false))
}

func (sh *shell) pieces(parts []syntax.WordPart, q quoting) []piece {
	out := make([]piece, 0, len(parts))
	for i, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text := decode(p.Value)
			if q == unquoted && i == 0 {
				out, text = sh.wordStart(out, text, len(parts) == 1)
			}
			if q == unquoted && sh.dialect == Zsh && strings.Contains(text, "(") {
				sh.zshGroup(text)
			}
			out = unescape(out, text, q)
		case *syntax.SglQuoted:
			out = append(out, piece{text: sh.singleQuoted(p, q), literal: true})
		case *syntax.DblQuoted:
			if len(p.Parts) == 0 {
				out = append(out, piece{literal: true})
			}
			out = append(out, sh.pieces(p.Parts, doubleQuoted)...)
		case *syntax.ParamExp:
			out = append(out, sh.parameter(p, q)...)
		case *syntax.CmdSubst:
			out = append(out, sh.substitution(p, q))
		case *syntax.ArithmExp:
			out = append(out, piece{text: sh.arithm(p.X), literal: true})
		case *syntax.ProcSubst:
			out = append(out, piece{text: sh.processSubstitution(p), literal: true})
		case *syntax.ExtGlob:
			sh.followSubstitutions(p.Pattern.Value)
			out = append(out, piece{text: p.Op.String() + decode(p.Pattern.Value) + ")"})
		}
	}
	return out
}

func (sh *shell) singleQuoted(p *syntax.SglQuoted, q quoting) string {
	if q != unquoted {
		// In "${x:-'…'}" the quotes are plain characters.
		sh.followSubstitutions(p.Value)
	}
	if !p.Dollar {
		return decode(p.Value)
	}
	text, err := expand.Literal(nil, &syntax.Word{Parts: []syntax.WordPart{p}})
	if err != nil {
		return opaque.Input
	}
	text, _, _ = strings.Cut(text, "\x00")
	return decode(text)
}

// wordStart expands a leading tilde, or zsh's =command.
func (sh *shell) wordStart(out []piece, text string, whole bool) ([]piece, string) {
	if sh.dialect == Zsh && len(text) > 1 && text[0] == '=' && syntax.ValidName(text[1:2]) {
		return out, text[1:]
	}
	// Bash also expands a tilde in an argument that looks like an assignment.
	if name, rest, ok := strings.Cut(text, "="); ok && strings.HasPrefix(rest, "~") && syntax.ValidName(name) {
		out = append(out, piece{text: name + "=", literal: true})
		text = rest
	}
	if !strings.HasPrefix(text, "~") {
		return out, text
	}
	name, _, slash := strings.Cut(text[1:], "/")
	if !slash && !whole || strings.Contains(name, `\`) {
		return out, text
	}
	return append(out, piece{text: sh.HomeOf(name), literal: true}), text[1+len(name):]
}

func unescape(out []piece, text string, q quoting) []piece {
	for {
		before, after, found := strings.Cut(text, `\`)
		if !found || after == "" {
			return append(out, piece{text: text, literal: q != unquoted})
		}
		out = append(out, piece{text: before, literal: q != unquoted})
		switch c := after[:1]; {
		case c == "\n":
		case q == unquoted, strings.Contains("$`\\", c), c == `"` && q == doubleQuoted:
			out = append(out, piece{text: c, literal: true})
		default:
			out = append(out, piece{text: `\` + c, literal: true})
		}
		text = after[1:]
	}
}

// zshGroup follows the code in a zsh pattern group or glob qualifier.
func (sh *shell) zshGroup(text string) {
	sh.followSubstitutions(text)
	group := text[strings.LastIndexByte(text, '(')+1:]
	if _, name, ok := strings.Cut(group, "+"); ok && syntax.ValidName(strings.TrimSuffix(name, ")")) {
		sh.isolated(func() outcome { return sh.evaluate(strings.TrimSuffix(name, ")")) })
	}
	for rest := text[strings.IndexByte(text, '(')+1:]; ; {
		_, after, found := strings.Cut(rest, "e")
		if !found || len(after) < 3 {
			return
		}
		rest = after
		closer := after[:1]
		if i := strings.Index("[{<", closer); i >= 0 {
			closer = "]}>"[i : i+1]
		}
		code, _, closed := strings.Cut(after[1:], closer)
		if closed && strings.Contains(`:[{<'",_#@%^+=/!`, after[:1]) {
			sh.isolated(func() outcome { return sh.evaluate(strings.Trim(code, `'"`)) })
		}
	}
}

func (sh *shell) substitute(list []*syntax.Stmt) string {
	argv := sh.argv
	text := sh.Capture(func() {
		sh.substituted = sh.isolated(func() outcome {
			sh.tested++
			defer func() { sh.tested-- }()
			if len(list) == 1 && list[0].Cmd == nil && len(list[0].Redirs) == 1 &&
				list[0].Redirs[0].Op == syntax.RdrIn {
				sh.Print(sh.disk.QuoteFile(sh.literal(list[0].Redirs[0].Word)))
				return either
			}
			return sh.stmts(list)
		})
	})
	sh.argv = argv
	return text
}

func (sh *shell) substitution(c *syntax.CmdSubst, q quoting) piece {
	text := strings.TrimRight(sh.substitute(c.Stmts), "\n")
	if q == unquoted && sh.dialect == Fish {
		p := piece{choice: true}
		if text != "" {
			p.choices = strings.Split(text, "\n")
		}
		return p
	}
	return piece{text: text, literal: q != unquoted, loose: q == unquoted}
}

func (sh *shell) processSubstitution(p *syntax.ProcSubst) string {
	name := sh.disk.NewDescriptor()
	sh.disk.Record(name, vfs.Entry{Kind: vfs.Regular})
	if p.Op == syntax.CmdOut {
		sh.disk.Record(name, vfs.Entry{Kind: vfs.Regular, Sink: sh.sinkOf(p.Stmts)})
		sh.files.Feed(name, opaque.Output)
	} else {
		sh.disk.Record(name, vfs.Entry{Kind: vfs.Regular, Texts: []string{sh.substitute(p.Stmts)}})
	}
	return name
}

// sinkOf returns what runs the commands of a >(…) on the text that is written to it.
func (sh *shell) sinkOf(list []*syntax.Stmt) func(text string) {
	from := sh.src
	return func(text string) {
		stdin, src := sh.stdin, sh.src
		sh.stdin, sh.src = text, from
		sh.nested(func() outcome {
			sh.substitute(list)
			return success
		})
		sh.stdin, sh.src = stdin, src
	}
}
