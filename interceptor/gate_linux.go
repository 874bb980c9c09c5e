package interceptor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/display"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/paths"
	"github.com/hermes-sh/hermes-sh/internal/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/wild"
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
		places: map[string]*gatePlace{}, lines: map[process]*guard.Line{}, refused: map[process]string{},
	}
}

func (g *gate) placeOf(dir string) *gatePlace {
	p := g.places[dir]
	if now := time.Now(); p == nil || now.After(p.expires) {
		if len(g.places) > 1000 {
			clear(g.places)
		}
		p = &gatePlace{Place: g.guard.PlaceOf(dir), expires: now.Add(time.Second)}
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
		if n == 0 && g.root != 0 && g.rootJudged {
			g.remember(readProcess(g.root).process, g.first)
			g.listener.Answer(call, 0)
			time.Sleep(5 * time.Millisecond)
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
	if len(e.Argv) > 0 && wild.Any("busybox coreutils toybox", name) {
		a.argv = e.Argv
	}
	a.dir, _ = os.Readlink("/proc/" + strconv.Itoa(int(call.Thread)) + "/cwd")
	a.place = g.placeOf(strings.TrimSuffix(a.dir, " (deleted)"))
	c := &a.place.config
	if !classify.Knows(a.argv[0]) && len(c.Deny)+len(c.Rules) == 0 && c.Err == nil && !slices.ContainsFunc(e.Argv, mayNameGuardFile) {
		g.listener.Answer(call, 0)
		return nil
	}
	return a
}

func mayNameGuardFile(word string) bool { return wild.Any("*.hermesrc *.yaml *.json *.toml", word) }

func (g *gate) remember(p process, line *guard.Line) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.lines)+len(g.refused) > 512 {
		maps.DeleteFunc(g.lines, func(p process, _ *guard.Line) bool { return readProcess(p.pid).process != p })
		clear(g.refused)
	}
	if line != nil {
		g.lines[p] = line
	}
}

const buildTools = "make gmake ninja cmake meson cargo go npm* pnpm* yarn* node-gyp gradle mvn pip* configure"

// lineOf finds the line that a process belongs to. Without one, it reports
// whether a build tool is what runs the command.
func (g *gate) lineOf(p processInfo) (line *guard.Line, built bool) {
	for direct := true; p.pid > 1 && p.pid != os.Getpid(); p = readProcess(p.parent) {
		g.mu.Lock()
		line = g.lines[p.process]
		g.mu.Unlock()
		if line != nil {
			return line, false
		}
		built = built || direct && wild.Any(buildTools, strings.Fields(p.name + " -")[0])
		direct = direct && wild.Any(shellNames, p.name)
	}
	if g.session != nil {
		line = g.session.line.Load()
	}
	return line, built
}

// scriptless hides scripts, whose commands the gate sees as they happen.
type scriptless struct{ classify.OSDisk }

func (d scriptless) ReadFile(path string, limit int64) ([]byte, error) {
	if head, _ := d.OSDisk.ReadFile(path, 2); string(head) == "#!" {
		return nil, errors.ErrUnsupported
	}
	return d.OSDisk.ReadFile(path, limit)
}

