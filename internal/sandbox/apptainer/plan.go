// Package apptainer is the backend for Apptainer and Singularity: a new container for
// each job.
package apptainer

import (
	"fmt"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/internal/image"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/proxy"
)

// Kind is this backend, under the name that Hermes Agent gives it.
var Kind = sandbox.Kind{Name: "singularity", Aliases: []string{"apptainer"}, Prepare: prepare}

func prepare(spec *sandbox.Spec) (sandbox.Opener, error) {
	plan, err := image.NewPlan(spec, image.Engine{Home: spec.Site.UserHome, Bind: bind})
	return proxy.Around(spec, func(warn func(string)) (sandbox.Backend, error) { return open(plan, warn) }), err
}

func bind(m sandbox.Mount, source, _ string) (string, error) {
	switch {
	case m.Host == "":
		return "", fmt.Errorf("singularity has no named volumes; give %s as a path", source)
	case strings.Contains(source+m.Inside, ","):
		return "", fmt.Errorf("%s cannot be mounted, since the engine splits its name at the comma; rename it", source)
	case m.Writable:
		return source + ":" + m.Inside + ":rw", nil
	}
	return source + ":" + m.Inside + ":ro", nil
}
