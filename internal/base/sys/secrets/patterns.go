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
	// spansLines says that a match may go on past the line that has the word.
	spansLines bool
	expr       func() *regexp.Regexp
	// after is the end of a match, if that is to stay too.
	after string
}

func compiled(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// hideIn matches only the lines that have one of its words.
func (p pattern) hideIn(text string) string {
	hasWord := func(lower string) bool {
		return slices.ContainsFunc(p.words, func(word string) bool { return strings.Contains(lower, word) })
	}
	lower := strings.ToLower(text)
	if !hasWord(lower) {
		return text
	}
	var hidden strings.Builder
	for line := range strings.Lines(text) {
		var lowerLine string
		lowerLine, lower, _ = strings.Cut(lower, "\n")
		switch {
		case !hasWord(lowerLine):
			hidden.WriteString(line)
		case p.spansLines:
			// Nothing has been replaced so far.
			return hidden.String() + p.replace(text[hidden.Len():])
		default:
			hidden.WriteString(p.replace(line))
		}
	}
	return hidden.String()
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
			words: []string{"-----begin"}, spansLines: true,
			expr: compiled(`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*(?:-----END [A-Z ]*PRIVATE KEY-----)?`),
		},
		{
			words: []string{"authorization", "cookie", "key", "token"},
			expr:  compiled(`(?i)((?:authorization|cookie|x-[a-z-]*(?:key|token)|private-token|api-key): *(?:bearer +|basic +|token +)?)[^\s'"$` + "`" + `]+`),
		},
		{
			words: []string{"bearer"},
			expr:  compiled(`(?i)(\bbearer +)[\w.~+/=-]{8,}`),
		},
		{
			words: sensitiveWords,
			expr:  compiled(`(?i)(` + sensitive + `\w*=)` + value),
		},
		{
			words: []string{`":`, `':`}, spansLines: true,
			expr: compiled(`(?i)(` + sensitive + `\w*\\?["']: *\\?["'])[^"'\\]+`),
		},
		{
			words: sensitiveWords,
			expr:  compiled(`(?i)(--[a-z-]*` + sensitive + ` +)` + value),
		},
		{
			words: []string{"password ", "identified by"}, spansLines: true,
			expr: compiled(`(?i)((?:password|identified by) +)'[^']*'`),
		},
		{
			words: []string{"mysql", "mariadb", "sshpass", "-cli ", "mongo", "login "},
			expr:  compiled(`(\b(?:mysql\w*|mariadb\S*) (?:[^;&|\n]* )?-p|\bsshpass +-p *|\b(?:redis|valkey|keydb)-cli (?:[^;&|\n]* )?(?:-a|--pass) +|\bmongo\w* (?:[^;&|\n]* )?-p *|\blogin (?:[^;&|\n]* )?-p +)` + value),
		},
		{
			words: sensitiveWords,
			expr:  compiled(`(?i)(\b(?:configure|config|secrets?|variable|env) +(?:set|put|add) +(?:-\S+ +)*\S*` + sensitive + `\S* +(?:-b +|--body +)?)` + value),
		},
		{
			words: []string{"curl "},
			expr:  compiled(`(\bcurl (?:[^;&|\n]* )?(?:-u *|--user +)["']?[^\s:]+:)[^\s'"$]+`),
		},
		{
			words: []string{"sk-", "k_live_", "k_test_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "akia", "asia", "aiza", "npm_", "hf_", "eyj"},
			expr: compiled(`()\b(?:sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[abprs]-[\w-]{10,}|` +
				`(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|npm_\w{30,}|hf_\w{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`),
		},
	}
})
