package interceptor

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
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

// awaitFileClock waits until every new file is stamped later than t. Files are
// stamped by a clock that runs up to a tick behind, and allowing for that in
// the comparison instead would take an older file for a new one.
func awaitFileClock(t time.Time) {
	var now unix.Timespec
	for tries := 0; tries < 50 && unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) == nil && now.Nano() <= t.UnixNano(); tries++ {
		time.Sleep(250 * time.Microsecond)
	}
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
		if fd, err = unix.Open(fmt.Sprintf("/proc/%d/fd/2", pid), unix.O_WRONLY|unix.O_APPEND|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err != nil {
			return
		}
	}
	defer unix.Close(fd)
	if n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, 1000); n == 1 {
		_, _ = unix.Write(fd, []byte(message))
	}
}

// fileTimes returns when a file was made, which is zero where the file system
// does not say, and when it last changed.
func fileTimes(path string) (made, changed time.Time) {
	var st unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_CTIME, &st) != nil {
		return time.Now(), time.Now()
	}
	if st.Mask&unix.STATX_BTIME != 0 {
		made = time.Unix(st.Btime.Sec, int64(st.Btime.Nsec))
	}
	return made, time.Unix(st.Ctime.Sec, int64(st.Ctime.Nsec))
}
