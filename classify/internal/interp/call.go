package interp

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/programs"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/classify/internal/where"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// call runs a simple command.
func (sh *shell) call(c *syntax.CallExpr) outcome {
	if len(c.Args) == 0 {
		sh.substituted = success
		for _, a := range c.Assigns {
			sh.assign(a, false)
		}
		return sh.substituted
	}
	if name := c.Args[0].Lit(); name != "" && !slices.Contains(sh.aliasing, name) {
		k := key{aliases, name}
		switch b := sh.get(k); {
		case len(b) > 1:
			return sh.fork(k, func() outcome { return sh.call(c) })
		case b[0].tentative:
			// Whether the shell expands it depends on its options and on line breaks.
			sh.isolated(func() outcome { return sh.alias(c, name, b[0].text) })
		case b[0].set:
			return sh.alias(c, name, b[0].text)
		}
	}
	argv := sh.fields(c.Args...)
	var restore []undo
	for _, a := range c.Assigns {
		if a.Name != nil && len(argv) > 0 {
			k := sh.keyOf(a.Name.Value)
			restore = append(restore, undo{k, sh.get(k)})
		}
		sh.assign(a, len(argv) > 0)
	}
	if sh.dead || len(argv) == 0 {
		return either
	}
	var o outcome
	if names := alternates(c.Args[0]); names != nil && opaque.In(argv[0]) {
		o = sh.invokeEach(names, sh.fields(c.Args[1:]...))
	} else if !opaque.Whole(argv[0]) || !sh.printedCode(c.Args[0]) {
		o = sh.invoke(argv)
	} else {
		sh.put(unreadCodeKey, scalar("on"))
		sh.disk.Dirty, o = true, either
	}
	for _, u := range slices.Backward(restore) {
		sh.bind(u.key, u.old)
	}
	return o
}

// alternates returns all that a word such as ${A+echo}${B:+sudo} can be, whatever
// its variables hold, or nil for any other word.
func alternates(w *syntax.Word) []string {
	texts := []string{""}
	for _, part := range w.Parts {
		p, ok := part.(*syntax.ParamExp)
		if !ok || len(w.Parts) > 3 || p.Exp == nil || p.Exp.Op > syntax.AlternateUnsetOrNull || p.Exp.Word == nil {
			return nil
		}
		word := p.Exp.Word.Lit()
		if word == "" || opaque.In(decode(word)) || strings.ContainsAny(word, `\*?[~{`) {
			return nil
		}
		for _, text := range texts {
			texts = append(texts, text+word)
		}
	}
	return texts
}

// invokeEach runs a command under each name that it may have.
func (sh *shell) invokeEach(names, rest []string) outcome {
	for _, name := range names {
		if argv := append(strings.Fields(name), rest...); len(argv) > 0 {
			sh.out.Uncertainly(func() { sh.isolated(func() outcome { return sh.invoke(argv) }) })
		}
	}
	return either
}

// printedCode reports whether a command word is a stretch of code that an
// ordinary local program printed, as in eval "$(direnv export bash)".
func (sh *shell) printedCode(w *syntax.Word) bool {
	text := decode(w.Lit())
	return text != "" && !strings.Contains(text, opaque.Input) && !strings.Contains(text, opaque.Remote)
}

// invoke runs a function, a builtin or a program.
func (sh *shell) invoke(argv []string) outcome {
	k := key{functions, argv[0]}
	switch b := sh.get(k); {
	case len(b) > 1:
		return sh.fork(k, func() outcome { return sh.invoke(argv) })
	case b[0].fn != nil:
		sh.note(argv, true)
		return sh.callFunction(b[0].fn, argv)
	}
	return sh.builtinOrProgram(argv)
}

func (sh *shell) builtinOrProgram(argv []string) outcome {
	run := builtin(argv[0], sh.dialect)
	if run == nil {
		return sh.exec(argv)
	}
	outer := sh.argv
	sh.argv = argv
	sh.note(argv, false)
	o := run(sh, argv[1:])
	sh.argv = outer
	return o
}

