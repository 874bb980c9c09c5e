// Package procstat reads what Linux's /proc says of a process.
package procstat

import (
	"os"
	"strconv"
	"strings"
)

// Stat is part of /proc/PID/stat.
type Stat struct {
	Name            string
	Zombie          bool
	Parent, Session int
	// Started tells a process from a later one with the same id.
	Started string
}

// Read reports false for a process that is gone.
func Read(pid int) (Stat, bool) {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	text := string(data)
	open, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
	f := strings.Fields(text[end+1:])
	if open < 0 || end < open || len(f) < 20 {
		return Stat{}, false
	}
	parent, _ := strconv.Atoi(f[1])
	session, _ := strconv.Atoi(f[3])
	return Stat{Name: text[open+1 : end], Zombie: f[0] == "Z", Parent: parent, Session: session, Started: f[19]}, true
}
