// Package backends lists the sandbox backends that this program has.
package backends

import (
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/apptainer"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/bwrap"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/cloud"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/docker"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/ssh"
)

// All returns the registry of them.
func All() sandbox.Registry {
	return append(sandbox.Registry{bwrap.Kind, docker.Kind, docker.PodmanKind, apptainer.Kind, ssh.Kind},
		cloud.Kinds()...)
}
