package proxy

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strconv"
)

// maxHeader is the size of the largest request line and headers.
const maxHeader = 1 << 20

// serveHTTP serves one request. Whatever follows it goes to the same host, so that a
// connection that was allowed cannot be used for another.
func (s *server) serveHTTP(c client) {
	limited := &io.LimitedReader{R: c.in, N: maxHeader}
	c.in = bufio.NewReader(limited)
	request, err := http.ReadRequest(c.in)
	limited.N = math.MaxInt64
	if err != nil || request.URL.Host == "" || request.URL.Scheme == "https" {
		respond(c, http.StatusBadRequest, "hermes-sh: this is a proxy for HTTP, CONNECT and SOCKS5\n")
		return
	}
	upstream, err := s.dial(net.JoinHostPort(request.URL.Hostname(), cmp.Or(request.URL.Port(), "80")))
	if refused, isRefusal := errors.AsType[refusal](err); isRefusal {
		respond(c, http.StatusForbidden, string(refused))
		return
	} else if err != nil {
		respond(c, http.StatusBadGateway, "hermes-sh: "+err.Error()+"\n")
		return
	}
	if request.Method == http.MethodConnect {
		fmt.Fprint(c, "HTTP/1.1 200 Connection established\r\n\r\n")
		s.join(c, upstream)
		return
	}
	request.Header.Del("Proxy-Connection")
	request.Header.Del("Proxy-Authorization")
	if request.Header.Get("Upgrade") == "" {
		request.Header.Set("Connection", "close")
	}
	// The answer may begin before the body has been sent.
	sent, sending := io.Pipe()
	go func(rest io.Reader) {
		err := request.Write(sending)
		if err == nil {
			_, err = io.Copy(sending, rest)
		}
		sending.CloseWithError(err)
	}(c.in)
	defer sent.CloseWithError(net.ErrClosed)
	s.join(client{c.Conn, bufio.NewReader(sent)}, upstream)
}

func respond(c client, status int, text string) {
	fmt.Fprintf(c, "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s",
		status, http.StatusText(status), len(text), text)
}

// The numbers of RFC 1928.
const (
	socksVersion = 5
	socksConnect = 1

	socksIPv4 = 1
	socksName = 3
	socksIPv6 = 4

	socksSucceeded   = 0
	socksNotAllowed  = 2
	socksUnreachable = 4
	socksUnsupported = 7
)

func (s *server) serveSOCKS(c client) {
	var err error
	// After a failure it gives zeros.
	read := func(n byte) []byte {
		data := make([]byte, n)
		if err == nil {
			_, err = io.ReadFull(c.in, data)
		}
		return data
	}
	reply := func(code byte) { _, err = c.Write([]byte{socksVersion, code, 0, socksIPv4, 0, 0, 0, 0, 0, 0}) }

	read(read(2)[1]) // The ways to authenticate. None is needed.
	if _, failure := c.Write([]byte{socksVersion, 0}); failure != nil {
		return
	}
	request := read(4)
	var host string
	switch request[3] {
	case socksIPv4:
		host = net.IP(read(net.IPv4len)).String()
	case socksIPv6:
		host = net.IP(read(net.IPv6len)).String()
	case socksName:
		host = string(read(read(1)[0]))
	}
	port := binary.BigEndian.Uint16(read(2))
	if err != nil || request[1] != socksConnect {
		reply(socksUnsupported)
		return
	}
	upstream, failure := s.dial(net.JoinHostPort(host, strconv.Itoa(int(port))))
	if errors.As(failure, new(refusal)) {
		reply(socksNotAllowed)
	} else if failure != nil {
		reply(socksUnreachable)
	} else {
		reply(socksSucceeded)
		s.join(c, upstream)
	}
}
