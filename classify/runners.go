package classify

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// npm runs npm, pnpm, yarn and bun.
func (sh *shell) npm(words []string) outcome {
	spec := args.Spec{Ordered: true, Values: []string{"--prefix", "-C", "--dir", "--cwd", "-w", "--workspace", "-F", "--filter", "--loglevel", "--script-shell"}}
	p := spec.Parse(words)
	verb, rest := p.Operand(0), p.From(1)
	switch {
	case p.Has("--help", "-h", "--version", "-v"):
		return sh.reader(nil)
	case sh.tool() == "bun" && (p.Has("-e", "--eval") || wild.OneOf(verb, "*.js", "*.ts")):
		return sh.interpreter(words)
	case wild.OneOf(verb, "exec", "x", "dlx"):
		return sh.npx(rest)
	case wild.OneOf(verb, "run", "run-script", "rum", "urn"):
		after := spec.Parse(rest)
		p.Flags = append(p.Flags, after.Flags...)
		verb, rest = after.Operand(0), after.From(1)
	case wild.OneOf(verb, "t", "tst"):
		verb = "test"
	case wild.OneOf(verb, "install", "i", "ci", "add", "remove", "publish"), sh.tool() == "npm" && !wild.OneOf(verb, "test", "start", "stop", "restart"):
		return sh.ordinary(nil)
	}
	extra := args.Spec{Values: spec.Values}.Parse(rest)
	if sh.tool() == "npm" {
		p.Flags, rest = append(p.Flags, extra.Flags...), extra.Operands
	}
	dir, _ := p.Value("--prefix", "-C", "--dir", "--cwd", "-w", "--workspace")
	if !sh.packageScript(cmp.Or(dir, "."), verb, rest) && sh.tool() != "npm" && verb != "" {
		// These run a dependency's program when there is no such script.
		sh.wrapped(append([]string{verb}, rest...))
	}
	return sh.ordinary(nil)
}

// packageScript runs a script of the nearest package.json, and reports whether
// there was one.
func (sh *shell) packageScript(dir, name string, extra []string) bool {
	dir = sh.absolute(dir)
	for !sh.exists(dir + "/package.json") {
		if dir == "/" || opaque.In(dir) {
			return false
		}
		dir = dirname(dir)
	}
	var manifest struct{ Scripts map[string]string }
	// npm itself refuses a manifest that does not parse, and runs nothing.
	if json.Unmarshal([]byte(sh.loaded(sh.contentOf(dir+"/package.json"), 1<<20)), &manifest) != nil || manifest.Scripts[name] == "" {
		return false
	}
	sh.noteWrapper()
	sh.framed("package "+dir+" "+name, nil, func(value) outcome {
		for _, text := range []string{manifest.Scripts["pre"+name], manifest.Scripts[name] + " " + display(extra), manifest.Scripts["post"+name]} {
			sh.child(Bash, nil).process(func(c *shell) outcome {
				c.script = true
				c.enterDir(dir, success)
				for _, name := range []string{"npm_package_name", "npm_package_version", "npm_execpath", "INIT_CWD"} {
					c.put(key{variables, name}, value{set: true, exported: true, text: opaque.Output})
				}
				return c.evaluate(text)
			})
		}
		return either
	})
	return true
}

func (sh *shell) npx(words []string) outcome {
	p := args.Spec{Ordered: true, Values: []string{"-p", "--package", "-c", "--call", "--from", "--with"}}.Parse(words)
	if text, ok := p.Value("-c", "--call"); ok {
		return sh.spawn(text)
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
	return sh.wrapped(append([]string{basename(name)}, rest...))
}

func (sh *shell) dotnet(words []string) outcome {
	if len(words) > 0 && words[0] == "ef" {
		return sh.wrapped(append([]string{"dotnet-ef"}, words[1:]...))
	}
	return sh.ordinary(words)
}
