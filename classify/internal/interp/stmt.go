package interp

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
)

// Capture returns what f prints.
func (sh *shell) Capture(f func()) string {
	outer := sh.stdout
	var b strings.Builder
	sh.stdout = &b
	f()
	sh.stdout = outer
	return b.String()
}

func (sh *shell) Print(text string) {
	if sh.stdout != nil {
		sh.Spend(len(text) / 64)
		sh.stdout.WriteString(text)
	}
}

// perhaps runs f, whose output may or may not appear.
func (sh *shell) perhaps(sure bool, f func() outcome) outcome {
	if sure || sh.stdout == nil {
		return f()
	}
	var o outcome
	if text := sh.Capture(func() { o = f() }); text != "" {
		sh.Print(sh.disk.Derived(text))
	}
	return o
}

func (sh *shell) stmts(list []*syntax.Stmt) outcome {
	o := success
	for _, s := range list {
		if sh.dead {
			break
		}
		o = sh.listed(s)
	}
	return o
}

// listed runs a statement of a list, where errexit applies. A failure never
// ends the path here, since errexit has too many exceptions to rely on; but
// what follows may assume that the statement worked.
func (sh *shell) listed(s *syntax.Stmt) outcome {
	o := sh.stmt(s)
	if o.ok && o.ifOK != nil && sh.tested == 0 && !s.Negated && sh.option("errexit") {
		if _, simple := s.Cmd.(*syntax.CallExpr); simple {
			sh.enter(branch{!sh.dead, o.ifOK})
			return success
		}
	}
	return o
}

func (sh *shell) condition(list ...*syntax.Stmt) outcome {
	sh.tested++
	o := sh.stmts(list)
	sh.tested--
	return o
}

func (sh *shell) stmt(s *syntax.Stmt) outcome {
	sh.Spend(1)
	outer := sh.site
	sh.locate(s)
	var o outcome
	if s.Background || s.Coprocess || s.Disown {
		sh.async++
		sh.isolated(func() outcome { return sh.resolved(s) })
		sh.async--
		o = success
	} else if o = sh.resolved(s); s.Negated {
		o = o.not()
	}
	sh.site = outer
	if !o.ok && !o.fail {
		return either
	}
	return o
}

// resolved runs a statement once for each reading of the names that it uses.
func (sh *shell) resolved(s *syntax.Stmt) outcome {
	if sh.forked {
		if k, found := sh.ambiguity(s); found {
			return sh.fork(k, func() outcome { return sh.resolved(s) })
		}
	}
	if len(s.Redirs) == 0 {
		return sh.command(s.Cmd)
	}
	return sh.redirected(s)
}

// ambiguity finds a name with several possible values that a simple statement,
// or the head of a compound one, depends on.
func (sh *shell) ambiguity(s *syntax.Stmt) (found key, ok bool) {
	consider := func(k key) {
		if !ok && len(sh.get(k)) > 1 {
			found, ok = k, true
		}
	}
	visit := func(n syntax.Node) bool {
		if p, is := n.(*syntax.ParamExp); is && p.Param != nil {
			consider(sh.keyOf(p.Param.Value))
		}
		_, nested := n.(*syntax.CmdSubst)
		return !ok && !nested
	}
	switch c := s.Cmd.(type) {
	case *syntax.CallExpr:
		if len(c.Args) > 0 {
			consider(dirKey)
		}
		syntax.Walk(c, visit)
	case *syntax.DeclClause, *syntax.TestClause:
		syntax.Walk(c, visit)
	case *syntax.ForClause:
		if !sh.script {
			consider(dirKey)
			syntax.Walk(c.Loop, visit)
		}
	}
	for _, r := range s.Redirs {
		if _, simple := s.Cmd.(*syntax.CallExpr); simple || !sh.script {
			consider(dirKey)
			syntax.Walk(r, visit)
		}
	}
	return found, ok
}

