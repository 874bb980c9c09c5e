package resources

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/containers"
	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/databases"
	"github.com/hermes-sh/hermes-sh/internal/save"
	"github.com/hermes-sh/hermes-sh/snapshot/drivers"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
	"github.com/hermes-sh/hermes-sh/snapshot/kinds"
	"github.com/hermes-sh/hermes-sh/snapshot/objects"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// Watch saves the resources that a session's commands may change. It may be used concurrently.
type Watch struct {
	*save.Saver
	databases knownDatabases
	reaching  reaching
}

// New returns one that watches nothing yet.
func New(saver *save.Saver) *Watch { return &Watch{Saver: saver} }

// This file saves a session's databases, before and after each command that may reach one.

// knownDatabases is what this process knows of them. The zero value is ready.
type knownDatabases struct {
	mu sync.Mutex
	// found are those of the project and the environment, and named those that some client was given.
	found, named []database.Address
	// siblings are those that the same users may enter on the same servers.
	siblings []database.Address
	// listedAt has the mark at which each user's were last listed.
	listedAt sync.Map

	client drivers.Client

	// runningMu is a lock of its own, since an engine may be waiting for a call that needs mu.
	runningMu    sync.Mutex
	running      []containers.Container
	runningUntil time.Time
}

// mostNamed bounds what a test suite costs that makes a database for each test.
const mostNamed = 20

func (k *knownDatabases) all() []database.Address {
	k.mu.Lock()
	defer k.mu.Unlock()
	return databases.Distinct(slices.Concat(k.found, k.named))
}

// addNamed reports whether any of some addresses is new.
func (k *knownDatabases) addNamed(addresses ...database.Address) (isNew bool) {
	if len(addresses) == 0 {
		return false
	}
	before := len(k.all())
	k.mu.Lock()
	k.named = databases.Distinct(slices.Concat(addresses, k.named))
	isFull := len(k.named) > mostNamed
	k.named = k.named[:min(len(k.named), mostNamed)]
	k.mu.Unlock()
	return isFull || len(k.all()) > before
}

func (k *knownDatabases) containers() []containers.Container {
	k.runningMu.Lock()
	defer k.runningMu.Unlock()
	if time.Now().After(k.runningUntil) {
		// A command in a container that is not listed keeps its question.
		k.running, _ = containers.Running(context.Background())
		k.runningUntil = time.Now().Add(2 * time.Second)
	}
	return k.running
}

// FindDatabases searches the settings, an environment and a project.
func (watch *Watch) FindDatabases(at project.Place, env []string) databases.Found {
	found := databases.InProject(at.Project, env)
	var listed []database.Address
	for _, entry := range watch.Config(at).Databases {
		listed = append(listed, entry.Address)
	}
	found.Addresses = databases.Distinct(slices.Concat(listed, databases.InEnvironment(env), found.Addresses))
	return found
}

// listing returns the last entry of the settings that is about a database.
func listing(a database.Address, c config.Config) (_ config.Database, isListed bool) {
	for _, entry := range slices.Backward(c.Databases) {
		if entry.Kind == a.Kind && entry.String() == a.String() {
			return entry, true
		}
	}
	return config.Database{}, false
}

// whyNotSaved says why a database is not even tried, or is remote. It returns "" for one that counts as this machine's.
func whyNotSaved(a database.Address, c config.Config) string {
	if entry, isListed := listing(a, c); isListed && !entry.Save {
		return "the key databases says so"
	}
	return databases.WhyRemote(a, c.Production)
}

func refOf(a database.Address) resource.Ref {
	return resource.Ref{Kind: string(a.Kind), Name: a.String()}
}

