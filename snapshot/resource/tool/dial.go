package tool

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strconv"
	"syscall"
)

// Dial connects to the server itself. The host of a socket must be its very path.
func (c *Client) Dial(ctx context.Context) (net.Conn, error) {
	if err := c.findNamedContainer(ctx); err != nil {
		return nil, err
	}
	network, address := "tcp", net.JoinHostPort(c.Host, strconv.Itoa(c.Port))
	switch {
	case c.Container != "" && c.inside.SharesNetwork:
		address = net.JoinHostPort("127.0.0.1", strconv.Itoa(c.Port))
	case c.Container != "":
		return c.dialInside()
	case c.IsSocket():
		network, address = "unix", c.Host
	}
	conn, err := (&net.Dialer{Timeout: Patience}).DialContext(ctx, network, address)
	return conn, c.Explain(err)
}

// relay joins its input and its output to the port in its first argument. Images have either bash or nc.
const relay = `command -v bash >/dev/null || exec nc 127.0.0.1 "$1"
exec bash -c 'exec 4<>/dev/tcp/127.0.0.1/$0 5<&0 || exit
cat <&5 >&4 & cat <&4 & wait -n; kill $(jobs -p) 2>/dev/null' "$1"`

// dialInside connects from within the server's container. That needs no published port, and the server lets in
// whom it lets in there.
func (c *Client) dialInside() (net.Conn, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	near, far := os.NewFile(uintptr(pair[0]), "near"), os.NewFile(uintptr(pair[1]), "far")
	defer near.Close()
	conn, err := net.FileConn(near)
	if err != nil {
		return nil, errors.Join(err, far.Close())
	}
	relayed := &relayedConn{Conn: conn, ended: make(chan error, 1)}
	call := Call{
		Names:  []string{"sh"},
		Args:   []string{"-c", relay, "sh", strconv.Itoa(c.Port)},
		Stdin:  far,
		Stdout: far,
	}
	inside := c.inside
	// The container may be another one by the next time.
	c.inside = nil
	go func() {
		relayed.ended <- Run(context.Background(), inside, call)
		far.Close()
	}()
	return relayed, nil
}

// relayedConn ends with the words of its relay, if that has failed.
type relayedConn struct {
	net.Conn
	ended chan error
}

func (r *relayedConn) Read(data []byte) (int, error) {
	n, err := r.Conn.Read(data)
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		select {
		case failure := <-r.ended:
			if failure != nil {
				return n, failure
			}
		default:
		}
	}
	return n, err
}
