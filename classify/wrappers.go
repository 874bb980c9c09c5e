package classify

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// wrapper is a program that runs the command which follows its own arguments.
type wrapper struct {
	names []string
	// verb is the subcommand that does so, if it needs one.
	verb string
	// values are its flags that take a value.
	values []string
	// skip is the number of its own operands.
	skip int
}

var wrappers = []wrapper{
	{names: []string{"nohup", "setsid", "busybox", "toybox", "unbuffer", "chronic", "eatmydata", "fakeroot", "torsocks", "nocache", "valgrind"}},
	{names: []string{"caffeinate", "proxychains", "proxychains4"}, values: []string{"-t", "-w", "-f"}},
	{names: []string{"nice"}, values: []string{"-n", "--adjustment"}},
	{names: []string{"ionice"}, values: []string{"-c", "-n", "--class", "--classdata"}},
	{names: []string{"timeout", "gtimeout"}, values: []string{"-s", "-k", "--signal", "--kill-after"}, skip: 1},
	{names: []string{"time", "gtime"}, values: []string{"-o", "-f", "--output", "--format"}},
	{names: []string{"stdbuf"}, values: []string{"-i", "-o", "-e"}},
	{names: []string{"taskset", "chrt", "chroot"}, values: []string{"--userspec", "--groups"}, skip: 1},
	{names: []string{"strace", "ltrace"}, values: []string{"-o", "-e", "-p", "-s", "-u", "-E", "-P"}},
	{names: []string{"unshare", "nsenter", "setpriv", "prlimit"}, values: []string{"-t", "--target", "-S", "-G", "--reuid", "--regid"}},
	{names: []string{"systemd-run", "systemd-inhibit"}, values: []string{"-p", "-u", "-E", "--property", "--unit", "--uid", "--what", "--why"}},
	{names: []string{"sshpass"}, values: []string{"-p", "-f", "-d"}},
	{names: []string{"xvfb-run"}, values: []string{"-s", "-n", "-e", "-f"}},
	{names: []string{"gosu", "su-exec"}, skip: 1},
	{names: []string{"dotenv", "cross-env"}, values: []string{"-e", "-c", "-v"}},
	{names: []string{"bundle", "rbenv", "pyenv", "asdf", "mise"}, verb: "exec"},
	{names: []string{"direnv", "aws-vault"}, verb: "exec", skip: 1},
	{
		names: []string{"poetry", "pipenv", "uv", "pdm", "hatch", "pipx", "rye", "conda", "mamba", "micromamba", "doppler", "op", "heroku", "railway"}, verb: "run",
		values: []string{"-n", "--name", "-p", "--prefix", "--python", "--with", "--project", "--directory", "--env-file", "--extra", "--group", "-a", "--app"},
	},
}

func wrapperNamed(name string) *wrapper {
	for i := range wrappers {
		if slices.Contains(wrappers[i].names, name) {
			return &wrappers[i]
		}
	}
	return nil
}

func (w *wrapper) run(sh *shell, words []string) outcome {
	spec := args.Spec{Style: args.GNU, Ordered: true, Values: w.values}
	p := spec.Parse(words)
	if w.verb != "" {
		if p.Operand(0) != w.verb {
			return sh.ordinary(words)
		}
		p = spec.Parse(p.From(1))
	}
	if p.Has("--help") {
		return either
	}
	argv := p.From(w.skip)
	if len(argv) > 0 && argv[0] == "--" {
		argv = argv[1:]
	}
	if sh.tool() == "chroot" && p.Operand(0) != "/" {
		return sh.elsewhere(container, nil).process(func(c *shell) outcome { return c.wrapped(argv) })
	}
	return sh.isolated(func() outcome { return sh.wrapped(sh.exportLeading(argv)) })
}

// exportLeading applies the NAME=value words before a command, and returns it.
func (sh *shell) exportLeading(argv []string) []string {
	for len(argv) > 0 {
		name, text, ok := strings.Cut(argv[0], "=")
		if !ok || !syntax.ValidName(name) {
			break
		}
		sh.put(key{variables, name}, value{set: true, exported: true, text: text})
		argv = argv[1:]
	}
	return argv
}

func (sh *shell) env(words []string) outcome {
	spec := args.Spec{Style: args.GNU, Ordered: true, Values: []string{"-u", "--unset", "-C", "--chdir", "-S", "--split-string", "-P", "-a", "--argv0"}}
	p := spec.Parse(words)
	if text, ok := p.Value("-S", "--split-string"); ok {
		return sh.spawn("env " + text + " " + display(p.Operands))
	}
	return sh.child(sh.dialect, nil).process(func(c *shell) outcome {
		argv := p.Operands
		if c.bare = p.Has("-i", "--ignore-environment") || p.Operand(0) == "-"; p.Operand(0) == "-" {
			argv = argv[1:]
		}
		for _, name := range p.All("-u", "--unset") {
			c.put(key{variables, name}, value{})
		}
		if dir, ok := p.Value("-C", "--chdir"); ok {
			c.enterDir(dir, success)
		}
		if argv = c.exportLeading(argv); len(argv) == 0 {
			return c.printenv(nil)
		}
		return c.wrapped(argv)
	})
}

