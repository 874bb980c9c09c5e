package interceptor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/session"
	"github.com/hermes-sh/hermes-sh/internal/agents"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/caller"
	"github.com/hermes-sh/hermes-sh/internal/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/journal"
	"github.com/hermes-sh/hermes-sh/internal/probe"
	"github.com/hermes-sh/hermes-sh/internal/protect"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
	"github.com/hermes-sh/hermes-sh/internal/voice"
)

const (
	// blockStatus makes each agent refuse the call and show stderr to its model.
	// Any other failure would let the call through. A Go panic exits with it too.
	blockStatus = 2
	// hookLimit is within the shortest of the agents' default timeouts, a minute.
	hookLimit = 55 * time.Second
)

// Hook answers one call of an agent's pre-tool hook, whose payload is on stdin.
func Hook(agent string) int {
	v := answerHook(newGuard(cmdline.Flags{}, nil), agent, os.Stdin, hookLimit)
	say(v)
	if !v.Allowed {
		return blockStatus
	}
	return 0
}

// answerHook gives a verdict within a limit, whatever holds the decision up.
func answerHook(g *guard.Guard, agent string, payload io.Reader, limit time.Duration) guard.Verdict {
	// The model and the person share one deadline, which leaves time to save and record.
	deadline := time.Now().Add(limit * 9 / 10)
	var judging atomic.Pointer[hookCall]
	judging.Store(&hookCall{})
	verdict := make(chan guard.Verdict, 1)
	go func() {
		call, err := readHookCall(g, agent, payload, deadline)
		switch {
		case err != nil:
			verdict <- guard.Failure(err)
		case call == nil:
			verdict <- guard.Verdict{Allowed: true}
		case call.startsTurn:
			for _, warning := range g.StartTurn(call.scene) {
				voice.Warn(warning)
			}
			verdict <- guard.Verdict{Allowed: true}
		default:
			judging.Store(call)
			verdict <- session.JudgeFor(g, call.scene).Decide(call.Submission)
		}
	}()
	select {
	case v := <-verdict:
		return v
	case <-time.After(limit):
		call := judging.Load()
		return g.TimedOut(audit.Hook, call.scene.At, call.Text, fmt.Errorf("no verdict was reached within %v; "+
			"a person can run the command under `hermes-sh run`, which has no deadline", limit))
	}
}

// hookCall is a tool call that has something to decide.
type hookCall struct {
	scene guard.Scene
	guard.Submission
	// startsTurn marks a new prompt instead.
	startsTurn bool
}

// readHookCall returns nil for a call that needs no decision here.
func readHookCall(g *guard.Guard, name string, payload io.Reader, deadline time.Time) (*hookCall, error) {
	agent, err := agents.Named(name)
	if err != nil {
		return nil, err
	}
	call, err := agent.ReadCall(io.LimitReader(payload, 4*classify.MaxSize), g.Loader.Home)
	if err != nil {
		return nil, fmt.Errorf("%w; `hermes-sh hook --help` shows a payload, and `hermes-sh doctor` tests the hook", err)
	}
	isUngoverned := call.Text == "" && call.Tool.Sets() == nil && !call.StartsTurn
	if isUngoverned || (call.IsShell || call.StartsTurn) && probe.Gated() || call.StartsTurn && caller.UnderRun() {
		return nil, nil
	}
	if info, err := os.Stat(call.Dir); (err != nil || !info.IsDir()) && !call.StartsTurn {
		return nil, errors.New("the agent's working folder " + call.Dir + " does not exist; change to one that does")
	}
	from := caller.OfThisProcess(audit.Hook, g.Flags)
	from.Platform = toolset.Platform(agent.Name)
	from.IsAgent = true
	from.Turn = call.Turn
	pid, processName := caller.AgentProcess()
	from.AgentProcess = pid
	from.Session = journal.IDOf(agent.Name + cmp.Or(call.Session, processName))
	from.Dir = call.Dir
	from.DirUnknown = call.DirUnknown
	from.Deadline = deadline
	scene := g.SceneOf(from)
	if g.Protected(scene.Config, scene.At).Limits(protect.Read) {
		call.Text = cmp.Or(call.Text, call.Reads)
	}
	return &hookCall{scene, guard.Submission{Text: call.Text, Tool: call.Tool}, call.StartsTurn}, nil
}
