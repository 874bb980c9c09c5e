package kube

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// manifest is an object, as kubectl prints it. Only its outer levels are taken apart.
type manifest map[string]json.RawMessage

// identity names an object.
type identity struct {
	APIVersion string `json:"api_version"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

func (id identity) String() string { return strings.ToLower(id.Kind) + "/" + id.Name }

// arguments are those by which kubectl finds it.
func (id identity) arguments() []string {
	kind := id.Kind
	if group, version, hasGroup := strings.Cut(id.APIVersion, "/"); hasGroup {
		kind += "." + version + "." + group
	}
	return []string{"--namespace=" + id.Namespace, kind + "/" + id.Name}
}

// metadata is what is read of that field.
type metadata struct {
	Name, Namespace, UID, ResourceVersion, DeletionTimestamp string
	OwnerReferences                                          []owner
}

// owner is an object's reference to one with which it is deleted.
type owner struct {
	APIVersion         string `json:"apiVersion"`
	Kind               string `json:"kind"`
	Name               string `json:"name"`
	UID                string `json:"uid"`
	Controller         *bool  `json:"controller,omitempty"`
	BlockOwnerDeletion *bool  `json:"blockOwnerDeletion,omitempty"`
}

// The server has checked each field's type, and one that is missing counts as empty.

func field[T any](m manifest, name string) (value T) {
	_ = json.Unmarshal(m[name], &value)
	return value
}

func (m manifest) json() json.RawMessage {
	data, _ := json.Marshal(m)
	return data
}

func (m manifest) metadata() metadata { return field[metadata](m, "metadata") }

func (m manifest) identity() identity {
	return identity{field[string](m, "apiVersion"), field[string](m, "kind"), m.metadata().Namespace, m.metadata().Name}
}

// remove takes out the fields that a path of patterns leads to, and each level that this leaves empty.
func (m manifest) remove(path ...string) {
	for name := range m {
		if !wild.Match(path[0], name) {
			continue
		}
		inner := field[manifest](m, name)
		if len(path) > 1 && inner == nil {
			continue
		}
		if len(path) > 1 {
			inner.remove(path[1:]...)
			m[name] = inner.json()
		}
		if len(path) == 1 || len(inner) == 0 {
			delete(m, name)
		}
	}
}

// serversOwn are the fields that the server or a controller sets, by the kind of object.
var serversOwn = map[string][]string{
	"": {
		"status", "metadata uid", "metadata resourceVersion",
		"metadata creationTimestamp", "metadata generation", "metadata managedFields",
		"metadata selfLink", "metadata annotations deployment.kubernetes.io/revision",
	},
	"Job": {"spec selector", "metadata labels *controller-uid", "spec template metadata labels *controller-uid"},
	"PersistentVolumeClaim": {
		"spec volumeName", "metadata annotations pv.kubernetes.io/*",
		"metadata annotations volume.*kubernetes.io/*", "metadata finalizers",
	},
}

// cleaned returns the object without those.
func (m manifest) cleaned() manifest {
	clean := field[manifest](manifest{"": m.json()}, "")
	for _, path := range slices.Concat(serversOwn[""], serversOwn[m.identity().Kind]) {
		clean.remove(strings.Fields(path)...)
	}
	return clean
}

func (m manifest) setOwners(owners []owner) {
	own := field[manifest](m, "metadata")
	if own["ownerReferences"], _ = json.Marshal(owners); len(owners) == 0 { // Plain data always can be.
		delete(own, "ownerReferences")
	}
	m["metadata"] = own.json()
}

func withoutIDs(owners []owner) []owner {
	for i := range owners {
		owners[i].UID = ""
	}
	return owners
}

func (m manifest) hasController() bool {
	return slices.ContainsFunc(m.metadata().OwnerReferences, func(o owner) bool {
		return o.Controller != nil && *o.Controller
	})
}

// remadeKinds hold nothing but what their controller works out from their owner.
var remadeKinds = wild.Set{"Pod", "ReplicaSet", "ControllerRevision", "Job", "EndpointSlice"}

// isDerived reports an object that a controller makes again by itself.
func (m manifest) isDerived() bool {
	return m.hasController() && remadeKinds.Has(m.identity().Kind) ||
		wild.OneOf(m.identity().String(), "configmap/kube-root-ca.crt", "serviceaccount/default")
}

// parse reads one object or a list of them, or several of either. It leaves out those that are being deleted.
func parse(text string) (all []manifest, err error) {
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var m manifest
		if err := decoder.Decode(&m); err != nil {
			return nil, err
		}
		if field[string](m, "kind") == "List" {
			all = append(all, field[[]manifest](m, "items")...)
		} else {
			all = append(all, m)
		}
	}
	return slices.DeleteFunc(all, func(m manifest) bool { return m.metadata().DeletionTimestamp != "" }), nil
}
