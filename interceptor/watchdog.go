package interceptor

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/wild"
)

// watchdog notices when a person is typing at a shell that has no hook, such as
// one that su opened. Telling one shell from another needs /proc.
type watchdog struct {
	hooked, excuseNext atomic.Bool

	mu      sync.Mutex
	started time.Time
	// seen holds the programs that are ours or were warned about.
	seen map[string]bool
}

// incarnation changes when a process executes a program, even the same one.
func incarnation(pid int) string {
	vector, _ := os.ReadFile(fmt.Sprintf("/proc/%d/auxv", pid))
	return string(vector)
}

func (w *watchdog) began(pid int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.started, w.seen = time.Now(), map[string]bool{incarnation(pid): true}
}

func notGoverned(shell string) string {
	return "what you type in this " + shell + " is not governed: hermes-sh has no hook in it"
}

// check returns a warning about the terminal's foreground process, once.
func (w *watchdog) check(pid int) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.seen == nil {
		return ""
	}
	id := cmp.Or(incarnation(pid), fmt.Sprint(pid))
	if w.seen[id] {
		if time.Since(w.started) > 10*time.Second && !w.hooked.Swap(true) {
			return notGoverned("shell")
		}
		return ""
	}
	cmdline, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	argv := strings.Split(strings.TrimSuffix(string(cmdline), "\x00"), "\x00")
	name := kindOf(strings.TrimPrefix(argv[0], "-"))
	isShell := wild.Any(shellNames+" csh tcsh nu", name) && shellargs.Parse(name, argv[1:]).Source == shellargs.Stdin
	if !isShell || isSelf(fmt.Sprintf("/proc/%d/exe", pid)) {
		return ""
	}
	if w.seen[id] = true; w.excuseNext.Swap(false) {
		return ""
	}
	return notGoverned(name)
}
