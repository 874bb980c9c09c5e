package interceptor

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/term"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/session"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
)

// supervision says how a program is watched.
type supervision struct {
	gating session.Gating
	// isRun says that the program is an agent, whose shells must be led to hermes-sh.
	isRun bool
	// commandsOnly keeps the program on the host, and lends the sandbox to its shells.
	commandsOnly bool
	// ownTerminal gives it a pseudo-terminal, if there is a real one.
	ownTerminal bool
	// started, if not nil, runs beside the program.
	started func(*session.Supervisor)
}

// supervise runs a program in a session, and ends as it does.
func (e *entry) supervise(cmd *exec.Cmd, how supervision) int {
	defer e.box.Close()
	launch.HideArguments()
	g := e.guard
	g.Loader.Frozen = true
	g.Begin(g.Config(e.At).Mode, g.Flags.Yolo)
	if e.Caller.Session != "" {
		e.continueSession()
	}
	if how.isRun && (g.Yolo() || g.Session.Mode == mode.Off) {
		voice.Warn("YOLO or mode off: dangerous commands will run unasked")
	}
	if err := e.box.Open(); err != nil {
		return voice.Fail(err)
	}
	inside := e.box
	if how.commandsOnly {
		inside = nil
	}
	if inside.HasImage() {
		if status := e.admit(cmd); status != 0 {
			return status
		}
	}
	ended, err := e.runProgram(cmd, how, inside)
	if err != nil {
		return voice.Fail(err)
	}
	e.attendance.end(launch.StatusOf(ended), e.summary())
	if how.isRun && !e.Config.Quiet {
		fmt.Fprint(os.Stderr, "hermes-sh: "+e.summary())
	}
	e.box.Close()
	e.endMasking()
	return launch.EndAs(ended)
}

func (e *entry) summary() string {
	s := e.guard.Session
	t := s.Tally()
	if e.box.IsMachine() {
		return fmt.Sprintf("%d blocked, %d asked (%d denied), %s\n"+
			"  to see what it did on %s: hermes-sh --backend ssh review %s\n"+
			"  to take that back: hermes-sh --backend ssh undo --session %[6]s\n"+
			"  for what it did here, use --backend local\n",
			t.Blocked, t.Asked, t.Denied, display.Count(t.Checkpoints, "checkpoint"), e.box.Reach.Machine, s.ID())
	}
	return fmt.Sprintf("%d blocked, %d asked (%d denied), %s\n"+
		"  to see what it did:   hermes-sh review %s\n"+
		"  to take it all back:  hermes-sh undo --session %[5]s\n",
		t.Blocked, t.Asked, t.Denied, display.Count(t.Checkpoints, "checkpoint"), s.ID()) + e.leftRunning()
}

// leftRunning is a line of the summary, or empty.
func (e *entry) leftRunning() string {
	if !e.hasSurvivors {
		return ""
	}
	return "  to end what still runs: hermes-sh sessions stop " + e.guard.Session.ID() + "\n"
}

// continueSession makes the gate's session that of the command which it is for. If that
// came from an agent at a person's prompt, the person's mode and grants hold in it.
func (e *entry) continueSession() {
	g := e.guard
	if caller.InSession() {
		if _, person := session.Join(e.Caller); person.Mode != "" {
			g.Begin(mode.Stricter(person.Mode, g.Session.Mode), person.Yolo || g.Flags.Yolo, person.Grants...)
		}
	}
	g.Platform = e.Caller.Platform
	g.Session.Continue(e.Caller.Session)
}

// commandsPerSweep spares most of an agent's commands the listing of a temporary folder that may be large.
const commandsPerSweep = 50

func (e *entry) runProgram(cmd *exec.Cmd, how supervision, inside *launch.Box) (syscall.WaitStatus, error) {
	running, err := session.Open(e.guard, session.OfProgram, e.At, inside)
	if err != nil {
		return 0, err
	}
	defer running.Close()
	if how.isRun || !e.Caller.IsAgent || rand.N(commandsPerSweep) == 0 {
		running.Sweep()
	}
	if how.isRun {
		e.guard.NoteRunning(e.guard.Session.ID(), os.Getpid())
		// So that the session can be reviewed, even if it does nothing.
		if err := running.Recorder().Begin(); err != nil {
			voice.Warn("the journal could not be written, so this session cannot be undone: " + err.Error())
		}
		e.guard.NoteSecrets(e.Situation)
	}
	if e.Caller.IsAgent && !e.box.IsMachine() {
		e.guard.BeginScan(e.At)
	}
	switch {
	case inside.HasImage():
		err = running.LinkInImage(cmd)
	case how.isRun:
		err = running.LinkOnHost(cmd, e.Config.Shell, e.box != nil)
	}
	if err == nil && how.commandsOnly {
		err = running.Lend(e.box, cmd)
	}
	if err != nil {
		return 0, err
	}
	if how.isRun {
		e.bringHook(running, cmd)
	}
	// Whatever has the real terminal could type into it, so nothing in a sandbox gets that.
	if (how.ownTerminal || inside != nil) && term.IsTerminal(0) && term.IsTerminal(1) {
		if err := running.OpenTerminal(); err != nil {
			return 0, err
		}
		running.Child.Relay.Overlay = how.isRun
	}
	tellEnd := e.scanProgram(cmd, how)
	if err := running.Start(cmd, how.gating); err != nil {
		return 0, err
	}
	if how.isRun {
		e.attendance = e.attend(running.Child)
	}
	if how.started != nil {
		go how.started(running)
	}
	ended := running.Wait(launch.Unchanged, how.isRun || !e.Caller.IsAgent)
	tellEnd(ended)
	e.hasSurvivors = running.HasSurvivors()
	return ended, nil
}

// admit finds a run's program in the image and judges it, since no exec gate sees into a
// container. It returns 0 if the program may start.
func (e *entry) admit(cmd *exec.Cmd) (status int) {
	path, err := e.box.Find(cmd.Path)
	if err != nil {
		return voice.Fail(err)
	}
	if path == "" {
		return voice.Complain(voice.NotFound, fmt.Errorf("%s is not in the sandbox's image; install it there, "+
			"or keep it on the host and move only its commands with `hermes-sh run --commands-only`", cmd.Path))
	}
	result := classify.Argv(cmd.Args, e.guard.Surroundings(e.Situation))
	v := e.guard.Decide(context.Background(),
		judgement.Request{Situation: e.Situation, Text: display.Words(cmd.Args), Result: result})
	say(v)
	if !v.Allowed {
		return voice.Refused
	}
	cmd.Path = path
	return 0
}