// resourcesAt returns those of some databases that are to be saved.
func (watch *Watch) resourcesAt(addresses []database.Address, c config.Config) (resources []drivers.Database) {
	for _, a := range addresses {
		entry, isListed := listing(a, c)
		isRemote := databases.WhyRemote(a, c.Production) != ""
		// Only the very address of the settings is a reason to contact another machine.
		mayContact := !isRemote || isListed && entry.Host == a.Host
		if mayContact && (!isListed || entry.Save) && a.Kind != database.SQLite && a.Check() == nil {
			resources = append(resources,
				drivers.Database{Client: &watch.databases.client, Address: a, IsRemote: isRemote})
		}
	}
	return resources
}

// KeepNoIdleChild is for a process that ends when it has no more children. It must be called before the guard is used
// concurrently.
func (watch *Watch) KeepNoIdleChild() { watch.databases.client.EndsAfter = time.Second }

func (watch *Watch) watcher(session string, c config.Config) resource.Watcher {
	s := watch.Store()
	s.Budget = watch.StoreFor(c.Checkpoints).Budget
	return resource.Watcher{
		Log:      journal.In(s).Resources(session),
		MaxBytes: int64(c.Checkpoints.DatabaseMB * (1 << 20)),
	}
}

// Opener finds the resources of earlier sessions again, for someone at a place.
func (watch *Watch) Opener(at project.Place) resource.Opener {
	return kinds.Opener(&watch.databases.client, sync.OnceValue(func() []database.Address {
		return watch.FindDatabases(at, os.Environ()).Addresses
	}))
}

// DatabaseState says whether a database is saved.
type DatabaseState struct {
	resource.Ref
	Source string `json:"source"`
	Saved  bool   `json:"saved"`
	// Reason says why it is not, Limit why some of it could not be made again, and Fix what would change either.
	Reason string `json:"reason,omitempty"`
	Limit  string `json:"limit,omitempty"`
	Fix    string `json:"fix,omitempty"`
}

// TryDatabases tries to save each database that is found at a place, and stores nothing.
func (watch *Watch) TryDatabases(ctx context.Context, at project.Place) (states []DatabaseState, faults []string) {
	c := watch.Config(at)
	found := watch.FindDatabases(at, os.Environ())
	tried := make([]DatabaseState, len(found.Addresses))
	var trying sync.WaitGroup
	for i, a := range found.Addresses {
		trying.Go(func() { tried[i] = watch.tryDatabase(ctx, a, c) })
	}
	trying.Wait()
	for _, state := range tried {
		switch i := slices.IndexFunc(states, func(other DatabaseState) bool { return other.Ref == state.Ref }); {
		case i < 0:
			states = append(states, state)
		case state.Saved && !states[i].Saved:
			states[i] = state
		}
	}
	return states, found.Faults
}

var errAbsent = errors.New("its server has no such database")

func (watch *Watch) tryDatabase(ctx context.Context, a database.Address, c config.Config) DatabaseState {
	state := DatabaseState{Ref: refOf(a), Source: a.Source}
	resources := watch.resourcesAt([]database.Address{a}, c)
	var err error
	switch {
	case !c.Checkpoints.Enabled:
		err = errors.New(c.WhyNothingIsSaved())
	case a.Kind == database.SQLite:
		// It is saved as a file.
	case a.Check() != nil:
		err = a.Check()
	case len(resources) == 0:
		err = &resource.Fixable{
			Cause: errors.New(whyNotSaved(a, c)),
			Fix:   "to have it saved, list it under databases with save: true",
		}
	default:
		var found resource.Summary
		if found, err = watch.watcher("", c).Try(ctx, resources[0]); found.IsAbsent {
			err = errAbsent
		} else if err == nil {
			err = found.Check(objects.ToRows, nil)
		}
		if limit := found.Check(objects.ToDatabase, nil); err == nil && limit != nil {
			state.Limit, state.Fix = limit.Error(), resource.FixFor(limit)
		}
	}
	if state.Saved = err == nil; err != nil {
		state.Reason, state.Fix = err.Error(), resource.FixFor(err)
	}
	return state
}

// LeaveServers closes the connections to the databases.
func (watch *Watch) LeaveServers() { watch.databases.client.Close() }