func (sh *shell) command(cmd syntax.Command) outcome {
	switch c := cmd.(type) {
	case nil:
		return success
	case *syntax.CallExpr:
		return sh.call(c)
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			return sh.pipeline(c)
		}
		return sh.andOr(c)
	case *syntax.Block:
		return sh.stmts(c.Stmts)
	case *syntax.Subshell:
		return sh.isolated(func() outcome { return sh.stmts(c.Stmts) })
	case *syntax.IfClause:
		return sh.ifClause(c)
	case *syntax.CaseClause:
		return sh.caseClause(c)
	case *syntax.WhileClause:
		return sh.whileClause(c)
	case *syntax.ForClause:
		return sh.forClause(c)
	case *syntax.RepeatClause:
		sh.literal(c.Count)
		return sh.repeat(func() outcome { return either }, c.Do)
	case *syntax.TryClause:
		sh.stmts(c.Try.Stmts)
		dead := sh.dead
		sh.dead = false
		sh.stmts(c.Always.Stmts)
		sh.dead = sh.dead || dead
	case *syntax.FuncDecl:
		return sh.define(c)
	case *syntax.DeclClause:
		return sh.declare(c)
	case *syntax.TestClause:
		sh.tests++
		return sh.testExpr(c.X)
	case *syntax.ArithmCmd:
		return sh.arithmTest(c.X)
	case *syntax.LetClause:
		for _, x := range c.Exprs {
			sh.arithmTest(x)
		}
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return sh.stmt(c.Stmt)
		}
	case *syntax.CoprocClause:
		sh.async++
		sh.isolated(func() outcome { return sh.coprocess(c) })
		sh.async--
	}
	return either
}

func (sh *shell) coprocess(c *syntax.CoprocClause) outcome {
	// The parser takes the first word for the coprocess's name, which bash does
	// only before a compound command.
	if call, simple := c.Stmt.Cmd.(*syntax.CallExpr); simple && c.Name != nil {
		s := *c.Stmt
		s.Cmd = &syntax.CallExpr{Args: append([]*syntax.Word{c.Name}, call.Args...)}
		return sh.stmt(&s)
	}
	return sh.stmt(c.Stmt)
}

func (sh *shell) andOr(c *syntax.BinaryCmd) outcome {
	mark := sh.mark()
	ok, fail := sh.split(mark, sh.condition(c.X))
	sure := !ok.alive || !fail.alive
	next := func() outcome { return sh.perhaps(sure, func() outcome { return sh.stmt(c.Y) }) }
	if c.Op == syntax.AndStmt {
		thenOK, thenFail := sh.follow(ok, sure, next)
		return sh.rejoin(thenOK, sh.merge(fail, thenFail))
	}
	elseOK, elseFail := sh.follow(fail, sure, next)
	return sh.rejoin(sh.merge(ok, elseOK), elseFail)
}

func (sh *shell) pipeline(c *syntax.BinaryCmd) outcome {
	sh.async++
	text := sh.Capture(func() { sh.isolated(func() outcome { return sh.stmt(c.X) }) })
	stdin := sh.stdin
	sh.stdin = text
	last := func() outcome { return sh.stmt(c.Y) }
	var o outcome
	if sh.dialect != Bash || sh.option("lastpipe") {
		o = last()
	} else {
		o = sh.isolated(last)
	}
	sh.stdin = stdin
	sh.async--
	return outcome{ok: o.ok, fail: true}
}

func (sh *shell) ifClause(c *syntax.IfClause) outcome {
	if len(c.Cond) == 0 {
		return sh.stmts(c.Then)
	}
	mark := sh.mark()
	yes, no := sh.split(mark, sh.condition(c.Cond...))
	sure := !yes.alive || !no.alive
	thenOK, thenFail := sh.follow(yes, sure, func() outcome {
		return sh.perhaps(sure, func() outcome { return sh.stmts(c.Then) })
	})
	elseOK, elseFail := sh.follow(no, sure, func() outcome {
		if c.Else == nil {
			return success
		}
		return sh.perhaps(sure, func() outcome { return sh.ifClause(c.Else) })
	})
	return sh.rejoin(sh.merge(thenOK, elseOK), sh.merge(thenFail, elseFail))
}

func (sh *shell) caseClause(c *syntax.CaseClause) outcome {
	sh.tests++
	word := sh.literal(c.Word)
	var arms []int
	exhaustive := false
	for i, item := range c.Items {
		match := failure
		for _, p := range item.Patterns {
			if m := sh.matches(word, sh.pattern(p)); m.ok && match.fail {
				match = m
			}
		}
		if match.ok {
			arms = append(arms, i)
		}
		exhaustive = !match.fail && item.Op != syntax.Resume && item.Op != syntax.ResumeKorn
		if exhaustive {
			break
		}
	}
	ways := len(arms)
	if !exhaustive {
		ways++
	}
	return sh.oneOf(ways, func(way int) outcome {
		if way == len(arms) {
			return success
		}
		return sh.perhaps(ways == 1, func() outcome {
			o := success
			for _, item := range c.Items[arms[way]:] {
				o = sh.stmts(item.Stmts)
				if item.Op != syntax.Fallthrough {
					break
				}
			}
			return o
		})
	})
}

// abort ends the path as a fatal expansion error does.
func (sh *shell) abort() string {
	sh.dead, sh.aborted = true, true
	return opaque.Input
}
