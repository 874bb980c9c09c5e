package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/gather"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
)

// execEvent is an exec that is being decided.
type execEvent struct {
	*stopped
	*seccomp.Exec
	situation judgement.Situation
	// argv names the program by its path, which unlike Argv[0] cannot lie.
	argv []string
	// shell is what the arguments ask of a shell, if the program is one.
	shell shellargs.Call
	// hasHappened says that its caller is that program already.
	hasHappened bool
}

func (g *Gate) newExec(s *stopped, e *seccomp.Exec) *execEvent {
	event := &execEvent{stopped: s, Exec: e, argv: slices.Concat([]string{e.Path}, e.Argv[min(1, len(e.Argv)):])}
	if len(e.Argv) > 0 && wild.OneOf(event.name(), "busybox", "coreutils", "toybox") {
		event.argv = e.Argv
	}
	if event.isShell() {
		event.shell = shellargs.Parse(realshell.KindOf(e.Path), event.argv[1:])
	}
	event.situation = g.situationIn(workingDir(s.thread))
	return event
}

func (e *execEvent) name() string { return filepath.Base(e.Path) }

func (e *execEvent) isShell() bool { return realshell.IsReadable(realshell.KindOf(e.Path)) }

// isThere looks for a program as its caller would, which may be in a sandbox of its own.
func (r *resolver) isThere(thread int, program string) bool {
	if unix.Access(program, unix.F_OK) == nil {
		return true
	}
	l := newLookup(thread, &r.descriptors)
	defer l.close()
	end, err := l.find(seccomp.Name{At: unix.AT_FDCWD, Path: program, Follows: true})
	if err != nil {
		return !errors.Is(err, unix.ENOENT)
	}
	return end.name == "" || end.Exists()
}

func (g *Gate) decideExec(e *execEvent) unix.Errno {
	if buildTools.Has(e.name()) {
		now := time.Now()
		g.lineage.noteBuild(processOf(e.thread).process, now)
		g.clock.noteStart(now)
	}
	explainSnap(e)
	if e.runsVersionManager() {
		g.timeline.noteProgram(e)
		return 0
	}
	if e.thread == g.root && g.Program != "" && e.runsScript() {
		return g.admitScript(e)
	}
	if g.isHarmless(e) {
		g.timeline.noteProgram(e)
		return 0
	}
	e.yield()
	if e.isShell() && realshell.IsSelf(e.Path) {
		return 0 // It goes on to execute the real shell.
	}
	from := processOf(e.thread)
	within, limits := g.lineOf(from)
	e.situation.Caller.Limits = limits
	e.situation.Caller.Process = from.pid
	// What sudo starts is outside the gate, unless its caller is root already.
	e.situation.Caller.Gated = !setuidTools.Has(e.name()) || os.Geteuid() == 0
	if isGitsOwnStep(e, from) {
		g.timeline.noteProgram(e)
		return 0
	}
	startsLine := e.shell.Source != shellargs.Stdin && within == nil
	req := g.requestOf(e, within, startsLine)
	req.OutsideSandbox = g.leavesSandbox(e, from)
	// The shells of git's hooks and transports are part of its command.
	isHelper := agents.IsHook(e.shell.Text, realshell.IsSelf) || startsLine && readProcess(from.parent).name == "git"
	req.Incidental = !startsLine || isHelper
	if within == nil {
		req.Continues = g.lineage.of(from.process).command
	}
	foreseen := slices.Clone(req.Result.Changes)
	if !startsLine {
		req.Result = g.withoutOwnFiles(req, from)
	}
	if len(req.Result.Findings)+len(req.Result.Changes) > 0 && isPackagesOwnStep(from) {
		req.Result = onlyHardlines(req.Result)
	}
	if errno := g.enforce(e, from, req, startsLine); errno != 0 || !setuidTools.Has(e.name()) || e.hasHappened {
		return errno
	}
	return g.divert(e, from, req, foreseen)
}

// runsScript reports the exec of a shell script, by its shell or by its own name.
func (e *execEvent) runsScript() bool {
	if e.isShell() {
		return e.shell.Source == shellargs.File && !realshell.IsSelf(e.Path)
	}
	path := paths.From(e.situation.Caller.Dir, e.Path)
	head, _ := classify.OSDisk{}.ReadFile(path, 128) // What cannot be read is judged as any program is.
	first, _, _ := strings.Cut(string(head), "\n")
	interpreter, isScript := strings.CutPrefix(first, "#!")
	return isScript && slices.ContainsFunc(strings.Fields(interpreter), func(word string) bool {
		return realshell.IsReadable(realshell.KindOf(word))
	})
}

// runsVersionManager reports a shell that is given one of its scripts.
// A shim by its own name is judged as the program that it stands for.
func (e *execEvent) runsVersionManager() bool {
	if e.shell.Source == shellargs.File && e.isShell() {
		return realshell.IsVersionManagers(e.shell.Name, e.situation.At.Project)
	}
	return realshell.IsVersionManagers(e.Path, e.situation.At.Project) &&
		!strings.Contains(e.Path, "/shims/") && !classify.Knows(e.Path)
}

