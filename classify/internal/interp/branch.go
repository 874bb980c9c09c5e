package interp

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/report"
)

// branch is the state at the end of one way through a branch, relative to a
// mark. The zero value is a way that never gets there.
type branch struct {
	alive   bool
	changed map[key]binding
}

func (sh *shell) mark() int { return len(sh.trail) }

func (sh *shell) branchSince(mark int) branch {
	if sh.dead {
		return branch{}
	}
	p := branch{alive: true}
	if changes := sh.trail[mark:]; len(changes) > 0 {
		sh.Spend(len(changes) / 8)
		p.changed = map[key]binding{}
		for _, u := range changes {
			p.changed[u.key] = sh.state[u.key]
		}
	}
	return p
}

func (sh *shell) rewind(mark int) {
	for _, u := range slices.Backward(sh.trail[mark:]) {
		sh.state[u.key] = u.old
	}
	sh.trail = sh.trail[:mark]
	sh.dead = false
}

// leave captures the state and returns to the mark.
func (sh *shell) leave(mark int) branch {
	p := sh.branchSince(mark)
	sh.rewind(mark)
	return p
}

// enter continues from a captured state.
func (sh *shell) enter(p branch) {
	sh.dead = !p.alive
	for k, b := range p.changed {
		sh.bind(k, b)
	}
}

// merge joins two branches. The shell must be at their mark.
func (sh *shell) merge(p, q branch) branch {
	switch {
	case !p.alive:
		return q
	case !q.alive || len(p.changed)+len(q.changed) == 0:
		return p
	}
	sh.Spend((len(p.changed) + len(q.changed)) / 4)
	out := branch{alive: true, changed: make(map[key]binding, len(p.changed))}
	for k, b := range p.changed {
		other, ok := q.changed[k]
		if !ok {
			other = sh.get(k)
		}
		out.changed[k] = b.union(other)
	}
	for k, b := range q.changed {
		if _, ok := p.changed[k]; !ok {
			out.changed[k] = sh.get(k).union(b)
		}
	}
	return out
}

// isolated runs f as a subshell does: nothing that it sets lasts.
func (sh *shell) isolated(f func() outcome) outcome {
	mark := sh.mark()
	loops := sh.loops
	outer := sh.frame
	traps := sh.traps
	sh.loops, sh.traps = nil, nil
	if outer != nil {
		sh.frame = &frame{returns: exits{mark: mark}}
	}
	o := f()
	ended := sh.dead || sh.frame != nil && sh.frame.returns.any()
	sh.runTraps()
	sh.rewind(mark)
	sh.loops = loops
	sh.frame = outer
	sh.traps = traps
	if ended {
		return either
	}
	return outcome{ok: o.ok, fail: o.fail}
}

// outcome says which exit statuses a command may have.
type outcome struct {
	ok, fail bool
	// ifOK and ifFail hold what is known more exactly given that status, such as
	// the folder after a cd that worked.
	ifOK, ifFail map[key]binding
}

var (
	success = outcome{ok: true}
	failure = outcome{fail: true}
	either  = outcome{ok: true, fail: true}
)

func certainly(ok bool) outcome { return outcome{ok: ok, fail: !ok} }

func (o outcome) not() outcome {
	return outcome{ok: o.fail, fail: o.ok, ifOK: o.ifFail, ifFail: o.ifOK}
}

// split leaves the state that follows an outcome, as one path for each status.
func (sh *shell) split(mark int, o outcome) (ok, fail branch) {
	given := func(possible bool, known map[key]binding) branch {
		if !possible || sh.dead {
			return branch{}
		}
		at := sh.mark()
		sh.enter(branch{true, known})
		p := sh.branchSince(mark)
		sh.rewind(at)
		return p
	}
	ok = given(o.ok, o.ifOK)
	fail = given(o.fail, o.ifFail)
	sh.rewind(mark)
	return ok, fail
}

// rejoin is the reverse of split.
func (sh *shell) rejoin(ok, fail branch) outcome {
	o := outcome{ok: ok.alive, fail: fail.alive}
	joined := sh.merge(ok, fail)
	if ok.alive && fail.alive && len(joined.changed) > 0 {
		o.ifOK = sh.narrowing(joined, ok)
		o.ifFail = sh.narrowing(joined, fail)
	}
	sh.enter(joined)
	return o
}

func (sh *shell) narrowing(joined, p branch) map[key]binding {
	known := make(map[key]binding, len(joined.changed))
	for k := range joined.changed {
		b, ok := p.changed[k]
		if !ok {
			b = sh.get(k)
		}
		known[k] = b
	}
	return known
}

// follow runs f from the end of one path, and splits what comes of it.
func (sh *shell) follow(from branch, sure bool, f func() outcome) (ok, fail branch) {
	if !from.alive {
		return branch{}, branch{}
	}
	mark := sh.mark()
	sh.enter(from)
	if !sure {
		sh.doubt++
		defer func() { sh.doubt-- }()
	}
	return sh.split(mark, f())
}

// oneOf runs n alternatives of which exactly one happens.
func (sh *shell) oneOf(n int, f func(i int) outcome) outcome {
	var ok, fail branch
	for i := range n {
		o, x := sh.follow(branch{alive: true}, n == 1, func() outcome { return f(i) })
		ok = sh.merge(ok, o)
		fail = sh.merge(fail, x)
	}
	return sh.rejoin(ok, fail)
}

const maxForks = 16

// fork runs f once for each value that k may have. A hardline finding stands
// only if every one of them leads to one.
func (sh *shell) fork(k key, f func() outcome) outcome {
	b := sh.get(k)
	outer := max(sh.forks, 1)
	if outer*len(b) > maxForks || sh.Steps() > thriftAfter && sh.script {
		sh.put(k, b.blur())
		return f()
	}
	sh.forks = outer * len(b)
	from := len(sh.out.Findings)
	blocked := 0
	stdout := sh.stdout
	outputs := make([]string, len(b))
	o := sh.oneOf(len(b), func(i int) outcome {
		before := len(sh.out.Findings)
		sh.put(k, b[i])
		var o outcome
		outputs[i] = sh.Capture(func() { o = f() })
		if slices.ContainsFunc(sh.out.Findings[before:], func(f report.Finding) bool { return f.Blocks() }) {
			blocked++
		}
		return o
	})
	if blocked < len(b) {
		sh.out.SoftenFrom(from)
	}
	sh.forks, sh.stdout = outer, stdout
	outputs = slices.Compact(outputs)
	if len(outputs) == 1 {
		sh.Print(outputs[0])
	} else {
		sh.Print(sh.disk.Derived(strings.Join(outputs, "\n")))
	}
	return o
}
