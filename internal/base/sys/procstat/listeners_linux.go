package procstat

import (
	"encoding/binary"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// quickListeners asks the kernel for just the listeners, which is far quicker than reading its table of all
// sockets. It is false for a process in another network than this one's, and where the kernel does not answer.
func quickListeners(pid int) (all []listener, isKnown bool) {
	own, _ := os.Stat("/proc/self/net/tcp") // Each network has its own such file. Without either, the table is read.
	theirs, _ := os.Stat(fmt.Sprint("/proc/", pid, "/net/tcp"))
	if own == nil || theirs == nil || own.Sys().(*syscall.Stat_t).Ino != theirs.Sys().(*syscall.Stat_t).Ino {
		return nil, false
	}
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, false
	}
	defer unix.Close(socket)
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		found, isWhole := askForListeners(socket, family)
		if all = append(all, found...); !isWhole {
			return nil, false
		}
	}
	return all, true
}

// The sizes of the kernel's inet_diag_req_v2 and inet_diag_msg, and where the latter has what is needed.
const (
	requestSize, replySize  = 56, 72
	portAt, userAt, inodeAt = 4, 64, 68
)

func askForListeners(socket int, family byte) (all []listener, isWhole bool) {
	request := make([]byte, unix.SizeofNlMsghdr+requestSize)
	binary.NativeEndian.PutUint32(request, uint32(len(request)))
	binary.NativeEndian.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	body := request[unix.SizeofNlMsghdr:]
	body[0], body[1] = family, unix.IPPROTO_TCP
	binary.NativeEndian.PutUint32(body[4:], 1<<unix.BPF_TCP_LISTEN)
	if _, err := unix.Write(socket, request); err != nil {
		return nil, false
	}
	for buffer := make([]byte, 32<<10); ; {
		n, readErr := unix.Read(socket, buffer)
		replies, parseErr := syscall.ParseNetlinkMessage(buffer[:max(n, 0)])
		if readErr != nil || parseErr != nil || len(replies) == 0 {
			return nil, false
		}
		for _, reply := range replies {
			if reply.Header.Type != unix.SOCK_DIAG_BY_FAMILY || len(reply.Data) < replySize {
				isDone := reply.Header.Type == unix.NLMSG_DONE && len(reply.Data) >= 4
				return all, isDone && binary.NativeEndian.Uint32(reply.Data) == 0
			}
			number := func(at int) string { return strconv.Itoa(int(binary.NativeEndian.Uint32(reply.Data[at:]))) }
			all = append(all, listener{
				int(binary.BigEndian.Uint16(reply.Data[portAt:])), number(userAt), number(inodeAt),
			})
		}
	}
}
