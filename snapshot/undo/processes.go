package undo

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// This file finds the processes that work on a database's files.

func (d *onDisk) ServerIn(kind database.Kind, dir string) string {
	switch kind {
	case database.Postgres:
		return postmasterIn(dir)
	case database.Redis:
		return redisIn(dir)
	case database.Mongo:
		return d.WriterOf([]string{dir + "/WiredTiger.lock", dir + "/mongod.lock"})
	}
	return d.WriterOf([]string{dir + "/ibdata1", dir + "/aria_log_control"})
}

func (d *onDisk) WriterOf(paths []string) string {
	for _, path := range paths {
		var pid int
		var isLocked, isOpen bool
		// Where that cannot be told, the plan still warns of each file that is open.
		_ = disk.With(path, func(e disk.Entry) (err error) {
			pid, isLocked = e.LockHolder()
			isOpen, err = e.IsBeingWritten()
			return err
		})
		if isOpen && pid == 0 {
			info, _ := disk.Stat(path) // It has just been opened.
			pid = disk.OpenFiles()[info.Identity]
		}
		if isLocked || isOpen {
			return nameOfProcess(pid)
		}
	}
	return ""
}

// postmasterIn goes by the file that PostgreSQL has only while it runs, or after it has crashed.
func postmasterIn(dir string) string {
	text, _ := os.ReadFile(dir + "/postmaster.pid") // A server that has stopped has none.
	first, _, _ := strings.Cut(string(text), "\n")
	pid, err := strconv.Atoi(first)
	if err != nil || pid <= 0 || errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
		return ""
	}
	if process, _ := procstat.Read(pid); process.Zombie {
		return ""
	}
	return nameOfProcess(pid)
}

// redisIn goes by the working folder, since Redis keeps no file open. A server whose folder cannot be told counts.
func redisIn(dir string) string {
	here, err := os.Stat(dir)
	for _, pid := range procstat.All() {
		process, _ := procstat.Read(pid)
		if !wild.OneOf(process.Name, "redis-server", "valkey-server", "keydb-server") || process.Zombie {
			continue
		}
		if its, isKnown := procstat.WorkingFolder(pid); !isKnown || err == nil && os.SameFile(here, its) {
			return nameOfProcess(pid)
		}
	}
	return ""
}

func nameOfProcess(pid int) string {
	process, _ := procstat.Read(pid)
	switch {
	case pid == 0:
		return "some process"
	case process.Name == "":
		return fmt.Sprint("process ", pid)
	}
	return fmt.Sprintf("process %d (%s)", pid, process.Name)
}
