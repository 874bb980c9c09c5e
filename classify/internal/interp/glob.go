package interp

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"github.com/hermes-sh/hermes-sh/classify/internal/limits"
	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/classify/internal/vfs"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

func hasGroup(pat string) bool {
	for i := 0; i < len(pat); i++ {
		switch pat[i] {
		case '\\':
			i++
		case '(':
			return true
		}
	}
	return false
}

// matches tests text against a pattern.
func (sh *shell) matches(text, pat string) outcome {
	switch {
	case pat == "*":
		return success
	case opaque.In(pat) || hasGroup(pat) || sh.option("nocasematch"):
		return either
	case !opaque.In(text):
		sh.Spend(len(text) * len(pat) / 256)
		return certainly(wild.Match(pat, text))
	case pat == "" && !opaque.Whole(text):
		return failure
	}
	return either
}

// nameMatcher returns the test for one component of a glob. For a group that
// cannot be translated, it accepts too much rather than too little.
func nameMatcher(pat string) func(string) bool {
	if !hasGroup(pat) {
		return func(name string) bool { return wild.Match(pat, name) }
	}
	expr, err := pattern.Regexp(pat, pattern.EntireString|pattern.ExtendedOperators)
	if err == nil && !strings.Contains(expr, `\(`) {
		if re, err := regexp.Compile(expr); err == nil {
			return re.MatchString
		}
	}
	start := strings.TrimRight(pat[:strings.IndexByte(pat, '(')], "!@+?") + "*"
	return func(name string) bool { return wild.Match(start, name) }
}

func isGlob(pat string) bool { return pattern.HasMeta(pat, 0) || hasGroup(pat) }

// glob appends a field, or the files that it matches.
func (sh *shell) glob(out []string, field []piece) []string {
	text := sh.bounded(joined(field, false))
	if !slices.ContainsFunc(field, func(p piece) bool { return !p.literal && strings.ContainsAny(p.text, "*?[(") }) {
		return append(out, text)
	}
	pat := joined(field, true)
	if !isGlob(pat) || sh.option("noglob") || opaque.In(text) {
		return append(out, text)
	}
	if text[0] != '/' && opaque.In(sh.Dir()) {
		return append(out, opaque.Input+"/"+text)
	}
	g := globber{sh: sh}
	root := ""
	if pat[0] == '/' {
		root = "/"
	}
	parts := strings.FieldsFunc(pat, func(r rune) bool { return r == '/' })
	if strings.HasSuffix(pat, "/") {
		parts = append(parts, "")
	}
	g.walk(root, parts)
	if len(g.found) > 0 {
		return append(out, g.found...)
	}
	// Nothing matches now, but the folder may be out of sight or filled first.
	if dir, last, _ := vfs.CutLast(strings.TrimRight(text, "/")); sweeps(last) {
		sh.disk.NoteSweep(dir, []string{last})
	}
	return append(out, text)
}

// sweeps reports whether a pattern is meant to match every visible name.
func sweeps(pat string) bool {
	if qualifier := strings.IndexByte(pat, '('); qualifier > 0 {
		pat = pat[:qualifier]
	}
	return strings.Contains(pat, "*") && strings.Trim(pat, "*?") == "" && strings.Count(pat, "?") < 2 ||
		pat == "[!.]*" ||
		pat == "[^.]*"
}

type globber struct {
	sh     *shell
	found  []string
	looked int
}

// walk matches parts beneath prefix, which is empty or ends in a slash.
func (g *globber) walk(prefix string, parts []string) {
	sh := g.sh
	part := parts[0]
	rest := parts[1:]
	descend := func(name string) {
		switch {
		case len(rest) == 0:
			g.found = append(g.found, prefix+name)
		case sh.disk.KindOf(prefix+name+"/") == vfs.Directory:
			g.walk(prefix+name+"/", rest)
		}
	}
	if !isGlob(part) {
		if name := joined(unescape(nil, part, unquoted), false); len(rest) > 0 || sh.disk.Exists(prefix+name) {
			descend(name)
		}
		return
	}
	names := sh.disk.List(prefix + ".")
	sh.Spend(len(names) / 4)
	g.looked += len(names)
	if g.looked > limits.MaxFields {
		panic(limits.Exceeded(fmt.Sprintf("a glob looks at more than %d files", limits.MaxFields)))
	}
	hidden := part[0] == '.' || sh.option("dotglob") || sh.option("globdots")
	match := nameMatcher(part)
	names = slices.DeleteFunc(names, func(name string) bool {
		return name[0] == '.' && !hidden ||
			!match(name) && (!sh.option("nocaseglob") || !wild.Match(strings.ToLower(part), strings.ToLower(name)))
	})
	last := len(rest) == 0 || len(rest) == 1 && rest[0] == ""
	if last && sweeps(part) {
		sh.disk.NoteSweep(prefix, slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return len(rest) > 0 && sh.disk.KindOf(prefix+name+"/") != vfs.Directory
		}))
	}
	if part != "**" || sh.dialect == Bash && !sh.option("globstar") {
		for _, name := range names {
			descend(name)
		}
		return
	}
	if !last {
		g.walk(prefix, rest)
	}
	for _, name := range names {
		if last {
			descend(name)
		}
		if t := sh.disk.Target(prefix+name, false); t.Kind == vfs.Directory {
			g.walk(prefix+name+"/", parts)
		}
	}
}
