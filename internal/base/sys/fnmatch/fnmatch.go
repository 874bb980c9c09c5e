// Package fnmatch compiles fnmatch patterns: *, ? and [classes], with braces and
// backslashes as ordinary characters.
package fnmatch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gobwas/glob"
)

// Pattern is a compiled pattern. A star matches any text, slashes included.
type Pattern struct {
	// Text is the pattern as it was written.
	Text string
	fold bool
	// glob is nil for a pattern that nothing can match.
	glob *glob.Pattern
}

const maxClass = 4096

// Compile reads a pattern. With fold, it ignores letter case.
func Compile(text string, fold bool) (Pattern, error) {
	p := Pattern{Text: text, fold: fold}
	if fold {
		text = strings.ToLower(text)
	}
	var b strings.Builder
	for rest := []rune(text); len(rest) > 0; rest = rest[1:] {
		switch end := classEnd(rest); {
		case rest[0] == '*' || rest[0] == '?':
			b.WriteRune(rest[0])
		case end < 0:
			b.WriteString(`\` + string(rest[0]))
		default:
			class, err := translateClass(rest[1:end])
			if class == "" {
				return p, err
			}
			b.WriteString(class)
			rest = rest[end:]
		}
	}
	var err error
	p.glob, err = glob.Compile(b.String())
	return p, err
}

// classEnd returns the index of the bracket that closes a class, or -1.
func classEnd(p []rune) int {
	first := 2
	if len(p) > 1 && p[1] == '!' {
		first++
	}
	if p[0] != '[' || first >= len(p) || !slices.Contains(p[first:], ']') {
		return -1
	}
	return first + slices.Index(p[first:], ']')
}

// translateClass lists a class's members one by one, since the library takes a
// single range or a list but not a mixture.
func translateClass(class []rune) (string, error) {
	out, negated := "[", class[0] == '!'
	if negated {
		out, class = "[!", class[1:]
	}
	var members []rune
	for i := 0; i < len(class); i++ {
		low, high := class[i], class[i]
		if i+2 < len(class) && class[i+1] == '-' {
			high, i = class[i+2], i+2
		}
		if len(members)+int(high-low) > maxClass {
			return "", fmt.Errorf("a class has more than %d characters", maxClass)
		}
		for r := low; r <= high; r++ {
			members = append(members, r)
		}
	}
	switch {
	case len(members) == 0 && negated:
		return "?", nil
	case len(members) == 0:
		return "", nil
	case !slices.ContainsFunc(members, func(r rune) bool { return r != '-' }):
		return out + "---]", nil
	}
	// A dash that came first would be read as part of a range.
	slices.SortFunc(members, func(a, b rune) int {
		return strings.Count(string(a), "-") - strings.Count(string(b), "-")
	})
	for _, r := range members {
		out += `\` + string(r)
	}
	return out + "]", nil
}

// Match reports whether all of s matches.
func (p Pattern) Match(s string) bool {
	if p.fold {
		s = strings.ToLower(s)
	}
	return p.glob != nil && p.glob.Match(s)
}
