package seccomp

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"
)

// Destination is what a socket is about to be connected to. The zero value is nothing of interest.
type Destination struct {
	// IP is set for TCP, and Socket for a Unix socket. That of an abstract one starts with @.
	IP     netip.AddrPort
	Socket string
}

// Destination reads a call that is a Connect. A datagram socket has none, since connecting one sends nothing.
func (c *Call) Destination() (Destination, error) {
	socket, pointer, length, err := c.connectArguments()
	if err != nil {
		return Destination{}, err
	}
	address := make([]byte, min(length&0xffff, unix.SizeofSockaddrAny))
	if len(address) < 4 {
		return Destination{}, nil
	}
	if err := readInto(address, int(c.Thread), pointer); err != nil {
		return Destination{}, err
	}
	var ip netip.Addr
	switch family := binary.NativeEndian.Uint16(address); {
	case family == unix.AF_UNIX && address[2] == 0:
		return Destination{Socket: "@" + unix.ByteSliceToString(address[3:])}, nil
	case family == unix.AF_UNIX:
		return Destination{Socket: unix.ByteSliceToString(address[2:])}, nil
	case family == unix.AF_INET && len(address) >= 8:
		ip = netip.AddrFrom4([4]byte(address[4:]))
	case family == unix.AF_INET6 && len(address) >= 24:
		ip = netip.AddrFrom16([16]byte(address[8:])).Unmap()
	default:
		return Destination{}, nil
	}
	var protocol [32]byte
	// One whose protocol cannot be told counts as a stream.
	n, _ := unix.Getxattr(fmt.Sprintf("/proc/%d/fd/%d", c.Thread, socket), "system.sockprotoname", protocol[:])
	if n > 0 && !bytes.Contains(protocol[:n], []byte("TCP")) {
		return Destination{}, nil
	}
	return Destination{IP: netip.AddrPortFrom(ip, binary.BigEndian.Uint16(address[2:]))}, nil
}

// Descriptor returns the socket of a call to connect.
func (c *Call) Descriptor() int {
	socket, _, _, _ := c.connectArguments() // Destination has read them.
	return socket
}

func (c *Call) connectArguments() (socket int, address, length uint64, err error) {
	if kind, _ := c.kind(); !slices.Contains(kind.args, socketJob) {
		return int(int32(c.args[0])), c.args[1], c.args[2], nil
	}
	var packed [12]byte
	err = readInto(packed[:], int(c.Thread), c.args[1]&math.MaxUint32)
	word := func(i int) uint32 { return binary.NativeEndian.Uint32(packed[4*i:]) }
	return int(int32(word(0))), uint64(word(1)), uint64(word(2)), err
}
