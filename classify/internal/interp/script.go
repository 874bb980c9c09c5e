package interp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/limits"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/programs"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/shellargs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

func (sh *shell) RaiseRemoteCode() {
	e := report.Evidence{Detail: sh.disk.Fetched, Vague: sh.disk.Fetched == ""}
	if !strings.Contains(sh.disk.Fetched, "curl") && !strings.Contains(sh.disk.Fetched, "wget") {
		e.Reason = rules.Get(rules.RemoteCode).Reason // Its safer way is for a download.
	}
	sh.Raise(rules.RemoteCode, e)
}

// asCode hands run the best reading of text that is about to be executed.
func (sh *shell) asCode(text string, run func(code string) outcome) outcome {
	if !opaque.In(text) {
		return run(text)
	}
	code, exact := sh.disk.BestGuess(text)
	if strings.Contains(text+code, opaque.Remote) {
		sh.RaiseRemoteCode()
		code = strings.ReplaceAll(code, opaque.Remote, opaque.Output)
		if opaque.Whole(strings.TrimSpace(code)) {
			return either
		}
	}
	if exact {
		return run(code)
	}
	// A filter may have changed it into anything, so it need not parse.
	sh.doubt++
	sh.out.Ignoring([]rules.ID{rules.Unparsed, rules.UnknownCommand}, func() {
		sh.out.Uncertainly(func() { sh.isolated(func() outcome { return run(code) }) })
	})
	sh.doubt--
	sh.put(unreadCodeKey, scalar("on"))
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

// process runs a new shell to its end.
func (sh *shell) process(body func(*shell) outcome) outcome {
	body(sh)
	sh.runTraps()
	return either
}

// runFile runs a script in this shell.
func (sh *shell) runFile(name string, params []string) outcome {
	content := sh.disk.ContentOf(name)
	path := sh.disk.Target(name, true).Path
	// What the text wrote itself is judged as strictly as the text.
	file := sh.disk.FileOf(content)
	onDisk := file != ""
	script := sh.script
	sh.script = script || onDisk
	defer func() { sh.script = script }()
	if strings.Contains(content, opaque.Secret) && !opaque.In(path) {
		if text, ok := sh.disk.ReadNow(path, limits.MaxSize); ok {
			content = vfs.CleanText(text)
			sh.script = true
		}
	}
	if onDisk {
		text, ok := sh.disk.ReadScript(file)
		if !ok {
			sh.put(unreadCodeKey, scalar("on"))
			sh.disk.Dirty = true
			return either
		}
		content = text
	}
	if content == opaque.Inherited {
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

func (sh *shell) source(words []string) outcome {
	sh.noteWrapper()
	if len(words) > 0 && words[0] == "--" {
		words = words[1:]
	}
	if len(words) == 0 {
		return sh.runFile("/dev/stdin", nil)
	}
	name := words[0]
	if found := sh.onPath(name); !sh.disk.Exists(name) && found != "" {
		name = found
	}
	if len(words) == 1 {
		return sh.runFile(name, nil)
	}
	return sh.runFile(name, words[1:])
}

// startupFile runs what bash reads before a command that is not interactive.
func (sh *shell) startupFile() {
	if sh.dialect != Bash || sh.in.Interactive || sh.disk.Place != vfs.Here {
		return
	}
	if v := sh.one(key{variables, "BASH_ENV"}); v.first() != "" && sh.disk.Exists(v.first()) {
		sh.runFile(v.first(), nil)
		sh.dead = false
	}
}

func (sh *shell) runShell(dialect Dialect, call shellargs.Call) outcome {
	if call.NoExec {
		return sh.reader(nil)
	}
	if call.Source == shellargs.Stdin && sh.stdin == opaque.Inherited {
		sh.out.Commands[len(sh.out.Commands)-1].Shell = sh.disk.Place == vfs.Here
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
			if found := c.onPath(call.Name); !c.disk.Exists(call.Name) && found != "" {
				call.Name = found
			}
			before, argv := len(c.out.Findings), sh.argv
			o := c.runFile(call.Name, append([]string{}, call.Args...))
			sh.argv = argv
			if len(c.out.Findings) == before {
				programs.JudgeUnlisted(sh.asProcess(), programs.NameOf(call.Name), call.Args)
			}
			return o
		}
		return c.runStdin()
	})
}

func (sh *shell) runStdin() outcome {
	code := sh.stdin
	if code == opaque.Inherited {
		sh.disk.Dirty = true
		return either
	}
	sh.stdin = opaque.Inherited
	sh.script = sh.script || sh.disk.FileOf(code) != ""
	return sh.evaluate(code)
}

// systemBins hold the programs that are judged by name alone.
var systemBins = wild.Set{
	"/bin", "/sbin", "/usr/*", "/opt/*", "/nix/*", "/snap/*",
	"/System/*", "*/shims", "*/.cargo/bin", "*/go/bin", "*/.nvm/*",
}

// onPath finds a file in the folders of PATH that are the user's own.
func (sh *shell) onPath(name string) string {
	if strings.Contains(name, "/") || !sh.disk.HasDisk() || sh.disk.Place != vfs.Here {
		return ""
	}
	for dir := range strings.SplitSeq(sh.variable("PATH").first(), ":") {
		if !systemBins.Has(dir) && sh.disk.KindOf(cmp.Or(dir, ".")+"/"+name) == vfs.Regular {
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
	t := sh.disk.Target(name, true)
	if t.Kind != vfs.Regular || known && systemBins.Has(vfs.Dirname(t.Written)) {
		return either, false
	}
	head := sh.disk.ContentOf(name)
	if strings.Contains(head, opaque.Remote) {
		sh.RaiseRemoteCode()
		return either, false
	}
	if file := sh.disk.FileOf(head); file != "" {
		head, _ = sh.disk.ReadNow(file, 256)
	}
	line, _, _ := strings.Cut(strings.TrimPrefix(head, "\ufeff"), "\n")
	interpreter, hasShebang := strings.CutPrefix(line, "#!")
	if !hasShebang {
		if head == "" || strings.HasPrefix(head, "\x7fELF") || opaque.In(head) && sh.disk.EntryAt(t.Path).Texts == nil {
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
