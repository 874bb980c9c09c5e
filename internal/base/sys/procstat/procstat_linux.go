package procstat

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Read reports false for a process that is gone.
func Read(pid int) (Stat, bool) {
	// The gate reads this for every exec, and package os would make thrice the system calls.
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return readWithoutProc(pid)
	}
	var data [2048]byte
	n, _ := syscall.Read(fd, data[:]) // It fails if the process has gone meanwhile.
	_ = syscall.Close(fd)
	text := string(data[:max(n, 0)])
	open, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
	f := strings.Fields(text[end+1:])
	if open < 0 || end < open || len(f) < 50 {
		return Stat{}, false
	}
	parent, _ := strconv.Atoi(f[1])
	group, _ := strconv.Atoi(f[2])
	session, _ := strconv.Atoi(f[3])
	status, _ := strconv.Atoi(f[49])
	envStart, _ := strconv.ParseInt(f[47], 10, 64)
	argStart, _ := strconv.ParseInt(f[45], 10, 64)
	return Stat{
		ArgStart:    argStart,
		EnvStart:    envStart,
		HasTerminal: f[4] != "0",
		Name:        text[open+1 : end],
		Zombie:      f[0] == "Z",
		Stopped:     f[0] == "T" || f[0] == "t",
		Sleeping:    f[0] == "S",
		Parent:      parent,
		Group:       group,
		Session:     session,
		Started:     f[19],
		Status:      syscall.WaitStatus(status),
	}, true
}

var hasProc = sync.OnceValue(func() bool { return syscall.Access("/proc/self", 0) == nil })

// readWithoutProc asks a descriptor of the process, which tells its parent from Linux 6.13 on.
func readWithoutProc(pid int) (Stat, bool) {
	if hasProc() {
		return Stat{}, false
	}
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return Stat{}, false
	}
	defer unix.Close(fd)
	var info unix.PidfdInfo
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.PIDFD_GET_INFO, uintptr(unsafe.Pointer(&info)))
	// No two processes ever have descriptors with the same inode.
	var st unix.Stat_t
	if errno != 0 || unix.Fstat(fd, &st) != nil {
		return Stat{}, false
	}
	return Stat{Parent: int(info.Ppid), Started: strconv.FormatUint(st.Ino, 10)}, true
}

// SharesInput reports whether a process has the very standard input that this one has.
func SharesInput(pid int) bool {
	const compareFiles = 0
	order, _, errno := unix.Syscall6(unix.SYS_KCMP, uintptr(os.Getpid()), uintptr(pid), compareFiles, 0, 0, 0)
	return errno == 0 && order == 0
}

// List returns a list that /proc keeps for a process, such as "environ" or "cmdline". It
// is empty if that cannot be read.
func List(pid int, name string) []string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

// All returns the id of every process. It is empty where there is no /proc.
func All() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// clockSinceBoot goes on while the machine sleeps.
const clockSinceBoot = unix.CLOCK_BOOTTIME
