package cloud

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud/service"
)

// job is one that runs in the sandbox.
type job struct {
	*rented
	dir        string
	isTerminal bool
	streams    *sandbox.Attachment
	// known is how much has been read of out, err and ask.
	known [3]int
	// fault is the first failure of a call that no one waits for.
	fault atomic.Pointer[error]
}

// Start implements [sandbox.Backend].
func (r *rented) Start(j sandbox.Job) (sandbox.Process, error) {
	notes, err := r.ready()
	_, _ = j.Stdio()[2].WriteString(notes) // The caller may have closed it.
	if err != nil {
		return nil, err
	}
	j.Terminal = j.Terminal && r.hasTerminals
	p := &job{rented: r, dir: scratchPath(), isTerminal: j.Terminal}
	if p.streams, err = sandbox.Attach(j, r.Timeout, func() { p.Signal(syscall.SIGKILL) }); err != nil {
		return nil, err
	}
	if err := p.launch(j); err != nil {
		p.end(0)
		return nil, err
	}
	p.streams.FollowSize(func(size sandbox.Size) {
		_, _ = r.client.Run(fmt.Sprintf(resizes, p.dir, size.Rows, size.Columns)) // The job may have ended.
	})
	go p.streams.Feed(p.giver("in"))
	if r.shared != nil {
		go p.carryReplies()
	}
	return p, nil
}

func (p *job) launch(j sandbox.Job) (err error) {
	var hook, hookDir string
	if p.shared != nil {
		hookDir = p.shared.inside
		if hook, err = p.shared.open(); err != nil {
			return err
		}
	}
	runs := withoutTerminal
	if j.Terminal {
		runs = withTerminal
	}
	ending := fmt.Sprintf(signals, p.dir, "KILL") + fmt.Sprintf(clears, p.dir, hookDir)
	if _, err := p.client.Do(service.Call{Verb: service.Promise, Name: p.dir, Data: []byte(ending)}); err != nil {
		return err
	}
	// It goes as a file, since it may hold secrets and the services log their commands.
	script := fmt.Sprintf(supervisor, p.dir, sandbox.Quote(body(j, p.Variables(j), p.streams.Size())), hook, runs)
	if err := p.client.Upload(p.dir+".sh", []byte(script)); err != nil {
		return err
	}
	if _, err := p.client.Run(fmt.Sprintf(starts, p.dir)); err != nil {
		return sandbox.Interrupted{Cause: err}
	}
	return nil
}

// giver returns what sends the next chunk of a stream. An empty one is its end.
func (p *job) giver(stream string) func(chunk []byte) bool {
	number := -1
	return func(chunk []byte) bool {
		number++
		file, makes := fmt.Sprint(p.dir, ".", stream, ".", number), ""
		var err error
		if len(chunk) <= mostInline {
			makes = fmt.Sprintf("echo %s | base64 -d >%s", base64.StdEncoding.EncodeToString(chunk), file)
		} else {
			err = p.client.Upload(file, chunk)
		}
		for said := "full"; err == nil && strings.TrimSpace(said) == "full"; {
			said, err = p.client.Run(fmt.Sprintf(gives, p.dir, stream, number, number-chunksAhead, makes))
		}
		p.note(err)
		return err == nil
	}
}

// mostInline is the largest chunk that goes within a script.
const mostInline = 256

func (p *job) carryReplies() {
	give := p.giver("reply")
	for buf := make([]byte, 64<<10); ; {
		if n, err := p.shared.reply.Read(buf); err != nil || !give(buf[:n]) {
			return
		}
	}
}

func (p *job) note(err error) {
	if err != nil {
		p.fault.CompareAndSwap(nil, &err)
	}
}

func (p *job) Signal(sig syscall.Signal) {
	_, err := p.client.Run(fmt.Sprintf(signals, p.dir, sandbox.SignalName(sig)))
	p.note(err)
}

func (p *job) Wait() (int, error) {
	status, err := p.follow()
	if err != nil {
		return p.end(0), sandbox.Interrupted{Cause: err}
	}
	if err := p.sync(); err != nil {
		return p.end(0), sandbox.Interrupted{Cause: fmt.Errorf(
			"the command ended with status %d, but its changes are not back; "+
				"the next command tries again: %w", status, err)}
	}
	return p.end(status), nil
}

// end kills the job unless it has ended, and removes its files.
func (p *job) end(status int) int {
	_, _ = p.client.Do(service.Call{Verb: service.Keep, Name: p.dir}) // Without the companion, the sandbox expires.
	if p.shared != nil {
		p.shared.close()
	}
	return p.streams.Close(status)
}

func (p *job) sync() (err error) {
	var notes string
	p.streams.WhileAsking(func() { notes, err = p.copy.Sync() })
	p.say(notes)
	return err
}

func (p *job) say(text string) {
	if p.isTerminal {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	p.streams.Write(2, []byte(text))
}

// follow passes on the job's output until it has ended.
func (p *job) follow() (int, error) {
	for isRead := true; ; {
		status, news, err := p.look()
		if err != nil {
			return 0, err
		}
		// So a prompt comes once the changes are back, and a line is judged against what it will meet.
		if isBetweenCommands(news[2]) {
			if err := p.sync(); err != nil {
				p.say(fmt.Sprintf("hermes-sh: warning: the project and its copy in the sandbox may differ: %v\n", err))
			}
		}
		if !p.streams.Write(1, news[0]) || !p.streams.Write(2, news[1]) {
			isRead = false
			p.Signal(syscall.SIGPIPE)
		}
		if err := p.passToHook(news[2]); err != nil {
			return 0, err
		}
		isAll := max(len(news[0]), len(news[1])) < mostAtOnce
		if status != "" && (isAll || !isRead) {
			return strconv.Atoi(status)
		}
		if fault := p.fault.Load(); fault != nil && status == "" {
			return 0, *fault
		}
	}
}

func (p *job) look() (status string, news [3][]byte, err error) {
	out, err := p.client.Run(fmt.Sprintf(looks, p.dir, p.known[0], p.known[1], p.known[2], mostAtOnce))
	if err != nil {
		return "", news, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) <= len(news) {
		return "", news, errors.New("the sandbox's report on the command is incomplete")
	}
	for i := range news {
		if news[i], err = base64.StdEncoding.DecodeString(lines[1+i]); err != nil {
			return "", news, fmt.Errorf("the sandbox's report on the command is garbled: %w", err)
		}
		p.known[i] += len(news[i])
	}
	return strings.TrimPrefix(lines[0], "status="), news, nil
}

func (p *job) passToHook(asked []byte) error {
	if len(asked) == 0 || p.shared == nil {
		return nil
	}
	_, err := p.shared.ask.Write(asked)
	return err
}
