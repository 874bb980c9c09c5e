package journal

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
)

// This file knows which sessions are running. Most have no process of hermes-sh's between two commands,
// so each leaves an empty file that is named after it and after the process that it lasts as long as.

const runningDir = ".running"

// Running is a session whose process is alive.
type Running struct {
	Session string
	PID     int
}

// NoteRunning says that a session lasts as long as a process does, unless its end is recorded before.
func (s Store) NoteRunning(session string, pid int) error {
	stat, exists := procstat.Read(pid)
	dir := filepath.Join(s.JournalDir, runningDir)
	mark := filepath.Join(dir, fmt.Sprint(session, " ", pid, " ", stat.Started))
	if _, err := os.Lstat(mark); err == nil || !exists {
		return nil
	}
	err := os.MkdirAll(dir, 0o700)
	for _, name := range s.runningMarks() {
		if _, isAlive := readRunningMark(name); !isAlive {
			_ = os.Remove(filepath.Join(dir, name)) // Another session may have just done so.
		}
	}
	return cmp.Or(err, os.WriteFile(mark, nil, 0o600))
}

// Running lists the sessions whose process is alive. One that was resumed beside itself comes twice.
func (s Store) Running() (running []Running) {
	for _, name := range s.runningMarks() {
		if one, isAlive := readRunningMark(name); isAlive {
			running = append(running, one)
		}
	}
	return running
}

// IsRunning reports whether a session may yet do more.
func (s Store) IsRunning(session *Session) bool {
	if !session.Ended.IsZero() {
		return false
	}
	isItsOwn := func(name string) bool {
		if !strings.HasPrefix(name, session.ID+" ") {
			return false
		}
		_, isAlive := readRunningMark(name)
		return isAlive
	}
	return session.IsLive() || slices.ContainsFunc(s.runningMarks(), isItsOwn)
}

func (s Store) runningMarks() []string {
	names, _ := disk.List(filepath.Join(s.JournalDir, runningDir)) // No session may have begun yet.
	return names
}

func readRunningMark(name string) (_ Running, isAlive bool) {
	parts := strings.SplitN(name, " ", 3)
	if len(parts) < 3 {
		return Running{}, false
	}
	pid, _ := strconv.Atoi(parts[1]) // There is no process 0.
	stat, exists := procstat.Read(pid)
	return Running{parts[0], pid}, exists && !stat.Zombie && stat.Started == parts[2]
}
