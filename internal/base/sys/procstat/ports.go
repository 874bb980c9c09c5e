package procstat

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// listening is the state of a TCP socket that takes connections.
const listening = "0A"

// listener is a TCP socket that takes connections.
type listener struct {
	port        int
	user, inode string
}

// Ports returns the TCP ports that a process listens on, in order. It is empty if the
// process's descriptors cannot be read.
func Ports(pid int) (ports []int) {
	sockets, _ := socketsOf(pid)
	if len(sockets) == 0 {
		return nil
	}
	for _, l := range listenersBeside(pid) {
		if sockets[l.inode] {
			ports = append(ports, l.port)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// MayListenOn reports whether a process listens on a TCP port. Another user's descriptors cannot be
// read: then it reports whether the process's user listens there.
func MayListenOn(pid, port int) bool {
	sockets, isHidden := socketsOf(pid)
	user, _, _ := strings.Cut(Field(pid, "Uid"), "\t")
	return slices.ContainsFunc(listenersBeside(pid), func(l listener) bool {
		return l.port == port && (sockets[l.inode] || isHidden && l.user == user)
	})
}

// socketsOf returns the inodes of a process's sockets, and whether it is forbidden to look.
func socketsOf(pid int) (inodes map[string]bool, isHidden bool) {
	dir := fmt.Sprint("/proc/", pid, "/fd/")
	descriptors, err := os.ReadDir(dir)
	inodes, isHidden = map[string]bool{}, os.IsPermission(err)
	for _, fd := range descriptors {
		target, err := os.Readlink(dir + fd.Name()) // It may just have been closed.
		isHidden = isHidden || os.IsPermission(err)
		if inode, isSocket := strings.CutPrefix(target, "socket:["); isSocket {
			inodes[strings.TrimSuffix(inode, "]")] = true
		}
	}
	return inodes, isHidden
}

// listenersBeside returns all the listeners in the network that a process is in.
func listenersBeside(pid int) (all []listener) {
	if all, isKnown := quickListeners(pid); isKnown {
		return all
	}
	for _, table := range []string{"tcp", "tcp6"} {
		rows, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/net/", table)) // A kernel may lack IPv6.
		for row := range strings.Lines(string(rows)) {
			// The columns are a number, the local and the remote address,
			// the state, three more, the user, one more, and the inode.
			columns := strings.Fields(row)
			if len(columns) < 10 || columns[3] != listening {
				continue
			}
			_, inHex, _ := strings.Cut(columns[1], ":")
			if port, err := strconv.ParseUint(inHex, 16, 16); err == nil {
				all = append(all, listener{port: int(port), user: columns[7], inode: columns[9]})
			}
		}
	}
	return all
}
