package proxy

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"net/textproto"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// maxHeader is the size of the largest request line and headers.
const maxHeader = 1 << 20

// request is the head of one. It is not read with net/http, whose start every command would pay for.
type request struct {
	method, version string
	target          *url.URL
	header          textproto.MIMEHeader
}

func readRequest(in *bufio.Reader) (r request, err error) {
	head := textproto.NewReader(in)
	line, err := head.ReadLine()
	words := strings.Fields(line)
	if err != nil || len(words) != 3 || !strings.HasPrefix(words[2], "HTTP/1.") {
		return r, errors.ErrUnsupported
	}
	if r.method, r.version = words[0], words[2]; r.method == "CONNECT" {
		words[1] = "http://" + words[1]
	}
	if r.target, err = url.ParseRequestURI(words[1]); err != nil {
		return r, err
	}
	r.header, err = head.ReadMIMEHeader()
	return r, err
}

// forServer returns the head as the host itself is to get it.
func (r request) forServer() io.Reader {
	r.header.Del("Proxy-Connection")
	r.header.Del("Proxy-Authorization")
	r.header.Set("Host", r.target.Host)
	if r.header.Get("Upgrade") == "" {
		r.header.Set("Connection", "close")
	}
	head := bytes.NewBufferString(r.method + " " + r.target.RequestURI() + " " + r.version + "\r\n")
	for _, name := range slices.Sorted(maps.Keys(r.header)) {
		for _, value := range r.header[name] {
			head.WriteString(name + ": " + value + "\r\n")
		}
	}
	head.WriteString("\r\n")
	return head
}

// serveHTTP serves one request. Whatever follows it goes to the same host, so that a
// connection that was allowed cannot be used for another.
func (s *server) serveHTTP(c client) {
	limited := &io.LimitedReader{R: c.in, N: maxHeader}
	c.in = bufio.NewReader(limited)
	r, err := readRequest(c.in)
	limited.N = math.MaxInt64
	if err != nil || r.target.Host == "" || r.target.Scheme == "https" {
		respond(c, "400 Bad Request", "hermes-sh: this is a proxy for HTTP, CONNECT and SOCKS5\n")
		return
	}
	upstream, err := s.dial(net.JoinHostPort(r.target.Hostname(), cmp.Or(r.target.Port(), "80")))
	switch refused, isRefusal := errors.AsType[refusal](err); {
	case isRefusal:
		respond(c, "403 Forbidden", string(refused))
	case err != nil:
		respond(c, "502 Bad Gateway", "hermes-sh: "+err.Error()+"\n")
	case r.method == "CONNECT":
		fmt.Fprint(c, "HTTP/1.1 200 Connection established\r\n\r\n")
		s.join(c, upstream)
	default:
		s.join(client{c.Conn, bufio.NewReader(io.MultiReader(r.forServer(), c.in))}, upstream)
	}
}

func respond(c client, status, text string) {
	fmt.Fprintf(c, "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s",
		status, len(text), text)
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
