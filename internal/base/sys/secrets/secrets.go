// Package secrets finds credentials in text, and hides them. [Mask] goes by patterns, for what is logged.
// A [Finder] goes by known values and by the forms of vendors' tokens, for what must be exact.
package secrets

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

// mayHoldSecret spares most commands the compiling of the patterns, each of
// which needs one of these words or a long token.
func mayHoldSecret(text string) bool {
	lower := strings.ToLower(text)
	if slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		return true
	}
	isBetweenWords := func(r rune) bool { return r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(lower, isBetweenWords) {
		if len(word) >= 15 {
			return true
		}
	}
	return false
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
	return hideAll(byFormAlone().Hide(text), patterns()...)
}

// assignment is a setting in a file, as in `password: x` or `API_KEY = "x"`.
var assignment = sync.OnceValue(func() pattern {
	return pattern{
		words: sensitiveWords, signs: []string{`"`, "'", ":", "="},
		expr: compiled(
			`(?im)(` + sensitive + `\w*["']?[ \t]*(?::=|[:=])[ \t]*)(?:"[^"\n]+"|'[^'\n]+'|[^\s"'(){}\[\]]+\r?$)`),
	}
})

// MaskFile is Mask for the content of a file.
func MaskFile(text string) string {
	if !mayHoldSecret(text) {
		return text
	}
	return hideAll(Mask(text), assignment())
}

// secretWords make a variable a secret, as a whole word of its name.
var secretWords = []string{"KEY", "KEYS", "PASS", "PAT", "AUTH", "DSN", "COOKIE", "PRIVATE", "CREDS"}

// InVariable reports whether a NAME=value entry looks like a credential, by either part.
func InVariable(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	return IsNameOfOne(name) || Mask(value) != value
}
