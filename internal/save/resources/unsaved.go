package resources

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/databases"
	"github.com/hermes-sh/hermes-sh/internal/gather/processes"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// This file tells a connection to a database on this machine whose rows could not be put back.

// UnsavedDatabase is one that a program is about to connect to.
type UnsavedDatabase struct {
	Server string
	// Note says why it is not saved, and what would change that.
	Note string
}

// Finding is that against the connection.
func (u UnsavedDatabase) Finding() classify.Finding {
	return connectionFinding(config.UnsavedDatabaseRule, "connects to a database that is not saved", u.Server)
}

// UnsavedDatabaseAt must be called after [Watch.BeforeReaching].
func (watch *Watch) UnsavedDatabaseAt(reach Reach) (_ UnsavedDatabase, isOne bool) {
	r := &watch.reaching
	if r.at == nil || reach.Command == "" {
		return UnsavedDatabase{}, false
	}
	r.Lock()
	defer r.Unlock()
	known := slices.DeleteFunc(watch.databases.all(), func(a database.Address) bool {
		return !reach.goesTo(a) || a.Check() != nil
	})
	if reach.Port == 0 && reach.Socket == "" || len(known) == 0 && r.isHarmless[reach.target()] {
		return UnsavedDatabase{}, false
	}
	var server database.Address
	var lack error
	if len(known) > 0 {
		server, lack = known[0], watch.lackOf(known)
	} else if server = watch.serverAt(reach); server.Kind != "" {
		lack = &resource.Fixable{
			Cause: fmt.Errorf("nothing here names a database of the %s server at %s", server.Kind, server.Server()),
			Fix:   "put its address in .env, or list it under databases in the settings",
		}
	}
	if lack == nil || watch.hasStartedServerAt(reach) {
		r.isHarmless[reach.target()] = true
		return UnsavedDatabase{}, false
	}
	return UnsavedDatabase{server.Server(), withFix(lack)}, true
}

// lackOf says why the rows of one of some databases could not be put back, or returns nil.
func (watch *Watch) lackOf(addresses []database.Address) error {
	r := &watch.reaching
	c := watch.Config(*r.at)
	// A remote one has its own rule, and whoever says that one is not to be saved knows that.
	for _, d := range watch.resourcesAt(addresses, c) {
		ref := refOf(d.Address)
		if v := r.last.Saved[ref]; v != nil && r.proven[ref] == v.ID || d.IsRemote {
			continue
		}
		err := proveOne(watch.watcher(watch.Session.ID(), c).Log, r.last, ref, objects.ToRows, nil)
		switch {
		case err == nil || errors.Is(err, errAbsent):
			r.proven[ref] = r.last.Saved[ref].ID
		case r.last.Unsaved[ref] == nil || !mayPass(r.last.Unsaved[ref]):
			return err
		}
	}
	return nil
}

// serversAt returns the processes that may take a connection.
func serversAt(reach Reach) []databases.Server {
	if reach.Socket != "" {
		return databases.MayOwn(databases.RunningServers(), reach.Socket)
	}
	return databases.ListeningOn(databases.RunningServers(), reach.Port)
}

func (watch *Watch) hasStartedServerAt(reach Reach) bool {
	own := processes.Family{ID: watch.Session.ID()}
	return slices.ContainsFunc(serversAt(reach), func(s databases.Server) bool { return own.Started(s.PID) })
}

// serverAt returns the server that a connection goes to. It has its administrator and a database if a container's
// variables give those. Its Kind is "" if none is found there.
func (watch *Watch) serverAt(reach Reach) (a database.Address) {
	if reach.Port == 0 && reach.Socket == "" {
		return a
	}
	if servers := serversAt(reach); len(servers) > 0 {
		a.Kind = servers[0].Kind
	} else if database.KindAt(reach.Port) != "" {
		for _, c := range watch.databases.containers() {
			if c.Ports[reach.Port] != 0 {
				a = databases.OfContainer(c)
			}
		}
	}
	a.Host, a.Port, a.Source = cmp.Or(reach.Socket, "127.0.0.1"), reach.Port, "a connection"
	return a
}

// guessAt returns an address for a server that nothing names, if whoever gets in with that can save all of it.
func (watch *Watch) guessAt(reach Reach) []database.Address {
	if watch.reaching.isHarmless[reach.target()] || slices.ContainsFunc(watch.databases.all(), reach.goesTo) {
		return nil
	}
	a := watch.serverAt(reach)
	if a.Kind == database.Mongo {
		a.Name = cmp.Or(a.Name, database.MongosUsualName)
	}
	if a.Kind == "" || a.Check() != nil || watch.hasStartedServerAt(reach) {
		return nil
	}
	return []database.Address{a.Completed()}
}
