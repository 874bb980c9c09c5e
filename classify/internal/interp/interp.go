// Package interp is an abstract interpreter of shell text, over the syntax tree of
// mvdan.cc/sh. It knows the language and the builtins, and leaves programs to package
// programs and files to package effects. Start with [Run].
//
// It has its own word expansion, because the library's turns an unknown value into
// an empty one.
package interp

import (
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/programs"
	"github.com/hermes-sh/hermes-sh/classify/internal/report"
	"github.com/hermes-sh/hermes-sh/classify/internal/rules"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
)

// Dialect is the language of a shell.
type Dialect string

// The dialects. Bash also reads POSIX sh.
const (
	Bash Dialect = ""
	Zsh  Dialect = "zsh"
	Fish Dialect = "fish"
)

// DialectOf returns the dialect of the shell with this name.
func DialectOf(shellName string) Dialect {
	if d := Dialect(shellName); d == Zsh || d == Fish {
		return d
	}
	return Bash
}

// Setting is the shell that a text runs in. The surroundings of package classify
// say what each field means.
type Setting struct {
	Dialect Dialect
	Dir     string
	vfs.Layout
	Disk vfs.Disk

	Args, Options       []string
	Script, Interactive bool
	UnknownArgs         bool

	Var      func(name string) (values []string, exported, ok bool)
	Alias    func(name string) (string, bool)
	Function func(name string) (string, bool)
}

// State is what a text leaves in its shell. It never changes, and the zero value is a
// shell that has run nothing.
type State struct {
	names map[key]binding
	disk  vfs.Carried
}

// Run reports what text would do, and returns the state if it does run.
func Run(text string, in Setting, from State) (report.Report, State) {
	sh := newShell(text, in, from)
	sh.finish(func() { sh.runTop(text) })
	return sh.out, State{names: sh.state, disk: sh.disk.Carry()}
}

// Exec reports what executing a program would do.
func Exec(argv []string, in Setting) report.Report {
	sh := newShell("", in, State{})
	text := opaque.QuoteAll(argv)
	sh.site = report.Site{Text: text, End: len(text)}
	if len(argv) > 0 {
		sh.finish(func() { sh.exec(argv) })
	}
	return sh.out
}

// Knows reports whether a program is judged by its arguments.
func Knows(path string) bool {
	name := programs.NameOf(path)
	return isAlsoBuiltin(name) || programs.Lookup(name) != nil || rules.Known(name) || programs.RunsOptions(name)
}

// Dir returns the working folder, or "" when it is not known.
func (s State) Dir(in Setting) string { return newShell("", in, s).disk.LocalDir() }

// In returns the state once its working folder is known, and all that ran has ended.
func (s State) In(dir string, in Setting) State {
	sh := newShell("", in, s)
	sh.put(dirKey, scalar(dir))
	s.names = sh.state
	s.disk.Dirty = false
	return s
}
