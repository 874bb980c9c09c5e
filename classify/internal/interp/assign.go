package interp

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// assign performs name=value.
func (sh *shell) assign(a *syntax.Assign, export bool) {
	if a.Name == nil {
		return
	}
	name := a.Name.Value
	old := sh.variable(name)
	var v value
	switch {
	case a.Array != nil:
		v = array(nil)
		if a.Append {
			v.list = slices.Clip(old.items())
			v.vague = old.vague
			sh.Spend(len(v.list) / 16)
		}
		for _, e := range a.Array.Elems {
			if e.Index != nil {
				sh.arithm(e.Index)
				v.list = append(v.list, sh.literal(e.Value))
				v.vague = true
			} else if e.Value != nil {
				v.list = append(v.list, sh.fields(e.Value)...)
			}
		}
	case a.Index != nil:
		sh.arithm(a.Index)
		v = array(append(slices.Clip(old.items()), sh.literal(a.Value)))
		v.vague = true
		sh.Spend(len(v.list) / 16)
	case a.Append:
		v = scalar(sh.disk.Extend(name, old.first(), sh.literal(a.Value)))
	case addition(name, a.Value) != nil && old.set && !old.array:
		v = scalar(sh.disk.Extend(name, old.text, sh.literal(addition(name, a.Value))))
	default:
		v = scalar(sh.literal(a.Value))
	}
	v.exported = export
	sh.setVar(name, v)
}

// addition returns the rest of a value that starts with the variable itself, as in
// s="$s more", or nil. Appending that spares a copy of all that the variable holds.
func addition(name string, w *syntax.Word) *syntax.Word {
	if w == nil || len(w.Parts) == 0 {
		return nil
	}
	isItself := func(part syntax.WordPart) bool {
		p, isParameter := part.(*syntax.ParamExp)
		const braces = len("{}")
		return isParameter && p.Param != nil && p.Param.Value == name &&
			(p.Short && p.Index == nil && p.Modifiers == nil ||
				int(p.End().Offset()-p.Pos().Offset()) == len("$"+name)+braces)
	}
	switch first := w.Parts[0].(type) {
	case *syntax.ParamExp:
		if isItself(first) {
			return &syntax.Word{Parts: slices.Concat([]syntax.WordPart{&syntax.DblQuoted{}}, w.Parts[1:])}
		}
	case *syntax.DblQuoted:
		if len(first.Parts) > 0 && isItself(first.Parts[0]) {
			return &syntax.Word{
				Parts: slices.Concat([]syntax.WordPart{&syntax.DblQuoted{Parts: first.Parts[1:]}}, w.Parts[1:]),
			}
		}
	}
	return nil
}

// declare runs export, local and their kin.
func (sh *shell) declare(c *syntax.DeclClause) outcome {
	d := declaration{command: c.Variant.Value}
	for _, a := range c.Args {
		switch {
		case a.Name == nil:
			for _, word := range sh.fields(a.Value) {
				sh.declareWord(&d, word)
			}
		case a.Naked:
			sh.declareWord(&d, a.Name.Value)
		default:
			old := sh.get(sh.keyOf(a.Name.Value))
			sh.declareName(&d, a.Name.Value, func() {
				sh.bind(sh.keyOf(a.Name.Value), old)
				sh.assign(a, false)
			})
		}
	}
	return success
}

type declaration struct{ command, flags string }

func (sh *shell) declareWord(d *declaration, word string) {
	name, text, assigned := strings.Cut(word, "=")
	sh.subscripts(word)
	switch {
	case strings.HasPrefix(word, "-"):
		d.flags += word
	case opaque.In(name):
		sh.put(unreadCodeKey, scalar("on"))
	case strings.Contains(d.flags, "f"):
		if v := sh.one(key{functions, name}); v.set && (d.command == "export" || strings.Contains(d.flags, "x")) {
			v.exported = true
			sh.put(key{functions, name}, v)
		} else {
			sh.Print(opaque.Output)
		}
	case strings.Contains(d.flags, "p"):
		sh.Print(opaque.Output)
	case assigned:
		sh.declareName(d, name, func() { sh.setVar(name, scalar(text)) })
	default:
		sh.declareName(d, name, func() {})
	}
}

func (sh *shell) declareName(d *declaration, name string, assign func()) {
	k := sh.keyOf(name)
	if k.space != variables {
		return
	}
	if wild.OneOf(d.command, "local", "declare", "typeset") && !strings.Contains(d.flags, "g") && sh.frame != nil {
		sh.local(k)
		sh.put(k, value{})
	}
	assign()
	b := slices.Clone(sh.get(k))
	for i := range b {
		b[i].exported = b[i].exported || d.command == "export" || strings.Contains(d.flags, "x")
		b[i].nameref = b[i].set && (d.command == "nameref" || d.command != "export" && strings.Contains(d.flags, "n"))
		if b[i].set && strings.ContainsAny(d.flags, "ilu") {
			sh.followSubstitutions(b[i].text)
			b[i].text = opaque.From(b[i].text)
		}
	}
	sh.bind(k, b)
}
