package interceptor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/agents"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
)

const (
	// blockStatus makes each agent refuse the call and show stderr to its model.
	// Any other failure would let the call through. A Go panic exits with it too.
	blockStatus = 2
	// hookDeadline is within the shortest of the agents' default timeouts, a minute.
	hookDeadline = 55 * time.Second
)

// Hook answers one call of an agent's pre-tool hook, whose payload is on stdin.
func Hook(agent string) int {
	verdict := make(chan guard.Verdict, 1)
	go func() {
		v, err := judgeCall(agent)
		if err != nil {
			v = guard.Failure(err)
		}
		verdict <- v
	}()
	v := guard.Failure(fmt.Errorf("no verdict was reached within %v; a person can run the command under `hermes-sh run`, which has no deadline", hookDeadline))
	select {
	case v = <-verdict:
	case <-time.After(hookDeadline):
	}
	if fmt.Fprint(os.Stderr, v.Message); !v.Allowed {
		return blockStatus
	}
	return 0
}

func judgeCall(name string) (guard.Verdict, error) {
	agent, err := agents.Named(name)
	if err != nil {
		return guard.Verdict{}, err
	}
	g := guard.New(shellargs.Flags{}, nil)
	call, err := agent.ReadCall(io.LimitReader(os.Stdin, 4*classify.MaxSize), g.Loader.Home)
	if err != nil {
		return guard.Verdict{}, fmt.Errorf("%w; `hermes-sh hook --help` shows a payload, and `hermes-sh doctor` tests the hook", err)
	}
	if call.Text == "" && call.Tool.Sets() == nil || call.IsShell && gated() {
		return guard.Verdict{Allowed: true}, nil
	}
	if info, err := os.Stat(call.Dir); err != nil || !info.IsDir() {
		return guard.Verdict{}, errors.New("the agent's working folder " + call.Dir + " does not exist; change to one that does")
	}
	s := &start{guard: g, dir: call.Dir, at: g.PlaceOf(call.Dir)}
	s.config = g.Config(s.at)
	o := origin{
		Way: audit.Hook, Dir: call.Dir, DirUnknown: call.DirUnknown, Turn: call.Turn, Agent: true, Platform: toolset.Platform(agent.Name),
		Cron: g.Flags.Cron, Patience: hookDeadline - 5*time.Second,
	}
	return s.judge(o).decide(submission{Text: call.Text, Tool: call.Tool}), nil
}
