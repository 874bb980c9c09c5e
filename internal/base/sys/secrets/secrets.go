// Package secrets finds credentials in text, and hides them. [Mask] goes by patterns, for what is logged.
// A [Finder] goes by known values and by the forms of vendors' tokens, for what must be exact.
package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	// value is a shell word that is not a variable or a substitution, which hold
	// no secret themselves and may hold a command that must stay in sight.
	value     = `(?:'[^'\n]*'|"[^"$` + "`" + `\n]*"|[^\s'"$` + "`" + `;&|()<>]+)`
	sensitive = `(?:passw(?:or)?d|passphrase|_pwd|secret|token|api[-_]?key|access[-_]?key|private[-_]?key|credentials?|_pass|_key|_auth)`
)

// In each pattern the first group is kept and the rest is hidden.
var patterns = sync.OnceValue(func() (list []*regexp.Regexp) {
	for _, expr := range []string{
		`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*(?:-----END [A-Z ]*PRIVATE KEY-----)?`,
		`(?i)((?:authorization|cookie|x-[a-z-]*(?:key|token)|private-token|api-key): *(?:bearer +|basic +|token +)?)[^\s'"$` + "`" + `]+`,
		`(?i)(\bbearer +)[\w.~+/=-]{8,}`,
		`(?i)(` + sensitive + `\w*=)` + value,
		`(?i)(` + sensitive + `\w*\\?["']: *\\?["'])[^"'\\]+`,
		`(?i)(--[a-z-]*` + sensitive + ` +)` + value,
		`(?i)((?:password|identified by) +)'[^']*'`,
		`(\b(?:mysql\w*|mariadb\S*) (?:[^;&|\n]* )?-p|\bsshpass +-p *|\b(?:redis|valkey|keydb)-cli (?:[^;&|\n]* )?(?:-a|--pass) +|\bmongo\w* (?:[^;&|\n]* )?-p *|\blogin (?:[^;&|\n]* )?-p +)` + value,
		`(?i)(\b(?:configure|config|secrets?|variable|env) +(?:set|put|add) +(?:-\S+ +)*\S*` + sensitive + `\S* +(?:-b +|--body +)?)` + value,
		`(\bcurl (?:[^;&|\n]* )?(?:-u *|--user +)["']?[^\s:]+:)[^\s'"$]+`,
		`()\b(?:sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[abprs]-[\w-]{10,}|` +
			`(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|npm_\w{30,}|hf_\w{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`,
	} {
		list = append(list, regexp.MustCompile(expr))
	}
	return list
})

var inURL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://[^\s/:@]*:)[^\s/'"]+@`) })

// mayHoldSecret spares most commands the compiling of the patterns, each of
// which needs one of these words or a long token.
func mayHoldSecret(text string) bool {
	lower := strings.ToLower(text)
	words := strings.FieldsFunc(lower, func(r rune) bool {
		return r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	hasLongWord := slices.ContainsFunc(words, func(word string) bool { return len(word) >= 15 })
	return hasLongWord || slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) })
}

// hints are the words without which no pattern matches.
var hints = []string{
	"pass", "pwd", "secret", "token", "key", "credential", "auth", "cookie", "bearer", "identified",
	"mysql", "mariadb", "mongo", "-cli", "login", "curl", "://", "eyj",
}

// Mask replaces what looks like a password, token or key with asterisks.
func Mask(text string) string {
	if !mayHoldSecret(text) {
		return text
	}
	text = byFormAlone().Replace(text, func(Secret) string { return "***" })
	text = inURL().ReplaceAllString(text, "${1}***@")
	for _, p := range patterns() {
		text = p.ReplaceAllString(text, "${1}***")
	}
	return text
}

// assignment is a setting in a file, as in `password: x` or `API_KEY = "x"`.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)(` + sensitive + `\w*["']?[ \t]*(?::=|[:=])[ \t]*)(?:"[^"\n]+"|'[^'\n]+'|[^\s"'(){}\[\]]+\r?$)`)
})

// MaskFile is Mask for the content of a file.
func MaskFile(text string) string {
	if !mayHoldSecret(text) {
		return text
	}
	return assignment().ReplaceAllString(Mask(text), "${1}***")
}

// secretWords make a variable a secret, as a whole word of its name.
var secretWords = []string{"KEY", "KEYS", "PASS", "PAT", "AUTH", "DSN", "COOKIE", "PRIVATE", "CREDS"}

// InVariable reports whether a NAME=value entry looks like a credential, by either part.
func InVariable(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	return IsNameOfOne(name) || Mask(value) != value
}
