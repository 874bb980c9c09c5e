package sandbox

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// container is the docker backend: one container, and an exec in it for each job.
type container struct {
	*Spec
	*lease
	// engine is docker or podman, and label marks the containers of this Home.
	engine, label string
	warn          func(string)
	remover       *watcher
}

// maxIdle is how long a container that nothing uses is kept.
const maxIdle = 7 * 24 * time.Hour

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))[:12]
}

func openContainer(s *Spec, warn func(string)) (Backend, error) {
	if s.DockerImage == "" || strings.HasPrefix(s.DockerImage, "-") {
		return nil, errors.New("the docker backend needs an image; set terminal.docker_image, for example to debian:stable")
	}
	c := &container{Spec: s, label: "hermes-sh=" + digest(string(s.site.Home)), warn: warn}
	if err := s.leases().exclusively(c.ready); err != nil {
		if c.lease != nil {
			c.Close()
		}
		return nil, err
	}
	return c, nil
}

func (c *container) do(args ...string) (stdout, stderr string, err error) {
	return call(exec.Command(c.engine, args...))
}

// survey finds an engine that answers, and says which of our containers run.
func (c *container) survey() (running map[string]bool, failures error) {
	engines := []string{"docker", "podman"}
	if chosen := os.Getenv("HERMES_DOCKER_BINARY"); chosen != "" {
		engines = []string{chosen}
	} else if c.Kind == Podman {
		engines = engines[1:]
	}
	for _, c.engine = range engines {
		if _, err := exec.LookPath(c.engine); err != nil {
			continue
		}
		out, _, err := c.do("ps", "--all", "--filter", "label="+c.label, "--format", "{{.Names}} {{.Status}}")
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s does not answer (%w); start its engine, or name another in HERMES_DOCKER_BINARY", c.engine, err))
			continue
		}
		running = map[string]bool{}
		for line := range strings.Lines(out) {
			name, status, _ := strings.Cut(line, " ")
			running[name] = strings.HasPrefix(status, "Up")
		}
		return running, nil
	}
	return nil, cmp.Or(failures, fmt.Errorf("%s was not found on PATH; install it, or use --backend bwrap", strings.Join(engines, " or ")))
}

// ready finds or makes the container. Its name is a slot, which a project keeps,
// and a digest of all that it was made with, so changed settings get a new one.
func (c *container) ready() error {
	running, err := c.survey()
	if err != nil {
		return err
	}
	place := c.site.Project
	if c.MountCwd {
		place = c.site.Dir
	}
	bounds := limits(cmp.Or(c.CPUs, new(1.0)), cmp.Or(c.MemoryMB, new(5120.0)), c.DiskMB)
	slot := "hermes-sh-" + digest(c.label, place, fmt.Sprint(c.NoNetwork))[:8] + "-"
	name := slot + digest(slices.Concat(optionsOf(bounds), c.options(), c.Env, c.ForwardEnv, c.identities())...)
	if !c.Persist {
		name = onceName()
	}
	if c.lease, err = c.leases().take(name); err != nil {
		return err
	}
	if c.isOnce() {
		if c.remover, err = watch(c.engine, "rm", "--force", "--volumes", name); err != nil {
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
	for _, bind := range c.binds {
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
		since, idle := c.leases().idle(name)
		if idle && (!up || strings.HasPrefix(name, oncePrefix) || strings.HasPrefix(name, slot) || time.Since(since) > maxIdle) {
			c.remove(name)
			c.leases().remove(name)
		}
	}
	c.leases().sweep()
}

// remove leaves a container that resists to the next reaping.
func (c *container) remove(name string) { _, _, _ = c.do("rm", "--force", "--volumes", name) }

// keepAlive is the container's first process. Waiting also collects orphans.
const keepAlive = `trap exit TERM; while :; do sleep 86400 & wait; done`

// options returns the engine's arguments for the container, less its name and limits.
func (c *container) options() []string {
	options := []string{"--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--entrypoint", "/bin/sh"}
	if c.NoNetwork {
		options = append(options, "--network", "none")
	}
	if c.AsHostUser {
		options = append(options, "--user", fmt.Sprint(os.Getuid(), ":", os.Getgid()), "--env", "HOME="+c.home())
		if filepath.Base(c.engine) == "podman" && os.Getuid() != 0 {
			options = append(options, "--userns", "keep-id")
		}
	}
	if c.AsHostUser && !c.mounts(Workspace) {
		options = append(options, "--tmpfs", Workspace+":rw,exec,mode=1777")
	}
	for _, bind := range c.binds {
		options = append(options, "--volume", bind)
	}
	return slices.Concat(options, c.ExtraArgs, []string{c.DockerImage, "-c", keepAlive})
}

// create drops each limit that the engine cannot apply, and says so.
func (c *container) create(bounds []limit) error {
	own := []string{"run", "--detach", "--name", c.name, "--label", c.label, "--volume", c.lease.bind()}
	_, said, err := c.do(slices.Concat(own, optionsOf(bounds), c.options())...)
	if err == nil {
		for line := range strings.Lines(said) {
			if wild.OneOf(strings.ToLower(line), "*limit*", "*quota*") {
				c.warn(c.engine + ": " + strings.TrimSpace(line))
			}
		}
		if _, _, err = c.do("exec", c.name, "/bin/sh", "-c", ":"); err != nil {
			c.remove(c.name)
			return fmt.Errorf("the container of %s does not stay up (%w); the image needs /bin/sh and sleep, and enough container_memory", c.DockerImage, err)
		}
		return nil
	}
	c.remove(c.name)
	cause := strings.ToLower(strings.NewReplacer(c.DockerImage, "", c.name, "").Replace(err.Error()))
	if i := slices.IndexFunc(bounds, func(l limit) bool { return l.mentions.Has(cause) }); i >= 0 {
		key := bounds[i].key
		if retry := c.create(slices.Delete(bounds, i, i+1)); retry != nil {
			return retry
		}
		c.warn(fmt.Sprintf("%s is not in force, since %s cannot apply it: %v", key, c.engine, err))
		return nil
	}
	return fmt.Errorf("%s could not start a container (%w); check terminal.docker_image and the other docker_ settings", c.engine, err)
}

// Close implements [Backend].
func (c *container) Close() {
	if c.remover != nil {
		c.remover.fire()
	}
	c.lease.Close()
}
