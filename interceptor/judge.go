package interceptor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/audit"
	"github.com/hermes-sh/hermes-sh/internal/config"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/toolset"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// origin describes the shell or agent that submits commands.
type origin struct {
	Way     audit.Way
	Dialect classify.Dialect
	Dir     string
	// DirUnknown says that Dir is only where the agent started.
	DirUnknown    bool
	Env           []string
	Args, Options []string
	Turn          string
	Agent         bool
	Platform      toolset.Platform
	// Sandbox is where its commands run, if not on the host. Dir is then a folder there.
	Sandbox      *sandbox.Reach
	Cron, Manual bool
	Patience     time.Duration
	// Terminal is the device that it could ask on itself, if any.
	Terminal string
}

// submission is one text to decide.
type submission struct {
	Text string
	// Dir, if not empty, is where the shell is now known to be.
	Dir string
	// Tool is the agent's own tool that the text stands for, if any.
	Tool toolset.Tool
}

// judge decides the texts of one shell, in order.
type judge interface {
	decide(submission) guard.Verdict
}

// localJudge decides in this process.
type localJudge struct {
	ctx    context.Context // It ends with the client's connection.
	guard  *guard.Guard
	origin origin
	at     guard.Place
	config *config.Config
	state  *classify.Session
	within *guard.Line
}

func newLocalJudge(ctx context.Context, g *guard.Guard, o origin, at guard.Place) *localJudge {
	in := g.Surroundings(o.Dir, at, environ.Lookup(o.Env))
	in.Dialect, in.Args, in.Options, in.Script = o.Dialect, o.Args, o.Options, o.Way == audit.Script
	if o.DirUnknown {
		in.Dir = ""
	}
	return &localJudge{ctx: ctx, guard: g, origin: o, at: at, state: classify.NewSession(in)}
}

func (j *localJudge) moveTo(dir string) {
	j.at = j.guard.PlaceIn(j.origin.Sandbox, dir)
	j.state = j.state.In(dir, j.at.Project)
}

func (j *localJudge) decide(s submission) guard.Verdict {
	if s.Dir != "" {
		j.moveTo(s.Dir)
	}
	result, next := j.state.Classify(s.Text)
	o := j.origin
	if s.Text == "" {
		s.Text = strings.TrimSpace(s.Tool.Name + " " + s.Tool.Action)
	}
	v := j.guard.Decide(j.ctx, guard.Request{
		Way: o.Way, Text: s.Text, Dialect: o.Dialect, At: j.at, Result: result, Config: j.config,
		Platform: o.Platform, Tool: s.Tool,
		Turn: o.Turn, Agent: o.Agent, Cron: o.Cron, Manual: o.Manual, Patience: o.Patience, Within: j.within,
	})
	if j.config = nil; v.Allowed {
		if j.state = next; o.Way == audit.Stdin && next.Dir() != "" {
			j.at = j.guard.PlaceIn(o.Sandbox, next.Dir())
		}
	}
	return v
}

// sessionVar names the socket of the session that a process is in, and runVar
// is set as well when that session is a run.
const (
	sessionVar = "HERMES_SH_SESSION"
	runVar     = "HERMES_SH_RUN"
)

// greeting is a session's answer to an origin.
type greeting struct {
	// Decides says that the session takes this origin's commands.
	Decides bool
	// The rest lets a nested shell carry on from where its parent is.
	Mode     config.Mode
	Yolo     bool
	Grants   []string
	Platform toolset.Platform
	// Lent is the sandbox that the session lends, if it does.
	Lent *sandbox.Reach
}

// sessionJudge has the session's supervisor decide.
type sessionJudge struct {
	out *wire.Encoder
	in  *wire.Decoder
	err error
}

func (j *sessionJudge) decide(s submission) (v guard.Verdict) {
	if j.err == nil {
		j.err = j.out.Encode(s)
	}
	var reply verdictMessage
	if j.err == nil {
		j.err = j.in.Decode(&reply)
	}
	if j.err != nil {
		return guard.Verdict{Message: fmt.Sprintf("hermes-sh: denied: the session's supervisor cannot be reached (%v)\n  Nothing ran. A person must start the session again.\n", j.err)}
	}
	return guard.Verdict{Allowed: reply.Allowed, Message: reply.Message}
}

type verdictMessage struct {
	Allowed bool
	Message string
}

// join introduces an origin to the session that this process is in.
func join(o origin) (*sessionJudge, greeting) {
	var hello greeting
	conn, err := net.Dial("unix", os.Getenv(sessionVar))
	j := &sessionJudge{err: err}
	if err == nil {
		o.Terminal = terminalName()
		j.out, j.in = wire.NewEncoder(conn), wire.NewDecoder(conn)
		j.err = errors.Join(j.out.Encode(o), j.in.Decode(&hello))
	}
	return j, hello
}

// terminalName returns the device of a terminal on a standard descriptor, or
// "other" for one that has no such name.
func terminalName() string {
	if !prompt.HasTerminal() {
		return ""
	}
	for fd := range 3 {
		if name, err := os.Readlink(fmt.Sprint("/proc/self/fd/", fd)); err == nil && strings.HasPrefix(name, "/dev/pts/") {
			return name
		}
	}
	return "other"
}

// judge returns the session's judge inside a session, and otherwise a local one.
// An interactive session may have ended or be on another screen, and then a
// command is judged as it would be outside it. A run's commands never are.
func (s *start) judge(o origin) judge {
	o.Env = os.Environ()
	if os.Getenv(sessionVar) != "" {
		if j, hello := join(o); hello.Decides || os.Getenv(runVar) != "" {
			return j
		}
	}
	j := newLocalJudge(context.Background(), s.guard, o, s.at)
	j.config = &s.config
	return j
}
