package interceptor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/agents"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// gate decides each exec of a process tree.
//
// A shell that is given text or a script, with no such shell above it, starts a
// line, and is judged as hermes-sh would judge it. Everything beneath it belongs
// to that line: what was approved there is not asked again, and the rest is
// judged as a script's commands are.
type gate struct {
	guard    *guard.Guard
	listener seccomp.Listener
	// session is nil in a keeper.
	session *session
	began   time.Time
	// commandsOnly says that shells belong in the run's sandbox.
	commandsOnly bool

	// root is the governed program. With rootJudged its own exec passes, and
	// first is its line. entered closes once that exec has been answered.
	root       int
	rootJudged bool
	first      *guard.Line
	entered    chan struct{}

	// places is used only by serve.
	places map[string]*gatePlace

	mu    sync.Mutex
	lines map[process]*guard.Line
	// builds holds when each build tool was executed.
	builds map[process]time.Time
	// refused spares a second question when a caller tries the next folder of PATH.
	refused map[process]string
}

type gatePlace struct {
	guard.Place
	config  config.Config
	expires time.Time
}

func newGate(g *guard.Guard, l seccomp.Listener) *gate {
	return &gate{
		guard: g, listener: l, began: time.Now(), entered: make(chan struct{}),
		places: map[string]*gatePlace{}, lines: map[process]*guard.Line{}, builds: map[process]time.Time{}, refused: map[process]string{},
	}
}

func (g *gate) placeOf(dir string) *gatePlace {
	p := g.places[dir]
	if now := time.Now(); p == nil || now.After(p.expires) {
		if len(g.places) > 1000 {
			clear(g.places)
		}
		p = &gatePlace{Place: g.guard.PlaceIn(g.session.reach(), dir), expires: now.Add(time.Second)}
		p.config = g.guard.Config(p.Place)
		g.places[dir] = p
	}
	return p
}

// attempt is one exec that is being decided.
type attempt struct {
	*seccomp.Call
	*seccomp.Exec
	dir   string
	place *gatePlace
	// argv names the program by its path, which unlike Argv[0] cannot lie.
	argv []string
	env  []string
	// shell is what the arguments ask of a shell, if the program is one.
	shell shellargs.Call
}

func (g *gate) serve(stop int) {
	g.listener.Hasten()
	ctx, cancel := context.WithCancel(context.Background())
	var deciding sync.WaitGroup
	defer deciding.Wait()
	defer cancel()
	for n := 0; ; n++ {
		call, ok := g.listener.Next(stop)
		if !ok {
			return
		}
		if n == 0 && g.session != nil {
			g.root = processOf(int(call.Thread)).pid
		}
		if n == 0 && g.rootJudged {
			g.remember(readProcess(g.root).process, g.first)
			awaitFileClock(g.began)
			g.listener.Answer(call, 0)
		} else if a := g.triage(call); a != nil {
			deciding.Go(func() { g.listener.Answer(call, g.decide(ctx, a)) })
		}
		if n == 0 {
			close(g.entered)
		}
	}
}

// triage answers the calls that plainly need no decision, and returns the others.
func (g *gate) triage(call *seccomp.Call) *attempt {
	e, err := call.Read()
	if err != nil {
		if !errors.Is(err, unix.EFAULT) {
			tell(int(call.Thread), fmt.Sprintf("hermes-sh: denied: the exec gate cannot read this command (%v); see `hermes-sh run --help`\n", err))
		}
		g.listener.Answer(call, unix.EPERM)
		return nil
	}
	if e.Path == probePath {
		g.listener.Answer(call, probeError)
		return nil
	}
	a := &attempt{Call: call, Exec: e, argv: slices.Concat([]string{e.Path}, e.Argv[min(1, len(e.Argv)):])}
	name := filepath.Base(e.Path)
	if len(e.Argv) > 0 && wild.OneOf(name, "busybox", "coreutils", "toybox") {
		a.argv = e.Argv
	}
	a.dir, _ = os.Readlink("/proc/" + strconv.Itoa(int(call.Thread)) + "/cwd")
	a.place = g.placeOf(strings.TrimSuffix(a.dir, " (deleted)"))
	if buildTools.Has(name) && a.exists() {
		g.noteBuild(processOf(int(call.Thread)).process)
	}
	if g.harmless(a) {
		g.listener.Answer(call, 0)
		return nil
	}
	return a
}

func mayNameGuardFile(word string) bool {
	return wild.OneOf(word, "*.hermesrc", "*.yaml", "*.json", "*.jsonc", "*.toml")
}

// scriptless hides scripts, whose commands the gate sees as they happen.
type scriptless struct{ classify.Disk }

func (d scriptless) ReadFile(path string, limit int64) ([]byte, error) {
	if head, _ := d.Disk.ReadFile(path, 2); string(head) == "#!" {
		return nil, errors.ErrUnsupported
	}
	return d.Disk.ReadFile(path, limit)
}

func (a *attempt) getenv(name string) (string, bool) {
	if a.env == nil {
		a.env = append(a.Environ(), "")
	}
	return environ.Lookup(a.env)(name)
}

