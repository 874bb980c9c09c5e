package e2e

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
)

// bystander starts a process that is no session's, in a group of its own.
func (w *world) bystander() (pid int) {
	cmd := exec.Command("sleep", "987")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	w.must(cmd.Start())
	w.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd.Process.Pid
}

func isRunning(pid int) bool {
	stat, exists := procstat.Read(pid)
	return exists && !stat.Zombie
}

func (w *world) pidIn(file string) int {
	w.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(w.read(file)))
	w.must(err)
	return pid
}

func TestASignalToAnotherProcessAsksWhoeverSendsIt(t *testing.T) {
	w := journalWorld(t)
	w.need("/bin/kill")
	pid := w.bystander()
	w.write("pid", fmt.Sprint(pid))
	for _, line := range []string{
		fmt.Sprint("kill ", pid), fmt.Sprint("kill -HUP -- -", pid), "kill $(sed s/x// pid | expr $(tee) + 0)", "expr $(cat pid) + 0 | xargs /bin/kill -9",
		w.python(fmt.Sprintf("os.kill(%d, 15)", pid)), w.python(fmt.Sprintf("os.killpg(%d, 9)", pid)),
		w.python(fmt.Sprintf("import signal\nsignal.pidfd_send_signal(os.pidfd_open(%d), 15)", pid)),
	} {
		w.night(line).has("1 asked (1 denied)", "proc.kill-other", fmt.Sprintf("process %d: sleep 987", pid))
		if !isRunning(pid) {
			t.Fatalf("`%s` ended it", line)
		}
	}
	w.night(fmt.Sprintf("kill -0 %d && kill -CONT %[1]d && echo there", pid)).is(0, "there")
}

func TestAnApprovedSignalIsAskedAboutOnce(t *testing.T) {
	w := journalWorld(t)
	for _, form := range []string{"kill %d", "/usr/bin/python3 -c 'import os; os.kill(%d, 15)'"} {
		pid := w.bystander()
		line := fmt.Sprintf(form, pid)
		w.hermes("approvals", "approve", w.night(line).after("approvals approve ")).is(0)
		w.night(line).has("(0 denied)")
		w.eventually("it ends", func() bool { return !isRunning(pid) })
	}
}

func TestAKillByNumberIsJudgedAtAHook(t *testing.T) {
	w := parallelWorld(t)
	pid := w.bystander()
	// The test itself would count as the agent, and its bystander as that agent's.
	const agent = "hermes-sh hook claude-code; exit"
	payload := `{"cwd":%q,"tool_name":"Bash","tool_input":{"command":"kill %d"}}`
	w.feed(fmt.Sprintf(payload, w.dir, pid), "sh", "-c", agent).is(2, fmt.Sprintf("process %d: sleep 987", pid))
	// No process can have this number.
	w.feed(fmt.Sprintf(payload, w.dir, 1<<23), "sh", "-c", agent).is(0)
}

func TestAPatternNeverEndsTheShellThatHoldsIt(t *testing.T) {
	w := journalWorld(t)
	w.need("pkill", "pgrep")
	w.env = append(w.env, "CLAUDECODE=1")
	for i, form := range []string{"pkill -f 'sleep %d'", "kill $(pgrep -f 'sleep %d') 2>/dev/null"} {
		mark := 98765400 + 10*freePort(t) + i
		w.hermes("-c", fmt.Sprintf("sleep %d >/dev/null 2>&1 & echo $! > pid", mark)).is(0)
		w.eventually("it sleeps", func() bool { return procstat.Arguments(w.pidIn("pid"), "")[0] == "sleep" })
		w.hermes("-c", fmt.Sprintf(form+"; echo alive", mark)).is(0, "alive")
		w.eventually("it ends", func() bool { return !isRunning(w.pidIn("pid")) })
		// Nor is hermes-sh itself found by its command's text.
		w.hermes("-c", fmt.Sprintf("pgrep -f 'sleep %d'", mark)).is(1)
	}
}

func TestWhatANightLeftRunningIsListedAndStopped(t *testing.T) {
	w := journalWorld(t)
	port, other := freePort(t), w.bystander()
	w.night(
		fmt.Sprintf("setsid env -i /usr/bin/python3 -m http.server -b 127.0.0.1 %d >/dev/null 2>&1 & echo $! > server", port),
		`setsid sh -c 'trap "" TERM; echo $$ > stubborn; while :; do sleep 1; done' >/dev/null 2>&1 &`,
	).is(0, "to end what still runs: hermes-sh sessions stop")
	w.Cleanup(func() { w.hermes("sessions", "stop") })
	w.eventually("the port is listed", func() bool {
		return w.exists("stubborn") && strings.Contains(w.hermes("review", "--json").stdout, fmt.Sprintf(`"ports":[%d]`, port))
	})
	w.hermes("review").is(0, "still running", fmt.Sprintf("process %d", w.pidIn("server")), fmt.Sprintf("(port %d)", port)).lacks("sleep 987")
	w.hermes("sessions", "stop").is(0, fmt.Sprintf("ended process %d, on port %d", w.pidIn("server"), port))
	if isRunning(w.pidIn("server")) || isRunning(w.pidIn("stubborn")) || !isRunning(other) {
		t.Error("it did not end just the session's processes")
	}
	w.hermes("sessions", "stop").is(0, "no process of session")
}

func TestNothingIsSaidOfAProcessThatIsKilledInMidCall(t *testing.T) {
	w := journalWorld(t)
	line := w.python(`import random, time
random.seed(1)
for round in range(1000):
    child = os.fork()
    if child == 0 and round % 2:
        os.execv("/bin/sleep", ["sleep", "9"] + ["0"] * 50)
    while child == 0:
        open("brief", "w").close()
        os.unlink("brief")
    moment = time.perf_counter() + random.random() / 2000
    while time.perf_counter() < moment: pass
    os.kill(child, 9)
    os.waitpid(child, 0)`)
	w.night(line).is(0, "0 blocked, 0 asked").lacks("denied:")
	if gaps := w.review().NotCovered; len(gaps) > 0 {
		t.Errorf("the review has gaps: %q", gaps)
	}
}
