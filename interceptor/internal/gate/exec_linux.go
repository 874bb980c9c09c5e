package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/agents"
	"github.com/hermes-sh/hermes-sh/internal/caller"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/realshell"
	"github.com/hermes-sh/hermes-sh/internal/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
)

// execEvent is an exec that is being decided.
type execEvent struct {
	*seccomp.Call
	*seccomp.Exec
	scene guard.Scene
	// argv names the program by its path, which unlike Argv[0] cannot lie.
	argv []string
	// shell is what the arguments ask of a shell, if the program is one.
	shell shellargs.Call
}

var setuidTools = wild.Set{"sudo", "su", "doas", "pkexec"}

func (g *Gate) newExec(call *seccomp.Call, e *seccomp.Exec) *execEvent {
	event := &execEvent{Call: call, Exec: e, argv: slices.Concat([]string{e.Path}, e.Argv[min(1, len(e.Argv)):])}
	if len(e.Argv) > 0 && wild.OneOf(event.name(), "busybox", "coreutils", "toybox") {
		event.argv = e.Argv
	}
	if event.isShell() {
		event.shell = shellargs.Parse(realshell.KindOf(e.Path), event.argv[1:])
	}
	dir, _ := os.Readlink("/proc/" + strconv.Itoa(int(call.Thread)) + "/cwd") // Empty is an unknown folder.
	event.scene = g.sceneIn(strings.TrimSuffix(dir, " (deleted)"))
	return event
}

func (e *execEvent) name() string { return filepath.Base(e.Path) }

func (e *execEvent) isShell() bool { return realshell.IsReadable(realshell.KindOf(e.Path)) }

// exists looks as the caller would, which may be in a sandbox of its own.
func (e *execEvent) exists() bool {
	base := "/cwd/"
	if filepath.IsAbs(e.Path) {
		base = "/root"
	}
	var st unix.Stat_t
	return strings.HasPrefix(e.Path, "/proc/") ||
		unix.Stat("/proc/"+strconv.Itoa(int(e.Thread))+base+e.Path, &st) != unix.ENOENT ||
		unix.Stat(e.Path, &st) == nil
}

func (g *Gate) decideExec(ctx context.Context, e *execEvent) unix.Errno {
	if buildTools.Has(e.name()) && e.exists() {
		g.lineage.noteBuild(processOf(int(e.Thread)).process)
	}
	if g.isHarmless(e) {
		return 0
	}
	if e.isShell() && realshell.IsSelf(e.Path) {
		return 0 // It goes on to execute the real shell.
	}
	if !e.exists() {
		return 0 // A search of PATH goes on to the next folder.
	}
	from := processOf(int(e.Thread))
	within, limits := g.lineOf(from)
	e.scene.Caller.Limits = limits
	startsLine := e.shell.Source != shellargs.Stdin && within == nil
	req := g.requestOf(e, within, startsLine)
	req.OutsideSandbox = g.leavesSandbox(e, from)
	if !startsLine {
		req.Result = g.withoutOwnFiles(req)
	}
	return g.enforce(ctx, e, from, req, startsLine)
}

// isHarmless is a quick look, which needs nothing about the calling process.
func (g *Gate) isHarmless(e *execEvent) bool {
	c := &e.scene.Config
	// A caller's limits can turn off a toolset.
	if c.Err != nil || e.isShell() || setuidTools.Has(e.name()) || c.Toolsets.AnyOff() && toolset.Of(e.argv) != nil {
		return false
	}
	hasOwnRules := len(c.Deny)+len(c.Rules) > 0 || c.Toolsets.AnyOff()
	if !hasOwnRules && !classify.Knows(e.argv[0]) && !slices.ContainsFunc(e.argv, mayNameGuardFile) {
		return true
	}
	req := g.requestOf(e, nil, false)
	changesFiles := len(req.Result.Changes) > 0 || req.Result.UnknownChanges
	return !changesFiles && len(g.Guard.Assess(req).Findings) == 0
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

// requestOf works out what an exec would do.
func (g *Gate) requestOf(e *execEvent, within *guard.Line, startsLine bool) guard.Request {
	from := &e.scene.Caller
	if from.Env == nil {
		from.Env = e.Environ()
		from.Turn, _ = environ.Lookup(from.Env)(caller.TurnVar)
	}
	hasText := e.shell.Source == shellargs.Command && !e.shell.NoExec
	if hasText {
		kind := realshell.KindOf(e.Path)
		from.Shell = caller.ShellOf(kind, kind, e.shell)
	}
	in := g.Guard.Surroundings(e.scene)
	in.Script = within != nil
	if !startsLine {
		in.Disk = scriptless{in.Disk}
	}
	req := guard.Request{Scene: e.scene, Within: within}
	if hasText {
		req.Text = e.shell.Text
		req.Result = classify.Classify(req.Text, in)
	} else {
		req.Text = display.Words(slices.Concat([]string{filepath.Base(e.argv[0])}, e.argv[1:]))
		req.Result = classify.Argv(e.argv, in)
	}
	return req
}

// leavesSandbox reports a real shell that would run commands on the host, while the run
// has a sandbox for them. A script may be the agent's own launcher.
func (g *Gate) leavesSandbox(e *execEvent, from processInfo) bool {
	if !g.CommandsOnly || !e.isShell() || from.pid == g.root {
		return false
	}
	return e.shell.Source != shellargs.File && !e.shell.NoExec && !agents.IsHook(e.shell.Text, realshell.IsSelf)
}

func (g *Gate) enforce(ctx context.Context, e *execEvent, from processInfo, req guard.Request, startsLine bool) unix.Errno {
	if g.lineage.wasRefused(from.process, req.Text) {
		return unix.EPERM
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if len(req.Result.Findings) > 0 {
		go g.cancelIfGone(ctx, e.Call, cancel)
	}
	v := g.Guard.Decide(ctx, req)
	if !g.listener.Waiting(e.Call) {
		return unix.EPERM
	}
	tell(from.pid, v.Message)
	if !v.Allowed {
		g.lineage.noteRefusal(from.process, req.Text)
		// An agent that cannot start its shell discards the shell's stderr, and with it
		// the reason. It does read the output of a shell that started and was killed.
		if startsLine && g.isAgentsChild(from) {
			_ = unix.Kill(from.pid, unix.SIGKILL) // It may have gone.
		}
		return unix.EPERM
	}
	if setuidTools.Has(e.name()) && os.Geteuid() != 0 {
		tell(from.pid, "hermes-sh: "+e.name()+" cannot gain privileges behind the exec gate; "+
			"a person can start `hermes-sh run --no-exec-gate`\n")
	}
	if startsLine || len(req.Result.Findings)+len(req.Result.Changes) > 0 {
		g.lineage.setLine(from.process, v.Line)
		awaitFileClock(v.Line.Began)
	}
	return 0
}

// isAgentsChild reports whether a process was forked by something other than a shell or
// hermes-sh, which both report a failed exec themselves.
func (g *Gate) isAgentsChild(p processInfo) bool {
	isHermes := realshell.IsSelf(fmt.Sprintf("/proc/%d/exe", p.pid))
	return p.pid != g.root && !isHermes && !realshell.IsReadable(readProcess(p.parent).name)
}

func (g *Gate) cancelIfGone(ctx context.Context, call *seccomp.Call, cancel func()) {
	for g.listener.Waiting(call) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(250 * time.Millisecond):
		}
	}
	cancel()
}
