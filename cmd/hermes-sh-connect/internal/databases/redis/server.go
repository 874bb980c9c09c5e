// Package redis reads and writes the keys of a Redis or Valkey server, with its own DUMP and RESTORE. Each numbered
// database is an object, and each key a row of it.
package redis

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hermes-sh/hermes-sh/cmd/hermes-sh-connect/internal/databases/engine"
)

type server struct {
	engine.Link
	pool *redis.Client
	conn *redis.Conn
}

// Open contacts no server.
func Open(link engine.Link) engine.Server { return &server{Link: link} }

// Close implements [engine.Server].
func (s *server) Close() {
	if s.conn != nil {
		_, _ = s.conn.Close(), s.pool.Close() // The socket is closed in any case.
		s.conn = nil
	}
}

func (s *server) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	conn, err := s.Dial(ctx)
	if err != nil || !s.NeedsTLS {
		return conn, err
	}
	return tls.Client(conn, &tls.Config{ServerName: s.Host}), nil
}

// facts are what INFO says, by name.
type facts map[string]string

// greet sees to it that there is a connection that works.
func (s *server) greet(ctx context.Context) (facts, error) {
	wasOpen := s.conn != nil
	if !wasOpen {
		s.pool = redis.NewClient(&redis.Options{
			Dialer: s.dial, Username: s.User, Password: s.Password, Protocol: 2, DisableIdentity: true,
			MaxRetries: -1, DialerRetries: 1, ReadTimeout: time.Minute, ContextTimeoutEnabled: true,
		})
		s.conn = s.pool.Conn()
	}
	greeting, cancel := context.WithTimeout(ctx, s.Patience())
	defer cancel()
	text, err := s.conn.Info(greeting).Result()
	if err != nil {
		if s.Close(); wasOpen && greeting.Err() == nil {
			return s.greet(ctx) // The server has been stopped since.
		}
		return nil, engine.ExplainSilence(greeting, err)
	}
	found := facts{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		found[name] = value
	}
	if found["cluster_enabled"] == "1" {
		return nil, errors.New("a Redis cluster is not saved")
	}
	return found, nil
}

// numbers returns those of the databases that have keys.
func (f facts) numbers() (numbers []int) {
	for name := range f {
		if number, err := strconv.Atoi(strings.TrimPrefix(name, "db")); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Probe implements [engine.Server].
func (s *server) Probe(ctx context.Context, _ string) (mark string, clients engine.Clients, err error) {
	f, err := s.greet(ctx)
	if err != nil {
		return "", clients, err
	}
	for _, name := range []string{"run_id", "rdb_saves", "rdb_last_save_time", "rdb_changes_since_last_save"} {
		mark += f[name] + " "
	}
	for _, number := range f.numbers() {
		keys, _, _ := strings.Cut(f["db"+strconv.Itoa(number)], ",")
		mark += strconv.Itoa(number) + ":" + keys + " "
	}
	clients.Arrived, err = strconv.ParseInt(f["total_connections_received"], 10, 64)
	if clients.IsKnown = err == nil; f["connected_clients"] != "1" {
		clients.Open, err = s.others(ctx)
		clients.IsKnown = clients.IsKnown && err == nil
	}
	return engine.Digest(mark), clients, nil
}

func (s *server) others(ctx context.Context) (map[string]engine.Client, error) {
	own, idErr := s.conn.ClientID(ctx).Result()
	list, listErr := s.conn.ClientList(ctx).Result()
	open := map[string]engine.Client{}
	for line := range strings.Lines(list) {
		client := facts{}
		for field := range strings.FieldsSeq(line) {
			name, value, _ := strings.Cut(field, "=")
			client[name] = value
		}
		idle, _ := strconv.Atoi(client["idle"]) // Then it counts as busy.
		open[client["id"]] = engine.Client{Stamp: client["tot-cmds"], Idle: time.Duration(idle-1) * time.Second}
	}
	delete(open, strconv.FormatInt(own, 10))
	return open, errors.Join(idErr, listErr)
}

// List implements [engine.Server]. All the keys of a server count as one database.
func (s *server) List(context.Context, string) ([]string, error) { return nil, nil }
