package ssh

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wire"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// governed is a job under the far side's hermes-sh.
type governed struct {
	*machine
	*sender
	session *session
	streams *sandbox.Attachment
	// room has a token for each chunk of stdin that is on its way.
	room chan struct{}
}

func (m *machine) startGoverned(j sandbox.Job) (sandbox.Process, error) {
	brief, err := m.Site.Overseer.Brief(m.Reach.Machine)
	if err != nil {
		return nil, err
	}
	s, _, err := m.connect("exec "+sandbox.Quote(m.program)+" "+ServeFlag, "", nil)
	if errors.Is(err, errNoGreeting) {
		err = errors.Join(fmt.Errorf("%w; try again, and hermes-sh is looked for afresh", err),
			os.Remove(m.socket+".program"))
	}
	if err != nil {
		return nil, err
	}
	p := &governed{machine: m, sender: newSender(s.in), session: s, room: make(chan struct{}, window)}
	if p.streams, err = sandbox.Attach(j, m.Timeout, func() { p.Signal(syscall.SIGKILL) }); err != nil {
		s.end()
		return nil, err
	}
	first := opening{
		Args:     j.Args,
		Env:      m.variables(j),
		Dir:      workdir(m.Spec),
		Terminal: j.Terminal,
		Size:     p.streams.Size(),
		Brief:    brief,
	}
	if err := p.out.Encode(first); err != nil {
		p.streams.Close(s.end())
		return nil, m.unreachable(s.stderr.String())
	}
	p.streams.FollowSize(func(size sandbox.Size) { p.send(frame{Kind: resized, Size: size}) })
	go p.streams.Feed(func(chunk []byte) bool {
		select {
		case p.room <- struct{}{}:
			return p.send(frame{Kind: input, Data: chunk})
		case <-p.streams.Done():
			return false
		}
	})
	return p, nil
}

// variables leaves out those that are meant for containers.
func (m *machine) variables(j sandbox.Job) []string {
	passed := sandbox.Spec{Settings: sandbox.Settings{ForwardEnv: m.Passthrough}}
	return passed.Variables(sandbox.Job{Env: j.Env})
}

func (p *governed) Signal(sig syscall.Signal) {
	p.send(frame{Kind: signalled, Data: []byte(sandbox.SignalName(sig))})
}

func (p *governed) Wait() (int, error) {
	status, err := p.follow()
	status = p.streams.Close(status)
	// The far side has said all, so its end need not be waited for.
	go p.session.end()
	return status, err
}

// follow handles what the far side sends, until the job ends.
func (p *governed) follow() (int, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	asked := map[int]context.CancelFunc{}
	for in := wire.NewDecoder(p.session.out); ; {
		var f frame
		if in.Decode(&f) != nil {
			return 0, p.lost()
		}
		switch f.Kind {
		case exited:
			return f.Number, nil
		case failed:
			return 0, fmt.Errorf("on %s: %s", p.Reach.Machine, f.Data)
		case output:
			if !p.streams.Write(min(max(f.Number, 1), 2), f.Data) {
				p.Signal(syscall.SIGPIPE)
			}
		case inputTaken:
			select {
			case <-p.room:
			default:
			}
		case request:
			asked[f.Number] = p.answer(ctx, f)
		case withdrawn:
			if withdraw := asked[f.Number]; withdraw != nil {
				withdraw()
				delete(asked, f.Number)
			}
		}
	}
}

// answer has a request answered in the background, and returns what withdraws it.
func (p *governed) answer(ctx context.Context, f frame) context.CancelFunc {
	ctx, cancel := context.WithCancel(ctx)
	go p.streams.WhileAsking(func() {
		p.send(frame{Kind: answer, Number: f.Number, Data: p.Site.Overseer.Answer(ctx, p.Reach.Machine, f.Data)})
	})
	return cancel
}
