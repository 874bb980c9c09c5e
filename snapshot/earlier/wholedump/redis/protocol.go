package redis

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
)

// The protocol is spoken here, since the client libraries would have every command of hermes-sh load TLS.

// conn sends commands without waiting, and reads their replies in order.
type conn struct {
	net.Conn
	in  *bufio.Reader
	out *bufio.Writer
}

// reply is a text, a list, or with neither, nothing.
type reply struct {
	text string
	list []reply
}

// refusal is an error that the server has replied with.
type refusal string

func (r refusal) Error() string { return string(r) }

func writeCommand(w io.Writer, words ...string) error {
	data := fmt.Appendf(nil, "*%d\r\n", len(words))
	for _, word := range words {
		data = append(append(fmt.Appendf(data, "$%d\r\n", len(word)), word...), "\r\n"...)
	}
	_, err := w.Write(data)
	return err
}

// send leaves any error to the next receive.
func (c *conn) send(words ...string) { _ = writeCommand(c.out, words...) }

func (c *conn) receive() (reply, error) {
	if err := c.out.Flush(); err != nil {
		return reply{}, err
	}
	return readReply(c.in)
}

func (c *conn) do(words ...string) (reply, error) {
	c.send(words...)
	return c.receive()
}

func readReply(in *bufio.Reader) (r reply, err error) {
	line, err := in.ReadString('\n')
	if err != nil {
		return r, err
	}
	kind, text := line[0], strings.TrimSuffix(line[1:], "\r\n")
	n, _ := strconv.Atoi(text) // Only the last two kinds need a number.
	switch {
	case kind == '-':
		return r, refusal(text)
	case kind == '+', kind == ':':
		r.text = text
	case kind == '$' && n >= 0:
		var data strings.Builder
		_, err = io.CopyN(&data, in, int64(n)+2)
		r.text = strings.TrimSuffix(data.String(), "\r\n")
	case kind == '*':
		for i := 0; i < n && err == nil; i++ {
			var item reply
			item, err = readReply(in)
			r.list = append(r.list, item)
		}
	case kind != '$':
		err = errors.New("what answers there is no Redis server")
	}
	return r, err
}
