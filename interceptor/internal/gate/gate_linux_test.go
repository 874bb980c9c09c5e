package gate

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/judgement"
)

// The gate starts this program again as its helper.
func TestMain(m *testing.M) {
	if status, handled := Helper(os.Args); handled {
		os.Exit(status)
	}
	os.Exit(m.Run())
}

// filtered runs a line of sh behind a gate, and returns what it printed.
func filtered(t *testing.T, o Options, line string) string {
	output := t.TempDir() + "/output"
	child := launch.NewChild(nil)
	cmd := exec.Command("/bin/sh", "-c", "exec >&0 2>&0; "+line)
	file, err := os.Create(output)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	cmd.Stdin = file
	gate, err := Start(child, cmd, o)
	if err != nil {
		t.Fatal(err)
	}
	child.Wait(launch.Unchanged)
	if gate == nil {
		testenv.Missing(t, "seccomp")
	} else {
		gate.stop()
	}
	printed, err := os.ReadFile(output)
	if err != nil {
		t.Fatal(err)
	}
	return string(printed)
}

func TestAFaultInTheGateRefusesOnlyThatCall(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	faulty := Options{Guard: guard.New(cmdline.Flags{}, nil), RootPasses: true, Running: func() *judgement.Line { panic("a fault") }}
	got := filtered(t, faulty, "/bin/true; true > $HOME/never-made; /bin/true; echo status $?")
	if strings.Count(got, "hermes-sh: blocked: internal error") != 3 || !strings.Contains(got, "status 126") {
		t.Error(got)
	}
}

func TestWhatALineMayDeleteUnasked(t *testing.T) {
	dir := t.TempDir()
	mkdir := func(name string) {
		if err := os.MkdirAll(dir+"/"+name, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	mkdir("old")
	mkdir("moved")
	if made, _ := fileTimes(dir); made.IsZero() {
		t.Skip("this file system does not say when a file was made")
	}
	line := &judgement.Line{Began: time.Now()}
	var clock fileClock
	clock.noteStart(line.Began)
	clock.await(func() {})
	mkdir("new/deep")
	mkdir("holder")
	if err := os.Rename(dir+"/moved", dir+"/holder/moved"); err != nil {
		t.Fatal(err)
	}
	req := judgement.Request{Situation: judgement.Situation{At: project.Place{Project: dir}}, Within: line}
	for name, want := range map[string]bool{"old": false, "new": true, "holder": false} {
		if got := new(Gate).isOwn(dir+"/"+name, req); got != want {
			t.Errorf("%s is the line's own: %v", name, got)
		}
	}
}
