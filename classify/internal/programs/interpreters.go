package programs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify/internal/effects"
	"github.com/hermes-sh/hermes-sh/classify/internal/inline"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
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
		return interpreterOptions{
			language: inline.Perl,
			code:     []string{"-e", "-E"},
			attached: []string{"-i", "-M", "-m", "-I", "-F", "-x", "-C"},
		}
	case tool == "ruby":
		return interpreterOptions{
			language: inline.Ruby,
			code:     []string{"-e"},
			values:   []string{"-r", "-I", "-C"},
			attached: []string{"-i", "-F", "-W"},
		}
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

// interpret runs Python, Node, Perl, Ruby or PHP.
func interpret(proc *Process, words []string) Status {
	tool := proc.Name
	options := interpreterOptionsOf(tool)
	language := options.language
	spec := args.Spec{Ordered: true, Values: slices.Concat(options.values, options.code), Attached: options.attached}
	p := spec.Parse(usualForm(tool, language, words))
	if p.Has("--help", "--version", "--check") ||
		language != inline.Python && p.Has("-c") && tool != "php" ||
		tool == "php" && p.Has("-l") {
		return Reader(proc, nil)
	}
	if module, ok := p.Value("-m"); ok && language == inline.Python {
		if name := strings.Replace(module, "django", "django-admin", 1); rules.Known(name) {
			return proc.Exec(append([]string{name}, p.Operands...))
		}
		proc.ActsAs(module, p.Operands)
		return Ordinary(proc, p.Operands)
	}
	code := strings.Join(p.All(options.code...), "\n")
	operands := p.Operands
	fromFile := false
	if !p.Has(options.code...) {
		name := cmp.Or(p.Operand(0), "-")
		operands = p.From(1)
		if name != "-" && !p.Has("-n", "-p", "-i") {
			proc.ActsAs(NameOf(name), operands)
		}
		code = proc.Disk.ContentOf(name)
		if wild.OneOf(name, "http://*", "https://*") {
			code, proc.Disk.Fetched = opaque.Remote, name
		}
		fromFile = proc.Disk.FileOf(code) != ""
		code = proc.Disk.Loaded(code, 1<<20)
	}
	runInline(proc, language, code, operands, fromFile)
	if (language == inline.Perl || language == inline.Ruby) && p.Has("-i") {
		for _, name := range operands {
			proc.Files.Write(name, effects.Editing)
		}
	}
	return Ordinary(proc, operands)
}

// runInline judges a program's text. In a file of any size, which of its calls
// are reached is not known, so none of them is certain.
func runInline(proc *Process, language inline.Language, code string, operands []string, fromFile bool) {
	proc.AsCode(code, fromFile, func(code string) {
		proc.Disk.Spend(len(code) / 64)
		if !fromFile {
			judgeInputLibraries(proc, code)
		}
		acts := inline.Scan(language, code, inlineEnv(proc, operands))
		if fromFile {
			acts = slices.DeleteFunc(acts, func(e inline.Effect) bool { return !e.TopLevel })
			proc.Report.Uncertainly(func() { applyEffects(proc, acts) })
		} else {
			applyEffects(proc, acts)
		}
	})
}

func inlineEnv(proc *Process, operands []string) inline.Env {
	return inline.Env{
		Dir: proc.Disk.Dir(), Args: operands, Stdin: proc.Stdin(),
		Var: func(name string) string { return cmp.Or(proc.Getenv(name), opaque.Input) },
	}
}

func applyEffects(proc *Process, acts []inline.Effect) {
	proc.Subshell(func() Status {
		for _, e := range acts {
			if strings.Contains(strings.Join(e.Args, " "), inline.Scratch) {
				proc.Files.MakeTemp(inline.Scratch, vfs.Directory)
			}
			applyEffect(proc, e)
		}
		return either
	})
}

func applyEffect(proc *Process, e inline.Effect) {
	first := e.Args[0]
	switch e.Kind {
	case inline.RemoveTree:
		proc.Files.Remove(e.Args, effects.Removal{Recursive: true})
	case inline.Remove:
		proc.Files.Remove(e.Args, effects.Removal{})
	case inline.RemoveMany:
		proc.Files.RemoveSome(first)
	case inline.Write:
		proc.Files.Save(first, opaque.Output)
	case inline.Append:
		proc.Files.Write(first, effects.Appending)
	case inline.Chdir:
		proc.Chdir(first)
	case inline.Shell:
		proc.Spawn(strings.ReplaceAll(first, opaque.Input, opaque.Output))
	case inline.Exec:
		if !opaque.Whole(first) {
			proc.Exec(e.Args)
		}
	case inline.SQL:
		(&sqlRun{Process: proc}).judge(first)
	case inline.DropCollection:
		proc.Raise(rules.MongoDrop, report.Evidence{Detail: first})
	case inline.FlushRedis:
		proc.Raise(rules.RedisFlush, report.Evidence{Detail: first})
	case inline.DeleteRequest:
		send(proc, request{urls: e.Args, method: "DELETE"})
	case inline.RemoteCode:
		proc.RaiseRemoteCode()
	case inline.ForkBomb:
		proc.Raise(rules.ForkBomb, report.Evidence{})
	}
}

func awk(proc *Process, words []string) Status {
	p := args.Spec{Ordered: true, Values: []string{"-F", "-v", "-f", "-i"}}.Parse(words)
	files := p.Operands
	if !p.Has("-f") && len(files) > 0 {
		applyEffects(proc, inline.Scan(inline.Awk, files[0], inlineEnv(proc, nil)))
		files = files[1:]
	}
	if slices.Contains(p.All("-i"), "inplace") {
		for _, name := range files {
			proc.Files.Write(name, effects.Editing)
		}
	}
	input := inputOf(proc, files)
	if proc.Disk.Hinted(input, func(h vfs.Hint) bool { return h.Processes }) {
		return pass(proc, input)
	}
	proc.Print(opaque.Output + opaque.Taint(input) + "\n")
	return either
}
