// Package intent reads what a program that no rule lists is told to do, from the words alone.
//
// Most tools name their action in a subcommand or a mode flag, and use the same few verbs.
// [Destroying] looks for one of those where an action can stand.
package intent

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/wild"
)

// maxDepth is how many words, flags and their values aside, can lead to a subcommand.
const maxDepth = 5

// MayDestroy is a quick test that holds whenever [Destroying] would find a word.
func MayDestroy(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.ContainsFunc(partsOf(word), func(part string) bool { return strengthOf(part) != none })
	})
}

// Destroying returns the word with which a tool is told to destroy something, or "".
// IsFile reports whether a word names a file.
func Destroying(tool string, words []string, isFile func(string) bool) string {
	if takesText.Has(tool) || managesPackages.Has(tool) || isRehearsal(words) {
		return ""
	}
	line := readLine(words)
	for i, word := range line.leading {
		parts := partsOf(word.text)
		switch {
		case len(parts) == 0:
		case !word.afterFlag && harmlessVerbs.Has(parts[0]) && !hasFinalVerb(word.text, parts):
			// What follows is its subject, and its flags are its options.
			return line.purgingFlag(parts[0])
		case (i > 0 || len(parts) > 1) && isFile(word.text):
		case line.destroysAt(i, parts):
			return word.text
		}
	}
	return line.modeFlag()
}

// line is a command's arguments, less the values that name something.
type line struct {
	leading []operand
	// flags are the long ones that are switched on.
	flags []string
}

type operand struct {
	text string
	// afterFlag says that it may be a flag's value.
	afterFlag bool
}

func readLine(words []string) (l line) {
	depth := 0
	flag := ""
	for _, word := range words {
		name, value, hasValue := strings.Cut(word, "=")
		isFlag := len(word) > 1 && word[0] == '-'
		switch {
		case isFlag && hasValue && actionFlags.Has(name):
			l.leading = append(l.leading, operand{text: value})
		case isFlag && !wild.OneOf(value, "false", "no", "0"):
			l.flags = append(l.flags, name)
		case isFlag, namingFlags.Has(flag), depth >= maxDepth:
		default:
			l.leading = append(l.leading, operand{word, flag != "" && !actionFlags.Has(flag)})
			if flag == "" {
				depth++
			}
		}
		flag = ""
		if isFlag && !hasValue && word != "--" {
			flag = name
		}
	}
	return l
}

// destroysAt reports whether the leading word i, which has these parts, is a destroying subcommand.
func (l line) destroysAt(i int, parts []string) bool {
	verb := verbOf(l.leading[i].text, parts)
	// Its subject is in the word itself, or beside it.
	subject := slices.Clone(parts)
	for _, near := range l.leading[:min(i+2, len(l.leading))] {
		subject = append(subject, partsOf(near.text)...)
	}
	isAbout := func(nouns wild.Set) bool { return slices.ContainsFunc(subject, nouns.Has) }
	switch strength := strengthOf(verb); {
	case strength == none, l.isAboutTheReplaceable(i, parts):
		return false
	case strength == weak, strength == plain && len(parts) > 1 &&
		!strings.Contains(l.leading[i].text, ":") && verb == "reset":
		return isAbout(lasting)
	}
	return true
}

// isAboutTheReplaceable reports whether the subcommand at i works on a cache, a local package or the like.
func (l line) isAboutTheReplaceable(i int, parts []string) bool {
	nouns := slices.Clone(parts)
	if i > 0 && !l.leading[i-1].afterFlag {
		nouns = append(nouns, partsOf(l.leading[i-1].text)...)
	}
	if i+1 < len(l.leading) && len(parts) == 1 {
		// Only a whole word, since cache-server is a name.
		nouns = append(nouns, strings.ToLower(l.leading[i+1].text))
	}
	return slices.ContainsFunc(nouns, replaceable.Has) && !slices.ContainsFunc(parts, lasting.Has)
}

// verbOf returns the part of a word that is its verb, if that destroys.
func verbOf(word string, parts []string) string {
	if slices.ContainsFunc(parts, negations.Has) {
		return ""
	}
	candidates := []string{parts[0], parts[len(parts)-1]}
	switch {
	case strings.Contains(word, ":"):
		candidates = parts
	case strings.Contains(word, "."):
		candidates = candidates[1:] // As in db.drop; delete.txt is a file.
	}
	return slices.MaxFunc(candidates, func(a, b string) int { return int(strengthOf(a) - strengthOf(b)) })
}

// hasFinalVerb reports a word such as logs:purge, whose first part is then a noun.
func hasFinalVerb(word string, parts []string) bool {
	return strings.Contains(word, ":") && strengthOf(parts[len(parts)-1]) >= plain &&
		!wild.OneOf(parts[0], "test", "help", "spec")
}

// modeFlag returns a flag that is a destroying verb, alone or with something that lasts.
func (l line) modeFlag() string {
	for _, flag := range l.flags {
		parts := partsOf(strings.TrimLeft(flag, "-"))
		if len(parts) == 0 || len(flag) < len("--rm")+1 {
			continue
		}
		verb := verbOf(flag, parts)
		isAlone := len(parts) == 1 && (strengthOf(verb) == strong || wild.OneOf(verb, "remove", "unregister"))
		isOfSomethingLasting := strengthOf(verb) != none && slices.ContainsFunc(parts, lasting.Has)
		isAboutCache := slices.ContainsFunc(l.leading, func(o operand) bool { return replaceable.Has(o.text) }) ||
			slices.ContainsFunc(parts, replaceable.Has)
		if (isAlone || isOfSomethingLasting) && !isAboutCache {
			return flag
		}
	}
	return ""
}

// purgingFlag is modeFlag after a harmless verb. One that changes things can still be told to destroy.
func (l line) purgingFlag(verb string) string {
	if changingVerbs.Has(verb) {
		return l.modeFlag()
	}
	return ""
}

// isRehearsal reports whether the words ask for help or a dry run.
func isRehearsal(words []string) bool {
	for i, word := range words {
		name, value, _ := strings.Cut(strings.ToLower(word), "=")
		// With a value, -h is a host and -n a name.
		takesValue := i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") && strengthOf(words[i+1]) == none
		if rehearsalFlags.Has(name) && !wild.OneOf(value, "false", "no", "0", "none") ||
			(word == "-h" || word == "-n") && !takesValue ||
			word == "help" && i == len(words)-1 {
			return true
		}
	}
	return false
}

// maxWord is the length of the longest subcommand.
const maxWord = 48

// partsOf splits a word such as apps:destroy or dropDatabase, in lower case. A path or a
// sentence has no parts.
func partsOf(word string) (parts []string) {
	if len(word) > maxWord || strings.ContainsAny(word, "/ \n@") {
		return nil
	}
	start := 0
	cut := func(end, next int) {
		if end > start {
			parts = append(parts, strings.ToLower(word[start:end]))
		}
		start = next
	}
	for i, c := range word {
		if strings.ContainsRune(":-_.=", c) {
			cut(i, i+1)
		} else if i > 0 && unicode.IsUpper(c) && unicode.IsLower(rune(word[i-1])) {
			cut(i, i)
		}
	}
	cut(len(word), len(word))
	return parts
}