// exists looks as the caller would, which may be in a sandbox of its own.
func (a *attempt) exists() bool {
	base := "/cwd/"
	if filepath.IsAbs(a.Path) {
		base = "/root"
	}
	var st unix.Stat_t
	return strings.HasPrefix(a.Path, "/proc/") || unix.Stat("/proc/"+strconv.Itoa(int(a.Thread))+base+a.Path, &st) != unix.ENOENT ||
		unix.Stat(a.Path, &st) == nil
}

var setuidTools = wild.Set{"sudo", "su", "doas", "pkexec"}

// classify fills in what the exec would do. Beneath a line, it is judged as a
// script's command is.
func (a *attempt) classify(g *guard.Guard, req *guard.Request, startsLine bool) {
	in := g.Surroundings(a.dir, a.place.Place, a.getenv)
	if in.Script = req.Within != nil; !startsLine {
		in.Disk = scriptless{in.Disk}
	}
	if a.shell.Source != shellargs.Command || a.shell.NoExec {
		req.Text, req.Result = display.Words(slices.Concat([]string{filepath.Base(a.argv[0])}, a.argv[1:])), classify.Argv(a.argv, in)
		return
	}
	name := kindOf(a.Path)
	in.Dialect, in.Options, in.Args = classify.DialectOf(name), a.shell.Options, append([]string{cmp.Or(a.shell.Name, name)}, a.shell.Args...)
	req.Text, req.Dialect, req.Result = a.shell.Text, in.Dialect, classify.Classify(a.shell.Text, in)
}

func (g *gate) decide(ctx context.Context, a *attempt) unix.Errno {
	req := guard.Request{Way: audit.Exec, At: a.place.Place, Config: &a.place.config, Agent: true}
	if name := kindOf(a.Path); shellNames.Has(name) {
		if isSelf(a.Path) {
			return 0 // It goes on to execute the real shell.
		}
		a.shell = shellargs.Parse(name, a.argv[1:])
	}
	if !a.exists() {
		return 0 // A search of PATH goes on to the next folder.
	}
	caller := processOf(int(a.Thread))
	req.Within, req.Strayed = g.lineOf(caller), g.strays(a, caller)
	req.Turn, _ = a.getenv("HERMES_TURN_ID")
	startsLine := a.shell.Source != shellargs.Stdin && req.Within == nil
	if a.classify(g.guard, &req, startsLine); !startsLine {
		g.excuseOwnFiles(&req)
	}
	return g.enforce(ctx, a, caller, req, startsLine)
}

// strays reports a real shell that would run commands on the host while the run
// has a sandbox for them. A script may be the agent's own launcher.
func (g *gate) strays(a *attempt, caller processInfo) bool {
	return g.commandsOnly && shellNames.Has(kindOf(a.Path)) && caller.pid != g.root &&
		a.shell.Source != shellargs.File && !a.shell.NoExec && !agents.IsHook(a.shell.Text, isSelf)
}

// harmless is a quick look, which needs nothing about the caller.
func (g *gate) harmless(a *attempt) bool {
	c := &a.place.config
	if c.Err != nil || shellNames.Has(kindOf(a.Path)) || setuidTools.Has(kindOf(a.Path)) {
		return false
	}
	if !classify.Knows(a.argv[0]) && len(c.Deny)+len(c.Rules) == 0 && !c.Toolsets.AnyOff() && !slices.ContainsFunc(a.argv, mayNameGuardFile) {
		return true
	}
	req := guard.Request{At: a.place.Place, Config: c}
	a.classify(g.guard, &req, false)
	return len(req.Result.Changes) == 0 && !req.Result.UnknownChanges && len(g.guard.Assess(req).Findings) == 0
}

func (g *gate) enforce(ctx context.Context, a *attempt, caller processInfo, req guard.Request, agentsLine bool) unix.Errno {
	g.mu.Lock()
	last, refused := g.refused[caller.process]
	g.mu.Unlock()
	if refused && last == req.Text {
		return unix.EPERM
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if len(req.Result.Findings) > 0 {
		go g.cancelIfGone(ctx, a.Call, cancel)
	}
	v := g.guard.Decide(ctx, req)
	if !g.listener.Waiting(a.Call) {
		return unix.EPERM
	}
	if tell(caller.pid, v.Message); v.Allowed {
		if setuidTools.Has(filepath.Base(a.Path)) && os.Geteuid() != 0 {
			tell(caller.pid, "hermes-sh: "+filepath.Base(a.Path)+" cannot gain privileges behind the exec gate; a person can start `hermes-sh run --no-exec-gate`\n")
		}
		if agentsLine || len(req.Result.Findings)+len(req.Result.Changes) > 0 {
			g.remember(caller.process, v.Line)
			awaitFileClock(v.Line.Began)
		}
		return 0
	}
	g.mu.Lock()
	g.refused[caller.process] = req.Text
	g.mu.Unlock()
	// An agent that cannot start its shell discards the shell's stderr, and with it
	// the reason. It does read the output of a shell that started and was killed.
	if agentsLine && !isSelf(fmt.Sprintf("/proc/%d/exe", caller.pid)) &&
		!shellNames.Has(readProcess(caller.parent).name) && caller.pid != g.root {
		_ = unix.Kill(caller.pid, unix.SIGKILL)
	}
	return unix.EPERM
}

func (g *gate) cancelIfGone(ctx context.Context, call *seccomp.Call, cancel func()) {
	for g.listener.Waiting(call) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(250 * time.Millisecond):
		}
	}
	cancel()
}
