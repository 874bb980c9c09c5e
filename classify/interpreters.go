package classify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/inline"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/internal/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// interpreterOptions says how an interpreter is given its program.
type interpreterOptions struct {
	language inline.Language
	// code are the flags whose value is the program.
	code []string
	// values and attached are its other flags that take a value.
	values, attached []string
}

func interpreterOptionsOf(tool string) interpreterOptions {
	switch {
	case strings.HasPrefix(tool, "py"):
		return interpreterOptions{language: inline.Python, code: []string{"-c"}, values: []string{"-m", "-W", "-X"}}
	case tool == "perl":
		return interpreterOptions{language: inline.Perl, code: []string{"-e", "-E"}, attached: []string{"-i", "-M", "-m", "-I", "-F", "-x", "-C"}}
	case tool == "ruby":
		return interpreterOptions{language: inline.Ruby, code: []string{"-e"}, values: []string{"-r", "-I", "-C"}, attached: []string{"-i", "-F", "-W"}}
	case tool == "php":
		return interpreterOptions{language: inline.Perl, code: []string{"-r"}, values: []string{"-d", "-c", "-S", "-t"}}
	}
	return interpreterOptions{
		language: inline.JavaScript,
		code:     []string{"-e", "--eval", "-p", "--print"},
		values:   []string{"-r", "--require", "--import", "--loader", "--input-type"},
	}
}

// usualForm respells the arguments that an option parser would misread.
func usualForm(tool string, language inline.Language, words []string) []string {
	switch {
	case language == inline.Python:
		// Everything after -c or -m and its value belongs to the program.
		i := slices.IndexFunc(words, func(w string) bool { return wild.OneOf(w, "-[cm]", "-[BIEsSuO][cm]") })
		if i >= 0 && i+1 < len(words) {
			return slices.Insert(slices.Clone(words), i+2, "--")
		}
	case language != inline.JavaScript || len(words) == 0:
	case tool == "deno" && words[0] == "run":
		return words[1:]
	case tool == "deno" && words[0] == "eval", words[0] == "-pe":
		return append([]string{"-e"}, words[1:]...)
	}
	return words
}

// interpreter runs Python, Node, Perl, Ruby or PHP.
func (sh *shell) interpreter(words []string) outcome {
	tool := sh.tool()
	options := interpreterOptionsOf(tool)
	language := options.language
	spec := args.Spec{Ordered: true, Values: slices.Concat(options.values, options.code), Attached: options.attached}
	p := spec.Parse(usualForm(tool, language, words))
	if p.Has("--help", "--version", "--check") || language != inline.Python && p.Has("-c") && tool != "php" || tool == "php" && p.Has("-l") {
		return sh.reader(nil)
	}
	if module, ok := p.Value("-m"); ok && language == inline.Python {
		if name := strings.Replace(module, "django", "django-admin", 1); rules.Known(name) {
			return sh.wrapped(append([]string{name}, p.Operands...))
		}
		return sh.ordinary(p.Operands)
	}
	code, operands := strings.Join(p.All(options.code...), "\n"), p.Operands
	fromFile := false
	if !p.Has(options.code...) {
		name := cmp.Or(p.Operand(0), "-")
		operands = p.From(1)
		if rules.Known(programName(name)) {
			sh.matchRules(programName(name), operands)
		}
		if code = sh.contentOf(name); wild.OneOf(name, "http://*", "https://*") {
			code, sh.fetched = opaque.Remote, name
		}
		fromFile = sh.fileOf(code) != ""
		code = sh.loaded(code, 1<<20)
	}
	sh.runInline(language, code, operands, fromFile)
	if (language == inline.Perl || language == inline.Ruby) && p.Has("-i") {
		for _, name := range operands {
			sh.write(name, editing)
		}
	}
	return sh.ordinary(operands)
}

// runInline judges a program's text. In a file of any size, which of its calls
// are reached is not known, so none of them is certain.
func (sh *shell) runInline(language inline.Language, code string, operands []string, fromFile bool) {
	script := sh.script
	sh.script = script || fromFile
	sh.asCode(code, func(code string) outcome {
		sh.spend(len(code) / 64)
		if !fromFile {
			sh.judgeInputLibraries(code)
		}
		effects := inline.Scan(language, code, sh.inlineEnv(operands))
		if fromFile {
			effects = slices.DeleteFunc(effects, func(e inline.Effect) bool { return !e.TopLevel })
			sh.uncertainly(func() { sh.applyEffects(effects) })
		} else {
			sh.applyEffects(effects)
		}
		return either
	})
	sh.script = script
}

func (sh *shell) inlineEnv(operands []string) inline.Env {
	return inline.Env{
		Dir: sh.dir(), Args: operands, Stdin: sh.stdin,
		Var: func(name string) string { return cmp.Or(sh.variable(name).first(), opaque.Input) },
	}
}

func (sh *shell) applyEffects(effects []inline.Effect) {
	sh.isolated(func() outcome {
		for _, e := range effects {
			if strings.Contains(strings.Join(e.Args, " "), inline.Scratch) {
				sh.record(sh.realpath(inline.Scratch), entry{kind: directory, temp: true})
			}
			sh.applyEffect(e)
		}
		return either
	})
}

func (sh *shell) applyEffect(e inline.Effect) {
	first := e.Args[0]
	switch e.Kind {
	case inline.RemoveTree:
		sh.remove(e.Args, removal{recursive: true})
	case inline.Remove:
		sh.remove(e.Args, removal{})
	case inline.RemoveMany:
		var found verdicts
		sh.judgeRemoval(&found, sh.target(first, true), removal{many: true})
		sh.erase(&found, sh.target(first, true), removal{kind: Delete})
		sh.raiseAll(found)
	case inline.Write:
		sh.save(first, opaque.Output)
	case inline.Append:
		sh.write(first, appending)
	case inline.Chdir:
		sh.enterDir(first, success)
	case inline.Shell:
		sh.spawn(strings.ReplaceAll(first, opaque.Input, opaque.Output))
	case inline.Exec:
		if !opaque.Whole(first) {
			sh.wrapped(e.Args)
		}
	case inline.SQL:
		sh.judgeSQL(first, false)
	case inline.DropCollection:
		sh.raise(rules.MongoDrop, evidence{detail: first})
	case inline.FlushRedis:
		sh.raise(rules.RedisFlush, evidence{detail: first})
	case inline.DeleteRequest:
		sh.send(request{urls: e.Args, method: "DELETE"})
	case inline.RemoteCode:
		sh.raiseRemote()
	case inline.ForkBomb:
		sh.raise(rules.ForkBomb, evidence{})
	}
}

func (sh *shell) awk(words []string) outcome {
	p := args.Spec{Ordered: true, Values: []string{"-F", "-v", "-f", "-i"}}.Parse(words)
	files := p.Operands
	if !p.Has("-f") && len(files) > 0 {
		sh.applyEffects(inline.Scan(inline.Awk, files[0], sh.inlineEnv(nil)))
		files = files[1:]
	}
	if slices.Contains(p.All("-i"), "inplace") {
		for _, name := range files {
			sh.write(name, editing)
		}
	}
	input := sh.inputOf(files)
	if sh.hinted(input, func(h hint) bool { return h.processes }) {
		return sh.pass(input)
	}
	sh.print(opaque.Output + opaque.Taint(input) + "\n")
	return either
}
