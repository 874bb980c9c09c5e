package classify

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
)

// place is the machine on which a shell runs.
type place uint8

const (
	here place = iota
	// host is another machine, reached by ssh.
	host
	// container is a running container, whose files outlive the command.
	container
	// throwaway is a new container, where only mounted files matter.
	throwaway
)

// shell is one shell process, interpreted abstractly.
//
// It holds a single state. To follow a branch it marks the trail, runs the
// branch, captures what changed and rewinds; joining the captures gives each
// name every value that it may have. So a branch costs what it changes.
type shell struct {
	*run
	parent  *shell
	dialect Dialect
	place   place
	mounts  []Mount
	// script is set while the text comes from a script file.
	script bool
	// bare is set when the environment was cleared.
	bare bool

	state map[key]binding
	trail []undo
	// forked says that some name has, or had, more than one possible value.
	forked bool
	// dead says that control cannot reach this point.
	dead bool
	// aborted says that an error, rather than exit, made it so.
	aborted bool

	src    *source
	stdin  string
	stdout *strings.Builder
	// tested is above zero where a failure does not trigger errexit.
	tested   int
	loops    []*loop
	frame    *frame
	aliasing []string
	traps    []trap
	// substituted is the outcome of the latest command substitution.
	substituted outcome
}

type space uint8

const (
	variables space = iota
	functions
	aliases
	options
	special
)

type key struct {
	space space
	name  string
}

var (
	dirKey    = key{special, "dir"}
	stackKey  = key{special, "stack"}
	paramsKey = key{special, "params"}
	zeroKey   = key{special, "0"}
	// murkyKey is set once code that could not be read has run in this shell,
	// after which a variable that seems unset is unknown.
	murkyKey = key{special, "murky"}
)

// value is one possible value of a name. The zero value is unset.
type value struct {
	set      bool
	array    bool
	exported bool
	// vague marks an array whose length is not known.
	vague bool
	// nameref marks a variable whose text names another.
	nameref bool
	// tentative marks an alias that the shell may not expand.
	tentative bool
	text      string
	list      []string
	fn        *function
}

func scalar(text string) value  { return value{set: true, text: text} }
func array(list []string) value { return value{set: true, array: true, list: list} }

func (v value) first() string {
	if v.array && len(v.list) > 0 {
		return v.list[0]
	}
	return v.text
}

func (v value) items() []string {
	if v.array || !v.set {
		return v.list
	}
	return []string{v.text}
}

func (v value) equal(w value) bool {
	return v.set == w.set && v.array == w.array && v.exported == w.exported && v.vague == w.vague &&
		v.text == w.text && v.fn == w.fn && slices.Equal(v.list, w.list)
}

// binding holds every value that a name may have.
type binding []value

const maxAlternatives = 4

// union adds the values of c to b, and gives up on knowing them past a few.
func (b binding) union(c binding) binding {
	b = slices.Clip(b)
	for _, v := range c {
		if !slices.ContainsFunc(b, v.equal) {
			b = append(b, v)
		}
	}
	if len(b) > maxAlternatives {
		return binding{b.blur()}
	}
	return b
}

// blur returns one value that covers all of the binding's.
func (b binding) blur() value {
	if len(b) == 1 {
		return b[0]
	}
	return b.unknown()
}

func (b binding) unknown() value {
	var out value
	var texts []string
	for _, v := range b {
		if v.fn != nil {
			return v
		}
		out.array = out.array || v.array
		out.exported = out.exported || v.exported
		texts = append(texts, v.items()...)
	}
	out.set = true
	if out.array {
		out.list, out.vague = []string{opaque.From(texts...)}, true
	} else {
		out.text = opaque.From(texts...)
	}
	return out
}

type undo struct {
	key key
	old binding
}

func (sh *shell) begin(dir string, args []string) {
	if dir == "" {
		dir = opaque.Input
	}
	if len(args) == 0 {
		args = []string{"sh"}
	}
	sh.state = map[key]binding{dirKey: {scalar(dir)}, zeroKey: {scalar(args[0])}, paramsKey: {array(args[1:])}}
}

