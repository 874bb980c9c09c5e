// Package kube saves and restores the objects of a Kubernetes cluster, with kubectl. A dump is their JSON.
package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// Kind is that of its resources.
const Kind = "kubernetes"

// cluster says how kubectl reaches one.
type cluster struct {
	// Files is the value of KUBECONFIG, and Flags name the context and the like.
	Files string   `json:"files,omitempty"`
	Flags []string `json:"flags"`
	// Server is the address that they led to.
	Server string `json:"server"`
}

type locator struct {
	cluster
	Object identity `json:"object"`
	// IsWhole says that it is a namespace, with all that is in it.
	IsWhole bool `json:"whole,omitempty"`
	// WithDependents says that it stands for all that is deleted with it.
	WithDependents bool `json:"dependents,omitempty"`
}

type object struct {
	locator
	kubectl tool.Program
	// known, if not nil, is how it has just been found.
	known *[]manifest
}

// Open finds an object again, unless its context now leads to another cluster.
func Open(d resource.Description) (resource.Resource, error) {
	var o object
	if err := json.Unmarshal(d.Locator, &o.locator); err != nil {
		return nil, err
	}
	o.kubectl = tool.Program{Name: "kubectl", Env: []string{"KUBECONFIG=" + o.Files}}
	_, server, err := o.lookUp(context.Background())
	if err == nil && server != o.Server {
		err = fmt.Errorf("its context now leads to %s, and not to %s", server, o.Server)
	}
	return o, err
}

func (o object) Describe() resource.Description {
	name := o.Object.String()
	switch {
	case o.IsWhole:
		name += " and all in it"
	case o.WithDependents:
		name += " and its dependents"
	}
	if o.Object.Namespace != "" {
		name += " in " + o.Object.Namespace
	}
	return tool.Describe(Kind, name+" at "+strings.TrimPrefix(o.Server, "https://"), o.locator, true)
}

// running bounds how many of kubectl's large processes there are at once.
var running = make(chan struct{}, 4)

func (o object) run(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	running <- struct{}{}
	defer func() { <-running }()
	var out strings.Builder
	err := o.kubectl.Stream(ctx, stdin, &out, slices.Concat(args, o.Flags)...)
	return out.String(), err
}

// lookUp returns the context that is in force, and its server.
func (o object) lookUp(ctx context.Context) (name, server string, err error) {
	out, err := o.run(ctx, nil, "config", "view", "--minify",
		"--output=jsonpath={.clusters[0].cluster.server} {.current-context}")
	server, name, _ = strings.Cut(out, " ")
	for _, flag := range o.Flags {
		if given, isOne := strings.CutPrefix(flag, "--server="); isOne {
			return name, given, nil
		}
	}
	return name, server, err
}

func (o object) get(ctx context.Context, selection ...string) ([]manifest, error) {
	out, err := o.run(ctx, nil, append([]string{"get", "--ignore-not-found", "--output=json"}, selection...)...)
	if err != nil {
		return nil, err
	}
	return parse(out)
}

// find returns the object if it exists, and then those that it stands for, each after its owners.
func (o object) find(ctx context.Context) ([]manifest, error) {
	if o.known != nil {
		return *o.known, nil
	}
	found, err := o.getOne(ctx, o.Object)
	if err != nil || len(found) == 0 || !o.IsWhole && !o.WithDependents {
		return found, err
	}
	dependents, err := o.dependentsOf(ctx, found)
	if !o.WithDependents {
		// A namespace that the last release saved lacks all that has a controller.
		dependents = slices.DeleteFunc(dependents, manifest.hasController)
	}
	return append(found, slices.DeleteFunc(dependents, manifest.isDerived)...), err
}

// getOne returns an object, or none. There is none of a kind whose definition has gone.
func (o object) getOne(ctx context.Context, id identity) ([]manifest, error) {
	found, err := o.get(ctx, id.arguments()...)
	if err != nil &&
		wild.OneOf(err.Error(), "*doesn't have a resource type*", "*could not find the requested resource*") {
		return nil, nil
	}
	return found, err
}

func (o object) summaryOf(all []manifest) (s resource.Summary) {
	for _, m := range all {
		clean := m.cleaned()
		if o.WithDependents {
			// An owner that has been made again has another id.
			clean.setOwners(withoutIDs(m.metadata().OwnerReferences))
		}
		s.Update(o.nameOf(m), func(p *resource.Part) { p.Add(clean.json()) })
	}
	return s
}

// nameOf tells the objects of one resource apart.
func (o object) nameOf(m manifest) string {
	if id := m.identity(); !o.IsWhole && id.Namespace != o.Object.Namespace {
		return id.String() + " in " + id.Namespace
	}
	return m.identity().String()
}

