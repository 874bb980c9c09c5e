package interp

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
)

// exits collects the paths that jump out of a loop's round or a function.
type exits struct {
	mark   int
	out    []branch
	status outcome
}

// loop has the exits of break, and those of continue in the current round.
type loop struct {
	exits
	next exits
}

func (e *exits) any() bool { return len(e.out) > 0 }

// jump ends the current path and files it under the loop or function it leaves.
func (sh *shell) jump(to *exits) {
	to.out = append(to.out, sh.branchSince(to.mark))
	sh.dead, sh.aborted = true, false
}

// land continues from the current path and those that jumped here.
func (sh *shell) land(mark int, jumped []branch) {
	if len(jumped) == 0 {
		return
	}
	p := sh.leave(mark)
	for _, q := range jumped {
		p = sh.merge(p, q)
	}
	sh.enter(p)
}

// looping runs the rounds of a loop.
func (sh *shell) looping(rounds func(loop *loop)) outcome {
	loop := &loop{exits: exits{mark: sh.mark()}}
	sh.loops = append(sh.loops, loop)
	rounds(loop)
	sh.loops = sh.loops[:len(sh.loops)-1]
	sh.land(loop.mark, loop.out)
	return either
}

func (sh *shell) round(loop *loop, body []*syntax.Stmt) {
	loop.next = exits{mark: sh.mark()}
	sh.perhaps(!loop.any(), func() outcome { return sh.stmts(body) })
	sh.land(loop.next.mark, loop.next.out)
}

const maxExactRounds = 64

// repeat runs a loop with a condition. Rounds are followed one by one while
// the condition is certain; after that, what a round changes becomes unknown
// until another round would change nothing more.
func (sh *shell) repeat(cond func() outcome, body []*syntax.Stmt) outcome {
	return sh.looping(func(loop *loop) {
		exact := true
		for n := 0; !sh.dead; n++ {
			start := sh.mark()
			loop.next = exits{mark: start}
			o := cond()
			if o.fail && !sh.dead {
				at := sh.mark()
				sh.enter(branch{true, o.ifFail})
				sh.jump(&loop.exits)
				sh.rewind(at)
			}
			if !o.ok {
				sh.dead = true
				return
			}
			sh.enter(branch{!sh.dead, o.ifOK})
			exact = exact && !loop.any() && n < maxExactRounds && sh.Steps() < thriftAfter
			if !exact {
				sh.doubt++
			}
			sh.round(loop, body)
			if !exact {
				sh.doubt--
			}
			if !sh.widen(start, !exact) || n > maxExactRounds+8 {
				break
			}
		}
		// A loop that has no way out here may still have one that was not seen.
		sh.dead = sh.dead || loop.any()
	})
}

// widen reports whether anything changed since the mark. With forget, what did
// becomes unknown.
func (sh *shell) widen(mark int, forget bool) bool {
	if sh.dead {
		return false
	}
	before := map[key]binding{}
	for _, u := range slices.Backward(sh.trail[mark:]) {
		before[u.key] = u.old
	}
	changed := false
	for k, old := range before {
		now := sh.state[k]
		if slices.EqualFunc(old, now, value.equal) {
			continue
		}
		if forget && (k.space == variables || k == dirKey || k == paramsKey || k == stackKey) {
			now = binding{slices.Concat(old, now).unknown()}
			sh.bind(k, now)
		} else if forget {
			continue
		}
		changed = changed || !slices.EqualFunc(old, now, value.equal)
	}
	return changed
}

func (sh *shell) whileClause(c *syntax.WhileClause) outcome {
	tests, endless := sh.tests, true
	o := sh.repeat(func() outcome {
		o := sh.condition(c.Cond...)
		if c.Until {
			o = o.not()
		}
		endless = endless && !o.fail
		return o
	}, c.Do)
	spawnsOnly := len(c.Do) > 0 && !slices.ContainsFunc(c.Do, func(s *syntax.Stmt) bool { return !s.Background })
	if endless && spawnsOnly && tests == sh.tests {
		sh.Raise(rules.ForkBomb, report.Evidence{})
	}
	return o
}

func (sh *shell) forClause(c *syntax.ForClause) outcome {
	iter, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		return sh.countingLoop(c.Loop.(*syntax.CStyleLoop), c.Do)
	}
	names := iter.Names
	if iter.Name != nil {
		names = []*syntax.Lit{iter.Name}
	}
	items := sh.one(paramsKey).list
	if iter.InPos.IsValid() || iter.Lparen.IsValid() {
		items = sh.fields(iter.Items...)
	}
	each := func(item string) {
		for _, name := range names {
			sh.setVar(name.Value, scalar(item))
		}
	}
	anyNumberOf := func(item string) outcome {
		return sh.repeat(func() outcome {
			each(item)
			return either
		}, c.Do)
	}
	if c.Select {
		return anyNumberOf(opaque.From(items...))
	}
	if len(items) == 1 && opaque.In(items[0]) {
		return anyNumberOf(items[0])
	}
	began := sh.Steps()
	return sh.looping(func(loop *loop) {
		for i, item := range items {
			if sh.dead {
				return
			}
			if i > 2 && (sh.Steps()-began > thriftAfter || sh.Steps() > thriftAfter && sh.script) {
				anyNumberOf(opaque.From(items[i:]...))
				return
			}
			each(item)
			sh.round(loop, c.Do)
			// Joining what has left the loop so far keeps each round's cost flat.
			if len(loop.out) > 1 {
				now := sh.leave(loop.mark)
				for _, p := range loop.out[1:] {
					loop.out[0] = sh.merge(loop.out[0], p)
				}
				loop.out = loop.out[:1]
				sh.enter(now)
			}
		}
	})
}

func (sh *shell) countingLoop(c *syntax.CStyleLoop, body []*syntax.Stmt) outcome {
	if c.Init != nil {
		sh.arithm(c.Init)
	}
	first := true
	return sh.repeat(func() outcome {
		if !first && c.Post != nil {
			sh.arithm(c.Post)
		}
		first = false
		if c.Cond == nil {
			return success
		}
		return sh.arithmTest(c.Cond)
	}, body)
}
