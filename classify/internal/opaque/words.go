package opaque

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// ShowAll is [Show] for each value.
func ShowAll(values []string) []string {
	if !slices.ContainsFunc(values, In) {
		return values
	}
	shown := make([]string, len(values))
	for i, v := range values {
		shown[i] = Show(v)
	}
	return shown
}

// Quote returns text as one shell word. Marks of unknown text stay in it.
func Quote(text string) string {
	if quoted, err := syntax.Quote(text, syntax.LangPOSIX); err == nil && quoted == text {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// QuoteAll renders an argument list as shell text.
func QuoteAll(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = Quote(word)
	}
	return strings.Join(words, " ")
}
