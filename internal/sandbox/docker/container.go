package docker

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/internal/image"
)

// container is the docker backend: one container, and an exec in it for each job.
type container struct {
	*image.Plan
	*image.Lease
	// engine is docker or podman, and label marks the containers of this Home.
	engine, label string
	// engines are those to try, in order.
	engines []string
	warn    func(string)
	remover *sandbox.Watcher
}

// engineVar names the program to use as the engine.
const engineVar = "HERMES_DOCKER_BINARY"

// maxIdle is how long a container that nothing uses is kept.
const maxIdle = 7 * 24 * time.Hour

func labelOf(site sandbox.Site) string { return "hermes-sh=" + sandbox.Digest(site.Home) }

func open(s *image.Plan, warn func(string), engines []string) (sandbox.Backend, error) {
	if s.DockerImage == "" || strings.HasPrefix(s.DockerImage, "-") {
		return nil, errors.New("the docker backend needs an image; " +
			"set terminal.docker_image, for example to debian:stable")
	}
	c := &container{Plan: s, label: labelOf(s.Site), warn: warn, engines: engines}
	if err := s.Leases().Exclusively(c.ready); err != nil {
		if c.Lease != nil {
			c.Close()
		}
		return nil, err
	}
	return c, nil
}

func (c *container) do(args ...string) (stdout, stderr string, err error) {
	return image.Call(exec.Command(c.engine, args...))
}

// survey finds an engine that answers, and says which of our containers run.
func (c *container) survey() (running map[string]bool, failures error) {
	engines := c.engines
	if chosen := os.Getenv(engineVar); chosen != "" {
		engines = []string{chosen}
	}
	for _, c.engine = range engines {
		if _, err := exec.LookPath(c.engine); err != nil {
			continue
		}
		out, _, err := c.do("ps", "--all", "--filter", "label="+c.label, "--format", "{{.Names}} {{.Status}}")
		if err != nil {
			failures = errors.Join(failures,
				fmt.Errorf("%s does not answer (%w); start its engine, or name another in HERMES_DOCKER_BINARY",
					c.engine, err))
			continue
		}
		running = map[string]bool{}
		for line := range strings.Lines(out) {
			name, status, _ := strings.Cut(line, " ")
			running[name] = strings.HasPrefix(status, "Up")
		}
		return running, nil
	}
	return nil, cmp.Or(failures,
		fmt.Errorf("%s was not found on PATH; install it, or use --backend bwrap", strings.Join(engines, " or ")))
}

// ready finds or makes the container. Its name is a slot, which a project keeps,
// and a digest of all that it was made with, so changed settings get a new one.
func (c *container) ready() error {
	running, err := c.survey()
	if err != nil {
		return err
	}
	bounds := image.Limits(cmp.Or(c.CPUs, new(1.0)), cmp.Or(c.MemoryMB, new(5120.0)), c.DiskMB)
	slot := "hermes-sh-" + sandbox.Digest(c.label, c.place(), fmt.Sprint(c.IsCutOff()))[:8] + "-"
	name := slot +
		sandbox.Digest(slices.Concat(image.OptionsOf(bounds), c.options(), c.Env, c.ForwardEnv, c.identities())...)
	if !c.Persist {
		name = image.OnceName()
	}
	if c.Lease, err = c.Leases().Take(name); err != nil {
		return err
	}
	if c.IsOnce() {
		if c.remover, err = sandbox.Watch(c.engine, "rm", "--force", "--volumes", name); err != nil {
			return err
		}
	}
	if c.Reap {
		c.reap(running, slot)
	}
	switch up, exists := running[name]; {
	case up:
		return nil
	case exists:
		if _, _, err := c.do("start", name); err == nil {
			return nil
		}
		c.remove(name)
	}
	return c.create(bounds)
}

