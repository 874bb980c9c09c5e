// Package procstat reads what Linux's /proc says of a process.
package procstat

import (
	"iter"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Stat is part of /proc/PID/stat.
type Stat struct {
	Name                      string
	Zombie, Stopped, Sleeping bool
	Parent, Group, Session    int
	// Started tells a process from a later one with the same id.
	Started string
	// HasTerminal says that it has a controlling one.
	HasTerminal bool
	// ArgStart and EnvStart are the addresses of the arguments and the environment that it
	// was started with.
	ArgStart, EnvStart int64
	// Status is how a zombie ended, as wait would say.
	Status syscall.WaitStatus
}

// Read reports false for a process that is gone.
func Read(pid int) (Stat, bool) {
	// The gate reads this for every exec, and package os would make thrice the system calls.
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return Stat{}, false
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

// List returns a list that /proc keeps for a process, such as "environ" or "cmdline". It
// is empty if that cannot be read.
func List(pid int, name string) []string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

// Field returns a field of /proc/PID/status, or "".
func Field(pid int, name string) string {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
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

// Lineage yields a process and then its ancestors, short of the first process of all.
func Lineage(pid int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for next := pid; next > 1 && yield(next); {
			stat, _ := Read(next) // One that has gone has no parent.
			next = stat.Parent
		}
	}
}

// WorkingFolder describes a process's. It reports false if that cannot be looked at.
func WorkingFolder(pid int) (os.FileInfo, bool) {
	info, err := os.Stat("/proc/" + strconv.Itoa(pid) + "/cwd")
	return info, err == nil
}
