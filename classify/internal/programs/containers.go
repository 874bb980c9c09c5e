package programs

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/volume"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// execInContainer runs a command among files that are out of sight.
func execInContainer(proc *Process, argv []string) Status {
	return proc.Start(Child{Place: vfs.Container}, func(inside *Process) Status { return inside.Exec(argv) })
}

func kubectl(proc *Process, words []string) Status {
	if i := slices.Index(words, "--"); i > 0 &&
		slices.ContainsFunc(words[:i], func(w string) bool { return wild.OneOf(w, "exec", "run", "debug", "rsh") }) {
		return execInContainer(proc, words[i+1:])
	}
	return Reader(proc, nil)
}

var containerValues = wild.Set{
	"-e", "-v", "-w", "-u", "-p", "-m", "-h", "-l", "-c", "-a", "--env", "--env-file", "--volume", "--volumes-from",
	"--mount", "--workdir", "--user", "--publish", "--name", "--network", "--net", "--entrypoint", "--platform",
	"--label", "--memory", "--cpus", "--hostname", "--add-host", "--cap-add", "--cap-drop", "--device", "--restart",
	"--pull", "--security-opt", "--tmpfs", "--ulimit", "--gpus", "--shm-size", "--pid", "--ipc", "--log-driver",
	"--log-opt", "--dns", "--link", "--expose", "--index", "--runtime", "--userns", "--group-add",
}

func docker(proc *Process, words []string) Status {
	global := args.Spec{
		Ordered: true,
		Values: []string{
			"-H", "--host", "-c", "--context", "--config", "-l", "--log-level", "-f", "--file", "-p", "--project-name",
			"--profile", "--env-file", "--project-directory",
		},
	}
	p := global.Parse(words)
	compose := strings.HasSuffix(proc.Name, "compose") || p.Operand(0) == "compose"
	// An option before the verb may lead to another engine, or to another compose project.
	isPlain := len(p.Flags) == 0
	if wild.OneOf(p.Operand(0), "compose", "container") {
		p = global.Parse(p.From(1))
		isPlain = isPlain && len(p.Flags) == 0
	}
	isPlain = isPlain && proc.Getenv("DOCKER_CONTEXT")+proc.Getenv("CONTAINER_HOST") == "" &&
		wild.OneOf(proc.Getenv("DOCKER_HOST"), "", "unix://*")
	verb := p.Operand(0)
	if verb != "exec" && verb != "run" && verb != "create" {
		return Reader(proc, nil)
	}
	p = args.Spec{Ordered: true, Values: containerValues}.Parse(p.From(1))
	argv := p.From(1)
	if entrypoint, _ := p.Value("--entrypoint"); entrypoint != "" {
		argv = append([]string{entrypoint}, argv...)
	}
	mounts, volumes := mountsOf(proc, &p)
	if reachesHost(&p, mounts) {
		proc.Raise(rules.PrivilegedContainer, report.Evidence{})
	}
	child := Child{Place: vfs.Container}
	if verb != "exec" && !compose && !volumes && proc.Disk.Place == vfs.Here {
		child = Child{Place: vfs.NewContainer, Mounts: mounts}
	}
	if verb == "exec" && proc.Disk.Place == vfs.Here && isPlain && !opaque.In(p.Operand(0)) {
		child.Container = p.Operand(0)
	}
	proc.Disk.Dirty = proc.Disk.Dirty || len(mounts) > 0
	return proc.Start(child, func(inside *Process) Status {
		if dir, ok := p.Value("-w", "--workdir"); ok {
			inside.Chdir(dir)
		}
		exportLeading(inside, p.All("-e", "--env"))
		return inside.Exec(argv)
	})
}

// reachesHost reports whether a container is given the means to take over the machine.
func reachesHost(p *args.Parsed, mounts []vfs.Mount) bool {
	isAdmin := func(capability string) bool {
		return wild.OneOf(strings.TrimPrefix(strings.ToUpper(capability), "CAP_"),
			"ALL", "SYS_ADMIN", "SYS_MODULE", "SYS_RAWIO")
	}
	isVital := func(m vfs.Mount) bool { return wild.OneOf(m.Host, "/", "/etc", "/root", "/boot", "/proc", "/sys") }
	return !p.Has("--help") && (p.Has("--privileged") ||
		slices.ContainsFunc(p.All("--cap-add"), isAdmin) ||
		slices.Contains(p.All("--pid"), "host") ||
		slices.ContainsFunc(mounts, isVital))
}

// mountsOf returns the writable host folders of a container, and whether it has
// only named volumes instead.
func mountsOf(proc *Process, p *args.Parsed) (mounts []vfs.Mount, volumes bool) {
	var given []volume.Mount
	// What an engine would refuse may be sound once its unknown parts are known.
	for _, text := range p.All("-v", "--volume") {
		m, _ := volume.ParseShort(text)
		given = append(given, m)
	}
	for _, text := range p.All("--mount") {
		m, err := volume.ParseLong(text)
		volumes = volumes || err != nil
		given = append(given, m)
	}
	for _, m := range given {
		switch {
		case m.ReadOnly || m.Source == "" || m.Inside == "":
		case m.OnHost:
			mounts = append(mounts, vfs.Mount{Host: proc.Disk.Absolute(m.Source), Inside: m.Inside})
		default:
			volumes = true
		}
	}
	slices.SortFunc(mounts, func(a, b vfs.Mount) int { return len(b.Inside) - len(a.Inside) })
	return mounts, (volumes || p.Has("--volumes-from")) && len(mounts) == 0
}
