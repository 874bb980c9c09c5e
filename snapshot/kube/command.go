package kube

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// This file finds the objects that a call of kubectl would change.

// Each of these flags has a value. Its last name is the long one.
var (
	clusterFlags = [][]string{
		{"--context"}, {"--cluster"}, {"--user"}, {"--as"}, {"--as-group"}, {"--tls-server-name"}, {"-s", "--server"},
		{"--kubeconfig"}, {"--certificate-authority"}, {"--client-certificate"}, {"--client-key"},
	}
	selectingFlags = [][]string{
		{"-n", "--namespace"}, {"-f", "--filename"}, {"-k", "--kustomize"}, {"-l", "--selector"}, {"--field-selector"},
	}
	otherFlags = []string{
		"-p", "--patch", "--patch-file", "--type", "--replicas",
		"--current-replicas", "--resource-version", "--timeout", "--grace-period",
		"-o", "--output", "--field-manager", "--request-timeout",
		"--subresource", "-v", "--token", "--password", "--username", "--raw",
	}
	flags = args.Spec{
		Values: slices.Concat(slices.Concat(clusterFlags...), slices.Concat(selectingFlags...), otherFlags),
	}
)

// Changes reports whether kubectl's arguments have it change objects that can be told beforehand.
func Changes(words []string) bool {
	p := flags.Parse(words)
	rehearsal, _ := p.Value("--dry-run")
	if p.Has("-h", "--help") || p.Has("--dry-run") && rehearsal != "none" {
		return false
	}
	return wild.OneOf(p.Operand(0), "delete", "edit", "patch", "scale") || takesManifests(&p)
}

func takesManifests(p *args.Parsed) bool {
	return wild.OneOf(p.Operand(0), "apply", "create", "replace") && len(p.Operands) == 1
}

// Foresee returns those objects.
func Foresee(ctx context.Context, kubectl tool.Program, words []string) ([]resource.Foreseen, error) {
	p := flags.Parse(words)
	switch {
	case slices.ContainsFunc(p.All("-f", "--filename"), wild.Set{"-", "/dev/*", "/proc/*"}.Has):
		return nil, errors.New("its manifests come through a pipe, which only kubectl can read")
	case p.Has("--token", "--password"):
		return nil, errors.New("its credentials are among its arguments, and would have to be stored")
	case p.Has("--prune", "--raw", "--subresource"):
		return nil, errors.New("what it changes cannot be told from its arguments")
	}
	client, err := clientOf(ctx, kubectl, &p)
	if err != nil {
		return nil, err
	}
	selection := append(given(&p, selectingFlags), p.From(1)...)
	for _, names := range [][]string{{"-A", "--all-namespaces"}, {"-R", "--recursive"}} {
		if p.Has(names...) {
			selection = append(selection, names[1])
		}
	}
	var named, found []manifest
	if takesManifests(&p) {
		// Some of them may not exist yet.
		out, err := client.run(ctx, nil,
			append([]string{"create", "--dry-run=client", "--validate=false", "--output=json"}, selection...)...)
		if err != nil {
			return nil, err
		}
		if named, err = parse(out); err != nil {
			return nil, err
		}
		selection = slices.DeleteFunc(selection, wild.Set{"--selector=*"}.Has)
	}
	if found, err = client.get(ctx, selection...); err != nil {
		return nil, err
	}
	if named == nil {
		named = found
	}
	if len(named) > resource.MostForeseen {
		return nil, resource.ErrTooMany
	}
	var goingWith map[identity][]manifest
	if p.Operand(0) == "delete" || p.Operand(0) == "replace" && p.Has("--force") {
		cascade, _ := p.Value("--cascade")
		goingWith, err = client.goingWith(ctx, found, wild.OneOf(cascade, "orphan", "false"))
	}
	return client.foreseen(named, found, goingWith), err
}

// given returns some flags that were, each by its long name.
func given(p *args.Parsed, flags [][]string) (words []string) {
	for _, names := range flags {
		for _, value := range p.All(names...) {
			words = append(words, names[len(names)-1]+"="+value)
		}
	}
	return words
}

// clientOf returns what reaches the same cluster later, from any folder and whichever context is then the current one.
func clientOf(ctx context.Context, kubectl tool.Program, p *args.Parsed) (client object, err error) {
	absolute := func(path string) string {
		if path == "" {
			return ""
		}
		return paths.From(kubectl.Dir, path)
	}
	client.kubectl = kubectl
	for _, flag := range given(p, clusterFlags) {
		if name, value, _ := strings.Cut(flag, "="); wild.OneOf(name, "--kubeconfig", "--certificate-*", "--client-*") {
			flag = name + "=" + absolute(value)
		}
		client.Flags = append(client.Flags, flag)
	}
	if p.Has("--insecure-skip-tls-verify") {
		client.Flags = append(client.Flags, "--insecure-skip-tls-verify")
	}
	list, _ := environ.Lookup(kubectl.Env)("KUBECONFIG")
	files := filepath.SplitList(list)
	for i := range files {
		files[i] = absolute(files[i])
	}
	client.Files = strings.Join(files, ":")
	var name string
	if name, client.Server, err = client.lookUp(ctx); name != "" {
		client.Flags = append(client.Flags, "--context="+name)
	}
	return client, err
}

// foreseen has a resource for each object. One that is deleted stands for all that goes with it, and so does a
// namespace that is made.
func (o object) foreseen(named, found []manifest, goingWith map[identity][]manifest) (all []resource.Foreseen) {
	existing := func(id identity) []manifest {
		return slices.DeleteFunc(slices.Clone(found), func(m manifest) bool { return m.identity() != id })
	}
	isWhole, isCovered := map[string]bool{}, map[identity]bool{}
	for _, m := range named {
		id := m.identity()
		if id.Kind == kindNamespace && (goingWith != nil || len(existing(id)) == 0) {
			isWhole[id.Name] = true
		}
		for _, dependent := range goingWith[id] {
			isCovered[dependent.identity()] = !dependent.isDerived()
		}
	}
	for _, m := range named {
		id, after := m.identity(), o
		if isWhole[id.Namespace] || isCovered[id] {
			continue
		}
		kept := slices.DeleteFunc(slices.Clone(goingWith[id]), manifest.isDerived)
		after.Object, after.IsWhole = id, id.Kind == kindNamespace && isWhole[id.Name]
		after.WithDependents = after.IsWhole || len(kept) > 0
		before := after
		before.known = new(append(existing(id), kept...))
		one := resource.Foreseen{Before: before, After: after}
		if goingWith != nil {
			one.Loss = dataIn(append(existing(id), goingWith[id]...))
		}
		all = append(all, one)
	}
	return all
}

// dataIn names the data that goes with some objects, and that no manifest brings back. It is "" if there is none.
func dataIn(deleted []manifest) string {
	var names []string
	for _, m := range deleted {
		if id := m.identity(); wild.OneOf(id.Kind, "PersistentVolumeClaim", "PersistentVolume") {
			names = append(names, id.String())
		}
	}
	if len(names) == 0 {
		return ""
	}
	return display.Line("the data of "+strings.Join(names, ", "), 200)
}
