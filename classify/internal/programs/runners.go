package programs

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// npm runs npm, pnpm, yarn and bun.
func npm(proc *Process, words []string) Status {
	spec := args.Spec{
		Ordered: true,
		Values: []string{
			"--prefix", "-C", "--dir", "--cwd", "-w", "--workspace", "-F", "--filter", "--loglevel", "--script-shell",
		},
	}
	p := spec.Parse(words)
	verb := p.Operand(0)
	rest := p.From(1)
	switch {
	case p.Has("--help", "-h", "--version", "-v"):
		return Reader(proc, nil)
	case proc.Name == "bun" && (p.Has("-e", "--eval") || wild.OneOf(verb, "*.js", "*.ts")):
		return interpret(proc, words)
	case wild.OneOf(verb, "exec", "x", "dlx"):
		return npx(proc, rest)
	case wild.OneOf(verb, "run", "run-script", "rum", "urn"):
		after := spec.Parse(rest)
		p.Flags = append(p.Flags, after.Flags...)
		verb = after.Operand(0)
		rest = after.From(1)
	case wild.OneOf(verb, "t", "tst"):
		verb = "test"
	case wild.OneOf(verb, "install", "i", "ci", "add", "remove", "publish"),
		proc.Name == "npm" && !wild.OneOf(verb, "test", "start", "stop", "restart"):
		return Ordinary(proc, nil)
	}
	extra := args.Spec{Values: spec.Values}.Parse(rest)
	if proc.Name == "npm" {
		p.Flags = append(p.Flags, extra.Flags...)
		rest = extra.Operands
	}
	dir, _ := p.Value("--prefix", "-C", "--dir", "--cwd", "-w", "--workspace")
	if !packageScript(proc, cmp.Or(dir, "."), verb, rest) && proc.Name != "npm" && verb != "" {
		// These run a dependency's program when there is no such script.
		proc.Exec(append([]string{verb}, rest...))
	}
	return Ordinary(proc, nil)
}

// packageScript runs a script of the nearest package.json, and reports whether
// there was one.
func packageScript(proc *Process, dir, name string, extra []string) bool {
	dir = proc.Disk.Absolute(dir)
	for !proc.Disk.Exists(dir + "/package.json") {
		if dir == "/" || opaque.In(dir) {
			return false
		}
		dir = vfs.Dirname(dir)
	}
	var manifest struct{ Scripts map[string]string }
	// npm itself refuses a manifest that does not parse, and runs nothing.
	if json.Unmarshal([]byte(proc.Disk.Loaded(proc.Disk.ContentOf(dir+"/package.json"), 1<<20)), &manifest) != nil ||
		manifest.Scripts[name] == "" {
		return false
	}
	proc.Follow("package "+dir+" "+name, func() Status {
		for _, text := range []string{
			manifest.Scripts["pre"+name],
			manifest.Scripts[name] + " " + opaque.QuoteAll(extra), manifest.Scripts["post"+name],
		} {
			proc.Start(Child{Script: true}, func(shell *Process) Status {
				shell.Chdir(dir)
				for _, name := range []string{"npm_package_name", "npm_package_version", "npm_execpath", "INIT_CWD"} {
					shell.Export(name, opaque.Output)
				}
				return shell.Eval(text)
			})
		}
		return either
	})
	return true
}

func npx(proc *Process, words []string) Status {
	p := args.Spec{Ordered: true, Values: []string{"-p", "--package", "-c", "--call", "--from", "--with"}}.Parse(words)
	if text, ok := p.Value("-c", "--call"); ok {
		return proc.Spawn(text)
	}
	if len(p.Operands) == 0 {
		return either
	}
	name := p.Operands[0]
	if version := strings.LastIndexByte(name, '@'); version > 0 {
		name = name[:version]
	}
	rest := p.From(1)
	if len(rest) > 0 && rest[0] == "--" {
		rest = rest[1:]
	}
	return proc.Exec(append([]string{vfs.Basename(name)}, rest...))
}

func dotnet(proc *Process, words []string) Status {
	if len(words) > 0 && words[0] == "ef" {
		return proc.Exec(append([]string{"dotnet-ef"}, words[1:]...))
	}
	return Ordinary(proc, words)
}
