package interceptor

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/interceptor/internal/session"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/decide/protect"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/probe"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/save/unwatched"
)

const (
	// blockStatus makes each agent refuse the call and show stderr to its model.
	// Any other failure would let the call through. A Go panic exits with it too.
	blockStatus = 2
	// maxPayload is the size of the largest.
	maxPayload = 4 * classify.MaxSize
)

// Hook answers one call of an agent's pre-tool hook, whose payload is on stdin.
func Hook(agent string) int {
	sender, _ := agents.Named(agent) // A wrong name is refused with the call.
	v, call := answerHook(newGuard(cmdline.Flags{}, nil), agent, os.Stdin, sender.Patience()*11/12)
	say(v)
	if !v.Allowed {
		fmt.Print(call.Reply(v.Message))
		return blockStatus
	}
	if v.Question != "" {
		fmt.Print(call.Question(v.Question))
		return 0
	}
	fmt.Print(cmp.Or(call.Answer, call.ReplyToPrompt(v.ForModel)))
	return 0
}

// answerHook gives a verdict within a limit, whatever holds the decision up.
func answerHook(g *guard.Guard, agent string, payload io.Reader, limit time.Duration) (judgement.Verdict, agents.Call) {
	// The model and the person share one deadline, which leaves time to save and record.
	deadline := time.Now().Add(limit * 9 / 10)
	var judging atomic.Pointer[hookCall]
	judging.Store(&hookCall{})
	verdict := make(chan judgement.Verdict, 1)
	go func() {
		call, err := readHookCall(g, agent, payload, deadline)
		judging.Store(&call)
		if err != nil {
			verdict <- judgement.Failure(err)
		} else {
			verdict <- call.decide(g)
		}
	}()
	select {
	case v := <-verdict:
		return v, judging.Load().Call
	case <-time.After(limit):
		call := *judging.Load()
		call.situation.Caller.Way = audit.Hook
		return g.TimedOut(call.situation, call.Text, fmt.Errorf("no verdict was reached within %v; "+
			"a person can run the command under `hermes-sh run`, which has no deadline", limit)), call.Call
	}
}

// hookCall is a tool call in its situation.
type hookCall struct {
	agents.Call
	// needsVerdict is false if there is nothing to decide here. There is then no situation.
	needsVerdict bool
	// onlyTells says that the session has a gate or a run, which does all but learn what the hook knows.
	onlyTells bool
	// unmasked are the secrets in a tool's result that the agent's model is about to see.
	unmasked  []string
	situation judgement.Situation
}

func (c hookCall) decide(g *guard.Guard) judgement.Verdict {
	switch {
	case !c.needsVerdict:
	case c.IsOver:
		if len(c.unmasked) > 0 {
			say(c.tell(g))
		}
		end := guard.Submission{End: &unwatched.End{Text: c.Text}}
		// Nothing can be refused any more.
		return judgement.Verdict{Allowed: true, Message: session.JudgeFor(g, c.situation).Decide(end).Message}
	case c.onlyTells:
		return c.tell(g)
	case c.EndsSession:
		hadOne, err := g.EndAgentsSession(c.situation)
		if err != nil {
			voice.Warn("the session's end could not be recorded: " + err.Error())
		}
		if hadOne && !c.situation.Config.Quiet {
			sayFarewell(c.situation.Caller)
		}
	case c.StartsTurn:
		v := c.tell(g)
		voice.WarnOfAll(g.Settle(c.situation.Caller.Session, c.situation.At))
		voice.WarnOfAll(g.StartTurn(c.situation))
		return v
	default:
		return session.JudgeFor(g, c.situation).Decide(guard.Submission{
			Text:     c.Text,
			Tool:     c.Tool,
			Language: c.Language,
		})
	}
	return judgement.Verdict{Allowed: true}
}

// tell passes a prompt or a command on to the session. A failure refuses nothing: a prompt does no harm,
// and the command is judged when its shell starts.
func (c hookCall) tell(g *guard.Guard) judgement.Verdict {
	news := record.News{Prompt: c.Prompt, Unmasked: c.unmasked}
	if c.IsShell && !c.IsOver {
		news.Command = c.Text
	}
	v := session.JudgeFor(g, c.situation).Decide(guard.Submission{News: &news})
	if !v.Allowed {
		return judgement.Verdict{Allowed: true, Message: "hermes-sh: the session's supervisor cannot be reached\n"}
	}
	return v
}

func readHookCall(g *guard.Guard, name string, payload io.Reader, deadline time.Time) (hookCall, error) {
	agent, err := agents.Named(name)
	if err != nil {
		return hookCall{}, err
	}
	limited := &io.LimitedReader{R: payload, N: maxPayload}
	call, err := agent.ReadCall(limited, g.Loader.Home)
	if err != nil && limited.N == 0 {
		return hookCall{Call: call}, fmt.Errorf("the hook's payload is over the limit of %d MiB", maxPayload>>20)
	}
	if err != nil {
		return hookCall{Call: call}, fmt.Errorf("%w; `hermes-sh hook --help` shows a payload, "+
			"and `hermes-sh doctor` tests the hook", err)
	}
	unmasked, err := guardSecrets(g, &call)
	if err != nil {
		return hookCall{Call: call}, err
	}
	isNoCall := call.StartsTurn || call.IsOver || call.EndsSession
	isUngoverned := call.Text == "" && call.Tool.Sets() == nil && !call.StartsTurn && !call.EndsSession
	onlyTells := (call.IsShell || isNoCall) && probe.Gated() || isNoCall && caller.UnderRun()
	if isUngoverned || onlyTells && (call.IsOver && probe.Gated() || !caller.UnderRun()) {
		if len(unmasked) == 0 {
			return hookCall{Call: call}, nil
		}
		// Nothing else of the call is news.
		call.IsOver, call.IsShell, onlyTells = false, false, true
	}
	from := caller.OfThisProcess(audit.Hook, g.Flags)
	from.Platform = toolset.Platform(call.Sender.Name)
	from.IsAgent = true
	from.Turn = call.Turn
	process := findAgentProcess(g, call.Sender.Name, audit.Hook)
	isAlone := !caller.UnderRun() && !probe.Gated()
	from.AgentProcess = process.pid
	from.Conversation = call.Session
	from.Subagent = call.Subagent
	if call.Prompt != "" {
		from.AboveAgent = slices.DeleteFunc(slices.Collect(procstat.Lineage(process.pid)), func(pid int) bool {
			return pid == process.pid
		})
	}
	from.CanAsk = call.CanAsk
	from.ShellFollows = call.IsShell && call.Sender.RunsOurShell()
	from.Dir = call.Dir
	from.DirUnknown = call.DirUnknown
	from.Deadline = deadline
	situation := g.SituationOf(from)
	situation.Caller.Session = process.sessionOfCall(g, situation, isAlone && !call.EndsSession)
	// Its shell will judge the command again, and watch it.
	if call.IsShell && isAlone && process.link.HasGatedShell() {
		situation.Caller.Gated, situation.Caller.Watched = true, situation.Config.Checkpoints.Enabled
	}
	if g.Protected(situation.Config, situation.At).Limits(protect.Read) {
		call.Text = cmp.Or(call.Text, call.Reads)
	}
	return hookCall{Call: call, needsVerdict: true, onlyTells: onlyTells, unmasked: unmasked, situation: situation}, nil
}
