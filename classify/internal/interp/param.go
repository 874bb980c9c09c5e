package interp

import (
	"os/user"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// shellVariables are set by the shell itself, to values that are not known.
var shellVariables = wild.Set{
	"BASH*", "ZSH_*", "HOSTNAME", "HOST", "HOSTTYPE", "MACHTYPE", "OSTYPE", "FUNCNAME", "PIPESTATUS", "pipestatus",
	"SHELLOPTS", "GROUPS", "OPTARG", "REPLY", "MAPFILE", "DIRSTACK", "COPROC", "fish_*", "__fish_*", "hostname",
	"version", "_", "-",
}

var shellNumbers = wild.Set{
	"$", "!", "RANDOM", "SRANDOM", "SECONDS", "EPOCH*", "LINENO",
	"PPID", "UID", "EUID", "OPTIND", "SHLVL", "BASHPID", "status",
}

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
	case name == "HOME" && sh.disk.Place != vfs.Here:
		return scalar(vfs.OtherHome)
	case sh.one(unreadCodeKey).set || shellVariables.Has(name):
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

func (sh *shell) HomeOf(name string) string {
	switch name {
	case "":
		if v := sh.variable("HOME"); v.set {
			return v.first()
		}
		return sh.in.Home
	case "+":
		return sh.Dir()
	case "-":
		return sh.variable("OLDPWD").first()
	}
	if name == sh.in.Home[strings.LastIndexByte(sh.in.Home, '/')+1:] && sh.disk.Place == vfs.Here {
		return sh.in.Home
	}
	if sh.disk.HasDisk() && sh.disk.Place == vfs.Here {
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
	case !each ||
		q != unquoted && (starred || sh.dialect != Bash && !strings.Contains(sh.src.slice(p.Pos(), p.End()), "@")):
		text := strings.Join(items, " ")
		return []piece{{text: text, literal: literal && (q != unquoted || text != ""), loose: split}}
	}
	out := make([]piece, len(items))
	for i, item := range items {
		out[i] = piece{text: item, literal: literal, loose: split, starts: i > 0}
	}
	sh.Spend(len(out) / 4)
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
		sh.followSubstitutions(v.text)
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
