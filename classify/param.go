package classify

import (
	"errors"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// shellVariables are set by the shell itself, to values that are not known.
var shellVariables = wild.Set{"BASH*", "ZSH_*", "HOSTNAME", "HOST", "HOSTTYPE", "MACHTYPE", "OSTYPE", "FUNCNAME", "PIPESTATUS", "pipestatus", "SHELLOPTS", "GROUPS", "OPTARG", "REPLY", "MAPFILE", "DIRSTACK", "COPROC", "fish_*", "__fish_*", "hostname", "version", "_", "-"}

var shellNumbers = wild.Set{"$", "!", "RANDOM", "SRANDOM", "SECONDS", "EPOCH*", "LINENO", "PPID", "UID", "EUID", "OPTIND", "SHLVL", "BASHPID", "status"}

func (sh *shell) keyOf(name string) key {
	switch {
	case name == "PWD":
		return dirKey
	case name == "0":
		return zeroKey
	case name == "@" || name == "*" || name == "#" || name != "" && name[0] >= '1' && name[0] <= '9',
		name == "argv" && sh.dialect != Bash:
		return paramsKey
	}
	k := key{variables, name}
	if v := sh.state[k]; len(v) == 1 && v[0].nameref {
		k.name = v[0].text
	}
	return k
}

// variable returns what a parameter expands to.
func (sh *shell) variable(name string) value {
	k := sh.keyOf(name)
	v := sh.one(k)
	if k == paramsKey {
		if n, err := strconv.Atoi(name); err == nil {
			return element(v, n-1)
		}
		if name == "#" {
			return scalar(length(v))
		}
	}
	switch {
	case v.set:
		return v
	case name == "IFS":
		return scalar(" \t\n")
	case name == "BASH_SOURCE":
		return sh.one(zeroKey)
	case name == "?" || shellNumbers.Has(name):
		return scalar(opaque.Number)
	case name == "HOME" && sh.place != here:
		return scalar(awayHome)
	case sh.one(murkyKey).set || shellVariables.Has(name):
		return scalar(opaque.Input)
	}
	return v
}

func element(v value, i int) value {
	items := v.items()
	if i < 0 {
		i += len(items)
	}
	switch {
	case v.vague || slices.ContainsFunc(items[:max(0, min(i, len(items)))], opaque.Whole):
		// An unknown word may stand for any number of them.
		if i >= len(items) || i < 0 || v.vague {
			return scalar(opaque.From(items...))
		}
	case i < 0 || i >= len(items):
		return value{}
	}
	return scalar(items[i])
}

func length(v value) string {
	if v.vague || slices.ContainsFunc(v.items(), opaque.Whole) {
		return opaque.Number
	}
	return strconv.Itoa(len(v.items()))
}

func (sh *shell) setVar(name string, v value) {
	k := sh.keyOf(name)
	if k == dirKey {
		return
	}
	v.exported = v.exported || sh.one(k).exported || sh.option("allexport")
	sh.put(k, v)
}

// awayHome stands for the home folder on another machine.
const awayHome = "/home/user"

func (sh *shell) homeOf(name string) string {
	switch name {
	case "":
		if v := sh.variable("HOME"); v.set {
			return v.first()
		}
		return sh.in.Home
	case "+":
		return sh.dir()
	case "-":
		return sh.variable("OLDPWD").first()
	}
	if name == sh.in.Home[strings.LastIndexByte(sh.in.Home, '/')+1:] && sh.place == here {
		return sh.in.Home
	}
	if sh.in.Disk != nil && sh.place == here {
		if u, err := user.Lookup(name); err == nil {
			return u.HomeDir
		}
	}
	if name == "root" {
		return "/root"
	}
	return "/home/" + name
}

// parameter expands $name and ${…}.
func (sh *shell) parameter(p *syntax.ParamExp, q quoting) []piece {
	v, each := sh.subject(p)
	if p.Exp != nil {
		if replaced, done := sh.conditional(p, &v, q); done {
			return replaced
		}
	}
	if !v.set && !each && sh.option("nounset") && p.Exp == nil {
		v = scalar(sh.abort())
	}
	items := sh.transform(p, v, each)
	split := q == unquoted && (sh.dialect == Bash || p.Split == syntax.OptOn || sh.option("shwordsplit"))
	literal := !split && (q != unquoted || p.GlobSubst != syntax.OptOn)
	starred := p.Param != nil && p.Param.Value == "*" || indexText(p.Index) == "*"
	switch {
	case sh.dialect == Fish && q == unquoted:
		return []piece{{choice: true, choices: items}}
	case !each || q != unquoted && (starred || sh.dialect != Bash && !strings.Contains(sh.src.slice(p.Pos(), p.End()), "@")):
		text := strings.Join(items, " ")
		return []piece{{text: text, literal: literal && (q != unquoted || text != ""), loose: split}}
	}
	out := make([]piece, len(items))
	for i, item := range items {
		out[i] = piece{text: item, literal: literal, loose: split, starts: i > 0}
	}
	sh.spend(len(out) / 4)
	return out
}

func indexText(x syntax.ArithmExpr) string {
	if w, ok := x.(*syntax.Word); ok {
		return w.Lit()
	}
	return ""
}

// subject returns the value that an expansion starts from, and whether it
// stands for each element of a list.
func (sh *shell) subject(p *syntax.ParamExp) (v value, each bool) {
	switch {
	case p.NestedParam != nil:
		return scalar(joined(sh.pieces([]syntax.WordPart{p.NestedParam}, doubleQuoted), false)), false
	case p.Param == nil:
		return value{}, false
	case p.Names != 0:
		return scalar(opaque.Input), false
	}
	name := p.Param.Value
	v = sh.variable(name)
	switch index := indexText(p.Index); {
	case index == "@" || index == "*":
		if p.Excl {
			return binding{v}.unknown(), true
		}
		return v, true
	case p.Index != nil:
		n, err := strconv.Atoi(sh.arithm(p.Index))
		switch {
		case !v.set:
		case err != nil || len(p.Subscripts) > 0 || !v.array && sh.dialect == Zsh:
			v = scalar(opaque.From(v.items()...))
		case sh.dialect != Bash && n > 0:
			v = element(v, n-1)
		default:
			v = element(v, n)
		}
	case name == "@" || name == "*" || sh.dialect == Fish || sh.dialect == Zsh && v.array:
		return v, true
	case v.array:
		v = element(v, 0)
	}
	if p.Excl && v.set && !opaque.In(v.text) {
		sh.hidden(v.text)
		if strings.Contains(v.text, "[") {
			return scalar(opaque.Input), false
		}
		return sh.variable(v.text), false
	}
	return v, false
}

// conditional handles ${x:-y} and its kin. It returns the expansion when that
// is no longer the variable's.
func (sh *shell) conditional(p *syntax.ParamExp, v *value, q quoting) ([]piece, bool) {
	op := p.Exp.Op
	if op > syntax.AssignUnsetOrNull {
		return nil, false
	}
	text := strings.Join(v.items(), " ")
	colon := strings.HasPrefix(op.String(), ":")
	missing := !v.set || colon && text == "" || v.array && len(v.list) == 0
	doubtful := opaque.Whole(text) && !strings.Contains(text, opaque.Number)
	word := func() []piece {
		if p.Exp.Word == nil {
			return []piece{{literal: q != unquoted}}
		}
		pieces := sh.pieces(p.Exp.Word.Parts, q)
		for i := range pieces {
			pieces[i].loose = pieces[i].loose || !pieces[i].literal && sh.dialect == Bash
		}
		return pieces
	}
	switch op {
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if missing {
			return []piece{{literal: q != unquoted}}, true
		}
		if !doubtful {
			return word(), true
		}
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if missing {
			word()
			*v = scalar(sh.abort())
		}
	default:
		if missing {
			pieces := word()
			if (op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull) && p.Param != nil {
				sh.setVar(p.Param.Value, scalar(joined(pieces, false)))
			}
			return pieces, true
		}
	}
	if doubtful {
		*v = scalar(text + opaque.Taint(joined(word(), false)))
	}
	return nil, false
}

// transform applies the operators that edit a value.
func (sh *shell) transform(p *syntax.ParamExp, v value, each bool) []string {
	items := v.items()
	switch {
	case p.Length && each:
		return []string{length(v)}
	case p.Length && !opaque.In(v.text):
		return []string{strconv.Itoa(utf8.RuneCountInString(v.text))}
	case p.Length || p.Width || p.IsSet:
		return []string{opaque.Number}
	case p.Flags != nil:
		if strings.Contains(p.Flags.Value, "e") {
			sh.hidden(v.first())
		}
		if p.Flags.Value != "@" {
			return []string{opaque.From(items...)}
		}
	}
	if p.Slice != nil {
		return sh.slice(p, v, each)
	}
	edit := sh.editor(p)
	if edit == nil {
		return items
	}
	edited := make([]string, len(items))
	for i, item := range items {
		sh.spend(1 + len(item)/16)
		edited[i] = edit(item)
	}
	return edited
}

func (sh *shell) slice(p *syntax.ParamExp, v value, each bool) []string {
	number := func(x syntax.ArithmExpr, absent int) (int, error) {
		if x == nil {
			return absent, nil
		}
		return strconv.Atoi(sh.arithm(x))
	}
	items := v.items()
	from, err1 := number(p.Slice.Offset, 0)
	count, err2 := number(p.Slice.Length, MaxSize)
	if errors.Join(err1, err2) != nil || v.vague || opaque.In(v.text) {
		return []string{opaque.From(items...)}
	}
	if !each {
		items = strings.Split(v.text, "")
	} else if sh.keyOf(p.Param.Value) == paramsKey {
		items = append([]string{sh.one(zeroKey).text}, items...)
	}
	if from < 0 {
		from += len(items)
	}
	if from < 0 || from > len(items) {
		return nil
	}
	to := from + min(count, len(items)-from)
	if count < 0 {
		to = max(from, len(items)+count)
	}
	if each {
		return items[from:to]
	}
	return []string{strings.Join(items[from:to], "")}
}

func (sh *shell) editor(p *syntax.ParamExp) func(string) string {
	forget := func(s string) string { return opaque.From(s) }
	known := func(pat string, edit func(string) string) func(string) string {
		return func(s string) string {
			if opaque.In(s) || opaque.In(pat) || len(s) > 512 || hasGroup(pat) {
				return opaque.From(s, pat)
			}
			sh.spend(len(s) * len(s) / 256)
			return edit(s)
		}
	}
	switch {
	case len(p.Modifiers) > 0:
		return func(s string) string { return sh.zshModifiers(s, p.Modifiers) }
	case p.Repl != nil:
		pat, with := sh.pattern(p.Repl.Orig), sh.literal(p.Repl.With)
		return known(pat, func(s string) string { return replace(s, pat, with, p.Repl.All) })
	case p.Exp == nil || p.Exp.Op <= syntax.AssignUnsetOrNull:
		return nil
	}
	pat, op := sh.pattern(p.Exp.Word), p.Exp.Op
	switch op {
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		return known(pat, func(s string) string { return trim(s, pat, op) })
	case syntax.UpperAll:
		return known(pat, strings.ToUpper)
	case syntax.LowerAll:
		return known(pat, strings.ToLower)
	case syntax.UpperFirst:
		return known(pat, func(s string) string { return strings.ToUpper(s[:min(1, len(s))]) + s[min(1, len(s)):] })
	case syntax.LowerFirst:
		return known(pat, func(s string) string { return strings.ToLower(s[:min(1, len(s))]) + s[min(1, len(s)):] })
	case syntax.OtherParamOps:
		switch pat {
		case "Q":
			return quote
		case "L":
			return known(pat, strings.ToLower)
		case "P":
			return func(s string) string {
				sh.hidden(s)
				return forget(s)
			}
		}
	}
	return forget
}

func trim(s, pat string, op syntax.ParExpOperator) string {
	prefix := op == syntax.RemSmallPrefix || op == syntax.RemLargePrefix
	fromLeft := op == syntax.RemSmallPrefix || op == syntax.RemLargeSuffix
	for n := 0; n <= len(s); n++ {
		i := n
		if !fromLeft {
			i = len(s) - n
		}
		if prefix && wild.Match(pat, s[:i]) {
			return s[i:]
		}
		if !prefix && wild.Match(pat, s[i:]) {
			return s[:i]
		}
	}
	return s
}

func replace(s, pat, with string, all bool) string {
	if rest, ok := strings.CutPrefix(pat, "#"); ok && !all {
		if left := trim(s, rest, syntax.RemLargePrefix); left != s || rest == "" {
			return with + left
		}
		return s
	}
	if rest, ok := strings.CutPrefix(pat, "%"); ok && !all {
		if left := trim(s, rest, syntax.RemLargeSuffix); left != s || rest == "" {
			return left + with
		}
		return s
	}
	var b strings.Builder
	for s != "" {
		left := trim(s, pat, syntax.RemLargePrefix)
		if left == s {
			b.WriteByte(s[0])
			s = s[1:]
			continue
		}
		b.WriteString(with)
		if s = left; !all {
			break
		}
	}
	return b.String() + s
}

func (sh *shell) zshModifiers(s string, modifiers []*syntax.Lit) string {
	for _, m := range modifiers {
		switch m.Value {
		case "h":
			s = dirname(s)
		case "t":
			s = basename(s)
		case "a", "A", "P":
			s = sh.realpath(s)
		default:
			return opaque.From(s)
		}
	}
	return s
}
