package proxy

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/accept"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/hosts"
)

// server serves the ports of one job, until its context ends.
type server struct {
	hostFilter *hostFilter
	ctx        context.Context
	// stderr is the job's, or nil. Most clients do not show why a proxy refused.
	stderr *os.File
	// told has each refusal that has been written there.
	told sync.Map

	// dialing guards dialer, which is the connection to the process inside.
	dialing sync.Mutex
	dialer  *net.UnixConn
}

func (s *server) report(err error) {
	if err != nil && s.stderr != nil {
		fmt.Fprintln(s.stderr, "hermes-sh: warning: the sandbox's proxy has failed:", err)
	}
}

// closeAtEnd closes something when the job ends, or when the returned function is called.
func (s *server) closeAtEnd(c io.Closer) func() {
	stop := context.AfterFunc(s.ctx, func() { _ = c.Close() })
	return func() {
		stop()
		_ = c.Close() // It may be closed already.
	}
}

// meet takes the listeners that the helper hands out. Only the first to call is the helper.
func (s *server) meet(conn net.Conn) {
	s.dialing.Lock()
	defer s.dialing.Unlock()
	closeNow := s.closeAtEnd(conn)
	if s.dialer != nil {
		closeNow()
		return
	}
	s.dialer = conn.(*net.UnixConn)
	for {
		what, file, err := receive(s.dialer)
		if err != nil || file == nil {
			return
		}
		listener, err := net.FileListener(file)
		if err = errors.Join(err, file.Close()); err != nil {
			s.report(err)
			return
		}
		s.closeAtEnd(listener)
		go func() { s.report(accept.Each(listener, accept.Patience, func(c net.Conn) { s.serve(what, c) })) }()
	}
}

// client is a connection from the sandbox, of which some may have been read ahead.
type client struct {
	net.Conn
	in *bufio.Reader
}

func (s *server) serve(port parcel, conn net.Conn) {
	defer s.closeAtEnd(conn)()
	c := client{conn, bufio.NewReader(conn)}
	if address, isTCP := conn.LocalAddr().(*net.TCPAddr); isTCP && port == forwardedPort {
		target := hosts.Target{Host: "localhost", Port: uint16(address.Port)}
		if upstream, err := s.hostFilter.dial(s.ctx, target); err == nil {
			s.join(c, upstream)
		}
		return
	}
	if first, err := c.in.Peek(1); err == nil && first[0] == socksVersion {
		s.serveSOCKS(c)
	} else if err == nil {
		s.serveHTTP(c)
	}
}

// dial connects to HOST:PORT. A server in the sandbox comes before this machine's.
func (s *server) dial(address string) (net.Conn, error) {
	to, err := hosts.ParseTarget(address)
	if err != nil {
		return nil, err
	}
	if to.IsLoopback() {
		if conn := s.dialInside(to.Port); conn != nil {
			return conn, nil
		}
	}
	conn, err := s.hostFilter.dial(s.ctx, to)
	if refused, isRefusal := errors.AsType[refusal](err); isRefusal && s.stderr != nil {
		if _, wasTold := s.told.LoadOrStore(to, true); !wasTold {
			fmt.Fprint(s.stderr, refused)
		}
	}
	return conn, err
}

// dialInside returns nil if the sandbox has no server at the port.
func (s *server) dialInside(port uint16) net.Conn {
	s.dialing.Lock()
	defer s.dialing.Unlock()
	if _, err := s.dialer.Write(binary.BigEndian.AppendUint16(nil, port)); err != nil {
		return nil
	}
	_, file, err := receive(s.dialer)
	if err != nil || file == nil {
		return nil
	}
	defer file.Close()
	conn, _ := net.FileConn(file) // It is nil for what is no socket.
	return conn
}

// join copies both ways, until both have ended. A failure only ends the connection.
func (s *server) join(c client, upstream net.Conn) {
	defer s.closeAtEnd(upstream)()
	pass := func(to net.Conn, from io.Reader) {
		_, _ = io.Copy(to, from)
		if tcp, isTCP := to.(*net.TCPConn); isTCP {
			_ = tcp.CloseWrite()
		}
	}
	var copying sync.WaitGroup
	copying.Go(func() { pass(upstream, c.in) })
	pass(c.Conn, upstream)
	copying.Wait()
}
