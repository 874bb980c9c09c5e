package session

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
	"github.com/hermes-sh/hermes-sh/prompt"
)

// Judge decides the texts of one caller, in order.
type Judge interface {
	Decide(guard.Submission) judgement.Verdict
}

// JudgeFor returns the judge of the session that this process is in, and otherwise a
// local one. A person's session may have ended or be on another screen, and then a
// command is judged as it would be outside it. A run's commands never are.
func JudgeFor(g *guard.Guard, situation judgement.Situation) Judge {
	if caller.InSession() {
		if client, hello := Join(situation.Caller); hello.Decides || caller.UnderRun() {
			return client
		}
	}
	return localJudge{g.Converse(situation)}
}

type localJudge struct{ conversation *guard.Conversation }

func (j localJudge) Decide(s guard.Submission) judgement.Verdict {
	return j.conversation.Decide(context.Background(), s, nil)
}

// client has the session's supervisor decide.
type client struct {
	out *wire.Encoder
	in  *wire.Decoder
	// err, once set, refuses every command.
	err error
}

// Join introduces a caller to the session that this process is in. The greeting is the
// zero value if that cannot be reached.
func Join(from caller.Caller) (Judge, Greeting) {
	conn, err := net.Dial("unix", os.Getenv(caller.SessionVar))
	if err != nil {
		return &client{err: err}, Greeting{}
	}
	c := &client{out: wire.NewEncoder(conn), in: wire.NewDecoder(conn)}
	from.Terminal = terminalName()
	var hello Greeting
	c.err = errors.Join(c.out.Encode(from), c.in.Decode(&hello))
	return c, hello
}

func (c *client) Decide(s guard.Submission) judgement.Verdict {
	if c.err == nil {
		c.err = c.out.Encode(s)
	}
	var r reply
	if c.err == nil {
		c.err = c.in.Decode(&r)
	}
	if c.err != nil {
		r = reply{Message: fmt.Sprintf("hermes-sh: denied: the session's supervisor cannot be reached (%v)\n"+
			"  Nothing ran. A person must start the session again.\n", c.err)}
	}
	if r.Line != nil {
		r.Line.Began = time.Now() // Only its seconds travel.
	}
	return judgement.Verdict{
		Allowed: r.Allowed, Message: r.Message, ForModel: r.ForModel, Line: r.Line,
		WantsEnd: r.WantsEnd, Command: r.Command,
	}
}

// terminalName returns the device of a terminal on a standard descriptor, or
// "other" for one that has no such name.
func terminalName() string {
	if !prompt.HasTerminal() {
		return ""
	}
	for fd := range 3 {
		name, err := os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
		if err == nil && strings.HasPrefix(name, "/dev/pts/") {
			return name
		}
	}
	return "other"
}
