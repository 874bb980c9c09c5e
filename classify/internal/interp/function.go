package interp

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
)

// function is a shell function.
type function struct {
	body *syntax.Stmt
	src  *source
	// script is set when it was defined outside the classified text, and so is
	// judged as a script file is.
	script bool
	// calls counts the calls with each argument list, and writes holds what any
	// of them changed.
	calls  map[string]int
	writes map[key]bool
}

// frame is one call of a function or script.
type frame struct {
	name    string
	returns exits
	locals  []undo

	// What follows tells a fork bomb from other recursion.
	reentered           bool
	doubt, async, tests int
	selfCalls           int
	spawned             bool
}

func (sh *shell) define(c *syntax.FuncDecl) outcome {
	fn := &function{body: c.Body, src: sh.src, script: sh.script}
	names := c.Names
	if c.Name != nil {
		names = []*syntax.Lit{c.Name}
	}
	if len(names) == 0 {
		return sh.callFunction(fn, append([]string{"(anon)"}, sh.fields(c.Args...)...))
	}
	for _, name := range names {
		sh.put(key{functions, name.Value}, value{set: true, fn: fn})
	}
	return success
}

// parseFunction reads a definition that the live shell printed.
func (sh *shell) parseFunction(text string) *function {
	src := sh.parse(text)
	for s := range src.statements() {
		if decl, ok := s.Cmd.(*syntax.FuncDecl); ok {
			return &function{body: decl.Body, src: src, script: true}
		}
	}
	return &function{src: src, script: true}
}

// framed runs a function's or script's body. Recursion is followed once, with
// unknown arguments, which covers every deeper call too.
func (sh *shell) framed(name string, params []string, body func(params value) outcome) outcome {
	f := &frame{name: name, doubt: sh.doubt, async: sh.async, tests: sh.tests}
	given := array(params)
	for _, outer := range slices.Backward(sh.frames) {
		if outer.name != name {
			continue
		}
		if outer.reentered {
			sh.noteSelfCall(outer)
			sh.Print(opaque.Output)
			return either
		}
		f.reentered = true
		if len(params) > 0 {
			given = binding{given}.unknown()
		}
	}
	sh.frames = append(sh.frames, f)
	o := sh.nested(func() outcome { return body(given) })
	sh.frames = sh.frames[:len(sh.frames)-1]
	return o
}

// noteSelfCall raises a fork bomb when a body starts itself twice, at least
// once without waiting, and nothing in it could stop that.
func (sh *shell) noteSelfCall(f *frame) {
	if sh.doubt > f.doubt || sh.tests > f.tests || f.returns.any() {
		return
	}
	f.selfCalls++
	f.spawned = f.spawned || sh.async > f.async
	if f.selfCalls == 2 && f.spawned {
		sh.Raise(rules.ForkBomb, report.Evidence{})
	}
}

// returning runs a body that the return builtin can leave.
func (sh *shell) returning(body func() outcome) outcome {
	f := sh.frames[len(sh.frames)-1]
	outer := sh.frame
	loops := sh.loops
	f.returns.mark = sh.mark()
	sh.frame, sh.loops = f, nil
	o := body()
	if sh.dead {
		o = outcome{}
	}
	if f.returns.any() {
		o = outcome{ok: o.ok || f.returns.status.ok, fail: o.fail || f.returns.status.fail}
	}
	sh.land(f.returns.mark, f.returns.out)
	sh.frame, sh.loops = outer, loops
	for _, local := range slices.Backward(f.locals) {
		sh.bind(local.key, local.old)
		delete(o.ifOK, local.key)
		delete(o.ifFail, local.key)
	}
	return o
}

// local makes a name last only until the current function returns.
func (sh *shell) local(k key) {
	if sh.frame != nil && !slices.ContainsFunc(sh.frame.locals, func(u undo) bool { return u.key == k }) {
		sh.frame.locals = append(sh.frame.locals, undo{k, sh.get(k)})
	}
}

func (sh *shell) callFunction(fn *function, argv []string) outcome {
	if fn.body == nil {
		sh.unparsed(fn.src)
		return either
	}
	if fn.calls == nil {
		fn.calls, fn.writes = map[string]int{}, map[key]bool{}
	}
	call := strings.Join(argv, "\n")
	fn.calls[call]++
	if fn.calls[call] > 2 && sh.Steps() > thriftAfter && fn.script {
		for k := range fn.writes {
			sh.put(k, sh.get(k).unknown())
		}
		sh.Print(opaque.Output)
		return either
	}
	// A function from the user's own start-up files is as trusted as a script,
	// but not with arguments that the line leaves unknown.
	script := fn.script && (sh.script || !slices.ContainsFunc(argv, opaque.In))
	mark := sh.mark()
	src := sh.src
	outerScript := sh.script
	sh.src, sh.script = fn.src, script
	o := sh.framed(argv[0], argv[1:], func(params value) outcome {
		return sh.returning(func() outcome {
			sh.local(paramsKey)
			sh.put(paramsKey, params)
			return sh.stmt(fn.body)
		})
	})
	sh.src, sh.script = src, outerScript
	if fn.script && fn.calls[call] <= 2 {
		for _, u := range sh.trail[min(mark, len(sh.trail)):] {
			if u.key.space == variables {
				fn.writes[u.key] = true
			}
		}
	}
	return o
}

// alias runs a command whose first word is an alias.
func (sh *shell) alias(c *syntax.CallExpr, name, text string) outcome {
	rest := c.Args[1:]
	sh.aliasing = append(sh.aliasing, name)
	// A replacement that ends in a space makes the next word an alias as well.
	for strings.HasSuffix(text, " ") && len(rest) > 0 {
		next := sh.one(key{aliases, rest[0].Lit()})
		if !next.set {
			break
		}
		text, rest = text+next.text, rest[1:]
	}
	for _, a := range slices.Backward(c.Assigns) {
		text = decode(sh.src.slice(a.Pos(), a.End())) + " " + text
	}
	for _, w := range rest {
		text += " " + decode(sh.src.slice(w.Pos(), w.End()))
	}
	o := sh.nested(func() outcome { return sh.runSource(sh.parse(text)) })
	sh.aliasing = sh.aliasing[:len(sh.aliasing)-1]
	return o
}
