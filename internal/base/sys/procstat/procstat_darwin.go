package procstat

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// The states of a process.
const (
	stateStopped = 4
	stateZombie  = 5
)

// Read reports false for a process that is gone.
func Read(pid int) (Stat, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Stat{}, false
	}
	return Stat{
		Name:        unix.ByteSliceToString(info.Proc.P_comm[:]),
		Zombie:      info.Proc.P_stat == stateZombie,
		Stopped:     info.Proc.P_stat == stateStopped,
		Parent:      int(info.Eproc.Ppid),
		Group:       int(info.Eproc.Pgid),
		HasTerminal: info.Eproc.Tdev != -1,
		Started:     fmt.Sprint(info.Proc.P_starttime.Nano()),
	}, true
}

// SharesInput is not needed on this system, which tells each process's arguments.
func SharesInput(int) bool { return false }

// List returns a process's "cmdline" or its "environ". It is empty if that cannot be read.
func List(pid int, name string) []string {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	arguments, environment := splitArguments(data)
	return map[string][]string{"cmdline": arguments, "environ": environment}[name]
}

// All returns the id of every process.
func All() (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, info := range all {
		pids = append(pids, int(info.Proc.P_pid))
	}
	return pids
}

// clockSinceBoot goes on while the machine sleeps.
const clockSinceBoot = unix.CLOCK_MONOTONIC
