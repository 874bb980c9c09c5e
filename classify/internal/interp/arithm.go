package interp

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// arithm evaluates an arithmetic expression to digits, known or not.
func (sh *shell) arithm(x syntax.ArithmExpr) string {
	env := &arithmEnv{sh: sh}
	if n, err := expand.Arithm(&expand.Config{Env: env}, env.reduce(x)); err == nil && !env.unknown {
		return strconv.Itoa(n)
	}
	for _, name := range env.assigned {
		sh.setVar(name, scalar(opaque.Number))
	}
	return opaque.Number
}

func (sh *shell) arithmTest(x syntax.ArithmExpr) outcome {
	sh.tests++
	if n := sh.arithm(x); !opaque.In(n) {
		return certainly(n != "0")
	}
	return either
}

// arithmEnv gives the library's evaluator the shell's variables, and notes
// when one of them is not a known number.
type arithmEnv struct {
	sh       *shell
	unknown  bool
	assigned []string
}

// reduce copies an expression with its words expanded.
func (e *arithmEnv) reduce(x syntax.ArithmExpr) syntax.ArithmExpr {
	word := func(text string) syntax.ArithmExpr {
		return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
	}
	target := func(x syntax.ArithmExpr) {
		if w, ok := x.(*syntax.Word); ok && syntax.ValidName(w.Lit()) {
			e.assigned = append(e.assigned, w.Lit())
		}
	}
	switch x := x.(type) {
	case nil:
		return word("0")
	case *syntax.Word:
		text := strings.TrimSpace(e.sh.literal(x))
		if syntax.ValidName(text) {
			e.Get(text)
			return word(text)
		}
		return word(e.number(text))
	case *syntax.ParenArithm:
		return e.reduce(x.X)
	case *syntax.UnaryArithm:
		if x.Op == syntax.Inc || x.Op == syntax.Dec {
			target(x.X)
		}
		return &syntax.UnaryArithm{Op: x.Op, Post: x.Post, X: e.reduce(x.X)}
	case *syntax.BinaryArithm:
		if strings.HasSuffix(x.Op.String(), "=") && !wild.OneOf(x.Op.String(), "==", "!=", "<=", ">=") {
			target(x.X)
		}
		e.unknown = e.unknown || x.Op == syntax.Pow
		if x.Op == syntax.Pow {
			e.reduce(x.X)
			return e.reduce(x.Y)
		}
		return &syntax.BinaryArithm{Op: x.Op, X: e.reduce(x.X), Y: e.reduce(x.Y)}
	case *syntax.FlagsArithm:
		e.reduce(x.X)
	case *syntax.CallArithm:
		for _, arg := range x.Args {
			e.reduce(arg)
		}
	}
	e.unknown = true
	return word("1")
}

func (e *arithmEnv) number(text string) string {
	if _, err := strconv.ParseInt(text, 0, 64); err == nil || text == "" {
		return text
	}
	e.sh.followSubstitutions(text)
	e.unknown = true
	return "1"
}

func (e *arithmEnv) Get(name string) expand.Variable {
	if !syntax.ValidName(name) || name == "IFS" {
		return expand.Variable{}
	}
	return expand.Variable{
		Set:  true,
		Kind: expand.String,
		Str:  e.number(strings.TrimSpace(e.sh.variable(name).first())),
	}
}

func (e *arithmEnv) Each(func(string, expand.Variable) bool) {}

func (e *arithmEnv) Set(name string, v expand.Variable) error {
	e.assigned = append(e.assigned, name)
	e.sh.setVar(name, scalar(v.Str))
	return nil
}
