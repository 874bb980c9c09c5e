package databases

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/snapshot/drivers"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// server is all that this process has to do with one. It makes one call there at a time, so that it can tell its own
// connections from those of others.
type server struct {
	// turn is full while a call runs.
	turn chan struct{}
	made atomic.Int64
	// engine is that of the latest call, and user its address, less the database's name. No other is kept connected.
	engine   engine.Server
	user     database.Address
	censuses map[string]*census
	idle     *time.Timer
}

// keptOpen is how long a connection is kept for the next probe. Some ways of stopping a server wait for its end.
const keptOpen = 5 * time.Second

func newServer() *server {
	s := &server{turn: make(chan struct{}, 1), censuses: map[string]*census{}}
	s.idle = time.AfterFunc(keptOpen, s.disconnect)
	return s
}

func (s *server) disconnect() {
	s.turn <- struct{}{}
	s.closeEngine()
	<-s.turn
}

func (s *server) closeEngine() {
	if s.engine != nil {
		s.engine.Close()
	}
}

func (s *server) answer(ctx context.Context, call drivers.Call) drivers.Reply {
	reply := drivers.Reply{ID: call.ID}
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		reply.Failure = drivers.FailureOf(ctx.Err())
		return reply
	}
	link := engine.Link{Address: call.Address, Made: &s.made}
	link.Password = call.Password
	err := link.Check()
	if err == nil {
		err = s.carryOut(ctx, s.engineFor(link), call, &reply)
	}
	s.idle.Reset(keptOpen)
	<-s.turn
	if _, wasRefused := errors.AsType[resource.Refused](err); !wasRefused {
		err = link.Tools(link.Name).Explain(err)
	}
	if reply.Failure = drivers.FailureOf(err); err != nil {
		reply.Failure.Text = display.Line(reply.Failure.Text, 300)
	}
	return reply
}

func (s *server) engineFor(link engine.Link) engine.Server {
	key := link.Address
	key.Name, key.Source, key.AuthSource = "", "", key.UsersDatabase()
	if s.engine == nil || s.user != key {
		s.closeEngine()
		s.engine, s.user = engines[link.Kind].open(link), key
	}
	return s.engine
}

func (s *server) carryOut(ctx context.Context, e engine.Server, call drivers.Call, reply *drivers.Reply) (err error) {
	name := call.Address.Name
	switch call.Verb {
	case drivers.Probe:
		reply.Status, err = s.probe(ctx, e, name, call.OwnConnections)
	case drivers.List:
		reply.Names, err = e.List(ctx, name)
	case drivers.Read:
		reply.Read, err = read(ctx, e, name, call.Reading)
	case drivers.Write:
		_, err = withContent(call.Writing.Store, 0, func(content objects.Content) error {
			change := engine.Change{Content: content, From: call.Writing.From, To: call.Writing.To}
			return e.Write(context.WithoutCancel(ctx), name, change)
		})
	default:
		err = fmt.Errorf("there is no call %q", call.Verb)
	}
	return err
}

func (s *server) probe(ctx context.Context, e engine.Server, name string, sessions int64) (resource.Status, error) {
	mark, clients, err := e.Probe(ctx, name)
	if err != nil {
		// The connection that was kept may be to a server that has since been started anew.
		e.Close()
		delete(s.censuses, name)
		return resource.Status{}, err
	}
	if s.censuses[name] == nil {
		s.censuses[name] = &census{}
	}
	return resource.Status{Mark: mark, Witness: s.censuses[name].take(clients, sessions+s.made.Load(), time.Now())}, nil
}

func read(ctx context.Context, e engine.Server, name string, r resource.Reading) (read resource.Read, err error) {
	read.Added, err = withContent(r.Store, r.Room, func(content objects.Content) (err error) {
		reader := &engine.Reader{Content: content, Left: r.MaxBytes, Previous: r.Previous}
		read.Objects, read.Obstacles, err = e.Read(ctx, name, reader)
		return err
	})
	read.IsAbsent = err == nil && len(read.Objects) == 0
	return read, err
}
