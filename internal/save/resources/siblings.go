package resources

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hermes-sh/hermes-sh/internal/base/database"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
	"github.com/hermes-sh/hermes-sh/internal/gather/databases"
	"github.com/hermes-sh/hermes-sh/snapshot/drivers"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
)

// This file has a database's siblings saved with it: the others that its user may enter on its server. No reading of a
// project's settings is sure to find the one that a command goes to.

// mostSiblings bounds what a server with very many databases costs.
const mostSiblings = 30

// looking is a call of a watcher.
type looking func(resource.Watcher, []resource.Resource) (resource.Outcome, error)

// looked is what came of a look at some databases and their siblings.
type looked struct {
	resource.Outcome
	siblings []drivers.Database
	// siblingsLack says why there may be more of those.
	siblingsLack error
}

// lookAt has a watcher look at some databases. It then looks at their siblings, which so cannot use up their time.
func (watch *Watch) lookAt(
	ctx context.Context, w resource.Watcher, addresses []database.Address, c config.Config, call looking,
) (l looked, err error) {
	known := watch.resourcesAt(addresses, c)
	if l.Outcome, err = call(w, asResources(known)); err != nil {
		return l, err
	}
	saved := slices.DeleteFunc(known, func(d drivers.Database) bool { return l.Saved[refOf(d.Address)] == nil })
	listing, cancel := context.WithTimeout(ctx, watch.StoreFor(c.Checkpoints).Budget)
	defer cancel()
	for _, d := range saved {
		l.siblingsLack = cmp.Or(l.siblingsLack, watch.databases.listSiblings(listing, d, l.Marks[refOf(d.Address)]))
	}
	l.siblings = watch.siblingsOf(saved, c)
	more, err := call(w, asResources(l.siblings))
	// A sibling may be one that is named with a password that does not work.
	maps.DeleteFunc(l.Unsaved, func(ref resource.Ref, _ error) bool { return more.Saved[ref] != nil })
	maps.Copy(l.Saved, more.Saved)
	maps.Copy(l.Unsaved, more.Unsaved)
	l.PruneDue = l.PruneDue || more.PruneDue
	return l, err
}

func asResources(all []drivers.Database) (resources []resource.Resource) {
	for _, d := range all {
		resources = append(resources, d)
	}
	return resources
}

// listSiblings asks a database's server, unless its mark says that nothing has been written there since the last time.
// One that has been dropped stays in the list, so that this is seen.
func (k *knownDatabases) listSiblings(ctx context.Context, d drivers.Database, mark string) error {
	login := d.Address
	login.Name, login.Source, login.AuthSource = "", "", login.UsersDatabase()
	if last, _ := k.listedAt.Load(login); d.IsRemote || mark != "" && last == mark {
		return nil
	}
	names, err := d.Siblings(ctx)
	if len(names) > mostSiblings {
		names, err = names[:mostSiblings], fmt.Errorf("its server has more than %d databases", mostSiblings)
	} else if err == nil {
		k.listedAt.Store(login, mark)
	}
	var listed []database.Address
	for _, name := range names {
		sibling := login
		sibling.Name, sibling.Source = name, d.Address.Source
		listed = append(listed, sibling)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	count := 0
	k.siblings = slices.DeleteFunc(databases.Distinct(slices.Concat(listed, k.siblings)), func(
		a database.Address,
	) bool {
		if a.IsBeside(login) {
			count++
		}
		return a.IsBeside(login) && count > 2*mostSiblings
	})
	return err
}

// siblingsOf returns those of some databases that are to be saved, less these themselves.
func (watch *Watch) siblingsOf(saved []drivers.Database, c config.Config) []drivers.Database {
	named := watch.databases.all()
	watch.databases.mu.Lock()
	addresses := slices.DeleteFunc(slices.Clone(watch.databases.siblings), func(a database.Address) bool {
		return !slices.ContainsFunc(saved, func(d drivers.Database) bool { return d.Address.IsBeside(a) }) ||
			slices.ContainsFunc(saved, func(d drivers.Database) bool { return refOf(d.Address) == refOf(a) })
	})
	watch.databases.mu.Unlock()
	siblings := watch.resourcesAt(addresses, c)
	for i, d := range siblings {
		isIt := func(a database.Address) bool { return refOf(a) == refOf(d.Address) }
		siblings[i].IsBystander = !slices.ContainsFunc(named, isIt)
	}
	return siblings
}
