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
}

type object struct {
	resource.Unprobed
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
	case o.Object.Namespace != "":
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
	out, err := o.run(ctx, nil, "config", "view", "--minify", "--output=jsonpath={.clusters[0].cluster.server} {.current-context}")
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

// fleeting are the kinds that controllers rewrite all the time.
var fleeting = wild.Set{"events", "events.*", "endpoints", "endpointslices.*", "leases.*", "*.metrics.k8s.io"}

// find returns the object if it exists, and then those in it.
func (o object) find(ctx context.Context) ([]manifest, error) {
	if o.known != nil {
		return *o.known, nil
	}
	found, err := o.get(ctx, o.Object.arguments()...)
	if err != nil || len(found) == 0 || !o.IsWhole {
		return found, err
	}
	listed, err := o.run(ctx, nil, "api-resources", "--namespaced", "--verbs=list,create", "--output=name")
	if err != nil {
		return nil, err
	}
	inside, err := o.get(ctx, "--namespace="+o.Object.Name, strings.Join(slices.DeleteFunc(strings.Fields(listed), fleeting.Has), ","))
	// A pod needs its account and its secrets.
	slices.SortStableFunc(inside, func(a, b manifest) int { return cmp.Compare(rankOf(a), rankOf(b)) })
	return append(found, slices.DeleteFunc(inside, manifest.isDerived)...), err
}

func rankOf(m manifest) int {
	if wild.OneOf(m.identity().Kind, "ServiceAccount", "Secret", "ConfigMap", "Role") {
		return 0
	}
	return 1
}

func summaryOf(all []manifest) (s resource.Summary) {
	for _, m := range all {
		s.Update(m.identity().String(), func(p *resource.Part) { p.Add(m.cleaned().json()) })
	}
	return s
}

func (o object) Save(ctx context.Context, w io.Writer) (resource.Summary, error) {
	all, err := o.find(ctx)
	for _, m := range all {
		_, writeErr := w.Write(m.cleaned().json())
		err = cmp.Or(err, writeErr)
	}
	return summaryOf(all), err
}

// Restore gives each replacement the version that it replaces, so the server refuses if that has just changed.
func (o object) Restore(ctx context.Context, dump io.Reader, want, now resource.Summary) error {
	text, readErr := io.ReadAll(dump)
	wanted, parseErr := parse(string(text))
	found, err := o.find(ctx)
	if err = cmp.Or(readErr, parseErr, err); err != nil {
		return resource.Refused{Cause: err}
	}
	if !summaryOf(found).IsSameAs(now) {
		return resource.Refused{Cause: errors.New("it has just changed")}
	}
	for _, m := range wanted {
		i := slices.IndexFunc(found, func(other manifest) bool { return other.identity() == m.identity() })
		name := m.identity().String()
		switch {
		case i < 0:
			_, err = o.run(ctx, bytes.NewReader(m.json()), "create", "--validate=false", "--filename=-")
		case want.Parts[name].Sum != now.Parts[name].Sum:
			err = o.replace(ctx, found[i], m)
		}
		if err != nil && len(wanted) == 1 {
			return resource.Refused{Cause: err}
		} else if err != nil {
			return err
		}
	}
	for _, m := range slices.Backward(found) {
		if !slices.ContainsFunc(wanted, func(other manifest) bool { return other.identity() == m.identity() }) {
			_, failure := o.run(ctx, nil, append([]string{"delete", "--wait=false"}, m.identity().arguments()...)...)
			err = errors.Join(err, failure)
		}
	}
	return err
}

// replace sends a JSON patch, since `kubectl replace` would rewrite the object's note of what was last applied.
func (o object) replace(ctx context.Context, old, m manifest) error {
	own, was := field[manifest](m, "metadata"), field[manifest](old, "metadata")
	own["resourceVersion"], own["uid"] = was["resourceVersion"], was["uid"]
	m["metadata"] = own.json()
	patch := fmt.Sprintf(`[{"op": "replace", "path": "", "value": %s}]`, m.json())
	_, err := o.run(ctx, strings.NewReader(patch), append([]string{"patch", "--type=json", "--patch-file=/dev/stdin"}, m.identity().arguments()...)...)
	return err
}
