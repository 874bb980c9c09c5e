// Package volume saves and restores a volume of Docker's or Podman's. A dump is a tar archive of it.
package volume

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// Kind is that of its resources.
const Kind = "volume"

type locator struct {
	Engine string `json:"engine"`
	Name   string `json:"name"`
	// Env has the variables that chose the engine's server.
	Env []string `json:"env,omitempty"`
}

var serverVariables = []string{"DOCKER_HOST", "DOCKER_CONTEXT", "CONTAINER_HOST", "CONTAINER_CONNECTION"}

type volume struct {
	locator
	engine tool.Program
}

var flags = args.Spec{
	Values: wild.Set{"--filter", "-H", "--host", "-c", "--context", "--connection", "--url", "-t", "--time"},
}

// Changes reports whether an engine's arguments have it remove volumes.
func Changes(words []string) bool {
	p := flags.Parse(words)
	if i := slices.Index(words, "compose"); p.Operand(0) == "compose" {
		return ComposeChanges(words[i+1:])
	}
	return p.Operand(0) == "volume" && wild.OneOf(p.Operand(1), "rm", "remove", "prune") && !p.Has("--help")
}

// Foresee returns the volumes that would go, or for a prune, that may.
func Foresee(ctx context.Context, engine tool.Program, words []string) ([]resource.Foreseen, error) {
	p := flags.Parse(words)
	if words[0] == "compose" {
		return foreseeCompose(ctx, engine, engine, words)
	}
	if words[0] != "volume" {
		return nil, errors.New("it has options that may lead to another engine")
	}
	names := p.From(2)
	if isPrune := p.Operand(1) == "prune"; isPrune || p.Has("-a", "--all") {
		list := []string{"volume", "ls", "--quiet"}
		if isPrune {
			list = append(list, "--filter", "dangling=true")
		}
		listed, err := engine.Output(ctx, list...)
		if err != nil {
			return nil, err
		}
		names = strings.Fields(listed)
	}
	caveat := ""
	if engine.Name == "podman" && p.Has("-f", "--force") && p.Operand(1) != "prune" {
		caveat = "the containers that use it"
	}
	return foreseen(engine, names, caveat)
}

