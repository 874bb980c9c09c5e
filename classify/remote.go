package classify

import (
	slashed "path"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// elsewhere returns a shell on another machine or in a container, whose
// variables are unknown.
func (sh *shell) elsewhere(where place, mounts []Mount) *shell {
	c := sh.child(Bash, nil)
	c.place, c.mounts, c.bare = where, mounts, true
	c.put(murkyKey, scalar("on"))
	c.put(dirKey, scalar(opaque.Input))
	if where == host {
		c.put(dirKey, scalar(awayHome))
	}
	return c
}

func (sh *shell) ssh(words []string) outcome {
	spec := args.Spec{Ordered: true, Values: []string{"-b", "-B", "-c", "-D", "-E", "-e", "-F", "-I", "-i", "-J", "-L", "-l", "-M", "-m", "-O", "-o", "-p", "-Q", "-R", "-S", "-W", "-w"}}
	first := spec.Parse(words)
	p := spec.Parse(first.From(1))
	if strings.Contains(sh.stdin+strings.Join(p.Operands, ""), opaque.Secret) && !isLoopback(first.Operand(0)) {
		sh.raise(rules.SendSecret, evidence{})
	}
	sh.noteWrapper()
	sh.output(func() {
		sh.elsewhere(host, nil).process(func(c *shell) outcome {
			if len(p.Operands) == 0 {
				return c.runStdin()
			}
			return c.evaluate(strings.Join(p.Operands, " "))
		})
	})
	sh.fetched = display(sh.argv)
	sh.print(opaque.Remote)
	return either
}

// typed runs text in another shell of this user, whose state is unknown.
func (sh *shell) typed(text string) outcome {
	sh.noteWrapper()
	from := len(sh.out.Findings)
	sh.child(Bash, nil).process(func(c *shell) outcome {
		c.put(murkyKey, scalar("on"))
		c.put(dirKey, scalar(opaque.Input))
		return c.evaluate(text)
	})
	// The keys may be meant for any program, so they need not be shell code.
	kept := slices.DeleteFunc(sh.out.Findings[from:], func(f Finding) bool { return f.Rule == RuleID(rules.Unparsed) })
	sh.out.Findings = sh.out.Findings[:from+len(kept)]
	return either
}

func (sh *shell) tmux(words []string) outcome {
	global := args.Spec{Ordered: true, Values: []string{"-L", "-S", "-f", "-c", "-T"}}.Parse(words)
	for rest := global.Operands; len(rest) > 0; {
		end := slices.Index(rest, ";")
		if end < 0 {
			end = len(rest)
		}
		if end > 0 {
			sh.tmuxCommand(rest[0], rest[1:end])
		}
		rest = rest[min(end+1, len(rest)):]
	}
	return sh.reader(nil)
}

func (sh *shell) tmuxCommand(verb string, words []string) {
	switch {
	case wild.OneOf(verb, "send", "send-k*"):
		var text strings.Builder
		for _, k := range (args.Spec{Ordered: true, Values: []string{"-t", "-N", "-c"}}).Parse(words).Operands {
			switch {
			case wild.OneOf(strings.ToLower(k), "enter", "c-m", "c-j", "kpenter", "c-c", "c-u"):
				k = "\n"
			case k == "Space":
				k = " "
			}
			text.WriteString(k)
		}
		sh.typed(text.String())
	case wild.OneOf(verb, "new", "new-s*", "new-w*", "neww", "split*", "respawn*", "run", "run-shell", "popup", "display-popup"):
		p := args.Spec{Ordered: true, Values: []string{"-t", "-s", "-n", "-c", "-e", "-F", "-x", "-y", "-l", "-p"}}.Parse(words)
		sh.isolated(func() outcome {
			if dir, ok := p.Value("-c"); ok {
				sh.enterDir(dir, success)
			}
			if len(p.Operands) == 1 {
				return sh.spawn(p.Operands[0])
			}
			return sh.wrapped(p.Operands)
		})
	}
}

func (sh *shell) screen(words []string) outcome {
	p := args.Spec{Ordered: true, Values: []string{"-S", "-p", "-c", "-t"}}.Parse(words)
	switch {
	case p.Operand(0) == "stuff":
		return sh.typed(strings.NewReplacer(`\n`, "\n", `\r`, "\n", "^M", "\n", "\r", "\n").Replace(p.Operand(1)))
	case p.Has("-X", "-r", "-x", "-l"):
		return either
	}
	return sh.wrapped(p.Operands)
}

func (sh *shell) kubectl(words []string) outcome {
	if i := slices.Index(words, "--"); i > 0 && slices.ContainsFunc(words[:i], func(w string) bool { return wild.OneOf(w, "exec", "run", "debug", "rsh") }) {
		return sh.elsewhere(container, nil).process(func(c *shell) outcome { return c.wrapped(words[i+1:]) })
	}
	return sh.reader(nil)
}

var containerValues = wild.Set{"-e", "-v", "-w", "-u", "-p", "-m", "-h", "-l", "-c", "-a", "--env", "--env-file", "--volume", "--volumes-from", "--mount", "--workdir", "--user", "--publish", "--name", "--network", "--net", "--entrypoint", "--platform", "--label", "--memory", "--cpus", "--hostname", "--add-host", "--cap-add", "--cap-drop", "--device", "--restart", "--pull", "--security-opt", "--tmpfs", "--ulimit", "--gpus", "--shm-size", "--pid", "--ipc", "--log-driver", "--log-opt", "--dns", "--link", "--expose", "--index", "--runtime", "--userns", "--group-add"}

func (sh *shell) docker(words []string) outcome {
	global := args.Spec{Ordered: true, Values: []string{"-H", "--host", "-c", "--context", "--config", "-l", "--log-level", "-f", "--file", "-p", "--project-name", "--profile", "--env-file", "--project-directory"}}
	p := global.Parse(words)
	compose := strings.HasSuffix(sh.tool(), "compose") || p.Operand(0) == "compose"
	if wild.OneOf(p.Operand(0), "compose", "container") {
		p = global.Parse(p.From(1))
	}
	verb := p.Operand(0)
	if verb != "exec" && verb != "run" {
		return sh.reader(nil)
	}
	p = args.Spec{Ordered: true, Values: containerValues}.Parse(p.From(1))
	argv := p.From(1)
	if entrypoint, _ := p.Value("--entrypoint"); entrypoint != "" {
		argv = append([]string{entrypoint}, argv...)
	}
	mounts, volumes := sh.mountsOf(&p)
	c := sh.elsewhere(container, nil)
	if verb == "run" && !compose && !volumes && sh.place == here {
		c = sh.elsewhere(throwaway, mounts)
		c.put(dirKey, scalar("/"))
	}
	if dir, ok := p.Value("-w", "--workdir"); ok {
		c.put(dirKey, scalar(dir))
	}
	c.exportLeading(p.All("-e", "--env"))
	sh.dirty = sh.dirty || len(mounts) > 0
	return c.process(func(c *shell) outcome { return c.wrapped(argv) })
}

// mountsOf returns the writable host folders of a container, and whether it has
// only named volumes instead.
func (sh *shell) mountsOf(p *args.Parsed) (mounts []Mount, volumes bool) {
	add := func(source, inside string, readOnly bool) {
		switch {
		case readOnly || inside == "":
		case strings.ContainsAny(source, "/\x00") || source == ".":
			mounts = append(mounts, Mount{sh.absolute(source), slashed.Clean(inside)})
		default:
			volumes = true
		}
	}
	for _, spec := range p.All("-v", "--volume") {
		parts := append(strings.Split(spec, ":"), "", "")
		add(parts[0], parts[1], slices.Contains(strings.Split(parts[2], ","), "ro"))
	}
	for _, spec := range p.All("--mount") {
		var source, inside string
		readOnly := false
		for field := range strings.SplitSeq(spec, ",") {
			switch name, text, _ := strings.Cut(field, "="); name {
			case "source", "src":
				source = text
			case "target", "dst", "destination":
				inside = text
			case "readonly", "ro":
				readOnly = text != "false"
			}
		}
		add(source, inside, readOnly)
	}
	slices.SortFunc(mounts, func(a, b Mount) int { return len(b.Inside) - len(a.Inside) })
	return mounts, (volumes || p.Has("--volumes-from")) && len(mounts) == 0
}
