package databases

import (
	"os"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Server is the main process of a database server on this machine.
type Server struct {
	Kind database.Kind
	PID  int
}

var serverPrograms = wild.Set{"postgres", "postmaster", "mysqld", "mariadbd", "redis-server", "valkey-server", "keydb-server", "mongod"}

// RunningServers returns those that there are now.
func RunningServers() (all []Server) {
	names := map[int]string{}
	parents := map[int]int{}
	for _, pid := range procstat.All() {
		if stat, _ := procstat.Read(pid); serverPrograms.Has(stat.Name) {
			names[pid], parents[pid] = stat.Name, stat.Parent
		}
	}
	for pid, name := range names {
		if names[parents[pid]] == "" {
			all = append(all, Server{database.KindOf(strings.Replace(name, "postmaster", "postgres", 1)), pid})
		}
	}
	return all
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
