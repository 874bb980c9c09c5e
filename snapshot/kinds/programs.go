package kinds

import (
	"context"
	"path/filepath"

	"github.com/hermes-sh/hermes-sh/snapshot/crontab"
	"github.com/hermes-sh/hermes-sh/snapshot/gitref"
	"github.com/hermes-sh/hermes-sh/snapshot/kube"
	"github.com/hermes-sh/hermes-sh/snapshot/resource"
	"github.com/hermes-sh/hermes-sh/snapshot/resource/tool"
	"github.com/hermes-sh/hermes-sh/snapshot/volume"
)

// changer is a program whose arguments say which resources it changes.
type changer struct {
	kind    string
	changes func(words []string) bool
	foresee func(context.Context, tool.Program, []string) ([]resource.Foreseen, error)
	open    resource.Opener
}

var changers = map[string]changer{
	"git":            {gitref.Kind, gitref.Changes, gitref.Foresee, gitref.Open},
	"kubectl":        {kube.Kind, kube.Changes, kube.Foresee, kube.Open},
	"docker":         {volume.Kind, volume.Changes, volume.Foresee, volume.Open},
	"podman":         {volume.Kind, volume.Changes, volume.Foresee, volume.Open},
	"docker-compose": {volume.Kind, volume.ComposeChanges, volume.ForeseeCompose, volume.Open},
	"crontab":        {crontab.Kind, crontab.Changes, crontab.Foresee, crontab.Open},
}

// HasWayBack reports whether a command is one whose changes [Foresee] can tell. It runs nothing.
func HasWayBack(argv []string) bool {
	if len(argv) == 0 {
		return false
	}
	c, isOne := changers[filepath.Base(argv[0])]
	return isOne && c.changes(argv[1:])
}

// Foresee returns what such a command would change. If that cannot be found out, one resource says why.
func Foresee(ctx context.Context, argv []string, dir string, env []string) []resource.Foreseen {
	name := filepath.Base(argv[0])
	all, err := changers[name].foresee(ctx, tool.Program{Name: name, Dir: dir, Env: env}, argv[1:])
	if err != nil {
		unknown := resource.Unknown{
			Ref:   resource.Ref{Kind: changers[name].kind, Name: "(what " + name + " changes)"},
			Cause: err,
		}
		return []resource.Foreseen{{Before: unknown}}
	}
	return all
}

func openChanged(d resource.Description) (_ resource.Resource, isOne bool, _ error) {
	for _, c := range changers {
		if c.kind == d.Kind {
			r, err := c.open(d)
			return r, true, err
		}
	}
	return nil, false, nil
}
