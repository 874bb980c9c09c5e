package sandbox

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/sys/paths"
	"github.com/hermes-sh/hermes-sh/internal/sys/secrets"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// planImage plans for an engine that runs an image.
func (s *Spec) planImage() (err error) {
	r := &s.Reach
	r.Forwarded, r.Env = s.ForwardEnv, environ.With([]string{"HOME=" + s.home(), "PATH=/usr/local/bin:/usr/bin:/bin"}, s.Env...)
	r.Credentials = len(s.ForwardEnv) > 0 || slices.ContainsFunc(s.Env, func(entry string) bool { return secrets.Mask(entry) != entry })
	for _, volume := range s.Volumes {
		if m, options, bad := s.volume(volume); bad != nil {
			err = errors.Join(err, fmt.Errorf("terminal.docker_volumes: %w", bad))
		} else {
			source, _, _ := strings.Cut(volume, ":")
			err = errors.Join(err, s.bind(m, source, options))
		}
	}
	if s.MountCwd && !s.mounts(Workspace) {
		err = errors.Join(err, s.bind(Mount{Host: s.site.Dir, Inside: Workspace, Writable: true}, "", ""))
	}
	for _, m := range r.Mounts {
		for _, file := range s.pinned {
			if m.Writable && paths.Beneath(file, m.Host) {
				s.binds = append(s.binds, file+":"+path.Join(m.Inside, file[len(m.Host):])+":ro")
			}
		}
	}
	if s.Kind != Singularity {
		err = errors.Join(err, s.readExtraArgs())
	}
	return err
}

// home is HOME inside. An image has no folder for the host's user.
func (s *Spec) home() string {
	if s.Kind == Singularity {
		return s.site.UserHome
	} else if s.AsHostUser {
		return "/tmp"
	}
	return "/root"
}

func (s *Spec) mounts(inside string) bool {
	return slices.ContainsFunc(s.Reach.Mounts, func(m Mount) bool { return m.Inside == inside })
}

// bind adds a mount that the engine must be told of. Volume is its name, if it
// has no path on the host.
func (s *Spec) bind(m Mount, volume, options string) error {
	if m.Host != "" {
		volume = m.Host
	} else if s.Kind == Singularity {
		return fmt.Errorf("singularity has no named volumes; give %s as a path", volume)
	}
	if strings.Contains(volume, ":") || s.Kind == Singularity && strings.Contains(volume+m.Inside, ",") {
		return fmt.Errorf("%s cannot be mounted, since the engine splits its name at the colon or comma; rename it", volume)
	}
	if s.Kind == Singularity {
		options = map[bool]string{true: "rw", false: "ro"}[m.Writable]
	}
	s.binds = append(s.binds, strings.TrimSuffix(volume+":"+m.Inside+":"+options, ":"))
	return s.mount(m)
}

// volume reads host:container[:options].
func (s *Spec) volume(text string) (m Mount, options string, err error) {
	parts := strings.Split(text, ":")
	if len(parts) < 2 || len(parts) > 3 || parts[0] == "" || !path.IsAbs(parts[1]) {
		return m, "", fmt.Errorf("%q must be host:container or host:container:options, with an absolute container path", text)
	}
	options = strings.Join(parts[2:], "")
	return s.mountOf(parts[0], parts[1], slices.Contains(strings.Split(options, ","), "ro")), options, nil
}

func (s *Spec) mountOf(source, inside string, readOnly bool) Mount {
	m := Mount{Inside: path.Clean(inside), Writable: !readOnly}
	if strings.Contains(source, "/") || wild.OneOf(source, ".", "..", "~") {
		m.Host = s.absolute(source)
	}
	return m
}

// longMount reads the value of --mount.
func (s *Spec) longMount(text string) error {
	fields := map[string]string{}
	for field := range strings.SplitSeq(text, ",") {
		name, value, given := strings.Cut(field, "=")
		if fields[name] = value; !given {
			fields[name] = "true"
		}
	}
	source := fields["source"] + fields["src"]
	if source == "" {
		return nil
	}
	readOnly := wild.OneOf(fields["readonly"]+fields["ro"], "true", "1")
	return s.mount(s.mountOf(source, fields["target"]+fields["dst"]+fields["destination"], readOnly))
}

