// Package pgrep works out which processes kill, pkill, killall, pgrep or pidof would pick,
// from Linux's /proc. It may list more than they would, never fewer.
package pgrep

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Process is one that is running.
type Process struct {
	PID, Group int
	Name       string
	Argv       []string
}

// Query is what one of those commands asks for.
type Query struct {
	// Patterns are its names or its expression, as they were given.
	Patterns []string
	// ByNumber says that it gives ids instead.
	ByNumber bool
	matches  func(Process) bool
}

// maxName is how much of a process's name the kernel keeps.
const maxName = 15

// Parse reads a command. It reports false if that picks by something else, such as a user alone.
// For kill, it takes the ids alone.
func Parse(argv []string) (Query, bool) {
	words := argv[1:]
	if argv[0] == "kill" {
		return parseNumbers(words)
	}
	// A signal such as -9 or -TERM would be read as several flags.
	words = slices.DeleteFunc(slices.Clone(words),
		wild.Set{"-[0-9]*", "-[A-Z][A-Z][A-Z]*", "-sig*", "-kill", "-term", "-int"}.Has)
	narrowing := wild.Set{"-u", "-U", "-g", "-G", "-P", "-s", "-t", "--signal", "--user", "--euid", "--uid", "--parent"}
	understood := append(wild.Set{
		"-f", "--full", "-x", "--exact", "-i", "--ignore-case", "-n", "-o", "-e", "--echo", "-c",
	}, narrowing...)
	if argv[0] == "killall" || argv[0] == "pidof" {
		narrowing = wild.Set{"-u", "--user", "-s", "--signal"}
		understood = append(wild.Set{"-q", "--quiet", "-w", "--wait", "-v", "--verbose", "-e", "--exact"}, narrowing...)
	}
	if argv[0] == "pidof" {
		narrowing = nil
	}
	p := args.Spec{Values: narrowing}.Parse(words)
	isForeign := func(f args.Flag) bool { return !understood.Has(f.Name) }
	if len(p.Operands) == 0 || slices.ContainsFunc(p.Flags, isForeign) {
		return Query{}, false
	}
	if argv[0] == "killall" || argv[0] == "pidof" {
		return Query{Patterns: p.Operands, matches: byName(p.Operands)}, true
	}
	matches, isValid := byExpression(&p)
	return Query{Patterns: p.Operands, matches: matches}, isValid
}

func parseNumbers(words []string) (Query, bool) {
	var ids []int
	for _, word := range words {
		id, err := strconv.Atoi(word)
		if err != nil {
			return Query{}, false
		}
		ids = append(ids, id)
	}
	return Numbered(ids...), true
}

// Numbered asks for processes as kill does: by an id, by minus a group's id, or with -1 for all.
func Numbered(ids ...int) Query {
	return Query{ByNumber: true, matches: func(p Process) bool {
		return slices.ContainsFunc(ids, func(id int) bool {
			return id == p.PID || id < 0 && id == -p.Group || id == -1
		})
	}}
}

func byName(names []string) func(Process) bool {
	return func(p Process) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			if strings.Contains(name, "/") && runs(p.PID, name) {
				return true
			}
			name = filepath.Base(name)
			return p.Name == name[:min(len(name), maxName)] || len(p.Argv) > 0 && filepath.Base(p.Argv[0]) == name
		})
	}
}

func runs(pid int, program string) bool {
	running, errRunning := os.Stat("/proc/" + strconv.Itoa(pid) + "/exe")
	named, errNamed := os.Stat(program)
	return errRunning == nil && errNamed == nil && os.SameFile(running, named)
}

func byExpression(p *args.Parsed) (func(Process) bool, bool) {
	text := p.Operand(0)
	// The C library reads these as the ends of a word, and Go does not.
	if len(p.Operands) > 1 || strings.Contains(text, `\<`) || strings.Contains(text, `\>`) {
		return nil, false
	}
	if p.Has("-x", "--exact") {
		text = "^(" + text + ")$"
	}
	if p.Has("-i", "--ignore-case") {
		text = "(?i)" + text
	}
	expression, err := regexp.Compile(text)
	whole := p.Has("-f", "--full")
	return func(one Process) bool {
		if whole && len(one.Argv) > 0 {
			return expression.MatchString(strings.ReplaceAll(strings.Join(one.Argv, " "), "\n", " "))
		}
		return expression.MatchString(one.Name)
	}, err == nil
}

// Find returns the processes that match now. It reports false where there is no /proc.
func (q Query) Find() (found []Process, isKnown bool) {
	all := procstat.All()
	for _, pid := range all {
		if p, isRunning := Read(pid); isRunning && q.matches(p) {
			found = append(found, p)
		}
	}
	return found, len(all) > 0
}

// Read returns a process, unless it has ended.
func Read(pid int) (p Process, isRunning bool) {
	stat, exists := procstat.Read(pid)
	return Process{
		PID:   pid,
		Group: stat.Group,
		Name:  stat.Name,
		Argv:  procstat.Arguments(pid, stat.Name),
	}, exists && !stat.Zombie
}
