package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// newFarProject has commands run in a project that only the far machine has.
func newFarProject(w *world, settings string) farMachine {
	m := newFarMachine(w)
	w.write("../../far/site/go.mod", "module site\n")
	w.write("../../far/site/data/file", "far away")
	w.config("approvals: {mode: manual, deny: [touch forbidden]}\nsh: {terminal: {backend: ssh, ssh_host: box, cwd: ~/site, " + settings + "}}")
	return m
}

func (m farMachine) dataIs(there bool) {
	m.Helper()
	if got := m.read("../../far/site/data/file") == "far away"; got != there {
		m.Fatalf("the far data is there: %v, want %v", got, there)
	}
}

func TestADeleteIsAskedAboutHereAndUndoneThere(t *testing.T) {
	m := newFarProject(parallelWorld(t), "env_passthrough: [PASSED]")
	m.env = append(m.env, "PASSED=passed", "OTHER=withheld")
	m.write("../../far/.hermes/config.yaml", "approvals: {mode: off}\n")
	m.hermes("-c", "pwd; env").is(0, m.farHome+"/site\n", "PASSED=passed").lacks("withheld")
	m.hermes("-c", "touch forbidden").is(126, "hermes-sh: blocked")
	m.hermes("-c", "rm -rf data").is(126, "hermes-sh: denied")
	m.hermes("check", "rm -rf data").is(3, m.farHome+"/site/data")
	m.hermes("check", "rm -rf ~").is(4)
	m.dataIs(true)

	s := m.open("hermes-sh", "-c", "rm -rf data")
	s.expect("box", "1 file")
	s.answer("o").exits(0)
	m.dataIs(false)
	m.hermes("log").is(0, "rm -rf data")
	m.hermes("undo", "--yes").is(0)
	m.dataIs(true)
	id := m.hermes("--mode", "smart", "-c", "rm -rf data").is(0).after("hermes-sh --backend ssh undo")
	m.hermes("--backend", "ssh", "undo", "--yes", id).is(0)
	m.dataIs(true)
	session := m.feed("", slices.Insert(m.agent("bash|-c|rm data/file"), 2, "--commands-only")...).is(0).after("review")
	m.dataIs(false)
	m.hermes("review", session).is(0, "data/file")
	m.hermes("undo", "--session", session, "--yes").is(0)
	m.dataIs(true)
	if logins := m.server.all(); strings.Count(logins, "Accepted publickey") != 1 {
		t.Errorf("the connection was not shared:\n%s", logins)
	}
}

func TestAGrantIsForOneMachine(t *testing.T) {
	m := newFarProject(parallelWorld(t), "")
	m.write("../../far/site/victim/file", "x")
	s := m.open("hermes-sh", "-c", "rm -rf victim")
	s.answer("a").exits(0)
	m.write("../../far/site/victim/file", "x")
	m.hermes("-c", "rm -rf victim").is(0)
	m.hermes("--backend", "local", "-c", "rm -rf victim").is(126, "hermes-sh: denied")
}

func TestAConnectionThatIsCutInMidCommand(t *testing.T) {
	for _, isBlind := range []bool{false, true} {
		t.Run(fmt.Sprint("blind=", isBlind), func(t *testing.T) {
			m := newFarProject(parallelWorld(t), "")
			if isBlind {
				m.beAnotherPlatform()
			}
			seconds := fmt.Sprint(100_000 + rand.IntN(900_000))
			s := m.open("hermes-sh", "-c", "echo ran >>count; sleep "+seconds)
			m.eventually("it starts", func() bool { return sleeping(seconds) })
			m.cutConnections()
			s.expect("the connection to box was lost", "may have run")
			s.exits(126)
			m.eventually("it dies there", func() bool { return !sleeping(seconds) })
			if r := m.hermes("-c", "cat count").is(0); r.stdout != "ran\n" {
				t.Errorf("it ran as %q", r.stdout)
			}
		})
	}
}

func (m farMachine) beAnotherPlatform() {
	m.write("../../far/bin/uname", "#!/bin/sh\necho SunOS sparc\n")
}

func TestAMachineWhereHermesShCannotRun(t *testing.T) {
	m := newFarProject(parallelWorld(t), "")
	m.beAnotherPlatform()
	m.feed("in", "hermes-sh", "-c", "cat data/file -\necho 'it'\\''s' >&2; exit 255").is(255, "far awayin", "it's", "SunOS sparc", "nothing is saved")
	m.hermes("--mode", "smart", "-c", "rm -rf victim data").is(126, "hermes-sh: denied")
	m.hermes("check", "rm -rf /").is(4)
	m.hermes("--yolo", "-c", "rm -rf victim data").is(0).lacks("saved first")
	m.dataIs(false)
	m.victimIs(true)
	m.hermes("undo", "--yes").is(1, "nothing was saved on box")
}

func TestTheFarMachinesOwnHermesShIsUsed(t *testing.T) {
	m := newFarProject(parallelWorld(t), "")
	m.bare("ln -s " + binary + " ../../far/bin/; cat ~/.ssh/config | sed 's/^Host box/Host inner\\nProxyJump box/' >>~/.ssh/more; cat ~/.ssh/more >>~/.ssh/config")
	m.config("sh: {terminal: {backend: ssh}}")
	m.hermes("-c", "pwd").is(126, "terminal.ssh_host")
	m.write("../.hermes/.env", "TERMINAL_SSH_HOST=inner\n")
	m.hermes("-c", "pwd").is(0, m.farHome+"\n")
	if m.exists("../../far/.cache/hermes-sh") {
		t.Error("it was copied all the same")
	}
}
