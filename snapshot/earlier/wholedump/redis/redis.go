// Package redis saves and restores all the keys of a Redis or Valkey server, with its own DUMP and RESTORE.
// A dump is the commands that restore it.
package redis

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// Server is one, with all its numbered databases.
type Server struct{ *tool.Client }

// Open contacts no server.
func Open(c *tool.Client) resource.Resource { return Server{c} }

// with calls f on a connection, which is closed when ctx ends.
func (s Server) with(ctx context.Context, f func(*conn) error) error {
	if s.NeedsTLS {
		return errors.New("a Redis server that needs TLS is not saved")
	}
	socket, err := s.Dial(ctx)
	if err != nil {
		return err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	c := &conn{socket, bufio.NewReaderSize(socket, 64<<10), bufio.NewWriterSize(socket, 64<<10)}
	greeting := []string{"PING"}
	if s.Password != "" {
		greeting = slices.DeleteFunc([]string{"AUTH", s.User, s.Password}, func(word string) bool { return word == "" })
	}
	if err = socket.SetDeadline(time.Now().Add(tool.Patience)); err == nil {
		_, err = c.do(greeting...)
	}
	if err = cmp.Or(err, socket.SetDeadline(time.Time{})); err != nil {
		return s.Explain(err)
	}
	return f(c)
}

// info returns the server's facts, by name.
func (c *conn) info() (map[string]string, error) {
	r, err := c.do("INFO")
	facts := map[string]string{}
	for line := range strings.Lines(r.text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		facts[name] = value
	}
	if facts["cluster_enabled"] == "1" {
		return nil, errors.New("a Redis cluster is not saved")
	}
	return facts, err
}

// numbersIn returns those of the databases that have keys.
func numbersIn(facts map[string]string) (numbers []string) {
	for name := range facts {
		if wild.Match("db[0-9]*", name) {
			numbers = append(numbers, name[len("db"):])
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Restore implements [resource.Whole]. It is one transaction.
func (s Server) Restore(ctx context.Context, dump io.Reader, _, _ resource.Summary) error {
	return s.with(ctx, func(c *conn) error {
		if _, err := c.do("MULTI"); err != nil {
			return err
		}
		sent := make(chan error, 1)
		go func() {
			c.send("FLUSHALL")
			_, err := io.Copy(c.out, dump)
			if err == nil {
				c.send("EXEC")
				err = c.out.Flush()
			}
			if err != nil {
				c.Close()
			}
			sent <- err
		}()
		for {
			if r, err := readReply(c.in); err != nil || r.text != "QUEUED" {
				c.Close()
				if _, isRefusal := errors.AsType[refusal](err); isRefusal {
					return err
				}
				return cmp.Or(<-sent, err)
			}
		}
	})
}
