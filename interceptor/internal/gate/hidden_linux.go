package gate

import (
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// This file is about the processes that forbid the reading of their memory. The gate sees that
// they make a call, but not what it names.

// keyAgents do so to protect keys. The files that they change are their own sockets, locks and keys.
var keyAgents = wild.Set{
	"ssh-agent", "ssh-add", "ssh-keysign", "ssh-pkcs11-help",
	"ssh-sk-helper", "gpg", "gpg2", "gpgsm", "gpg-agent", "keyboxd",
	"scdaemon", "dirmngr", "pinentry*", "gnome-keyring-d", "keepassxc*", "kwalletd*", "op", "rbw-agent",
}

// decideUnread handles a change whose file cannot be told.
func (g *Gate) decideUnread(e *changeEvent, cause error) unix.Errno {
	if !g.files().saves || e.onlyReads() {
		return 0
	}
	e.yield()
	caller := processOf(e.thread)
	if keyAgents.Has(caller.name) {
		g.noteGap(caller.pid,
			caller.name+" hides its memory to protect keys, so the files that it changed were not saved")
		return 0
	}
	cause = fmt.Errorf("the gate cannot tell which files %s changes: %w", caller.name, cause)
	if e.destroys() && !g.mayGoUnsaved(e, "", cause) {
		return unix.EPERM
	}
	g.noteGap(caller.pid, cause.Error())
	return 0
}

// decideAfterExec judges an exec once it has happened, since the new program can be read. That is
// suspended before its first instruction, and killed if it is refused.
func (g *Gate) decideAfterExec(s *stopped) unix.Errno {
	s.yield()
	from := processOf(s.thread)
	before, _ := procstat.Read(from.pid) // If it has gone, so has its call.
	oldArgv := procstat.List(from.pid, "cmdline")
	// A terminal's shell would take a suspended job for one that Ctrl-Z has stopped. So a job is
	// left running until it has something to answer for.
	isJob := before.HasTerminal && before.Group == from.pid
	isHeld := !isJob && seccomp.DefersSignals() && unix.Kill(from.pid, unix.SIGSTOP) == nil
	defer func() {
		if isHeld {
			_ = unix.Kill(from.pid, unix.SIGCONT) // It may have been killed.
		}
	}()
	g.listener.Answer(s.Call, 0)
	if !awaitExec(from.process, oldArgv, isHeld) {
		return answered
	}
	s.thread = from.pid
	s.isWaiting = func() bool { return readProcess(from.pid).process == from.process }
	e := g.newExec(s, seccomp.Executed(from.pid))
	e.hasHappened = true
	if !isHeld && !e.isShell() && !g.isHarmless(e) {
		isHeld = unix.Kill(from.pid, unix.SIGSTOP) == nil
	}
	if g.decideExec(e) != 0 && s.isWaiting() {
		_ = unix.Kill(from.pid, unix.SIGKILL) // It may just have ended.
	}
	return answered
}

// execTime is how long an exec may take, before one that is not held is taken to have failed.
const execTime = time.Second

// awaitExec reports whether a process that was let go on has become another program.
func awaitExec(p process, oldArgv []string, isHeld bool) bool {
	for began := time.Now(); isHeld || time.Since(began) < execTime; time.Sleep(50 * time.Microsecond) {
		now, exists := procstat.Read(p.pid)
		if !exists || now.Zombie || now.Started != p.started {
			return false
		}
		_, linkErr := os.Readlink(fmt.Sprintf("/proc/%d/exe", p.pid))
		argv := procstat.List(p.pid, "cmdline")
		// The arguments are the last thing that an exec puts in place.
		isNew := len(argv) > 0 && (linkErr == nil || !slices.Equal(argv, oldArgv))
		if isNew && !isHeld || now.Stopped {
			return isNew
		}
	}
	return false
}
