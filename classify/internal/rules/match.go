package rules

import (
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/args"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// Known reports whether some family lists a tool of this name.
func Known(name string) bool {
	_, tool := find(name)
	return tool != nil
}

// listing is where a name is listed. Both are nil if it is not.
type listing struct {
	name   string
	family *Family
	tool   *Tool
}

// latest is the last name that was looked up. Each command asks several times, and a map of
// all the names would cost every start of the program more than it saves.
var latest atomic.Pointer[listing]

func find(name string) (*Family, *Tool) {
	l := latest.Load()
	if l == nil || l.name != name {
		l = search(name)
		latest.Store(l)
	}
	return l.family, l.tool
}

func search(name string) *listing {
	for _, f := range Families {
		for i := range f.Tools {
			if slices.Contains(f.Tools[i].Names, name) {
				return &listing{name, f, &f.Tools[i]}
			}
		}
	}
	return &listing{name: name}
}

// Match returns the rules whose patterns match the named tool's arguments.
func Match(name string, words []string) []*Rule {
	family, tool := find(name)
	if tool == nil {
		return nil
	}
	p := tool.Parse(words)
	if tool.isInert(&p) {
		return nil
	}
	var matched []*Rule
	for rule := range rulesOf(family, &production) {
		if slices.ContainsFunc(rule.When, func(pattern string) bool {
			tools, terms, _ := strings.Cut(pattern, " ")
			return strings.Contains(tools, tool.Names[0]) &&
				alternatives(tools).Has(tool.Names[0]) && matches(terms, &p, 0)
		}) {
			matched = append(matched, rule)
		}
	}
	return matched
}

func rulesOf(families ...*Family) iter.Seq[*Rule] {
	return func(yield func(*Rule) bool) {
		for _, f := range families {
			for i := range f.Rules {
				if !yield(&f.Rules[i]) {
					return
				}
			}
		}
	}
}

// isInert reports whether the arguments ask for help or a dry run.
func (t *Tool) isInert(p *args.Parsed) bool {
	return p.Has("--help", "-help") || p.Has(t.Inert...) || p.Operand(0) == "help"
}

// IsComplete reports whether a tool's rules list all that it can destroy.
func IsComplete(name string) bool {
	family, tool := find(name)
	return tool != nil && (family.Complete || tool.Complete)
}

// matches tries the terms against the flags, and the operands from next on.
func matches(terms string, p *args.Parsed, next int) bool {
	if terms == "" {
		return true
	}
	term, rest, _ := strings.Cut(terms, " ")
	switch {
	case term == "$":
		return next >= len(p.Operands) && matches(rest, p, next)
	case term == "...":
		for ; next <= len(p.Operands); next++ {
			if matches(rest, p, next) {
				return true
			}
		}
		return false
	case term[0] == '!':
		return !present(term[1:], p, next) && matches(rest, p, next)
	case term[0] == '+':
		return present(term[1:], p, next) && matches(rest, p, next)
	case term[0] == '-':
		return present(term, p, next) && matches(rest, p, next)
	}
	for ; next < len(p.Operands); next++ {
		if alternatives(term).Has(strings.ToLower(p.Operands[next])) && matches(rest, p, next+1) {
			return true
		}
		if !p.Doubtful(next) {
			break
		}
	}
	return false
}

func present(term string, p *args.Parsed, next int) bool {
	candidates := p.From(next)
	if term[0] == '-' {
		names, values, hasValue := strings.Cut(term, "=")
		if !hasValue {
			return p.Has(alternatives(names)...)
		}
		term = values
		candidates = p.All(alternatives(names)...)
	}
	return slices.ContainsFunc(candidates, func(s string) bool { return alternatives(term).Has(strings.ToLower(s)) })
}

// alternatives takes apart a word of a pattern, such as rm|remove.
func alternatives(word string) wild.Set { return strings.Split(word, "|") }

// IsInert reports whether a listed tool is asked for help or a dry run.
func IsInert(name string, words []string) bool {
	_, tool := find(name)
	if tool == nil {
		return false
	}
	p := tool.Parse(words)
	return tool.isInert(&p)
}
