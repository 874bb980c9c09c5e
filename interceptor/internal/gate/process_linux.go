package gate

import (
	"fmt"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/sys/procstat"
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
	zombie bool
}

// readProcess returns the zero value for a process that is gone.
func readProcess(pid int) processInfo {
	st, alive := procstat.Read(pid)
	if !alive {
		return processInfo{}
	}
	return processInfo{process{pid, st.Started}, st.Parent, st.Name, st.Zombie}
}

// processOf returns the process that a thread belongs to.
func processOf(thread int) processInfo {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(thread) + "/status")
	_, rest, _ := strings.Cut(string(status), "\nTgid:")
	_, _ = fmt.Sscan(rest[:min(len(rest), 16)], &thread)
	return readProcess(thread)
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

// tell writes to a process's stderr, if that can be done without waiting.
func tell(pid int, message string) {
	if message == "" {
		return
	}
	fd, err := unix.PidfdOpen(pid, 0)
	if err == nil {
		defer unix.Close(fd)
		fd, err = unix.PidfdGetfd(fd, 2, 0)
	}
	if err != nil {
		if fd, err = unix.Open(fmt.Sprintf("/proc/%d/fd/2", pid),
			unix.O_WRONLY|unix.O_APPEND|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err != nil {
			return
		}
	}
	defer unix.Close(fd)
	if n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, 1000); n == 1 {
		_, _ = unix.Write(fd, []byte(message))
	}
}

// reapOrphans collects the processes that were left to this one. Its own helpers
// are collected at once by whoever started them, so a zombie that lingers is not one.
func reapOrphans(root int) {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	for range ended {
		var zombies []int
		tasks, _ := os.ReadDir("/proc/self/task")
		for _, task := range tasks {
			children, _ := os.ReadFile("/proc/self/task/" + task.Name() + "/children")
			for field := range strings.FieldsSeq(string(children)) {
				if pid, _ := strconv.Atoi(field); pid != root && readProcess(pid).zombie {
					zombies = append(zombies, pid)
				}
			}
		}
		time.Sleep(time.Second)
		for _, pid := range zombies {
			_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
		}
	}
}