func (sh *shell) note(argv []string, wrapper bool) {
	sh.out.Commands = report.Append(sh.out.Commands, report.Command{
		Argv:    opaque.ShowAll(argv),
		Dir:     sh.disk.LocalDir(),
		Depth:   sh.depth,
		Wrapper: wrapper,
	})
}

// noteWrapper marks the command being judged as one whose payload follows.
func (sh *shell) noteWrapper() {
	if n := len(sh.out.Commands); n > 0 && slices.Equal(sh.out.Commands[n-1].Argv, opaque.ShowAll(sh.argv)) {
		sh.out.Commands[n-1].Wrapper = true
	}
}

// wrapped runs the command that another one was given.
func (sh *shell) wrapped(argv []string) outcome {
	if len(argv) == 0 {
		return either
	}
	sh.noteWrapper()
	return sh.nested(func() outcome { return sh.exec(argv) })
}

// exec runs a program.
func (sh *shell) exec(argv []string) outcome {
	outer, outerContext := sh.argv, sh.context
	sh.argv = argv
	defer func() { sh.argv, sh.context = outer, outerContext }()
	sh.note(argv, false)
	name := programs.NameOf(argv[0])
	if opaque.In(name) {
		return sh.unknownCommand(argv)
	}
	sh.locateTool(name, argv[1:])
	return sh.followThing(name, func() outcome { return sh.judgeProgram(name, argv) })
}

func (sh *shell) judgeProgram(name string, argv []string) outcome {
	known := Knows(name)
	proc := sh.asProcess()
	// Git's rules apply once its own options and aliases are resolved.
	matched := known && name != "git" && programs.MatchRules(proc, name, argv[1:])
	programs.FollowOptions(proc, argv[1:])
	before := len(sh.out.Findings)
	o, isScript := sh.localProgram(argv, known)
	if !matched && len(sh.out.Findings) == before {
		programs.JudgeUnlisted(proc, name, argv[1:])
	}
	switch handler := programs.Lookup(name); {
	case handler != nil:
		return sh.handle(handler, argv[1:])
	case isAlsoBuiltin(name):
		return builtin(name, Bash)(sh, argv[1:])
	case isScript:
		return o
	}
	return sh.handle(programs.Ordinary, argv[1:])
}

// locateTool works out where the command being judged acts.
func (sh *shell) locateTool(tool string, words []string) {
	sh.context = where.Reader{Shell: sh, Disk: &sh.disk, Memory: &sh.places}.Of(tool, words)
	sh.context.Set(where.SSH, sh.host)
	if sh.context.Server != nil {
		sh.context.Server.Container = sh.container
	}
	if sh.disk.Place != vfs.Here && sh.container == "" {
		sh.context.Server = nil
	}
	if n := len(sh.out.Commands); n > 0 {
		sh.out.Commands[n-1].Context = sh.context
	}
}

func (sh *shell) unknownCommand(argv []string) outcome {
	switch {
	case strings.Contains(argv[0], opaque.Remote):
		sh.RaiseRemoteCode()
	case !sh.script &&
		(opaque.Whole(argv[0]) || !strings.Contains(argv[0], "/") && len(opaque.Replace(argv[0], "")) < 3):
		sh.Raise(rules.UnknownCommand, report.Evidence{Vague: true})
	}
	// It may be empty, or something like sudo.
	if opaque.Whole(argv[0]) && len(argv) > 1 && !opaque.In(argv[1]) && !strings.HasPrefix(argv[1], "-") {
		if name := programs.NameOf(argv[1]); wild.OneOf(name, "rm", "dd", "mkfs*", "find", "chmod", "chown", "git") ||
			rules.Known(name) && len(argv) > 2 {
			sh.out.Uncertainly(func() { sh.isolated(func() outcome { return sh.wrapped(argv[1:]) }) })
		}
	}
	return sh.handle(programs.Ordinary, argv[1:])
}
