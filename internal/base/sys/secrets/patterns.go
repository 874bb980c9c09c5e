package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// value is a shell word that is not a variable or a substitution, which hold
	// no secret themselves and may hold a command that must stay in sight.
	value     = `(?:'[^'\n]*'|"[^"$` + "`" + `\n]*"|[^\s'"$` + "`" + `;&|()<>]+)`
	sensitive = `(?:passw(?:or)?d|passphrase|_pwd|secret|token|api[-_]?key|access[-_]?key|private[-_]?key|credentials?|_pass|_key|_auth)`
)

// sensitiveWords are those of which sensitive needs one.
var sensitiveWords = []string{"pass", "_pwd", "secret", "token", "key", "credential", "_auth"}

// pattern keeps its first group, and hides the rest.
type pattern struct {
	// words are in lower case, and each match has one. To look for them is far quicker than to match.
	words []string
	// signs, unless nil, has all that can follow the name which a word is part of.
	signs []string
	// closers is set if a match may go on past its word's line. It ends by the next line with one of these characters.
	closers string
	expr    func() *regexp.Regexp
	// after is the end of a match, if that is to stay too.
	after string
}

func compiled(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// hideAll applies some patterns to a text, one after the other.
func hideAll(text string, patterns ...pattern) string {
	lower := lowerASCII(text)
	for _, p := range patterns {
		if hidden := p.hideIn(text, lower); hidden != text {
			text, lower = hidden, lowerASCII(hidden)
		}
	}
	return text
}

// lowerASCII leaves each byte in its place, which [strings.ToLower] does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

// hideIn matches only the lines that have one of its words. Lower is the text in lower case.
func (p pattern) hideIn(text, lower string) string {
	stretches := p.stretchesAround(p.placesIn(lower), text)
	if len(stretches) == 0 {
		return text
	}
	var hidden strings.Builder
	done := 0
	for _, s := range stretches {
		hidden.WriteString(text[done:s.start])
		hidden.WriteString(p.replace(text[s.start:s.end]))
		done = s.end
	}
	hidden.WriteString(text[done:])
	return hidden.String()
}

// stretch is some whole lines of a text.
type stretch struct{ start, end int }

// stretchesAround returns the lines that a match at some places could take in. No two stretches overlap.
func (p pattern) stretchesAround(places []int, text string) (all []stretch) {
	lineEnd := 0
	for _, at := range places {
		if at < lineEnd {
			continue
		}
		lineEnd = pastNext(text, at, "\n")
		s := stretch{strings.LastIndexByte(text[:at], '\n') + 1, lineEnd}
		if p.closers != "" {
			s.end = pastNext(text, pastNext(text, lineEnd, p.closers), "\n")
		}
		if last := len(all) - 1; last >= 0 && s.start < all[last].end {
			all[last].end = s.end
		} else {
			all = append(all, s)
		}
	}
	return all
}

// pastNext returns the place after the next of some characters, or else the text's end.
func pastNext(text string, from int, characters string) int {
	if skipped := strings.IndexAny(text[from:], characters); skipped >= 0 {
		return from + skipped + 1
	}
	return len(text)
}

// placesIn returns where a text in lower case has one of the words, in order.
func (p pattern) placesIn(lower string) (places []int) {
	for _, word := range p.words {
		for end := 0; ; {
			skipped := strings.Index(lower[end:], word)
			if skipped < 0 {
				break
			}
			at := end + skipped
			end = at + len(word)
			if p.signs == nil || p.hasSignAfterName(lower[end:]) {
				places = append(places, at)
			}
		}
	}
	slices.Sort(places)
	return places
}

// hasSignAfterName reports whether one of the signs follows the rest of a name, and any blanks after that.
func (p pattern) hasSignAfterName(rest string) bool {
	// A name that is longer than this is left to the expression, so that no text takes quadratic time.
	const longestName = 100
	for i := range min(len(rest), longestName) {
		if c := rest[i]; !isLetterOrDigit(c) && c != '_' && c != ' ' && c != '\t' {
			return slices.ContainsFunc(p.signs, func(sign string) bool { return strings.HasPrefix(rest[i:], sign) })
		}
	}
	return len(rest) > longestName
}

func (p pattern) replace(text string) string {
	return p.expr().ReplaceAllString(text, "${1}***"+p.after)
}

var patterns = sync.OnceValue(func() []pattern {
	return []pattern{
		{
			words: []string{"://"},
			expr:  compiled(`(://[^\s/:@]*:)[^\s/'"]+@`),
			after: "@",
		},
		{
			words: []string{"-----begin"}, closers: "-",
			expr: compiled(
				`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*(?:-----END [A-Z ]*PRIVATE KEY-----)?`),
		},
		{
			words: []string{"authorization", "cookie", "key", "token"}, signs: []string{":"},
			expr: compiled(
				`(?i)((?:authorization|cookie|x-[a-z-]*(?:key|token)|private-token|api-key): *(?:bearer +|basic +|token +)?)[^\s'"$` +
					"`" + `]+`),
		},
		{
			words: []string{"bearer"},
			expr:  compiled(`(?i)(\bbearer +)[\w.~+/=-]{8,}`),
		},
		{
			words: sensitiveWords, signs: []string{"="},
			expr: compiled(`(?i)(` + sensitive + `\w*=)` + value),
		},
		{
			words: sensitiveWords, signs: []string{`":`, `':`, `\":`, `\':`}, closers: `"'\`,
			expr: compiled(`(?i)(` + sensitive + `\w*\\?["']: *\\?["'])[^"'\\]+`),
		},
		{
			words: []string{"--"},
			expr:  compiled(`(?i)(--[a-z-]*` + sensitive + ` +)` + value),
		},
		{
			words: []string{"password ", "identified by"}, signs: []string{"'"}, closers: "'",
			expr: compiled(`(?i)((?:password|identified by) +)'[^']*'`),
		},
		{
			words: []string{"mysql", "mariadb", "sshpass", "-cli ", "mongo", "login "},
			expr: compiled(
				`(\b(?:mysql\w*|mariadb\S*) (?:[^;&|\n]* )?-p|\bsshpass +-p *|\b(?:redis|valkey|keydb)-cli (?:[^;&|\n]* )?(?:-a|--pass) +|\bmongo\w* (?:[^;&|\n]* )?-p *|\blogin (?:[^;&|\n]* )?-p +)` +
					value),
		},
		{
			words: []string{" set ", " put ", " add "},
			expr: compiled(`(?i)(\b(?:configure|config|secrets?|variable|env) +(?:set|put|add) +(?:-\S+ +)*\S*` +
				sensitive + `\S* +(?:-b +|--body +)?)` + value),
		},
		{
			words: []string{"curl "},
			expr:  compiled(`(\bcurl (?:[^;&|\n]* )?(?:-u *|--user +)["']?[^\s:]+:)[^\s'"$]+`),
		},
		{
			words: []string{
				"sk-", "k_live_", "k_test_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_",
				"github_pat_", "glpat-", "xox", "akia", "asia", "aiza", "npm_", "hf_", "eyj",
			},
			expr: compiled(
				`()\b(?:sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[abprs]-[\w-]{10,}|` +
					`(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|npm_\w{30,}|hf_\w{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`),
		},
	}
})