func foreseen(engine tool.Program, names []string, caveat string) (all []resource.Foreseen, _ error) {
	if len(names) > resource.MostForeseen {
		return nil, resource.ErrTooMany
	}
	var env []string
	for _, name := range serverVariables {
		if value, _ := environ.Lookup(engine.Env)(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range names {
		v := volume{locator: locator{engine.Name, name, env}, engine: engine}
		all = append(all, resource.Foreseen{Before: v, After: v, Caveat: caveat})
	}
	return all, nil
}

// Open finds a volume again.
func Open(d resource.Description) (resource.Resource, error) {
	var v volume
	err := json.Unmarshal(d.Locator, &v.locator)
	v.engine = tool.Program{Name: v.Engine, Env: v.Env}
	return v, err
}

func (v volume) Describe() resource.Description {
	isRemote := slices.ContainsFunc(v.Env, wild.Set{"*=ssh:*", "*=tcp:*"}.Has)
	return tool.Describe(Kind, v.Name+" of "+v.Engine, v.locator, isRemote)
}

// settings is what both engines say of a volume.
type settings struct {
	Name, Driver    string
	Labels, Options map[string]string
}

func (v volume) Save(ctx context.Context, w io.Writer) (s resource.Summary, err error) {
	out, err := v.engine.Output(ctx, "volume", "inspect", "--", v.Name)
	if err != nil && strings.Contains(strings.ToLower(err.Error()), "no such volume") {
		return resource.Summary{IsAbsent: true}, nil
	}
	var found []settings
	if err = cmp.Or(err, json.Unmarshal([]byte(out), &found)); err != nil {
		return s, err
	}
	switch {
	case len(found) != 1 || found[0].Name != v.Name:
		return s, errors.New("that is not its whole name")
	case found[0].Driver != "local" || len(found[0].Options) > 0:
		return s, errors.New("its data is not the engine's own to keep")
	}
	labels, err := json.Marshal(found[0].Labels)
	s.Setup = string(labels)
	if err != nil {
		return s, err
	}
	err = v.whilePaused(ctx, func() error {
		copyOut := func(stdout io.Writer) error { return v.copy(ctx, nil, stdout) }
		return tool.Filter(copyOut, w, func(archive io.Reader) error { return summarize(archive, &s) })
	})
	return s, err
}

// whilePaused runs f while no container writes to the volume. A database's files would otherwise not fit each other.
func (v volume) whilePaused(ctx context.Context, f func() error) (err error) {
	// Two volumes may have the same container.
	pausing.Lock()
	listed, err := v.engine.Output(ctx, "ps", "--quiet", "--filter", "status=running", "--filter", "volume="+v.Name)
	running := strings.Fields(listed)
	if err != nil || len(running) == 0 {
		pausing.Unlock()
		if err != nil {
			return err
		}
		return f()
	}
	defer pausing.Unlock()
	defer func() {
		_, failure := v.engine.Output(context.WithoutCancel(ctx), append([]string{"unpause"}, running...)...)
		err = cmp.Or(err, failure)
	}()
	if _, err := v.engine.Output(ctx, append([]string{"pause"}, running...)...); err != nil {
		return fmt.Errorf("its container cannot be paused: %w", err)
	}
	return f()
}

var pausing sync.Mutex

func summarize(archive io.Reader, s *resource.Summary) error {
	content := resource.Part{Unit: "file"}
	for entries := tar.NewReader(archive); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		sum := xxhash.New()
		if _, err := io.Copy(sum, entries); err != nil {
			return err
		}
		if entry.Typeflag != tar.TypeDir {
			content.Count++
		}
		content.Add(fmt.Append(nil, path.Clean("/"+entry.Name), entry.Typeflag,
			entry.Mode, entry.Uid, entry.Gid, entry.Linkname, sum.Sum64()))
	}
	s.Parts = map[string]resource.Part{"content": content}
	_, err := io.Copy(io.Discard, archive)
	return err
}

// copy fills the volume from an archive, or else writes one. Docker does either only through a container, which
// is never started, and so needs no more than an empty image.
func (v volume) copy(ctx context.Context, from io.Reader, to io.Writer) (err error) {
	switch {
	case v.Engine == "podman" && from != nil:
		return v.engine.Stream(ctx, from, nil, "volume", "import", v.Name, "-")
	case v.Engine == "podman":
		return v.engine.Stream(ctx, nil, to, "volume", "export", v.Name)
	}
	helper := "hermes-sh-helper-" + strings.ToLower(rand.Text())
	const emptyArchive = 1024
	nothing := bytes.NewReader(make([]byte, emptyArchive))
	if err := v.engine.Stream(ctx, nothing, nil, "import", "-", helper); err != nil {
		return err
	}
	defer func() {
		ctx := context.WithoutCancel(ctx)
		err = cmp.Or(err, v.engine.Stream(ctx, nil, nil, "rm", "--force", helper),
			v.engine.Stream(ctx, nil, nil, "rmi", helper))
	}()
	mount := v.Name + ":/volume:nocopy"
	create := []string{"create", "--name", helper, "--network", "none", "--volume", mount, helper, "none"}
	if err := v.engine.Stream(ctx, nil, nil, create...); err != nil {
		return err
	}
	if from != nil {
		// The archive has the volume's own folder too, with its owner and its mode.
		return v.engine.Stream(ctx, from, nil, "cp", "-", helper+":/")
	}
	return v.engine.Stream(ctx, nil, to, "cp", helper+":/volume", "-")
}

func (v volume) Restore(ctx context.Context, dump io.Reader, want, now resource.Summary) error {
	if !now.IsAbsent {
		if _, err := v.engine.Output(ctx, "volume", "rm", "--", v.Name); err != nil {
			return resource.Refused{Cause: err}
		}
	}
	if want.IsAbsent {
		return nil
	}
	var labels map[string]string
	if err := json.Unmarshal([]byte(want.Setup), &labels); err != nil {
		return err
	}
	create := []string{"volume", "create"}
	for name, value := range labels {
		create = append(create, "--label", name+"="+value)
	}
	if _, err := v.engine.Output(ctx, append(create, "--", v.Name)...); err != nil {
		return err
	}
	return v.copy(ctx, dump, nil)
}
