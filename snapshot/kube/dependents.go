package kube

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// This file finds what a cluster deletes together with an object: all that is in a namespace, all objects of a kind
// whose definition goes, and all that names any of these as its owner.

const (
	kindNamespace  = "Namespace"
	kindDefinition = "CustomResourceDefinition"
)

// fleeting are the kinds that controllers rewrite all the time.
var fleeting = wild.Set{"events", "events.*", "endpoints", "endpointslices.*", "leases.*", "*.metrics.k8s.io"}

// around returns all objects that could go with some others.
func (o object) around(ctx context.Context, deleted []manifest) ([]manifest, error) {
	namespaces := map[string]bool{}
	for _, m := range deleted {
		if id := m.identity(); id.Kind == kindNamespace {
			namespaces[id.Name] = true
		} else {
			namespaces[id.Namespace] = true
		}
	}
	kinds, place := []string{"api-resources", "--verbs=list,create", "--output=name"}, "--all-namespaces"
	// What is in a namespace can own only what is in the same.
	for name := range namespaces {
		if name != "" && len(namespaces) == 1 {
			kinds, place = append(kinds, "--namespaced"), "--namespace="+name
		}
	}
	listed, err := o.run(ctx, nil, kinds...)
	if err != nil {
		return nil, err
	}
	return o.get(ctx, place, strings.Join(slices.DeleteFunc(strings.Fields(listed), fleeting.Has), ","))
}

// dependentsOf returns all that would go with some objects.
func (o object) dependentsOf(ctx context.Context, deleted []manifest) ([]manifest, error) {
	all, err := o.around(ctx, deleted)
	return dependentsAmong(all, deleted, false), err
}

// goingWith returns the dependents of each of some objects. With orphans, what they merely own stays.
func (o object) goingWith(ctx context.Context, deleted []manifest, orphans bool) (map[identity][]manifest, error) {
	going := map[identity][]manifest{}
	if len(deleted) == 0 {
		return going, nil
	}
	all, err := o.around(ctx, deleted)
	for _, m := range deleted {
		going[m.identity()] = dependentsAmong(all, []manifest{m}, orphans)
	}
	return going, err
}

// dependentsAmong returns them in an order in which they can be made.
func dependentsAmong(all, deleted []manifest, orphans bool) (dependents []manifest) {
	isGoing := map[string]bool{}
	for _, m := range deleted {
		isGoing[m.metadata().UID] = true
	}
	for hasGrown := true; hasGrown; {
		hasGrown = false
		for _, m := range all {
			own := m.metadata()
			isOwned := !orphans && slices.ContainsFunc(own.OwnerReferences, func(o owner) bool {
				return isGoing[o.UID]
			})
			if !isGoing[own.UID] && (isOwned || slices.ContainsFunc(deleted, m.isWithin)) {
				dependents, isGoing[own.UID], hasGrown = append(dependents, m), true, true
			}
		}
	}
	depths := depthsOf(dependents)
	slices.SortStableFunc(dependents, func(a, b manifest) int {
		return cmp.Or(depths[a.metadata().UID]-depths[b.metadata().UID], rankOf(a)-rankOf(b))
	})
	return dependents
}

// isWithin reports whether another object is its namespace, or the definition of its kind.
func (m manifest) isWithin(other manifest) bool {
	id := m.identity()
	switch other.identity().Kind {
	case kindNamespace:
		return id.Namespace == other.identity().Name
	case kindDefinition:
		defined := field[struct {
			Group string
			Names struct{ Kind string }
		}](other, "spec")
		return id.Kind == defined.Names.Kind && strings.HasPrefix(id.APIVersion, defined.Group+"/")
	}
	return false
}

// mostOwners bounds a chain of owners, which may be a circle.
const mostOwners = 8

// depthsOf returns, by their ids, how long the chain of each object's owners is.
func depthsOf(all []manifest) map[string]int {
	depths := map[string]int{}
	for range mostOwners {
		for _, m := range all {
			own := m.metadata()
			for _, o := range own.OwnerReferences {
				depths[own.UID] = max(depths[own.UID], depths[o.UID]+1)
			}
		}
	}
	return depths
}

// rankOf puts first what a pod needs.
func rankOf(m manifest) int {
	if wild.OneOf(m.identity().Kind, "ServiceAccount", "Secret", "ConfigMap", "Role") {
		return 0
	}
	return 1
}