// admitScript starts a script that a person has named as the agent. It is no line: each of
// its commands is judged as it comes. Only a certain hardline stops it beforehand.
func (g *Gate) admitScript(e *execEvent) unix.Errno {
	e.yield()
	req := g.requestOf(e, nil, true)
	isOpenToDoubt := func(f classify.Finding) bool { return f.Level != classify.Block || f.Vague }
	req.Result = classify.Result{Findings: slices.DeleteFunc(req.Result.Findings, isOpenToDoubt)}
	req.Incidental = true
	v := g.Guard.Decide(e.ctx, req)
	tell(e.thread, v.Message)
	if !v.Allowed {
		return unix.EPERM
	}
	return 0
}

// isHarmless is a quick look, which needs nothing about the calling process.
func (g *Gate) isHarmless(e *execEvent) bool {
	c := &e.situation.Config
	// A caller's limits can turn off a toolset.
	if c.Err != nil || e.isShell() || setuidTools.Has(e.name()) || c.Toolsets.AnyOff() && toolset.Of(e.argv) != nil {
		return false
	}
	if gather.IsCounted(e.argv, e.situation.Caller.Dir) {
		return false
	}
	hasOwnRules := len(c.Deny)+len(c.Rules)+len(c.Paths) > 0 || c.Toolsets.AnyOff()
	if !hasOwnRules && !classify.Inspects(e.argv) && !slices.ContainsFunc(e.argv, mayNameGuardFile) {
		return true
	}
	e.yield()
	req := g.requestOf(e, nil, false)
	changesFiles := len(req.Result.Changes) > 0 || req.Result.UnknownChanges
	// Which processes are the session's own depends on who asks.
	hasChooser := func(f classify.Finding) bool { return f.Chooser != nil }
	if changesFiles || slices.ContainsFunc(slices.Concat(req.Result.Findings, req.Result.Routine), hasChooser) {
		return false
	}
	assessed := g.Guard.Assess(req)
	return len(assessed.Findings) == 0 && !assessed.IsPartlyUnread && len(req.Result.OwnWork) == 0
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
func (g *Gate) requestOf(e *execEvent, within *judgement.Line, startsLine bool) judgement.Request {
	from := &e.situation.Caller
	if from.Env == nil {
		from.Env = e.Environ()
		from.Turn, _ = environ.Lookup(from.Env)(caller.TurnVar)
	}
	hasText := e.shell.Source == shellargs.Command && !e.shell.NoExec
	if hasText {
		kind := realshell.KindOf(e.Path)
		from.Shell = caller.ShellOf(kind, kind, e.shell)
	}
	in := g.Guard.Surroundings(e.situation)
	in.Script = within != nil
	if !startsLine && !setuidTools.Has(e.name()) {
		in.Disk = scriptless{in.Disk}
	}
	req := judgement.Request{Situation: e.situation, Within: within}
	if hasText {
		req.Text = e.shell.Text
		req.Result = classify.Classify(req.Text, in)
	} else {
		req.Text = display.Words(slices.Concat([]string{filepath.Base(e.argv[0])}, e.argv[1:]))
		req.Result = classify.Argv(e.argv, in)
	}
	return g.Guard.InItsContainer(req, e.thread)
}

// leavesSandbox reports a real shell that would run commands on the host, while the run
// has a sandbox for them. A script may be the agent's own launcher.
func (g *Gate) leavesSandbox(e *execEvent, from processInfo) bool {
	if !g.CommandsOnly || !e.isShell() || from.pid == g.root {
		return false
	}
	return e.shell.Source != shellargs.File && !e.shell.NoExec && !agents.IsHook(e.shell.Text, realshell.IsSelf)
}

func (g *Gate) enforce(e *execEvent, from processInfo, req judgement.Request, startsLine bool) unix.Errno {
	if g.lineage.wasRefused(from.process, req.Text) {
		return unix.EPERM
	}
	ctx, cancel := context.WithCancel(e.ctx)
	defer cancel()
	if len(req.Result.Findings) > 0 {
		go e.cancelIfGone(ctx, cancel)
	}
	v := g.Guard.Decide(ctx, req)
	if !e.isWaiting() {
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
	if !startsLine && len(req.Result.Findings)+len(req.Result.Changes) == 0 && !v.Line.HasMore(req.Within) {
		g.timeline.noteProgram(e)
		return 0
	}
	if from.pid == g.root && req.Within == nil {
		v.Line.Began = g.began // The clock that stamps files has most likely passed that.
	}
	isNoted := !req.Incidental || len(req.Result.Findings) > 0 ||
		slices.ContainsFunc(req.Result.Changes, classify.Change.Destroys)
	switch {
	case req.Within == nil && isNoted:
		g.setLine(from.process, v.Line)
		g.timeline.awaitEnd(from.pid, v.Line.ID)
	case req.Within == nil && !startsLine:
		g.timeline.note(e, from.process, v.Line.ID)
		fallthrough
	default:
		g.putInLine(from.process, v.Line)
	}
	g.clock.noteStart(v.Line.Began)
	return 0
}

// isAgentsChild reports whether a process was forked by something other than a shell or
// hermes-sh, which both report a failed exec themselves.
func (g *Gate) isAgentsChild(p processInfo) bool {
	isHermes := realshell.IsSelf(fmt.Sprintf("/proc/%d/exe", p.pid))
	return p.pid != g.root && !isHermes && !realshell.IsReadable(readProcess(p.parent).name)
}

func (s *stopped) cancelIfGone(ctx context.Context, cancel func()) {
	for s.isWaiting() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(250 * time.Millisecond):
		}
	}
	cancel()
}