// child returns a new shell process that inherits this one's environment.
func (sh *shell) child(dialect Dialect, args []string) *shell {
	c := &shell{
		run: sh.run, parent: sh, dialect: dialect, place: sh.place, mounts: sh.mounts, script: sh.script,
		stdin: sh.stdin, stdout: sh.stdout, src: sh.src, forked: sh.forked,
	}
	c.begin(sh.dir(), args)
	c.put(murkyKey, sh.one(murkyKey))
	return c
}

var unset = binding{{}}

func (sh *shell) get(k key) binding {
	if b, ok := sh.state[k]; ok {
		return b
	}
	if k.space == options || k.space == special {
		return unset
	}
	b := sh.inherit(k)
	if len(b) > 1 || b[0].set {
		sh.state[k] = b
	}
	return b
}

func (sh *shell) inherit(k key) binding {
	if sh.bare {
		return unset
	}
	if sh.parent != nil {
		var b binding
		for _, v := range sh.parent.get(k) {
			if !v.exported {
				v = value{}
			}
			b = b.union(binding{v})
		}
		return b
	}
	switch {
	case k.space == variables && sh.in.Var != nil:
		if found, ok := sh.in.Var(k.name); ok {
			v := array(found.Values)
			if len(found.Values) == 1 {
				v = scalar(found.Values[0])
			}
			v.exported = !found.Local
			return binding{v}
		}
	case k.space == aliases && sh.in.Alias != nil:
		if text, ok := sh.in.Alias(k.name); ok {
			return binding{scalar(text)}
		}
	case k.space == functions && sh.in.Function != nil:
		if text, ok := sh.in.Function(k.name); ok {
			return binding{{set: true, exported: sh.in.Alias == nil, fn: sh.parseFunction(text)}}
		}
	}
	return unset
}

func (sh *shell) one(k key) value { return sh.get(k).blur() }

func (sh *shell) put(k key, v value) { sh.bind(k, binding{v}) }

func (sh *shell) bind(k key, b binding) {
	sh.trail = append(sh.trail, undo{k, sh.get(k)})
	sh.state[k] = b
	sh.forked = sh.forked || len(b) > 1
}

func (sh *shell) dir() string { return sh.one(dirKey).text }

func (sh *shell) localDir() string {
	if dir := sh.dir(); sh.place == here && !opaque.In(dir) {
		return dir
	}
	return ""
}

// option reports whether a shell option is certainly on.
func (sh *shell) option(name string) bool {
	b := sh.get(key{options, name})
	return len(b) == 1 && b[0].text == "on"
}

func (sh *shell) setOption(name string, on bool) {
	var v value
	if on {
		v = scalar("on")
	}
	sh.put(key{options, strings.ReplaceAll(strings.ToLower(name), "_", "")}, v)
}

// path is the state at the end of one way through a branch, relative to a
// mark. The zero value is a way that never gets there.
type path struct {
	alive   bool
	changed map[key]binding
}

func (sh *shell) mark() int { return len(sh.trail) }

func (sh *shell) capture(mark int) path {
	if sh.dead {
		return path{}
	}
	p := path{alive: true}
	if changes := sh.trail[mark:]; len(changes) > 0 {
		sh.spend(len(changes) / 8)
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
func (sh *shell) leave(mark int) path {
	p := sh.capture(mark)
	sh.rewind(mark)
	return p
}

// enter continues from a captured state.
func (sh *shell) enter(p path) {
	sh.dead = !p.alive
	for k, b := range p.changed {
		sh.bind(k, b)
	}
}

// merge joins two paths. The shell must be at their mark.
func (sh *shell) merge(p, q path) path {
	switch {
	case !p.alive:
		return q
	case !q.alive || len(p.changed)+len(q.changed) == 0:
		return p
	}
	sh.spend((len(p.changed) + len(q.changed)) / 4)
	out := path{alive: true, changed: make(map[key]binding, len(p.changed))}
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
	mark, loops, outer, traps := sh.mark(), sh.loops, sh.frame, sh.traps
	sh.loops, sh.traps = nil, nil
	if outer != nil {
		sh.frame = &frame{returns: exits{mark: mark}}
	}
	o := f()
	ended := sh.dead || sh.frame != nil && sh.frame.returns.any()
	sh.runTraps()
	sh.rewind(mark)
	sh.loops, sh.frame, sh.traps = loops, outer, traps
	if ended {
		return either
	}
	return outcome{ok: o.ok, fail: o.fail}
}
