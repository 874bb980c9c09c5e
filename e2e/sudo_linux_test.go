package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// This lets the account nobody use sudo for a moment, so it runs only in CI.
func TestSudoWorksBehindTheGate(t *testing.T) {
	if !testenv.InCI() || os.Geteuid() != 0 {
		t.Skip("it changes the system's sudoers, so it needs CI and root")
	}
	w := newWorld(t)
	w.need("sudo", "/usr/bin/python3")
	const rule = "/etc/sudoers.d/hermes-sh-test"
	w.must(os.WriteFile(rule, []byte("Defaults:nobody env_keep += MARK, closefrom_override, !use_pty\nnobody ALL=(ALL) NOPASSWD: ALL\n"), 0o440))
	defer func() { w.must(os.Remove(rule)) }()
	w.config("approvals: {deny: [touch forbidden]}")
	w.write("notes", "mine")
	spawn := w.python("r = subprocess.run(['/usr/bin/sudo', 'cat'], input=b'x' * 300000, stdout=-1); print('through', len(r.stdout))")
	w.night("true")
	w.unprivileged()

	w.night(
		"cd victim; echo in | MARK=set sudo -C 9 sh -c 'id -u; pwd; cat; echo $MARK >&7; exit 5' 7>&1; echo status $?", spawn,
		"timeout 1 sudo sleep 60; echo timed $?", "sudo touch forbidden", "echo theirs | sudo tee notes; sudo rm go.mod",
	).is(0, "0\n"+w.path("victim")+"\nin\nset\nstatus 5", "through 300000", "timed 124", "hermes-sh: blocked").lacks("cannot gain")
	if notes := strings.Join(w.review().NotCovered, "\n"); !strings.Contains(notes, "`sudo rm go.mod` ran unwatched") {
		t.Error(notes)
	}
	w.hermes("undo", "--session", "--yes").is(1, "ran unwatched")
	w.holds("notes", "mine")
	if !w.exists("go.mod") || w.exists("forbidden") {
		t.Error(w.bare("ls"))
	}

	s := w.open("hermes-sh", "run", "--", "bash", "-c", "sudo sed -u s/^/heard:/ /dev/tty; exit")
	s.send("one\r").expect("heard:one")
	s.send("\x03").expect("0 blocked")
	w.hermes("run", "--sandbox", "--", "sudo", "-n", "true").is(1, "its caller is in a sandbox")
}
