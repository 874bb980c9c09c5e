package processes_test

import (
	"bufio"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/gather/processes"
)

// start runs a script in a session, and returns once that has printed a line.
func start(t *testing.T, session, script string) (pid int) {
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Env = []string{caller.SessionIDVar + "=" + session}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return cmd.Process.Pid
}

func pidsOf(list []processes.Process) (pids []int) {
	for _, p := range list {
		pids = append(pids, p.PID)
	}
	slices.Sort(pids)
	return pids
}

func TestOnlyASessionsOwnProcessesAreEnded(t *testing.T) {
	own, other := processes.Family{ID: t.TempDir()}, processes.Family{ID: t.TempDir()}
	want := []int{start(t, own.ID, "echo; read x"), start(t, own.ID, "trap '' TERM; echo; read x")}
	slices.Sort(want)
	stranger := start(t, other.ID, "echo; read x")

	ended, err := own.Stop(10 * time.Millisecond)
	if err != nil || !slices.Equal(pidsOf(ended), want) {
		t.Errorf("ended %v, want %v (%v)", ended, want, err)
	}
	if left := other.Running(); !slices.Equal(pidsOf(left), []int{stranger}) {
		t.Errorf("the other session has %v left", left)
	}
}

func TestAnAgentsWrapperAndItsHookAreLeftOut(t *testing.T) {
	session := processes.Family{ID: t.TempDir()}
	start(t, session.ID, "eval 'echo; read x' && pwd -P >| /dev/null")

	// This stands in for hermes-sh, which is known by its name.
	program := t.TempDir() + "/hermes-sh"
	if err := os.WriteFile(program, []byte("#!/bin/sh\necho; read x\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	start(t, session.ID, program+" hook claude-code || exit 2")

	if running := session.Running(); len(running) != 1 || running[0].Command != "echo; read x" {
		t.Errorf("these run: %v", running)
	}
}