// readExtraArgs finds the mounts, credentials and doors in docker_extra_args.
func (s *Spec) readExtraArgs() (err error) {
	r := &s.Reach
	sharing := wild.Set{"--pid", "--ipc", "--userns", "--uts", "--cgroupns"}
	doors := wild.Set{"--device", "--device-cgroup-rule", "--volumes-from", "--cap-add"}
	p := args.Spec{Values: slices.Concat([]string{"-v", "--volume", "--mount", "-e", "--env", "--env-file", "--secret", "--network", "--net", "--security-opt", "-u", "-w", "-p", "-m", "-h", "-l"}, sharing, doors)}.Parse(s.ExtraArgs)
	for _, f := range p.Flags {
		door := false
		switch {
		case wild.OneOf(f.Name, "-v", "--volume") && strings.Contains(f.Value, ":"):
			m, _, bad := s.volume(f.Value)
			err = errors.Join(err, bad, s.mount(m))
		case f.Name == "--mount":
			err = errors.Join(err, s.longMount(f.Value))
		case wild.OneOf(f.Name, "-e", "--env", "--env-file", "--env-host", "--secret"):
			r.Credentials = true
		case wild.OneOf(f.Name, "--network", "--net") && f.Value == "none":
			r.Network = false
		case wild.OneOf(f.Name, "--network", "--net"):
			// What listens on another network may ask for no password.
			if r.Network, r.Credentials = true, true; s.NoNetwork {
				err = errors.Join(err, fmt.Errorf("%s %s would turn on the network, which is off here; remove one of the two", f.Name, f.Value))
			}
		case f.Name == "--cap-add":
			door = !wild.OneOf(strings.ToUpper(f.Value), "*CHOWN", "*DAC_OVERRIDE", "*FOWNER", "*FSETID", "*SETUID", "*SETGID", "*KILL", "*NET_BIND_SERVICE")
		default:
			door = (wild.OneOf(f.Name, "--privileged", "--rootfs") || doors.Has(f.Name)) && f.Value != "false" || sharing.Has(f.Name) && f.Value == "host" ||
				f.Name == "--security-opt" && wild.OneOf(f.Value, "*unconfined", "unmask*", "no-new-privileges?false")
		}
		if door {
			r.Doors = append(r.Doors, strings.TrimSpace("docker_extra_args has "+f.Name+" "+f.Value))
		}
	}
	if err != nil {
		return fmt.Errorf("terminal.docker_extra_args: %w", err)
	}
	return nil
}

// variables returns the NAME=value entries that a job in an image gets.
func (s *Spec) variables(j Job) []string {
	var env []string
	for _, name := range append([]string{"TERM"}, s.ForwardEnv...) {
		if value, ok := environ.Lookup(j.Env)(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return environ.With(s.Env, append(env, j.Set...)...)
}

// limit is a bound on resources, and the engine's options that apply it.
type limit struct {
	// key names it to the user.
	key string
	// mentions match an engine's error about it.
	mentions wild.Set
	options  []string
}

const maxProcesses = "1024"

// limits leaves out what is set to zero. A nil value is one that no file set.
func limits(cpus, memoryMB, diskMB *float64) (list []limit) {
	add := func(value *float64, key, option, format string, mentions ...string) {
		if value != nil && *value > 0 {
			list = append(list, limit{key, mentions, []string{option, fmt.Sprintf(format, *value)}})
		}
	}
	add(diskMB, "container_disk", "--storage-opt", "size=%.0fm", "*storage?opt*", "*quota*", "*size?option*")
	add(cpus, "container_cpu", "--cpus", "%g", "*cpu*")
	add(memoryMB, "container_memory", "--memory", "%.0fm", "*memory*")
	return append(list, limit{"the limit of " + maxProcesses + " processes", wild.Set{"*pids*"}, []string{"--pids-limit", maxProcesses}})
}

func optionsOf(list []limit) (options []string) {
	for _, l := range list {
		options = append(options, l.options...)
	}
	return options
}
