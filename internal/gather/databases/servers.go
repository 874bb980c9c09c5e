package databases

import (
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Server is the main process of a database server on this machine.
type Server struct {
	Kind database.Kind
	PID  int
}

var serverPrograms = wild.Set{
	"postgres", "postmaster", "mysqld", "mariadbd", "redis-server", "valkey-server", "keydb-server", "mongod",
}

// process is one of this machine's.
type process struct {
	pid, parent        int
	name               string
	isTunnel, isServer bool
	// firstSeen and readAt say when it was first listed, and when its name was last read.
	firstSeen, readAt time.Time
}

// processList spares most of the reading that a list of all processes takes. A process changes its name when it
// executes another program, which most do only just after they have started.
type processList struct {
	mu    sync.Mutex
	known map[int]process
}

var running processList

// A process that has been there for settledAfter has its name read only every rereadAfter.
const (
	settledAfter = time.Second
	rereadAfter  = 5 * time.Second
)

func (l *processList) list() map[int]process {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, all := time.Now(), map[int]process{}
	for _, pid := range procstat.All() {
		p, isKnown := l.known[pid]
		if !isKnown {
			p = process{pid: pid, firstSeen: now}
		}
		if p.readAt.Sub(p.firstSeen) < settledAfter || now.Sub(p.readAt) > rereadAfter {
			stat, _ := procstat.Read(pid) // One that has gone has no name.
			p.name, p.parent, p.readAt = stat.Name, stat.Parent, now
			p.isTunnel, p.isServer = tunnels.Has(p.name), serverPrograms.Has(p.name)
		}
		all[pid] = p
	}
	l.known = all
	return all
}

// RunningServers returns those that there are now.
func RunningServers() (servers []Server) {
	all := running.list()
	for _, p := range all {
		if p.isServer && !all[p.parent].isServer {
			servers = append(servers,
				Server{database.KindOf(strings.Replace(p.name, "postmaster", "postgres", 1)), p.pid})
		}
	}
	return servers
}

// ListeningOn returns those of some servers that take connections on a port.
func ListeningOn(servers []Server, port int) []Server {
	return slices.DeleteFunc(slices.Clone(servers), func(s Server) bool { return !procstat.MayListenOn(s.PID, port) })
}

// MayOwn returns those of some servers whose socket a path may be, by its name.
func MayOwn(servers []Server, socket string) []Server {
	if _, err := os.Stat(socket); err != nil {
		return nil
	}
	kind := database.KindOf(strings.Replace(socket, "/.s.PGSQL.", "/postgres", 1))
	return slices.DeleteFunc(slices.Clone(servers), func(s Server) bool { return s.Kind != kind })
}
