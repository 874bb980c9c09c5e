// Package args splits a command's arguments into flags and operands the way
// the command itself does.
package args

import (
	"slices"
	"strings"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Style is a family of option parsers.
type Style uint8

const (
	// Exact has clustered short flags and long flags spelt in full.
	Exact Style = iota
	// GNU is Exact, and a long flag may be cut to any prefix.
	GNU
	// SingleDash has no clusters: -name and --name are the same flag.
	SingleDash
)

// Spec describes a command's options.
type Spec struct {
	Style Style
	// Values are the flags that take a value.
	Values wild.Set
	// Attached are the short flags whose optional value must be in the same word.
	Attached wild.Set
	// Switches are flags without a value that could be mistaken for an
	// abbreviation of another flag, or for taking the next word.
	Switches wild.Set
	// Ordered stops at the first operand, as commands that run another do.
	Ordered bool
}

// Flag is one option as given.
type Flag struct {
	Name     string
	Value    string
	HasValue bool
}

// Parsed is a command line taken apart.
type Parsed struct {
	Flags    []Flag
	Operands []string
	// Dashes is the number of operands before "--", or -1 without one.
	Dashes int

	doubtful []bool
	spec     Spec
}

// Parse takes apart the words that follow the command's name.
func (s Spec) Parse(words []string) Parsed {
	p := Parsed{spec: s, Dashes: -1, Operands: make([]string, 0, len(words))}
	afterUnknown := false
	for i := 0; i < len(words); i++ {
		w := words[i]
		if w == "--" {
			p.Dashes = len(p.Operands)
			p.Operands = append(p.Operands, words[i+1:]...)
			break
		}
		if len(w) < 2 || w[0] != '-' {
			if s.Ordered {
				p.Operands = words[i:]
				break
			}
			p.Operands = append(p.Operands, w)
			p.doubtful = append(p.doubtful, afterUnknown)
			afterUnknown = false
			continue
		}
		if w[1] == '-' || s.Style == SingleDash {
			p.addLong(w)
		} else {
			p.addCluster(w)
		}
		last := &p.Flags[len(p.Flags)-1]
		if !last.HasValue && i+1 < len(words) && p.isAny(last.Name, s.Values) {
			i++
			last.Value, last.HasValue = words[i], true
		}
		afterUnknown = !last.HasValue && !s.Switches.Has(last.Name)
	}
	return p
}

func (p *Parsed) addLong(word string) {
	name, value, hasValue := strings.Cut(word, "=")
	if p.spec.Style == SingleDash && strings.HasPrefix(name, "--") {
		name = name[1:]
	}
	p.Flags = append(p.Flags, Flag{name, value, hasValue})
}

func (p *Parsed) addCluster(word string) {
	for i := 1; i < len(word); i++ {
		name := word[:2]
		if i > 1 {
			name = "-" + word[i:i+1]
		}
		rest := word[i+1:]
		if rest != "" && (rest[0] == '=' || p.spec.Values.Has(name) || p.spec.Attached.Has(name)) {
			p.Flags = append(p.Flags, Flag{name, strings.TrimPrefix(rest, "="), true})
			return
		}
		p.Flags = append(p.Flags, Flag{Name: name})
	}
}

// isAny reports whether the flag as given is one of names.
func (p *Parsed) isAny(given string, names wild.Set) bool {
	if names.Has(given) {
		return true
	}
	if p.spec.Style != GNU || len(given) < 3 || given[1] != '-' {
		return false
	}
	abbreviates := slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, given) })
	return abbreviates && !p.spec.Switches.Has(given) && !p.spec.Values.Has(given)
}

// Has reports whether one of the named flags is in force. A later --no-NAME,
// or a value such as false, turns a flag off.
func (p *Parsed) Has(names ...string) bool {
	on := false
	for _, f := range p.Flags {
		if p.isAny(f.Name, names) {
			on = !f.HasValue || p.isAny(f.Name, p.spec.Values) ||
				!wild.OneOf(strings.ToLower(f.Value), "false", "none", "0")
		} else if negated, ok := strings.CutPrefix(f.Name, "--no-"); ok && p.isAny("--"+negated, names) {
			on = false
		}
	}
	return on
}

// All returns the values of the named flags, in order.
func (p *Parsed) All(names ...string) []string {
	var values []string
	for _, f := range p.Flags {
		if f.HasValue && p.isAny(f.Name, names) {
			values = append(values, f.Value)
		}
	}
	return values
}

// Value returns the last value of the named flags.
func (p *Parsed) Value(names ...string) (string, bool) {
	values := p.All(names...)
	if len(values) == 0 {
		return "", false
	}
	return values[len(values)-1], true
}

// Operand returns operand i, or "" past the end.
func (p *Parsed) Operand(i int) string {
	if i < len(p.Operands) {
		return p.Operands[i]
	}
	return ""
}

// From returns the operands from i on.
func (p *Parsed) From(i int) []string { return p.Operands[min(i, len(p.Operands)):] }

// Doubtful reports whether operand i follows a flag that the spec does not
// list, and so may be that flag's value.
func (p *Parsed) Doubtful(i int) bool { return i < len(p.doubtful) && p.doubtful[i] }
