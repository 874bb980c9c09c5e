// Package mongo reads and writes the collections, views and indexes of a MongoDB database, all through the driver.
package mongo

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

type server struct {
	engine.Link
	client *mongo.Client
	// open counts the driver's connections.
	open atomic.Int64
	// giveUp ends the wait for a server that cannot be reached, with the reason.
	giveUp atomic.Pointer[context.CancelCauseFunc]
}

// Open contacts no server.
func Open(link engine.Link) engine.Server { return &server{Link: link} }

// Close implements [engine.Server].
func (s *server) Close() {
	if s.client != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
		defer cancel()
		_ = s.client.Disconnect(ctx) // The sockets are closed in any case.
		s.client = nil
	}
}

// DialContext is the driver's way to the server.
func (s *server) DialContext(ctx context.Context, _, _ string) (net.Conn, error) {
	conn, err := s.Dial(ctx)
	if err != nil {
		(*s.giveUp.Load())(err)
		return nil, err
	}
	s.open.Add(1)
	return countedConn{conn, sync.OnceFunc(func() { s.open.Add(-1) })}, nil
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

// connect sees to it that there is a connection that works.
func (s *server) connect(ctx context.Context) (err error) {
	greeting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	s.giveUp.Store(&giveUp)
	if s.client != nil && s.client.Ping(greeting, nil) == nil {
		return nil
	}
	s.Close()
	// Without a direct connection, the server could name other machines to go to.
	o := options.Client().
		SetHosts([]string{net.JoinHostPort(s.Host, strconv.Itoa(s.Port))}).
		SetDirect(true).
		SetDialer(s).
		SetMaxPoolSize(1).
		SetServerMonitoringMode(options.ServerMonitoringModePoll).
		SetServerSelectionTimeout(s.Patience())
	if s.User != "" {
		o.SetAuth(options.Credential{Username: s.User, Password: s.Password, AuthSource: s.UsersDatabase()})
	}
	if s.NeedsTLS {
		o.SetTLSConfig(&tls.Config{})
	}
	if s.client, err = mongo.Connect(o); err == nil {
		err = s.client.Ping(greeting, nil)
	}
	if err != nil {
		err = cmp.Or(context.Cause(greeting), err)
		s.Close()
	}
	return err
}

// The codes of the server's errors.
const unauthorized = 13

func hasCode(err error, code int) bool {
	refusal, isOne := errors.AsType[mongo.ServerError](err)
	return isOne && refusal.HasErrorCode(code)
}

// readingCommands change nothing. The server counts each other command when it begins.
var readingCommands = wild.Set{
	"hello", "isMaster", "ping", "buildInfo", "serverStatus", "connectionStatus", "sasl*", "authenticate",
	"list*", "find", "getMore", "count", "distinct", "killCursors", "endSessions", "get*", "*Stats",
	"whatsmyuri", "<UNKNOWN>",
}

// Probe implements [engine.Server]. A user who may not see the server's status learns nothing from it.
func (s *server) Probe(ctx context.Context, _ string) (mark string, clients engine.Clients, err error) {
	if err := s.connect(ctx); err != nil {
		return "", clients, err
	}
	var status struct {
		LocalTime    time.Time `bson:"localTime"`
		UptimeMillis int64     `bson:"uptimeMillis"`
		Connections  struct {
			Current      int64
			TotalCreated int64 `bson:"totalCreated"`
		}
		GlobalLock struct {
			ActiveClients struct{ Writers int64 } `bson:"activeClients"`
		} `bson:"globalLock"`
		Metrics struct{ Commands bson.Raw }
	}
	request := bson.D{{Key: "serverStatus", Value: 1}, {Key: "wiredTiger", Value: 0}, {Key: "tcmalloc", Value: 0}}
	if err := s.client.Database("admin").RunCommand(ctx, request).Decode(&status); hasCode(err, unauthorized) {
		return "", clients, nil
	} else if err != nil {
		return "", clients, err
	}
	mark = fmt.Sprint((status.LocalTime.UnixMilli()-status.UptimeMillis)/5000, status.GlobalLock.ActiveClients)
	commands, err := status.Metrics.Commands.Elements()
	for _, command := range commands {
		if !readingCommands.Has(command.Key()) {
			mark += string(command)
		}
	}
	// The server does not say for how long a client has been idle, so they are only counted.
	clients = engine.Clients{IsKnown: true, Arrived: status.Connections.TotalCreated, Open: map[string]engine.Client{}}
	for i := range status.Connections.Current - s.open.Load() {
		clients.Open[fmt.Sprint(i)] = engine.Client{}
	}
	return engine.Digest(mark), clients, err
}

// List implements [engine.Server].
func (s *server) List(ctx context.Context, _ string) ([]string, error) {
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	names, err := s.client.ListDatabaseNames(ctx, bson.D{}, options.ListDatabases().SetAuthorizedDatabases(true))
	return slices.DeleteFunc(names, wild.Set{"admin", "config", "local"}.Has), err
}
