package resources

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/databases"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

// This file tells a connection to a remote database from any other.

// RemoteDatabase is one that a program is about to connect to.
type RemoteDatabase struct {
	// Host is its name if that is known, and its port.
	Host string
	// Note says where it was named, or how it was told.
	Note string
}

// lookUpPatience is how long a name may take to look up.
const lookUpPatience = 2 * time.Second

// RemoteDatabaseAt says whether an address that a process connects to is a remote database's. A name is looked
// up only once a connection to its very port is being made.
func (watch *Watch) RemoteDatabaseAt(
	to netip.AddrPort, isOwnIP bool, pid int, at project.Place,
) (_ RemoteDatabase, isOne bool) {
	port, c := int(to.Port()), watch.Config(at)
	known := watch.databases.all()
	if !isOwnIP && !wild.OneOf(fmt.Sprint(port), "80", "443", "22") {
		known = append(known, watch.FindDatabases(at, procstat.List(pid, "environ")).Addresses...)
	}
	known = slices.DeleteFunc(known, func(a database.Address) bool {
		return a.Port != port || a.IsSocket() || a.Container != ""
	})
	kind := database.KindAt(port)
	if isOwnIP {
		return forwardedAt(to, known, kind, c)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookUpPatience)
	defer cancel()
	for _, a := range known {
		if a.IsLoopback() {
			continue
		}
		kind = cmp.Or(kind, a.Kind)
		ips, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", a.Host) // Then it goes by its number.
		if slices.ContainsFunc(ips, func(ip netip.Addr) bool { return ip.Unmap() == to.Addr() }) {
			return RemoteDatabase{a.Server(), fmt.Sprintf("%s is named in %s", refOf(a), a.Source)}, true
		}
	}
	return RemoteDatabase{
		to.String(), fmt.Sprintf("nothing here names that host, but port %d is that of %s", port, kind),
	}, kind != ""
}

// forwardedAt is for a port of this machine's. It is remote if it is a tunnel's, or has only production's databases.
func forwardedAt(
	to netip.AddrPort, known []database.Address, kind database.Kind, c config.Config,
) (_ RemoteDatabase, isOne bool) {
	known = slices.DeleteFunc(known, func(a database.Address) bool { return !a.IsLoopback() })
	if len(known) == 0 && kind != "" {
		known = []database.Address{{Kind: kind, Host: to.Addr().String(), Port: int(to.Port())}}
	}
	var remote RemoteDatabase
	for _, a := range known {
		why := databases.WhyRemote(a, c.Production)
		if why == "" {
			return RemoteDatabase{}, false
		}
		remote = RemoteDatabase{a.Server(), fmt.Sprintf("%s is named in %s, and %s", refOf(a), a.Source, why)}
		if a.Source == "" {
			remote.Note = why
		}
	}
	return remote, len(known) > 0
}

// Finding is that against the connection.
func (r RemoteDatabase) Finding() classify.Finding {
	return connectionFinding(config.RemoteDatabaseRule, "connects to a database that is not on this machine", r.Host)
}

func connectionFinding(rule classify.RuleID, reason, server string) classify.Finding {
	return classify.Finding{
		Rule:    rule,
		Level:   classify.Ask,
		Reason:  reason,
		Context: classify.Context{classify.Database: server},
		Traits:  classify.Traits{Waivable: true, Harm: classify.HarmServices},
	}
}

// WasAllowed reports whether the session has been let through to a database's server, by any of its processes.
func (watch *Watch) WasAllowed(server string) bool {
	return slices.ContainsFunc(watch.Journal().ConnectionsOf(watch.Session.ID()), func(c journal.Connection) bool {
		return c.Database == server
	})
}
