// Package ssh is the backend for someone's real machine, reached by the user's own ssh.
//
// The near side is the hermes-sh that was called. It starts hermes-sh on the far side, which
// serves one job: [Helper] runs it under another hermes-sh there, that judges and saves against
// that disk. That one gets its settings and its answers from the near side, through [Near].
// All of it travels as frames on the stdin and stdout of one ssh session.
package ssh

import (
	"io"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

const (
	// ServeFlag makes hermes-sh the far side. Its number changes when two versions cannot work together.
	ServeFlag = "--far-side=2"
	// greeting is the far side's first line. Start-up files may print others before it.
	greeting = "hermes-sh serves\n"
	// NearVar names the socket through which a far hermes-sh reaches the near one.
	NearVar = "HERMES_SH_NEAR"
	// window is how many chunks of stdin may be on their way. A command that does not read
	// them must not hold up an answer or a signal.
	window = 8
)

// opening is the near side's first message.
type opening struct {
	// Args are those of the far hermes-sh, its name included.
	Args, Env []string
	// Dir is absolute, or starts at the home folder.
	Dir      string
	Terminal bool
	Size     sandbox.Size
	Brief    []byte
}

type kind uint8

const (
	// To the far side.
	input kind = iota
	signalled
	resized
	answer
	// To the near side.
	output
	inputTaken
	request
	withdrawn
	exited
	failed
)

// frame is each later message.
type frame struct {
	Kind kind
	// Number is an output's stream, a request's id, or an exit status.
	Number int
	// Data is also a signal's name, or a failure's cause.
	Data []byte
	Size sandbox.Size `cbor:",omitzero"`
}

// sender may be used concurrently.
type sender struct {
	mu  sync.Mutex
	out *wire.Encoder
}

func newSender(w io.Writer) *sender { return &sender{out: wire.NewEncoder(w)} }

// send is false once the connection has gone, which whoever reads it reports.
func (s *sender) send(f frame) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.out.Encode(f) == nil
}
