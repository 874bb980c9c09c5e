// Package procstat is the one place that asks the system about processes. Parents and start times are known
// everywhere. The rest comes from /proc on Linux, and some of it from sysctl on macOS.
package procstat

import (
	"iter"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Stat describes a process. What the system does not tell is zero.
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

// Field returns a field of /proc/PID/status, or "".
func Field(pid int, name string) string {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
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

// Descendants returns those of a process, each before its children.
func Descendants(pid int) (all []int) {
	children := map[int][]int{}
	for _, one := range All() {
		if stat, exists := Read(one); exists && !stat.Zombie {
			children[stat.Parent] = append(children[stat.Parent], one)
		}
	}
	all = children[pid]
	for i := 0; i < len(all); i++ {
		all = append(all, children[all[i]]...)
	}
	return all
}

// Booted returns when the machine started, or the zero time if that cannot be told.
func Booted() time.Time {
	var up unix.Timespec
	if unix.ClockGettime(clockSinceBoot, &up) != nil {
		return time.Time{}
	}
	return time.Now().Add(-time.Duration(up.Nano()))
}
