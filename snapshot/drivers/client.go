package drivers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/companion"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
)

// Client makes calls. It starts the companion for the first one. The zero value is ready, and safe for concurrent use.
type Client struct {
	// EndsAfter, if not zero, is for how long the companion is kept when there is no call.
	EndsAfter time.Duration

	mu sync.Mutex
	// running is nil if there is no such process.
	running *process
	lastID  int
	// connections counts those that the session has made, by server.
	connections map[string]int64
}

type process struct {
	stdin   io.WriteCloser
	waiting map[int]chan Reply
	// ended is closed once it has.
	ended chan struct{}
}

var errEnded = errors.New(companion.Name + " has ended without an answer")

// NoteConnection is told of each one that the session makes to a server, so that it is not taken for someone else's.
func (c *Client) NoteConnection(server string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.connections == nil {
		c.connections = map[string]int64{}
	}
	c.connections[server]++
}

func command(job companion.Job) (*exec.Cmd, error) {
	cmd, err := companion.Command(job)
	if err != nil {
		return nil, err
	}
	// It is none of the session's processes, and a key that is pressed at the terminal must not stop it halfway.
	cmd.Env, cmd.Dir = environ.Without(cmd.Env, "HERMES_*"), "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, nil
}

func (c *Client) start() error {
	cmd, err := command(companion.Databases)
	if err != nil {
		return err
	}
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p := &process{stdin, map[int]chan Reply{}, make(chan struct{})}
	c.running = p
	go func() {
		c.receive(p, stdout)
		_ = cmd.Wait() // Whoever collects this process's orphans may have been first.
		close(p.ended)
	}()
	return nil
}

// receive hands each reply to its call, until there are no more.
func (c *Client) receive(p *process, stdout io.Reader) {
	for replies := json.NewDecoder(stdout); ; {
		var reply Reply
		err := replies.Decode(&reply)
		c.mu.Lock()
		waiter := p.waiting[reply.ID]
		delete(p.waiting, reply.ID)
		if err != nil && c.running == p {
			c.running = nil
		}
		c.mu.Unlock()
		if err != nil {
			_ = p.stdin.Close() // It has been closed already, or no one reads it.
			return
		}
		if waiter != nil {
			waiter <- reply
		}
	}
}

func (c *Client) send(call Call) (*process, int, chan Reply, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running == nil {
		if err := c.start(); err != nil {
			return nil, 0, nil, err
		}
	}
	c.lastID++
	call.ID, call.OwnConnections = c.lastID, c.connections[call.Address.Server()]
	replied := make(chan Reply, 1)
	c.running.waiting[call.ID] = replied
	if err := json.NewEncoder(c.running.stdin).Encode(call); err != nil {
		return nil, 0, nil, fmt.Errorf("%w: %w", errEnded, err)
	}
	return c.running, call.ID, replied, nil
}

// cancelPatience is how long a call that is given up may take to end, and the companion to leave.
const cancelPatience = time.Second

func (c *Client) call(ctx context.Context, call Call) (Reply, error) {
	p, id, replied, err := c.send(call)
	if err != nil {
		return Reply{}, err
	}
	if c.EndsAfter > 0 {
		defer func() { time.AfterFunc(c.EndsAfter, c.closeIfIdle()) }()
	}
	select {
	case reply := <-replied:
		return reply, reply.Failure.err()
	case <-p.ended:
		return Reply{}, errEnded
	case <-ctx.Done():
	}
	c.mu.Lock()
	_ = json.NewEncoder(p.stdin).Encode(Call{ID: id, Verb: Cancel}) // If it has ended, so has the call.
	c.mu.Unlock()
	select {
	case <-replied:
	case <-p.ended:
	case <-time.After(cancelPatience):
	}
	return Reply{}, ctx.Err()
}

// closeIfIdle returns a function that ends the companion, unless another call has been made or still runs.
func (c *Client) closeIfIdle() func() {
	c.mu.Lock()
	defer c.mu.Unlock()
	lastID := c.lastID
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.lastID == lastID && c.running != nil && len(c.running.waiting) == 0 {
			_ = c.running.stdin.Close() // It may have ended by itself.
			c.running = nil
		}
	}
}

// Close ends the companion. A later call starts another.
func (c *Client) Close() {
	c.mu.Lock()
	p := c.running
	c.running = nil
	c.mu.Unlock()
	if p == nil {
		return
	}
	_ = p.stdin.Close() // It may have ended by itself.
	select {
	case <-p.ended:
	case <-time.After(cancelPatience):
	}
}
