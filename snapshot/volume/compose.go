package volume

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
)

// This file finds the volumes that `compose down --volumes` removes.

var (
	composeFlags = args.Spec{Ordered: true, Values: wild.Set{
		"-f", "--file", "-p", "--project-name", "--project-directory", "--env-file", "--profile", "--ansi",
		"--progress", "--parallel",
	}}
	downFlags = args.Spec{Values: wild.Set{"-t", "--timeout", "--rmi"}}
)

// ComposeChanges reports whether compose's own arguments have it remove volumes. When Docker starts it as a plugin,
// they begin with "compose", and that call has been seen to already.
func ComposeChanges(words []string) bool {
	p := composeFlags.Parse(words)
	down := downFlags.Parse(p.From(1))
	isRehearsal := down.Has("--help", "--dry-run") || p.Has("--dry-run")
	return p.Operand(0) == "down" && down.Has("-v", "--volumes") && !isRehearsal
}

// ForeseeCompose is [Foresee] for the program docker-compose.
func ForeseeCompose(ctx context.Context, compose tool.Program, words []string) ([]resource.Foreseen, error) {
	engine := compose
	engine.Name = "docker"
	return foreseeCompose(ctx, engine, compose, words)
}

// foreseeCompose returns the project's named volumes, and those without a name that its containers have.
func foreseeCompose(ctx context.Context, engine, compose tool.Program, words []string) ([]resource.Foreseen, error) {
	options := words[:slices.Index(words, "down")]
	if slices.Contains(options, "-") {
		return nil, errors.New("its file comes through a pipe, which only compose can read")
	}
	// A volume goes also if its service's profile is off.
	out, err := compose.Output(ctx, slices.Concat(options, []string{"--profile", "*", "config", "--format", "json"})...)
	if err != nil {
		return nil, err
	}
	var project struct {
		Name    string
		Volumes map[string]struct {
			Name     string
			External bool
		}
	}
	if err := json.Unmarshal([]byte(out), &project); err != nil {
		return nil, err
	}
	names, err := unnamedVolumes(ctx, engine, project.Name)
	if err != nil {
		return nil, err
	}
	for _, v := range project.Volumes {
		if !v.External {
			names = append(names, v.Name)
		}
	}
	slices.Sort(names)
	return foreseen(engine, slices.Compact(names), "the containers, which `compose up` makes again")
}

// unnamedLength is that of the id which the engine gives a volume without a name.
const unnamedLength = 64

func unnamedVolumes(ctx context.Context, engine tool.Program, project string) ([]string, error) {
	listed, err := engine.Output(ctx, "ps", "--all", "--quiet", "--filter", "label=com.docker.compose.project="+project)
	if err != nil || listed == "" {
		return nil, err
	}
	const format = `{{range .Mounts}}{{if eq .Type "volume"}}{{.Name}} {{end}}{{end}}`
	mounted, err := engine.Output(ctx, append([]string{"inspect", "--format", format}, strings.Fields(listed)...)...)
	return slices.DeleteFunc(strings.Fields(mounted), func(name string) bool { return len(name) != unnamedLength }), err
}
