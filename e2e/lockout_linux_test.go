package e2e

import (
	"strings"
	"syscall"
	"testing"
)

// login starts hermes-sh as login and sshd do.
func (w *world) login() *screen {
	cmd := w.command("hermes-sh")
	cmd.Args[0] = "-hermes-sh"
	return w.attach(cmd)
}

// works checks that the shell runs a line, and whether it asks about a dangerous one.
func (s *screen) works(governed bool) {
	s.Helper()
	s.send("echo wo$((1))rks\r").expect("wo1rks")
	s.send("rm -rf absent; echo ra$((1))n\r")
	if governed {
		s.answer("o")
	}
	if out := s.expect("ra1n"); strings.Contains(out, "[o]nce") {
		s.Errorf("it asked: %s", out)
	}
	s.send("exit 6\r").exits(6)
}

func TestALoginWithoutItsRealShell(t *testing.T) {
	w := parallelWorld(t)
	w.config("approvals: {mode: manual}\nterminal: {shell: /gone/zsh}")
	w.env = append(w.env, "HERMES_REAL_SHELL=/gone/fish")
	w.unprivileged()
	s := w.login()
	s.expect("/gone/fish was not found", "/gone/zsh was not found")
	s.works(true)
}

func TestALoginWithAReadOnlyHome(t *testing.T) {
	w := parallelWorld(t)
	w.unprivileged()
	w.bare("chmod -R a-w ~")
	t.Cleanup(func() { w.feed("", "chmod", "-R", "u+w", w.home) })
	w.login().works(true)
}

func TestALoginWithAFullHome(t *testing.T) {
	w := parallelWorld(t)
	s := w.open("bwrap", "--dev-bind", "/", "/", "--size", "65536", "--tmpfs", w.home, "--chdir", w.home, "bash", "-c",
		"mkdir app app/.git; cd app; cat /dev/zero >big; exec -l hermes-sh")
	s.expect("No space left")
	// Making room must be possible, although nothing can be saved first.
	s.send("rm big; ls big\r").expect("no checkpoint could be taken", "No such file")
	s.send("rm -rf /srv/absent\r").answer("d").expect("hermes-sh: denied")
}

func TestALoginAfterACrash(t *testing.T) {
	w := parallelWorld(t)
	crash := func() *screen {
		s := w.login()
		s.send("echo u$((1))p\r").expect("u1p")
		w.must(s.cmd.Process.Signal(syscall.SIGABRT))
		s.exits(2)
		s = w.login()
		s.expect("a session crashed (SIGABRT", "last-crash.txt", "[y/N]")
		return s
	}
	crash().send("y\r").works(false)
	crash().send("\r").works(true)
	if !strings.Contains(w.read("../.hermes/sh/last-crash.txt"), "goroutine") {
		t.Error("the report was not kept")
	}
}

func TestALoginWithABrokenSandbox(t *testing.T) {
	w := parallelWorld(t)
	w.config("approvals: {mode: manual}\nsh: {terminal: {backend: docker}}")
	s := w.login()
	s.expect("set terminal.docker_image", "[y/N]")
	s.send("\r").exits(126)
	s = w.login()
	s.expect("[y/N]")
	s.send("y\r").works(true)
	w.open("hermes-sh").exits(126)
}
