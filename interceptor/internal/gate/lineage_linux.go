package gate

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
)

// lineage is what is known of the processes behind a gate. The zero value is ready.
type lineage struct {
	mu    sync.Mutex
	facts map[process]facts
	// alive is how many were left when those that had ended were last dropped.
	alive int
}

// facts are those of one process. Its descendants share all but the last two.
type facts struct {
	line *judgement.Line
	// command is the id in the journal of the command that it is.
	command string
	limits  caller.Limits
	// buildBegan is when it executed a build tool.
	buildBegan time.Time
	// refused spares a second question when it tries the next folder of PATH.
	refused *string
	// elevation is what it stands in for, until that has been started.
	elevation *elevation
}

// sweepAbove is how many processes are remembered before those that ended are dropped.
const sweepAbove = 512

func (l *lineage) of(p process) facts {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.facts[p]
}

func (l *lineage) update(p process, change func(*facts)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.facts == nil {
		l.facts = map[process]facts{}
	}
	if len(l.facts) > sweepAbove+l.alive {
		maps.DeleteFunc(l.facts, func(p process, _ facts) bool { return readProcess(p.pid).process != p })
		l.alive = len(l.facts)
	}
	f := l.facts[p]
	change(&f)
	l.facts[p] = f
}

func (l *lineage) setLine(p process, line *judgement.Line) {
	l.update(p, func(f *facts) { f.line = line })
}

func (l *lineage) tighten(p process, limits caller.Limits) {
	l.update(p, func(f *facts) { f.limits = f.limits.And(limits) })
}

func (l *lineage) noteRefusal(p process, text string) {
	l.update(p, func(f *facts) { f.refused = &text })
}

func (l *lineage) wasRefused(p process, text string) bool {
	last := l.of(p).refused
	return last != nil && *last == text
}

var buildTools = wild.Set{
	"make", "gmake", "ninja", "cmake", "meson", "cargo", "go", "npm*", "pnpm*", "yarn*", "node-gyp", "gradle", "mvn",
	"pip*", "configure",
}

func (l *lineage) noteBuild(p process, began time.Time) {
	l.update(p, func(f *facts) { f.buildBegan = began })
}

// lineOf finds the line that a process belongs to, if any, and the limits that it and its
// ancestors have asked for. A build tool that an agent started without a shell counts
// as a line.
func (g *Gate) lineOf(p processInfo) (line *judgement.Line, limits caller.Limits) {
	var build *judgement.Line
	// inBuild holds while only shells and build tools lie between.
	inBuild := true
	for ; p.pid > 1 && p.pid != os.Getpid(); p = readProcess(p.parent) {
		known := g.lineage.of(p.process)
		limits = limits.And(known.limits)
		line = cmp.Or(line, known.line)
		if inBuild && !known.buildBegan.IsZero() {
			build = &judgement.Line{Turn: fmt.Sprint(p.process), Began: known.buildBegan}
			continue
		}
		// A child that has not executed anything yet still has its parent's name.
		name, _, _ := strings.Cut(p.name, " ")
		inBuild = inBuild && (realshell.IsReadable(name) || buildTools.Has(name))
	}
	if line == nil && g.Running != nil {
		line = g.Running()
	}
	return cmp.Or(line, build), limits
}
