package policy

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/classify"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Victims are the processes that a command such as kill or pkill would pick now.
type Victims struct {
	// Chooser is that command, as in a finding, and Patterns the names that it looks for.
	Chooser, Patterns []string
	// PIDs has the id of each of the processes, and Listed describes it.
	PIDs   []int
	Listed []string
	// InSession says that the caller has one, and Foreign that it did not start all of them.
	InSession, Foreign bool
}

// runtimes run so many programs that their name picks none in particular.
var runtimes = wild.Set{
	"node", "nodejs", "python", "python[0-9]*", "java", "ruby", "perl",
	"php", "deno", "bun", "dotnet", "sh", "bash", "zsh", "npm", "",
}

// areOwn reports whether ending the processes harms no one else's work.
func (v Victims) areOwn() bool {
	isBroad := func(pattern string) bool {
		name := strings.ToLower(strings.Trim(pattern, "^$.*+() "))
		return runtimes.Has(name) && !strings.ContainsAny(name, " /_") && !strings.Contains(name, ".*")
	}
	return !v.Foreign && (v.InSession || !slices.ContainsFunc(v.Patterns, isBroad))
}

// victimsOf returns those of a finding, if they are known.
func (m Machine) victimsOf(chooser []string) (Victims, bool) {
	i := slices.IndexFunc(m.Victims, func(v Victims) bool { return slices.Equal(v.Chooser, chooser) })
	if i < 0 {
		return Victims{}, false
	}
	return m.Victims[i], true
}

// signalsToOthers returns the kills by number that reach what a session did not start.
// Outside a session, every process is someone else's, and a number is meant as it is given.
func signalsToOthers(cmd Command, machine Machine) (findings []classify.Finding) {
	for _, f := range cmd.Result.Routine {
		if victims, _ := machine.victimsOf(f.Chooser); victims.InSession && victims.Foreign {
			findings = append(findings, f)
		}
	}
	return findings
}
