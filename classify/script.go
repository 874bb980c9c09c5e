package classify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

func (sh *shell) raiseRemote() {
	sh.raise(rules.RemoteCode, evidence{detail: sh.fetched, vague: sh.fetched == ""})
}

// asCode hands run the best reading of text that is about to be executed.
func (sh *shell) asCode(text string, run func(code string) outcome) outcome {
	if !opaque.In(text) {
		return run(text)
	}
	code, exact := sh.bestGuess(text)
	if strings.Contains(text+code, opaque.Remote) {
		sh.raiseRemote()
		if code = strings.ReplaceAll(code, opaque.Remote, opaque.Output); opaque.Whole(strings.TrimSpace(code)) {
			return either
		}
	}
	if exact {
		return run(code)
	}
	// A filter may have changed it into anything, so it need not parse.
	from := len(sh.out.Findings)
	sh.doubt++
	sh.uncertainly(func() { sh.isolated(func() outcome { return run(code) }) })
	sh.doubt--
	kept := slices.DeleteFunc(sh.out.Findings[from:], func(f Finding) bool {
		return f.Rule == RuleID(rules.Unparsed) || f.Rule == RuleID(rules.UnknownCommand)
	})
	sh.out.Findings = sh.out.Findings[:from+len(kept)]
	sh.put(murkyKey, scalar("on"))
	return either
}

// evaluate runs text as code in this shell.
func (sh *shell) evaluate(text string) outcome {
	return sh.asCode(text, func(code string) outcome {
		return sh.nested(func() outcome {
			if strings.Contains(code, "\r\n") {
				sh.asUnixText(code)
			}
			return sh.runSource(sh.parse(code))
		})
	})
}

func (sh *shell) eval(words []string) outcome {
	sh.noteWrapper()
	if len(words) > 0 && words[0] == "--" {
		words = words[1:]
	}
	return sh.evaluate(strings.Join(words, " "))
}

// spawn runs text in a new POSIX shell, as system(3) does.
func (sh *shell) spawn(text string) outcome {
	sh.noteWrapper()
	return sh.child(Bash, nil).process(func(c *shell) outcome { return c.evaluate(text) })
}

// process runs a new shell to its end.
func (sh *shell) process(body func(*shell) outcome) outcome {
	body(sh)
	sh.runTraps()
	return either
}

// runFile runs a script in this shell.
func (sh *shell) runFile(name string, params []string) outcome {
	content := sh.contentOf(name)
	path := sh.target(name, true).path
	// What the text wrote itself is judged as strictly as the text.
	file := sh.fileOf(content)
	onDisk := file != ""
	script := sh.script
	sh.script = script || onDisk
	defer func() { sh.script = script }()
	if strings.Contains(content, opaque.Secret) && !opaque.In(path) {
		if text, ok := sh.readNow(path, MaxSize); ok {
			content, sh.script = cleanFile(text), true
		}
	}
	if onDisk {
		text, ok := sh.readScript(file)
		if !ok {
			sh.put(murkyKey, scalar("on"))
			sh.dirty = true
			return either
		}
		content = text
	}
	if content == inherited {
		content = opaque.Output
	}
	return sh.framed("file "+path, params, func(given value) outcome {
		return sh.returning(func() outcome {
			if params != nil {
				sh.local(paramsKey)
				sh.put(paramsKey, given)
			}
			sh.local(key{variables, "BASH_SOURCE"})
			sh.put(key{variables, "BASH_SOURCE"}, scalar(name))
			return sh.evaluate(content)
		})
	})
}

// readScript returns a script's text. Its first reading adds to the budget.
func (r *run) readScript(path string) (string, bool) {
	if text, ok := r.scripts[path]; ok {
		return text, true
	}
	text, ok := r.readNow(path, MaxSize+1)
	if !ok {
		return "", false
	}
	if len(text) > MaxSize {
		panic(limitError(fmt.Sprintf("%s is larger than %d MiB", path, MaxSize>>20)))
	}
	if r.scripts == nil {
		r.scripts = map[string]string{}
	}
	r.budget += len(text) * budgetPerByte
	r.scripts[path] = cleanFile(text)
	return r.scripts[path], true
}