func (sh *shell) sudo(words []string) outcome {
	p := args.Spec{
		Style: args.GNU, Ordered: true, Switches: []string{"--login", "--list", "--shell", "--edit"},
		Values: []string{"-u", "-g", "-h", "-p", "-C", "-D", "-R", "-T", "-U", "-r", "-t", "--user", "--group", "--host", "--prompt", "--chdir", "--chroot", "--role", "--type", "--close-from", "--command-timeout"},
	}.Parse(words)
	switch {
	case p.Has("-l", "--list", "-v", "--validate", "-V", "--version", "--help", "-K"):
		return sh.reader(nil)
	case p.Has("-e", "--edit"):
		return sh.edit(p.Operands)
	}
	return sh.isolated(func() outcome {
		if dir, ok := p.Value("-D", "--chdir"); ok {
			sh.enterDir(dir, success)
		}
		argv := sh.exportLeading(p.Operands)
		if !p.Has("-i", "--login", "-s", "--shell") {
			return sh.wrapped(argv)
		}
		if p.Has("-i", "--login") {
			user, _ := p.Value("-u", "--user")
			sh.enterDir(sh.homeOf(cmp.Or(user, "root")), success)
		}
		switch len(argv) {
		case 0:
			return sh.child(Bash, nil).process((*shell).runStdin)
		case 1:
			return sh.spawn(argv[0])
		}
		return sh.wrapped(argv)
	})
}

// commandOption runs the programs that take a shell command as an option.
func (sh *shell) commandOption(words []string) outcome {
	tool := sh.tool()
	spec := args.Spec{Style: args.GNU, Values: []string{"-c", "--command", "--run", "-s", "--shell", "-u", "--user", "-g", "-w", "--timeout", "-E"}}
	if tool == "flock" {
		spec.Ordered, spec.Values = true, []string{"-w", "--timeout", "-E", "-c", "--command"}
	}
	p := spec.Parse(words)
	text, given := p.Value("-c", "--command", "--run")
	switch {
	case given:
		return sh.spawn(text)
	case tool == "flock" && wild.OneOf(p.Operand(1), "-c", "--command"):
		return sh.spawn(p.Operand(2))
	case tool == "flock" || tool == "script":
		return sh.wrapped(p.From(1))
	case tool == "sg":
		return sh.spawn(p.Operand(1))
	case tool == "runuser" && p.Has("-u", "--user"):
		return sh.wrapped(p.Operands)
	}
	return sh.child(Bash, nil).process((*shell).runStdin)
}

// itemsOf splits what a program reads into its items.
func (sh *shell) itemsOf(input string, lines bool) []string {
	input = sh.loaded(input, 1<<20)
	if sh.setOf(strings.TrimSpace(input)) == nil && opaque.Whole(strings.TrimSpace(input)) {
		return []string{strings.TrimSpace(input)}
	}
	items := strings.FieldsFunc(input, func(r rune) bool { return r == '\n' || !lines && (r == ' ' || r == '\t') })
	sh.spend(len(items))
	for i, item := range items {
		items[i] = strings.Trim(item, `'"`)
	}
	return items
}

func (sh *shell) xargs(words []string) outcome {
	p := args.Spec{
		Style: args.GNU, Ordered: true, Attached: []string{"-i", "-e", "-l"},
		Values: []string{"-a", "-d", "-E", "-I", "-J", "-L", "-n", "-P", "-s", "--arg-file", "--delimiter", "--max-args", "--max-procs", "--max-chars"},
	}.Parse(words)
	input := sh.stdin
	if name, ok := p.Value("-a", "--arg-file"); ok {
		input = sh.contentOf(name)
	}
	if separator, _ := p.Value("-d", "--delimiter"); len(separator) == 1 && !opaque.In(input) {
		input = strings.ReplaceAll(input, separator, "\n")
	}
	placeholder, _ := p.Value("-I", "-J", "-i", "--replace")
	if p.Has("-i", "--replace") {
		placeholder = cmp.Or(placeholder, "{}")
	}
	command := p.Operands
	if len(command) == 0 {
		command = []string{"echo"}
	}
	size, _ := p.Value("-n", "-L", "--max-args")
	items := sh.itemsOf(input, placeholder != "" || p.Has("-0", "--null", "-d", "--delimiter"))
	return sh.forItems(items, placeholder != "" || size == "1", func(batch []string) outcome {
		if placeholder == "" {
			return sh.wrapped(slices.Concat(command, batch))
		}
		argv := slices.Clone(command)
		for i := range argv {
			argv[i] = strings.ReplaceAll(argv[i], placeholder, batch[0])
		}
		return sh.wrapped(argv)
	})
}

func (sh *shell) forItems(items []string, singly bool, run func(batch []string) outcome) outcome {
	stdin := sh.stdin
	sh.stdin = ""
	if !singly {
		run(items)
	}
	for i := 0; singly && i < len(items); i++ {
		run(items[i : i+1])
	}
	sh.stdin = stdin
	return either
}

func (sh *shell) parallel(words []string) outcome {
	p := args.Spec{Ordered: true, Values: []string{"-j", "-n", "-N", "-L", "-S", "-a", "-I", "--jobs", "--halt", "--joblog", "--delay", "--timeout", "--colsep"}}.Parse(words)
	command, items := p.Operands, sh.itemsOf(sh.stdin, true)
	if i := slices.Index(command, ":::"); i >= 0 {
		command, items = command[:i], command[i+1:]
	}
	text := strings.Join(command, " ")
	return sh.forItems(items, true, func(item []string) outcome {
		switch {
		case p.Has("--dry-run", "--help"):
			return either
		case text == "":
			return sh.spawn(item[0])
		case strings.Contains(text, "{}"):
			return sh.spawn(strings.ReplaceAll(text, "{}", quote(item[0])))
		}
		return sh.spawn(text + " " + quote(item[0]))
	})
}

func (sh *shell) watch(words []string) outcome {
	p := args.Spec{Style: args.GNU, Ordered: true, Values: []string{"-n", "--interval", "-q", "--equexit"}}.Parse(words)
	if p.Has("-x", "--exec") {
		return sh.wrapped(p.Operands)
	}
	return sh.spawn(strings.Join(p.Operands, " "))
}
