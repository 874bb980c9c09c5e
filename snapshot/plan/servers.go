package plan

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/disk"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// server is a kind of database server, as its files show it.
type server struct {
	kind database.Kind
	// signs has the sets of names by which its data folder is known. One whole set is enough.
	signs [][]string
	// parts, if not nil, are the only entries of that folder which are the server's.
	parts wild.Set
	// runningIn names the process that works in such a folder, or returns "".
	runningIn func(dir string) string
}

var servers = []server{
	{kind: database.Postgres, signs: [][]string{{"PG_VERSION", "global"}}, runningIn: postmasterIn},
	{kind: database.MySQL, signs: [][]string{{"ibdata1"}, {"aria_log_control"}}, runningIn: writerOfAny("ibdata1", "aria_log_control")},
	{kind: database.Mongo, signs: [][]string{{"WiredTiger"}}, runningIn: writerOfAny("WiredTiger.lock", "mongod.lock")},
	{
		kind:      database.Redis,
		signs:     [][]string{{"dump.rdb"}, {"appendonlydir"}, {"appendonly.aof"}},
		parts:     wild.Set{"*.rdb", "appendonlydir", "appendonly.aof*"},
		runningIn: redisIn,
	},
}

// holds reports whether a path is a part of the server's data in a folder.
func (s server) holds(dir, path string) bool {
	if s.parts == nil {
		return paths.Within(path, dir)
	}
	inside, isBeneath := strings.CutPrefix(path, dir+"/")
	top, _, _ := strings.Cut(inside, "/")
	return isBeneath && s.parts.Has(top)
}

// isKnownBy reports whether a folder is the server's, given a test for the paths that are there.
func (s server) isKnownBy(dir string, isThere func(path string) bool) bool {
	isMissing := func(name string) bool { return !isThere(paths.Child(dir, name)) }
	return slices.ContainsFunc(s.signs, func(names []string) bool { return !slices.ContainsFunc(names, isMissing) })
}

func writerOfAny(names ...string) func(dir string) string {
	return func(dir string) string {
		var all []string
		for _, name := range names {
			all = append(all, paths.Child(dir, name))
		}
		return writerOf(all)
	}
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

func existsNow(path string) bool {
	info, _ := disk.Stat(path) // What cannot be looked at is no sign.
	return info.Exists()
}