func (sh *shell) source(words []string) outcome {
	sh.noteWrapper()
	if len(words) > 0 && words[0] == "--" {
		words = words[1:]
	}
	if len(words) == 0 {
		return sh.runFile("/dev/stdin", nil)
	}
	name := words[0]
	if found := sh.onPath(name); !sh.exists(name) && found != "" {
		name = found
	}
	if len(words) == 1 {
		return sh.runFile(name, nil)
	}
	return sh.runFile(name, words[1:])
}

// startupFile runs what bash reads before a command that is not interactive.
func (sh *shell) startupFile() {
	if sh.dialect != Bash || sh.in.Interactive || sh.place != here {
		return
	}
	if v := sh.one(key{variables, "BASH_ENV"}); v.first() != "" && sh.exists(v.first()) {
		sh.runFile(v.first(), nil)
		sh.dead = false
	}
}

// shellProgram runs sh, bash and their kin.
func (sh *shell) shellProgram(words []string) outcome {
	return sh.runShell(DialectOf(sh.tool()), shellargs.Parse(sh.tool(), words))
}

func (sh *shell) runShell(dialect Dialect, call shellargs.Call) outcome {
	if call.NoExec {
		return sh.reader(nil)
	}
	if call.Source == shellargs.Stdin && sh.stdin == inherited {
		sh.out.Commands[len(sh.out.Commands)-1].Shell = sh.place == here
	} else {
		sh.noteWrapper()
	}
	params := append([]string{cmp.Or(call.Name, sh.argv[0])}, call.Args...)
	return sh.child(dialect, params).process(func(c *shell) outcome {
		for _, name := range call.Options {
			c.setOption(name, true)
		}
		c.startupFile()
		for _, code := range call.Prelude {
			c.evaluate(code)
		}
		switch call.Source {
		case shellargs.Command:
			return c.evaluate(call.Text)
		case shellargs.File:
			if found := c.onPath(call.Name); !c.exists(call.Name) && found != "" {
				call.Name = found
			}
			return c.runFile(call.Name, append([]string{}, call.Args...))
		}
		return c.runStdin()
	})
}

func (sh *shell) runStdin() outcome {
	code := sh.stdin
	if code == inherited {
		sh.dirty = true
		return either
	}
	sh.stdin = inherited
	sh.script = sh.script || sh.fileOf(code) != ""
	return sh.evaluate(code)
}

// systemBins hold the programs that are judged by name alone.
var systemBins = wild.Set{"/bin", "/sbin", "/usr/*", "/opt/*", "/nix/*", "/snap/*", "/System/*", "*/shims", "*/.cargo/bin", "*/go/bin", "*/.nvm/*"}

// onPath finds a file in the folders of PATH that are the user's own.
func (sh *shell) onPath(name string) string {
	if strings.Contains(name, "/") || sh.in.Disk == nil || sh.place != here {
		return ""
	}
	for dir := range strings.SplitSeq(sh.variable("PATH").first(), ":") {
		if !systemBins.Has(dir) && sh.kindOf(cmp.Or(dir, ".")+"/"+name) == regular {
			return cmp.Or(dir, ".") + "/" + name
		}
	}
	return ""
}

// localProgram follows a program that is a script on this machine.
func (sh *shell) localProgram(argv []string, known bool) (outcome, bool) {
	name := argv[0]
	if !strings.Contains(name, "/") {
		if known {
			return either, false
		}
		name = sh.onPath(name)
	}
	t := sh.target(name, true)
	if t.kind != regular || known && systemBins.Has(dirname(t.written)) {
		return either, false
	}
	head := sh.contentOf(name)
	if strings.Contains(head, opaque.Remote) {
		sh.raiseRemote()
		return either, false
	}
	if file := sh.fileOf(head); file != "" {
		head, _ = sh.readNow(file, 256)
	}
	line, _, _ := strings.Cut(strings.TrimPrefix(head, "\ufeff"), "\n")
	interpreter, hasShebang := strings.CutPrefix(line, "#!")
	if !hasShebang {
		if head == "" || strings.HasPrefix(head, "\x7fELF") || opaque.In(head) && sh.overlay[t.path].texts == nil {
			return either, false
		}
		interpreter = "sh"
	}
	words := strings.Fields(interpreter)
	if len(words) == 0 {
		return either, false
	}
	return sh.wrapped(slices.Concat(words, []string{name}, argv[1:])), true
}
