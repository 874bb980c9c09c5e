// Package processes tells which processes a session started, lists those that still run, and
// ends them. It reads Linux's /proc, and finds none elsewhere.
package processes

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/pgrep"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/gather/agents"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/realshell"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

// Process is one that is running.
type Process struct {
	PID int `json:"pid"`
	// Command has its secrets masked.
	Command string `json:"command"`
	// Ports are the TCP ports that it listens on.
	Ports []int `json:"ports,omitempty"`
}

// Describe looks at a process that was found.
func Describe(p pgrep.Process) Process {
	return Process{PID: p.PID, Command: audit.Text(commandOf(p.Argv)), Ports: procstat.Ports(p.PID)}
}

// commandOf leaves out an agent's wrapper.
func commandOf(argv []string) string {
	if len(argv) == 1 {
		return argv[0] // It may be a title, which is no word to be quoted.
	}
	for i, text := range argv {
		if inner, isWrapped := agents.Unwrap(text, argv[i+1:]); isWrapped {
			return inner.Command
		}
	}
	return display.Words(argv)
}

// String names the process to a person.
func (p Process) String() string {
	if len(p.Ports) == 0 {
		return fmt.Sprintf("process %d: %s", p.PID, p.Command)
	}
	return fmt.Sprintf("process %d, on %s: %s", p.PID, PortsInWords(p.Ports), p.Command)
}

// PortsInWords gives "port 80" or "ports 80, 443", and "" for none.
func PortsInWords(ports []int) string {
	var numbers []string
	for _, port := range ports {
		numbers = append(numbers, fmt.Sprint(port))
	}
	switch len(ports) {
	case 0:
		return ""
	case 1:
		return "port " + numbers[0]
	}
	return "ports " + strings.Join(numbers, ", ")
}

// CanBeFound reports whether this system says which processes there are.
func CanBeFound() bool { return len(procstat.All()) > 0 }

// Family says how a session's processes are known.
type Family struct {
	// ID is in the environment of all that it starts, and of the monitor that adopts its orphans.
	ID string
	// Joined are the ids that its later runs began with. Their processes have those instead.
	Joined []string
	// Roots are more processes whose descendants are all the session's.
	Roots []int
}

// Started reports whether a process comes from the session. A root does not.
func (s Family) Started(pid int) bool {
	if s.ID == "" || slices.Contains(s.Roots, pid) {
		return false
	}
	lineage := slices.Collect(procstat.Lineage(pid))
	isRoot := func(ancestor int) bool { return slices.Contains(s.Roots, ancestor) }
	isMarked := func(ancestor int) bool {
		id, _ := environ.Lookup(procstat.List(ancestor, "environ"))(caller.SessionIDVar)
		return id == s.ID || slices.Contains(s.Joined, id)
	}
	return slices.ContainsFunc(lineage, isRoot) || slices.ContainsFunc(lineage, isMarked)
}

// IsHermes reports one of hermes-sh's own processes, which may be named as a shell.
func IsHermes(p pgrep.Process) bool {
	return strings.HasPrefix(p.Name, "hermes-sh") || realshell.IsSelf(fmt.Sprintf("/proc/%d/exe", p.PID))
}

// runsHook reports the shell through which an agent calls hermes-sh.
func runsHook(p pgrep.Process) bool {
	return len(p.Argv) > 0 && agents.IsHook(p.Argv[len(p.Argv)-1], realshell.IsSelf)
}

// Running lists the session's processes. It leaves out hermes-sh's own and its hooks, and those that this
// process is run by.
func (s Family) Running() (running []Process) {
	above := slices.Collect(procstat.Lineage(os.Getpid()))
	for _, pid := range procstat.All() {
		if slices.Contains(above, pid) || !s.Started(pid) {
			continue
		}
		if p, isRunning := pgrep.Read(pid); isRunning && !IsHermes(p) && !runsHook(p) {
			running = append(running, Describe(p))
		}
	}
	return running
}

// Sessions returns the ids of those that some process comes from.
func Sessions() map[string]bool {
	ids := map[string]bool{}
	for _, pid := range procstat.All() {
		if id, isMarked := environ.Lookup(procstat.List(pid, "environ"))(caller.SessionIDVar); isMarked {
			ids[id] = true
		}
	}
	return ids
}
