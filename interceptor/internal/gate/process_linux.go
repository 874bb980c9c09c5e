package gate

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/voice"
)

// process identifies a process, even if its id is used again.
type process struct {
	pid     int
	started string
}

type processInfo struct {
	process
	parent int
	name   string
}

// readProcess returns the zero value for a process that is gone.
func readProcess(pid int) processInfo {
	st, alive := procstat.Read(pid)
	if !alive {
		return processInfo{}
	}
	return processInfo{process{pid, st.Started}, st.Parent, st.Name}
}

// processOf returns the process that a thread belongs to.
func processOf(thread int) processInfo {
	// This finds only a thread that leads its process, and is far quicker than /proc.
	if unix.Tgkill(thread, thread, 0) == nil {
		return readProcess(thread)
	}
	if pid, err := strconv.Atoi(procstat.Field(thread, "Tgid")); err == nil {
		return readProcess(pid)
	}
	return processInfo{}
}

// peerOf returns the process at the other end of a Unix socket.
func peerOf(conn net.Conn) (p process) {
	if raw, err := conn.(*net.UnixConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				p = readProcess(int(peer.Pid)).process
			}
		})
	}
	return p
}

// tell writes to a process's stderr, if that can be done without waiting. One that hides its
// memory hides its descriptors too, and most likely shares its parent's.
func tell(pid int, message string) {
	if message == "" {
		return
	}
	fd, err := stderrOf(pid)
	if os.IsPermission(err) {
		fd, err = stderrOf(readProcess(pid).parent)
	}
	// A socket can be had only by pidfd_getfd, which Docker's usual profile denies.
	if errors.Is(err, unix.ENXIO) {
		voice.Say(message)
	}
	if err != nil {
		return
	}
	defer unix.Close(fd)
	if n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, 1000); n == 1 {
		_, _ = unix.Write(fd, []byte(message))
	}
}

func stderrOf(pid int) (fd int, err error) {
	if pidfd, err := unix.PidfdOpen(pid, 0); err == nil {
		defer unix.Close(pidfd)
		if fd, err = unix.PidfdGetfd(pidfd, 2, 0); err == nil {
			return fd, nil
		}
	}
	return unix.Open(fmt.Sprintf("/proc/%d/fd/2", pid),
		unix.O_WRONLY|unix.O_APPEND|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
}

// workingDir returns a thread's, or "" if that is not known.
func workingDir(thread int) string {
	dir, _ := os.Readlink("/proc/" + strconv.Itoa(thread) + "/cwd")
	return strings.TrimSuffix(dir, " (deleted)")
}
