// Package docker is the backend for Docker and Podman: one container for a project,
// and an exec in it for each job.
package docker

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/volume"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/internal/image"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/proxy"
)

// Kind is this backend, on whichever engine answers, and PodmanKind is it on Podman.
var (
	Kind       = sandbox.Kind{Name: "docker", Prepare: preparer("docker", "podman"), Survey: surveyor("docker")}
	PodmanKind = sandbox.Kind{Name: "podman", Prepare: preparer("podman"), Survey: surveyor("podman")}
)

func preparer(engines ...string) func(*sandbox.Spec) (sandbox.Opener, error) {
	return func(spec *sandbox.Spec) (sandbox.Opener, error) {
		engine := image.Engine{Home: "/root", Bind: bind}
		if spec.AsHostUser {
			// An image has no folder for the host's user.
			engine.Home = "/tmp"
		}
		plan, err := image.NewPlan(spec, engine)
		if extraErr := readExtraArgs(plan); extraErr != nil {
			err = errors.Join(err, fmt.Errorf("terminal.docker_extra_args: %w", extraErr))
		}
		return proxy.Around(spec, func(warn func(string)) (sandbox.Backend, error) {
			return open(plan, warn, engines)
		}), err
	}
}

func bind(m sandbox.Mount, source, options string) (string, error) {
	return strings.TrimSuffix(source+":"+m.Inside+":"+options, ":"), nil
}

// The engine's options that take a value.
var (
	namespaceFlags = wild.Set{"--pid", "--ipc", "--userns", "--uts", "--cgroupns"}
	deviceFlags    = wild.Set{"--device", "--device-cgroup-rule", "--volumes-from"}
	otherFlags     = wild.Set{
		"-v", "--volume", "--mount", "-e", "--env", "--env-file", "--secret", "--network", "--net", "--security-opt",
		"--cap-add", "-u", "-w", "-p", "-m", "-h", "-l",
	}
)

// readExtraArgs finds the mounts, credentials and openings in docker_extra_args.
func readExtraArgs(plan *image.Plan) error {
	r := &plan.Reach
	var errs []error
	addMount := func(v volume.Mount, err error) {
		if err == nil && v.Source != "" {
			err = plan.AddMount(plan.MountOf(v))
		}
		errs = append(errs, err)
	}
	spec := args.Spec{Values: slices.Concat(namespaceFlags, deviceFlags, otherFlags)}
	for _, f := range spec.Parse(plan.ExtraArgs).Flags {
		switch f.Name {
		case "-v", "--volume":
			addMount(volume.ParseShort(f.Value))
		case "--mount":
			addMount(volume.ParseLong(f.Value))
		case "-e", "--env", "--env-file", "--env-host", "--secret":
			r.Credentials = true
		case "--network", "--net":
			isOn := f.Value != "none"
			r.Network = isOn || plan.AllowedHosts != nil
			// What listens on another network may ask for no password.
			r.Credentials = r.Credentials || isOn
			if isOn && plan.IsCutOff() {
				errs = append(errs,
					fmt.Errorf("%s %s would turn on the network, which is off or limited here; remove one of the two",
						f.Name, f.Value))
			}
		}
		if opensSandbox(f) {
			r.Openings = append(r.Openings, strings.TrimSpace("docker_extra_args has "+f.Name+" "+f.Value))
		}
	}
	return errors.Join(errs...)
}

var harmlessCapabilities = wild.Set{
	"*CHOWN", "*DAC_OVERRIDE", "*FOWNER", "*FSETID", "*SETUID", "*SETGID", "*KILL", "*NET_BIND_SERVICE",
}

// opensSandbox reports whether an option leaves the container as good as open.
func opensSandbox(f args.Flag) bool {
	switch {
	case f.Name == "--cap-add":
		return !harmlessCapabilities.Has(strings.ToUpper(f.Value))
	case f.Name == "--security-opt":
		return wild.OneOf(f.Value, "*unconfined", "unmask*", "no-new-privileges?false")
	case f.Name == "--privileged", f.Name == "--rootfs", deviceFlags.Has(f.Name):
		return f.Value != "false"
	}
	return namespaceFlags.Has(f.Name) && f.Value == "host"
}
