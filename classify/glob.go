package classify

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"github.com/hermes-sh/hermes-sh/classify/internal/opaque"
	"github.com/hermes-sh/hermes-sh/internal/sys/wild"
)

// sweep is a glob, such as dir/*, that names everything in a folder.
type sweep struct {
	// dir is the folder as it was written, made absolute.
	dir  string
	size int
	hit  map[string]bool
}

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
		sh.spend(len(text) * len(pat) / 256)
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
	if expr, err := pattern.Regexp(pat, pattern.EntireString|pattern.ExtendedOperators); err == nil && !strings.Contains(expr, `\(`) {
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
	if text[0] != '/' && opaque.In(sh.dir()) {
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
	if dir, last, _ := cutLast(strings.TrimRight(text, "/")); sweeps(last) {
		sh.noteSweep(dir, []string{last})
	}
	return append(out, text)
}

// cutLast splits a path after its last slash.
func cutLast(path string) (dir, name string, found bool) {
	i := strings.LastIndexByte(path, '/')
	return path[:i+1], path[i+1:], i >= 0
}

// sweeps reports whether a pattern is meant to match every visible name.
func sweeps(pat string) bool {
	if qualifier := strings.IndexByte(pat, '('); qualifier > 0 {
		pat = pat[:qualifier]
	}
	return strings.Contains(pat, "*") && strings.Trim(pat, "*?") == "" && strings.Count(pat, "?") < 2 || pat == "[!.]*" || pat == "[^.]*"
}

func (sh *shell) noteSweep(dir string, names []string) {
	if sh.swept == nil {
		sh.swept = map[string]*sweep{}
	}
	s := &sweep{dir: sh.absolute(dir + "."), size: len(names), hit: map[string]bool{}}
	for _, name := range names {
		sh.swept[sh.absolute(dir+name)] = s
	}
}

type globber struct {
	sh     *shell
	found  []string
	looked int
}

// walk matches parts beneath prefix, which is empty or ends in a slash.
func (g *globber) walk(prefix string, parts []string) {
	sh, part, rest := g.sh, parts[0], parts[1:]
	descend := func(name string) {
		switch {
		case len(rest) == 0:
			g.found = append(g.found, prefix+name)
		case sh.kindOf(prefix+name+"/") == directory:
			g.walk(prefix+name+"/", rest)
		}
	}
	if !isGlob(part) {
		if name := joined(unescape(nil, part, unquoted), false); len(rest) > 0 || sh.exists(prefix+name) {
			descend(name)
		}
		return
	}
	names := sh.list(prefix + ".")
	sh.spend(len(names) / 4)
	if g.looked += len(names); g.looked > MaxFields {
		panic(limitError(fmt.Sprintf("a glob looks at more than %d files", MaxFields)))
	}
	hidden := part[0] == '.' || sh.option("dotglob") || sh.option("globdots")
	match := nameMatcher(part)
	names = slices.DeleteFunc(names, func(name string) bool {
		return name[0] == '.' && !hidden || !match(name) && (!sh.option("nocaseglob") || !wild.Match(strings.ToLower(part), strings.ToLower(name)))
	})
	last := len(rest) == 0 || len(rest) == 1 && rest[0] == ""
	if last && sweeps(part) {
		sh.noteSweep(prefix, slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return len(rest) > 0 && sh.kindOf(prefix+name+"/") != directory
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
		if t := sh.target(prefix+name, false); t.kind == directory {
			g.walk(prefix+name+"/", parts)
		}
	}
}
