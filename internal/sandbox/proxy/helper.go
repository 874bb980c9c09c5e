package proxy

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
)

// This file is what runs inside the sandbox.

const (
	// helperFlag is followed by the socket, the forwarded ports, and the job's path and arguments.
	helperFlag = "--sandbox-network"
	// dialerFlag starts the process that stays inside, to reach the sandbox's own servers.
	dialerFlag = "--sandbox-dialer"
)

// parcel says what a descriptor that is handed out is for.
type parcel byte

const (
	proxyPort parcel = iota
	forwardedPort
	// allSent, and a server that was not found, come without a descriptor.
	allSent
	ownServer
)

// Helper does the work of a process that the proxy started. It returns only if that has
// failed or is done.
func Helper(argv []string) (handled bool, err error) {
	switch {
	case len(argv) == 2 && argv[1] == dialerFlag:
		return true, serveDials()
	case len(argv) > 5 && argv[1] == helperFlag:
		return true, enter(argv[2], argv[3], argv[4], argv[5:])
	}
	return false, nil
}

func enter(socket, ports, program string, argv []string) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return fmt.Errorf("the sandbox cannot reach its proxy: %w", err)
	}
	address, err := handOut(conn, proxyPort, "0")
	if err != nil {
		return fmt.Errorf("the sandbox cannot open a port for its proxy: %w", err)
	}
	for port := range strings.FieldsFuncSeq(ports, func(r rune) bool { return r == ',' }) {
		// Another job may have it open, or it is privileged. The proxy still leads there.
		_, _ = handOut(conn, forwardedPort, port)
	}
	if err := errors.Join(send(conn, allSent, nil), startDialer(conn)); err != nil {
		return err
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return err
	}
	return fmt.Errorf("%s cannot be run in the sandbox: %w",
		path, syscall.Exec(path, argv, withProxy(os.Environ(), address)))
}

func withProxy(env []string, address string) []string {
	env = environ.Without(env, "NO_PROXY", "no_proxy", "npm_config_*proxy", "NPM_CONFIG_*PROXY")
	schemes := map[string]string{"HTTP_PROXY": "http://", "HTTPS_PROXY": "http://", "ALL_PROXY": "socks5h://"}
	for name, scheme := range schemes {
		env = environ.With(env, name+"="+scheme+address, strings.ToLower(name)+"="+scheme+address)
	}
	return environ.With(env, "NODE_USE_ENV_PROXY=1")
}

func handOut(conn *net.UnixConn, what parcel, port string) (address string, err error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:"+port)
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), errors.Join(send(conn, what, listener.(*net.TCPListener)), listener.Close())
}

// send passes a socket, which may be nil.
func send(conn *net.UnixConn, what parcel, socket syscall.Conn) (err error) {
	if socket == nil {
		_, err = conn.Write([]byte{byte(what)})
		return err
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(fd uintptr) {
		_, _, err = conn.WriteMsgUnix([]byte{byte(what)}, unix.UnixRights(int(fd)), nil)
	})
	return errors.Join(controlErr, err)
}

// receive returns a nil file for a parcel that has none.
func receive(conn *net.UnixConn) (parcel, *os.File, error) {
	what, control := make([]byte, 1), make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := conn.ReadMsgUnix(what, control)
	if messages, _ := unix.ParseSocketControlMessage(control[:max(size, 0)]); len(messages) == 1 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) > 0 {
			return parcel(what[0]), os.NewFile(uintptr(fds[0]), "socket"), err
		}
	}
	return parcel(what[0]), nil, err
}

// startDialer leaves it as no child of the job's, which might wait for all of those.
func startDialer(conn *net.UnixConn) error {
	file, err := conn.File()
	if err != nil {
		return err
	}
	defer file.Close()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", `"$0" "$1" &`, self, dialerFlag)
	cmd.ExtraFiles = []*os.File{file}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Run()
}

// serveDials connects to each port that it is asked for, until the job is over.
func serveDials() error {
	link, err := net.FileConn(os.NewFile(3, "proxy"))
	for port := make([]byte, 2); err == nil; {
		if _, readErr := io.ReadFull(link, port); readErr != nil {
			return nil
		}
		err = sendOwnServer(link.(*net.UnixConn), int(port[0])<<8|int(port[1]))
	}
	return err
}

func sendOwnServer(link *net.UnixConn, port int) error {
	for _, loopback := range []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback} {
		if conn, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: loopback, Port: port}); err == nil {
			return errors.Join(send(link, ownServer, conn), conn.Close())
		}
	}
	return send(link, ownServer, nil)
}
