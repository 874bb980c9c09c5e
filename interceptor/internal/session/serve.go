package session

import (
	"cmp"
	"context"
	"io"
	"net"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/base/toolset"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/save/unwatched"
)

// Greeting is a session's answer to a caller.
type Greeting struct {
	// Decides says that the session takes this caller's commands.
	Decides bool
	// The rest lets a nested shell carry on from where its parent is.
	Mode     mode.Mode
	Yolo     bool
	Grants   []string
	Platform toolset.Platform
	// Shown is how the session stands, for `status`. It is told to anyone.
	Shown State
	// Lent is the sandbox that the session lends, if it does.
	Lent *sandbox.Reach
}

// State is how a session stands.
type State struct {
	ID   string
	Mode mode.Mode
	Yolo bool
	// Journal says that it has a gate.
	Journal bool
}

// reply is what a client is told of a verdict.
type reply struct {
	Allowed  bool
	Message  string
	ForModel string
	WantsEnd bool
	Command  string
	// Line is for a client that goes on to open a gate of its own.
	Line *judgement.Line
}

// maxMessage is room for the largest text, and all that comes with it.
const maxMessage = 2 * classify.MaxSize

func (s *Supervisor) greet(from caller.Caller) Greeting {
	relay := s.Child.Relay
	sameScreen := relay != nil && from.Terminal == relay.Device()
	// A person's session leaves another screen's commands to be asked about there.
	isTheirs := from.Way != audit.Interactive && (sameScreen || from.Terminal == "")
	hello := Greeting{
		Decides:  s.kind == OfProgram || s.Child.Box != nil || isTheirs,
		Platform: s.Guard.Platform,
		Lent:     s.lent,
		Shown: State{
			ID:      s.Guard.Session.ID(),
			Mode:    s.Guard.Session.Mode,
			Yolo:    s.Guard.Yolo(),
			Journal: s.gate != nil,
		},
	}
	if sameScreen || s.kind == OfProgram {
		hello.Mode = s.Guard.Session.Mode
		hello.Yolo = s.Guard.Yolo()
		hello.Grants = s.Guard.Session.Grants()
	}
	return hello
}

// converse decides one client's commands. A client can only ask: no message answers a
// question or loosens the session.
func (s *Supervisor) converse(conn net.Conn) {
	defer conn.Close()
	limited := &io.LimitedReader{R: conn, N: maxMessage}
	in := wire.NewDecoder(limited)
	out := wire.NewEncoder(conn)
	var from caller.Caller
	if in.Decode(&from) != nil {
		return
	}
	hello := s.greet(from)
	if out.Encode(hello) != nil || !hello.Decides {
		return
	}
	// A question is withdrawn when the process that it is about has gone.
	ctx, cancel := context.WithCancel(context.Background())
	submissions := make(chan guard.Submission)
	go func() {
		defer close(submissions)
		defer cancel()
		for {
			var next guard.Submission
			limited.N = maxMessage
			if in.Decode(&next) != nil {
				return
			}
			submissions <- next
		}
	}()
	from.IsAgent = from.IsAgent || s.kind == OfProgram
	from.Sandbox = cmp.Or(s.Sandbox(), from.Sandbox)
	if from.Way == audit.Interactive {
		from.Way = audit.Stdin
	}
	hasOwnGate := from.Watched
	if s.kind == OfProgram || s.gate != nil {
		from.Session = ""
		// A lent sandbox is started from here, outside the gate.
		from.Gated = s.gate != nil && (s.lent == nil || from.Sandbox == nil) && from.Way != audit.Hook
		from.Watched = s.Watches() && (s.lent == nil || from.Sandbox == nil)
	}
	situation := s.Guard.SituationOf(from)
	var warning string
	if from.Way == audit.Hook {
		warning = s.meetHook(situation)
	}
	conversation := s.Guard.Converse(situation)
	var running *judgement.Line
	// unended is a command whose end the client has yet to tell of. If it is killed, that is its end.
	var unended string
	defer func() {
		if unended != "" {
			voice.Say(conversation.Decide(context.Background(),
				guard.Submission{End: &unwatched.End{Command: unended}}, nil).Message)
		}
	}()
	for next := range submissions {
		// An agent that was started at a person's prompt sends lines of its own.
		within := s.Running.Load()
		if from.Session != "" || next.Tool.Name != "" {
			within = nil
		}
		v := conversation.Decide(ctx, next, within)
		if v.Allowed && from.Way == audit.Stdin {
			running = v.Line.After(running)
			s.gate.Allow(conn, running)
		}
		if v.Allowed && next.Tool.Name != "" {
			s.gate.Editing(v.Line)
		}
		r := reply{Allowed: v.Allowed, Message: v.Message + warning, ForModel: v.ForModel}
		r.WantsEnd, r.Command = v.WantsEnd, v.Command
		if unended = ""; v.WantsEnd && from.TellsEnd {
			unended = v.Command
		}
		if hasOwnGate && from.Way != audit.Stdin {
			r.Line = v.Line
		}
		_ = out.Encode(r) // If the client has gone, the next read ends this.
	}
}

// meetHook returns a warning for the hook to show, or "".
func (s *Supervisor) meetHook(situation judgement.Situation) (warning string) {
	situation.At = s.at
	isResumed, err := s.Guard.MeetHook(situation)
	if isResumed {
		// The entry for the agent's own edits is in the session that has been left.
		s.gate.Editing(nil)
	}
	if err != nil {
		return "hermes-sh: the journal could not be written: " + err.Error() + "\n"
	}
	return ""
}
