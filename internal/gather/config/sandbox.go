package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/internal/sandbox/hosts"
)

func applyNetwork(c *Config, v value) error {
	on := true
	err := v.boolean(&on)
	c.Sandbox.NoNetwork = !on
	return err
}

func noNetwork(_, after *Config) bool { return after.Sandbox.NoNetwork }

var sandboxSettings = []setting{
	{"terminal.docker_network", applyNetwork, noNetwork},
	{"terminal.network", applyNetwork, noNetwork},
	{"terminal.writable", func(c *Config, v value) error { return v.addTo(&c.Sandbox.Writable) }, nil},
	{"terminal.hidden", func(c *Config, v value) error { return v.addTo(&c.Sandbox.Hidden) }, always},
	{"terminal.docker_image", func(c *Config, v value) error { return v.text(&c.Sandbox.DockerImage) }, nil},
	{"terminal.singularity_image", func(c *Config, v value) error { return v.text(&c.Sandbox.SingularityImage) }, nil},
	{"terminal.docker_volumes", func(c *Config, v value) error { return v.replace(&c.Sandbox.Volumes) }, nil},
	{"terminal.docker_mount_cwd_to_workspace", func(c *Config, v value) error {
		return v.boolean(&c.Sandbox.MountCwd)
	}, nil},
	{"terminal.docker_forward_env", func(c *Config, v value) error {
		return errors.Join(v.replace(&c.Sandbox.ForwardEnv), variableNames(c.Sandbox.ForwardEnv...))
	}, nil},
	{"terminal.docker_env", applyEnv, nil},
	{"terminal.docker_run_as_host_user", func(c *Config, v value) error {
		return v.boolean(&c.Sandbox.AsHostUser)
	}, nil},
	{"terminal.docker_extra_args", func(c *Config, v value) error { return v.replace(&c.Sandbox.ExtraArgs) }, nil},
	{"terminal.docker_persist_across_processes", func(c *Config, v value) error {
		return v.boolean(&c.Sandbox.Persist)
	}, nil},
	{"terminal.docker_orphan_reaper", func(c *Config, v value) error { return v.boolean(&c.Sandbox.Reap) }, nil},
	{"terminal.container_cpu", func(c *Config, v value) error { return v.limit(&c.Sandbox.CPUs, "cores") }, nil},
	{"terminal.container_memory", func(c *Config, v value) error {
		return v.limit(&c.Sandbox.MemoryMB, "megabytes")
	}, nil},
	{"terminal.container_disk", func(c *Config, v value) error { return v.limit(&c.Sandbox.DiskMB, "megabytes") }, nil},
	{"terminal.allowed_hosts", applyAllowedHosts, nil},
	{"terminal.scrub_env", func(c *Config, v value) error { return v.boolean(&c.Sandbox.ScrubEnv) },
		func(_, a *Config) bool { return a.Sandbox.ScrubEnv }},
	{"terminal.env_passthrough", func(c *Config, v value) error {
		return errors.Join(v.replace(&c.Sandbox.Passthrough), variableNames(c.Sandbox.Passthrough...))
	}, nil},
	{"terminal.ssh_host", func(c *Config, v value) error { return v.text(&c.Sandbox.SSH.Host) }, nil},
	{"terminal.ssh_user", func(c *Config, v value) error { return v.text(&c.Sandbox.SSH.User) }, nil},
	{"terminal.ssh_port", func(c *Config, v value) error { return v.text(&c.Sandbox.SSH.Port) }, nil},
	{"terminal.ssh_key", func(c *Config, v value) error { return v.text(&c.Sandbox.SSH.Key) }, nil},
	{"terminal.cwd", func(c *Config, v value) error { return v.text(&c.Sandbox.SSH.Dir) }, nil},
	{"terminal.timeout", func(c *Config, v value) error { return v.secondsOrNone(&c.Sandbox.Timeout) }, nil},
	{"terminal.lifetime_seconds", func(c *Config, v value) error { return v.secondsOrNone(&c.Sandbox.Lifetime) }, nil},
	{"terminal.modal_image", func(c *Config, v value) error { return v.text(&c.Sandbox.ModalImage) }, nil},
	{"terminal.daytona_image", func(c *Config, v value) error { return v.text(&c.Sandbox.DaytonaImage) }, nil},
	{"terminal.vercel_runtime", func(c *Config, v value) error { return v.text(&c.Sandbox.VercelRuntime) }, nil},
	{"terminal.container_persistent", func(c *Config, v value) error { return v.boolean(&c.Sandbox.KeepsDisk) }, nil},
	{"terminal.sync_include", func(c *Config, v value) error { return v.addTo(&c.Sandbox.SyncInclude) }, nil},
}

func applyAllowedHosts(c *Config, v value) error {
	texts, err := v.list()
	if err != nil {
		return err
	}
	c.Sandbox.AllowedHosts, err = hosts.Parse(texts)
	return err
}

func (v value) secondsOrNone(into *time.Duration) error {
	var n *float64
	err := v.limit(&n, "seconds")
	*into = time.Duration(*n * float64(time.Second))
	return err
}

func isSandboxKey(key string) bool {
	return strings.HasPrefix(key, "terminal.") && key != "terminal.backend" && key != "terminal.shell"
}

func (v value) replace(into *[]string) (err error) {
	*into, err = v.list()
	return err
}

func (v value) addTo(into *[]string) error {
	items, err := v.list()
	*into = slices.Concat(*into, items)
	return err
}

func (v value) limit(into **float64, unit string) error {
	n, err := strconv.ParseFloat(v.Value, 64)
	*into = &n
	if err != nil || !(n >= 0 && n <= 1e8) {
		return fmt.Errorf("it must be a number of %s up to 100000000, or 0 for no limit", unit)
	}
	return nil
}

func variableNames(names ...string) error {
	for _, name := range names {
		if !syntax.ValidName(name) {
			return fmt.Errorf("%q is not the name of a variable", name)
		}
	}
	return nil
}

func applyEnv(c *Config, v value) error {
	c.Sandbox.Env = nil
	if v.Kind != yaml.MappingNode {
		return errors.New("it must be a set of `NAME: value` lines")
	}
	for k, field := range pairs(v.Node) {
		var text string
		if err := errors.Join(variableNames(k.Value), value{Node: field}.text(&text)); err != nil {
			return fmt.Errorf("at line %d: %w", k.Line, err)
		}
		c.Sandbox.Env = append(c.Sandbox.Env, k.Value+"="+text)
	}
	return nil
}
