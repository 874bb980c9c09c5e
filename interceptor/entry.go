package interceptor

import (
	"cmp"
	"errors"
	"os"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/gate"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/masking"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/session"
	"github.com/hermes-sh/hermes-sh/internal/ask/approve"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/terminal"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/probe"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/instance"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/lend"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// entry is what every way in begins with.
type entry struct {
	guard *guard.Guard
	judgement.Situation
	// box is nil when the commands run on the host.
	box *launch.Box
	// attendance is nil but in a run with a channel.
	attendance *attendance
	// masked is nil unless its output goes to a model.
	masked *masking.Output
	// hasSurvivors says that its program has ended, and has left processes running.
	hasSurvivors bool
	// isDebugged says that a debugger waits for this very process to become its program.
	isDebugged bool
}

func newGuard(flags cmdline.Flags, console approve.Console) *guard.Guard {
	g := guard.New(flags, console)
	g.Prune = launch.PruneInBackground
	return g
}

func enter(way audit.Way, flags cmdline.Flags) *entry {
	g := newGuard(flags, approve.Terminal{})
	from := g.Introduce(caller.OfThisProcess(way, flags))
	// Beneath a gate, it is the gate that judges the real shell and all that follows.
	probe.Tighten(from.Limits)
	e := &entry{guard: g, Situation: g.SituationOf(from)}
	var ruledOut []string
	if g.Flags, ruledOut = instance.Permitted(g.Flags, e.Config); ruledOut != nil {
		voice.Warn(e.Config.Policy.Cite("rules out " + display.List(ruledOut)))
	}
	if len(e.Config.Via) > 0 {
		if err := g.WithholdSecrets(e.Config); err != nil {
			voice.Warn("a channel's token can still be read in /proc: " + err.Error())
		}
		e.Caller.Env = os.Environ()
	}
	return e
}

// chooseSandbox settles where commands run, and starts nothing.
func (e *entry) chooseSandbox(backend string, site sandbox.Site) error {
	if socket := os.Getenv(session.LentVar); socket != "" {
		_, hello := session.Join(e.Caller)
		if hello.Lent == nil {
			return errors.New("the run that has this command's sandbox cannot be reached; a person must start it again")
		}
		e.use(&launch.Box{Backend: lend.Borrowed(socket), Reach: hello.Lent})
		return nil
	}
	site.Overseer = e.guard.Oversee(&e.Situation)
	spec, err := e.guard.Plan(backend, e.Situation, site)
	if spec != nil {
		e.use(&launch.Box{Spec: spec, Reach: &spec.Reach})
	}
	return err
}

func (e *entry) use(box *launch.Box) {
	e.Situation = e.In(box.Reach)
	e.box = box
	box.Dir = e.Caller.Dir
	box.OnTerminal = func(relay *terminal.Relay) { e.guard.Console = approve.Screen{Relay: relay} }
}

// judge decides one text, and prints what there is to say of it.
func (e *entry) judge(text string) judgement.Verdict {
	v := session.JudgeFor(e.guard, e.Situation).Decide(guard.Submission{Text: text})
	say(v)
	return v
}

func say(v judgement.Verdict) { voice.Say(v.Message) }

// gateIsSet reports whether the settings ask for the exec gate outside a run too.
func (e *entry) gateIsSet() bool { return e.Config.ExecGate != nil && *e.Config.ExecGate }

// needsOwnGate reports whether a shell that is not interactive gets an exec gate: if the
// settings ask for one, or leave it open and a known agent has sent a command. Under a run,
// whether there is one is the run's choice.
func (e *entry) needsOwnGate() bool {
	if e.box.HasImage() || caller.UnderRun() || e.isDebugged {
		return false
	}
	if e.gateIsSet() && !caller.InSession() {
		return true
	}
	isWanted := e.gateIsSet() || e.Config.ExecGate == nil && e.Caller.Way == audit.Command
	return isWanted && e.Caller.Platform != "" && !probe.Gated() && gate.Unavailable() == nil
}

// joinSession settles which session the commands of a shell that is not interactive are
// part of: all that one agent process sends is one, and so is a shell with a gate.
func (e *entry) joinSession() {
	from := &e.Caller
	hasGate := e.needsOwnGate()
	from.Gated = hasGate && gate.Unavailable() == nil
	from.Watched = from.Gated && e.Config.Checkpoints.Enabled
	switch {
	case from.Session != "":
		// It is that of the machine that sent the command.
	case from.Platform != "" || from.IsAgent:
		process := findAgentProcess(e.guard, string(from.Platform), from.Way)
		from.AgentProcess = process.pid
		from.Session = cmp.Or(process.link.Read().Session, process.session)
		if !caller.UnderRun() && !probe.Gated() {
			e.guard.NoteRunning(from.Session, process.pid)
		}
		if from.Gated {
			process.link.NoteGatedShell()
		}
	case hasGate:
		from.Session = journal.NewID()
	}
}
