package gate

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/seccomp"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/databases"
	"github.com/hermes-sh/hermes-sh/internal/save/resources"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// idleSockets lead to what changes neither a project nor a database.
var idleSockets = wild.Set{
	"*/nscd/*", "/dev/log", "*/run/systemd/*", "*/dbus/*", "*/bus",
	"*X11-unix/*", "*/wayland-*", "*/S.gpg-agent*", "*/agent.*",
	"*/hermes-sh-[0-9]*", "*/sss/pipes/*", "*/pulse/*",
}

const dnsPort = 53

// connections is what the gate remembers of those that have been made. The zero value is ready.
type connections struct {
	// isOwn has the ownership of each IP address.
	isOwn sync.Map
	// passed has the connections that have been let through, each with its command.
	passed sync.Map
	// allowed has the places on this machine whose unsaved database the session may reach.
	allowed sync.Map
	// noted has the addresses that are in the journal, and count their number.
	noted sync.Map
	count atomic.Int32
}

// mostConnections is how many addresses one gate notes.
const mostConnections = 1000

// decideConnect holds a connection to this machine back until all that it could harm has been saved, since
// whoever is at its other end may be outside the gate. The first one to a remote database is asked about.
func (g *Gate) decideConnect(s *stopped) unix.Errno {
	to, err := s.Destination()
	// A process that hides its memory has that said in the review when it changes a file.
	if err != nil || to == (seccomp.Destination{}) || idleSockets.Has(to.Socket) || to.IP.Port() == dnsPort {
		return 0
	}
	s.yield()
	from := processOf(s.thread)
	command := ""
	if g.timeline.isCommand(s.thread) || database.KindAt(int(to.IP.Port())) != "" {
		command = g.timeline.commandOf(s.thread)
	}
	isHere := to.Socket != "" || g.connections.isOwnIP(to.IP.Addr())
	if isHere {
		reach := resources.Reach{Command: command, PID: from.pid, Port: int(to.IP.Port()), Socket: to.Socket}
		reach.IsIPv6 = to.IP.Addr().Is6()
		reach.From, _ = os.Readlink(fmt.Sprint("/proc/", from.pid, "/fd/", s.Descriptor())) // Then each call counts.
		g.warnIfUnwritten(from.pid, g.Guard.BeforeReaching(reach))
		if !g.mayReachHere(s, from, reach) {
			return unix.EPERM
		}
	}
	if !isHere && command != "" && !g.maySendKeys(s, from, command, to.IP) {
		return unix.EPERM
	}
	type connection struct {
		command string
		to      netip.AddrPort
	}
	if _, hasPassed := g.connections.passed.Load(connection{command, to.IP}); hasPassed || to.Socket != "" {
		return 0
	}
	remote, isRemoteDatabase := g.Guard.RemoteDatabaseAt(to.IP, isHere, from.pid, g.At)
	if isRemoteDatabase && !g.mayReach(s, from, remote) {
		return unix.EPERM
	}
	g.connections.passed.Store(connection{command, to.IP}, true)
	if isRemoteDatabase && !isHere {
		// One that the settings list is saved.
		g.warnIfUnwritten(from.pid, g.Guard.BeforeReaching(resources.Reach{
			Command: command,
			PID:     from.pid,
			Port:    int(to.IP.Port()),
		}))
	}
	if isRemoteDatabase || !isHere {
		noted := journal.Connection{Host: to.IP.Addr().String(), Port: int(to.IP.Port()), Command: command}
		if isRemoteDatabase {
			noted.Database = remote.Host
		}
		g.noteConnection(from.pid, noted)
	}
	return 0
}

func (c *connections) isOwnIP(ip netip.Addr) bool {
	// A container's network may be yet to come.
	if known, isKnown := c.isOwn.Load(ip); isKnown && time.Now().Before(known.(ownership).until) {
		return known.(ownership).isOwn
	}
	isOwn := databases.IsOwnIP(ip)
	c.isOwn.Store(ip, ownership{isOwn, time.Now().Add(5 * time.Second)})
	return isOwn
}

type ownership struct {
	isOwn bool
	until time.Time
}

func (g *Gate) mayReach(s *stopped, from processInfo, remote resources.RemoteDatabase) bool {
	if line, _ := g.lineOf(from); line.MayReach(remote.Host) || g.Guard.WasAllowed(remote.Host) {
		return true
	}
	return g.ask(s, remote.Finding(), remote.Host, remote.Note)
}

// mayReachHere asks about a session's first connection to a database on this machine that is not saved.
func (g *Gate) mayReachHere(s *stopped, from processInfo, reach resources.Reach) bool {
	noted := journal.Connection{Host: cmp.Or(reach.Socket, "127.0.0.1"), Port: reach.Port}
	if _, isAllowed := g.connections.allowed.Load(noted); isAllowed {
		return true
	}
	unsaved, isOne := g.Guard.UnsavedDatabaseAt(reach)
	if !isOne {
		return true
	}
	if line, _ := g.lineOf(from); line.MayHarmDatabases() {
		return true
	}
	if !g.Guard.WasAllowed(unsaved.Server) && !g.ask(s, unsaved.Finding(), unsaved.Server, unsaved.Note) {
		return false
	}
	g.connections.allowed.Store(noted, true)
	noted.Command, noted.Database = reach.Command, unsaved.Server
	g.noteConnection(from.pid, noted)
	return true
}

func (g *Gate) noteConnection(pid int, c journal.Connection) {
	key := c
	key.Command = ""
	if _, wasNoted := g.connections.noted.LoadOrStore(key, true); wasNoted {
		return
	}
	if g.connections.count.Add(1) > mostConnections && c.Database == "" {
		g.noteGap(pid,
			fmt.Sprintf("it connected to more than %d addresses, and the later ones are not listed", mostConnections))
		return
	}
	g.warnIfUnwritten(pid, g.recorder().NoteConnection(c))
}

// containerEngines can start a program in a running container without any connection.
var containerEngines = wild.Set{"docker", "podman", "docker-compose", "podman-compose"}

// noteClient is told of each exec that has been allowed.
func (g *Gate) noteClient(e *execEvent) {
	switch {
	case databases.IsClient(e.name()):
		g.Guard.NoteClient(e.argv, e.Environ())
	case containerEngines.Has(e.name()) && slices.Contains(e.argv, "exec"):
		e.yield()
		g.Guard.NoteClientsIn(g.requestOf(e, nil, false))
		reach := resources.Reach{Command: g.timeline.commandOf(e.thread), PID: processOf(e.thread).pid}
		g.warnIfUnwritten(reach.PID, g.Guard.BeforeReaching(reach))
	}
}