func (o object) Save(ctx context.Context, w io.Writer) (resource.Summary, error) {
	all, err := o.find(ctx)
	for _, m := range all {
		_, writeErr := w.Write(m.cleaned().json())
		err = cmp.Or(err, writeErr)
	}
	return o.summaryOf(all), err
}

// Restore gives each replacement the version that it replaces, so the server refuses if that has just changed.
func (o object) Restore(ctx context.Context, dump io.Reader, want, now resource.Summary) error {
	text, readErr := io.ReadAll(dump)
	wanted, parseErr := parse(string(text))
	found, err := o.find(ctx)
	if err = cmp.Or(readErr, parseErr, err); err != nil {
		return resource.Refused{Cause: err}
	}
	if !o.summaryOf(found).IsSameAs(now) {
		return resource.Refused{Cause: errors.New("it has just changed")}
	}
	unwanted := slices.DeleteFunc(slices.Clone(found), func(m manifest) bool {
		return slices.ContainsFunc(wanted, func(other manifest) bool { return other.identity() == m.identity() })
	})
	if err := o.checkBeforeDeleting(ctx, unwanted); err != nil {
		return resource.Refused{Cause: err}
	}
	for _, m := range wanted {
		i := slices.IndexFunc(found, func(other manifest) bool { return other.identity() == m.identity() })
		name := o.nameOf(m)
		switch {
		case i < 0:
			err = o.create(ctx, m)
		case want.Parts[name].Sum != now.Parts[name].Sum:
			err = o.replace(ctx, found[i], m)
		}
		if err != nil && len(wanted) == 1 {
			return resource.Refused{Cause: err}
		} else if err != nil {
			return err
		}
	}
	for _, m := range slices.Backward(unwanted) {
		request := append([]string{"delete", "--wait=false", "--ignore-not-found"}, m.identity().arguments()...)
		_, failure := o.run(ctx, nil, request...)
		err = errors.Join(err, failure)
	}
	return err
}

// checkBeforeDeleting returns nil if nothing would go with some objects that is not saved.
func (o object) checkBeforeDeleting(ctx context.Context, unwanted []manifest) error {
	if len(unwanted) == 0 || o.IsWhole || o.WithDependents {
		return nil
	}
	dependents, err := o.dependentsOf(ctx, unwanted)
	if dependents = slices.DeleteFunc(dependents, manifest.isDerived); len(dependents) > 0 {
		return fmt.Errorf("%s would be deleted with it, and is not saved", dependents[0].identity())
	}
	return err
}

// create makes an object again. The collector would delete it at once if it named an owner by an id that is no more.
func (o object) create(ctx context.Context, m manifest) error {
	var owners []owner
	for _, one := range m.metadata().OwnerReferences {
		found, err := o.getOne(ctx, identity{one.APIVersion, one.Kind, m.metadata().Namespace, one.Name})
		if err != nil {
			return err
		}
		if len(found) > 0 {
			one.UID = found[0].metadata().UID
			owners = append(owners, one)
		}
	}
	m.setOwners(owners)
	_, err := o.run(ctx, bytes.NewReader(m.json()), "create", "--validate=false", "--filename=-")
	// kubectl has rewritten the note of what was last applied.
	notes := field[manifest](m, "metadata")["annotations"]
	if err == nil && bytes.Contains(notes, []byte("last-applied")) {
		err = o.patch(ctx, m, "merge", fmt.Sprintf(`{"metadata": {"annotations": %s}}`, notes))
	}
	if err == nil && m.identity().Kind == kindDefinition {
		_, err = o.run(ctx, nil,
			append([]string{"wait", "--for=condition=established"}, m.identity().arguments()...)...)
	}
	return err
}

// replace sends a JSON patch, since `kubectl replace` would rewrite the object's note of what was last applied.
func (o object) replace(ctx context.Context, old, m manifest) error {
	own, was := field[manifest](m, "metadata"), field[manifest](old, "metadata")
	own["resourceVersion"], own["uid"] = was["resourceVersion"], was["uid"]
	m["metadata"] = own.json()
	return o.patch(ctx, m, "json", fmt.Sprintf(`[{"op": "replace", "path": "", "value": %s}]`, m.json()))
}

func (o object) patch(ctx context.Context, m manifest, kind, patch string) error {
	request := append([]string{"patch", "--type=" + kind, "--patch-file=/dev/stdin"}, m.identity().arguments()...)
	_, err := o.run(ctx, strings.NewReader(patch), request...)
	return err
}