// identities tell what is mounted from a new file or folder of the same name,
// which a running container would not see.
func (c *container) identities() (ids []string) {
	for _, bind := range c.Binds {
		host, _, _ := strings.Cut(bind, ":")
		if info, err := os.Stat(host); err == nil && filepath.IsAbs(host) {
			ids = append(ids, fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino))
		}
	}
	return ids
}

// reap removes those of our containers that no process uses and none will: the
// stopped, those of a process that has gone, those that this one replaces, and
// the long idle.
func (c *container) reap(running map[string]bool, slot string) {
	for name, up := range running {
		since, idle := c.Leases().Idle(name)
		if idle &&
			(!up || strings.HasPrefix(name, image.OncePrefix) ||
				strings.HasPrefix(name, slot) || time.Since(since) > maxIdle) {
			c.remove(name)
			c.Leases().Remove(name)
		}
	}
	c.Leases().Sweep()
}

// remove leaves a container that resists to the next reaping.
func (c *container) remove(name string) { _, _, _ = c.do("rm", "--force", "--volumes", name) }

// keepAlive is the container's first process. Waiting also collects orphans.
const keepAlive = `trap exit TERM; while :; do sleep 86400 & wait; done`

// options returns the engine's arguments for the container, less its name and limits.
func (c *container) options() []string {
	options := []string{"--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--entrypoint", "/bin/sh"}
	if c.IsCutOff() {
		options = append(options, "--network", "none")
	}
	if c.AsHostUser {
		options = append(options, "--user", fmt.Sprint(os.Getuid(), ":", os.Getgid()), "--env", "HOME="+c.Home)
		if filepath.Base(c.engine) == "podman" && os.Getuid() != 0 {
			options = append(options, "--userns", "keep-id")
		}
	}
	if c.AsHostUser && !c.Mounts(sandbox.Workspace) {
		options = append(options, "--tmpfs", sandbox.Workspace+":rw,exec,mode=1777")
	}
	for _, bind := range c.Binds {
		options = append(options, "--volume", bind)
	}
	return slices.Concat(options, c.ExtraArgs, []string{c.DockerImage, "-c", keepAlive})
}

// place is the folder that the container is for.
func (c *container) place() string {
	if c.MountCwd {
		return c.Site.Dir
	}
	return c.Site.Project
}

// create drops each limit that the engine cannot apply, and says so.
func (c *container) create(bounds []image.Limit) error {
	own := []string{"run", "--detach", "--name", c.Name, "--label", c.label, "--volume", c.Bind()}
	own = append(own, "--label", projectLabel+"="+c.place())
	_, said, err := c.do(slices.Concat(own, image.OptionsOf(bounds), c.options())...)
	if err == nil {
		for line := range strings.Lines(said) {
			if wild.OneOf(strings.ToLower(line), "*limit*", "*quota*") {
				c.warn(c.engine + ": " + strings.TrimSpace(line))
			}
		}
		if _, _, err = c.do("exec", c.Name, "/bin/sh", "-c", ":"); err != nil {
			c.remove(c.Name)
			return fmt.Errorf("the container of %s does not stay up (%w); the image needs /bin/sh and sleep, and "+
				"enough container_memory",
				c.DockerImage, err)
		}
		return nil
	}
	c.remove(c.Name)
	cause := strings.ToLower(strings.NewReplacer(c.DockerImage, "", c.Name, "").Replace(err.Error()))
	if i := slices.IndexFunc(bounds, func(l image.Limit) bool { return l.Mentions.Has(cause) }); i >= 0 {
		key := bounds[i].Key
		if createErr := c.create(slices.Delete(bounds, i, i+1)); createErr != nil {
			return createErr
		}
		c.warn(fmt.Sprintf("%s is not in force, since %s cannot apply it: %v", key, c.engine, err))
		return nil
	}
	return fmt.Errorf("%s could not start a container (%w); check terminal.docker_image and the other docker_ settings",
		c.engine, err)
}

// Close implements [sandbox.Backend].
func (c *container) Close() {
	if c.remover != nil {
		c.remover.Fire()
	}
	c.Lease.Close()
}