func (a *attempt) getenv(name string) (string, bool) {
	if a.env == nil {
		a.env = append(a.Environ(), "")
	}
	return lookupIn(a.env)(name)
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

func (g *gate) decide(ctx context.Context, a *attempt) unix.Errno {
	if !a.exists() {
		return 0 // A search of PATH goes on to the next folder.
	}
	name := kindOf(a.Path)
	isShell := wild.Any(shellNames, name)
	if isShell && isSelf(a.Path) {
		return 0 // It goes on to execute the real shell.
	}
	in := g.guard.Surroundings(a.dir, a.place.Place, a.getenv)
	req := guard.Request{Way: audit.Exec, Text: display.Words(slices.Concat([]string{filepath.Base(a.argv[0])}, a.argv[1:])), At: a.place.Place, Config: &a.place.config, Agent: true}
	var caller processInfo
	var built bool
	var call shellargs.Call
	if isShell {
		caller, call = processOf(int(a.Thread)), shellargs.Parse(name, a.argv[1:])
		req.Within, built = g.lineOf(caller)
	}
	startsLine := isShell && call.Source != shellargs.Stdin && req.Within == nil
	if in.Script = !startsLine || built; !startsLine {
		in.Disk = scriptless{}
	}
	if isShell && call.Source == shellargs.Command && !call.NoExec {
		in.Dialect, in.Options, in.Args = dialectOf(name), call.Options, append([]string{cmp.Or(call.Name, name)}, call.Args...)
		req.Text, req.Dialect, req.Result = call.Text, in.Dialect, classify.Classify(call.Text, in)
	} else {
		req.Result = classify.Argv(a.argv, in)
	}
	if len(req.Result.Findings)+len(req.Result.Changes) == 0 && !startsLine && !wild.Any("sudo su doas pkexec", name) {
		if g.guard.Assess(req).Level() == config.Allow && a.place.config.Err == nil {
			return 0
		}
	}
	if !isShell {
		caller = processOf(int(a.Thread))
		req.Within, _ = g.lineOf(caller)
	}
	if req.Turn, _ = a.getenv("HERMES_TURN_ID"); in.Script {
		g.excuseOwnFiles(&req)
	}
	return g.enforce(ctx, a, caller, req, startsLine && !built)
}

func (g *gate) enforce(ctx context.Context, a *attempt, caller processInfo, req guard.Request, agentsLine bool) unix.Errno {
	g.mu.Lock()
	again := g.refused[caller.process] == req.Text
	g.mu.Unlock()
	if again {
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
		if wild.Any("sudo su doas pkexec", filepath.Base(a.Path)) && os.Geteuid() != 0 {
			tell(caller.pid, "hermes-sh: "+filepath.Base(a.Path)+" cannot gain privileges behind the exec gate; a person can start `hermes-sh run --no-exec-gate`\n")
		}
		g.remember(caller.process, v.Line)
		return 0
	}
	g.mu.Lock()
	g.refused[caller.process] = req.Text
	g.mu.Unlock()
	// An agent that cannot start its shell discards the shell's stderr, and with it
	// the reason. It does read the output of a shell that started and was killed.
	if agentsLine && !isSelf(fmt.Sprintf("/proc/%d/exe", caller.pid)) &&
		!wild.Any(shellNames, readProcess(caller.parent).name) && caller.pid != g.root {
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

// excuseOwnFiles drops the deletion of what the line itself made, and leaves out
// of the checkpoint both that and what the line has saved already.
func (g *gate) excuseOwnFiles(req *guard.Request) {
	// File times come from a clock that runs up to a tick behind.
	const tick = 10 * time.Millisecond
	own := func(path string) bool {
		scratch := wild.Any("/tmp/* /var/tmp/* */.cache/* */.npm/*", path) || paths.Beneath(path, os.TempDir())
		since := g.began
		if req.Within != nil {
			since = req.Within.Began
		}
		if paths.Within(path, req.At.Project) {
			scratch = req.Within != nil
		}
		made, _ := fileTimes(path)
		return scratch && made.After(since.Add(-tick)) && !holdsOlder(path, since.Add(-tick))
	}
	req.Result.Findings = slices.DeleteFunc(req.Result.Findings, func(f classify.Finding) bool {
		return f.Level == classify.Ask && wild.Any("fs.recursive-delete fs.delete-* fs.world-writable git.discard git.clean", string(f.Rule)) &&
			f.Local && !f.Vague && len(f.Targets) > 0 && !slices.ContainsFunc(f.Targets, func(path string) bool { return !own(path) })
	})
	req.Result.Changes = slices.DeleteFunc(req.Result.Changes, func(c classify.Change) bool {
		_, changed := fileTimes(c.Path)
		return own(c.Path) || req.Within.Saved(c.Path) && changed.Before(req.Within.Began)
	})
}

// holdsOlder reports whether something older was moved into a new folder.
func holdsOlder(dir string, since time.Time) (older bool) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if made, _ := fileTimes(path); made.Before(since) {
			older = true
			return filepath.SkipAll
		}
		return nil
	})
	return older
}
