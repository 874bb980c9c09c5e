// Package opaque marks the stretches of a string whose content is not known.
//
// A mark is a NUL byte and one rune that says where the value came from. No
// shell value can hold a NUL, so marks travel through concatenation, pipes and
// files as ordinary text and never collide with it.
package opaque

import (
	"iter"
	"strings"
	"unicode/utf8"
)

const (
	// Input is a value from input, or from something that could not be read.
	Input = "\x00u"
	// Output is what an ordinary local program printed.
	Output = "\x00p"
	// Remote came from the network or out of a decoder.
	Remote = "\x00n"
	// Secret is derived from a credential.
	Secret = "\x00s"
	// Number is a non-empty run of digits, such as a process id.
	Number = "\x00d"
	// Inherited is the standard input that the classified text starts with.
	Inherited = Input + Input

	firstRef = 0x10000
)

// In reports whether any part of s is unknown.
func In(s string) bool { return strings.IndexByte(s, 0) >= 0 }

// Ref returns a mark that stands for entry i of a table kept by the caller.
func Ref(i int) string { return "\x00" + string(rune(firstRef+i)) }

// Refs yields the table index of each [Ref] mark in s.
func Refs(s string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for {
			_, after, found := strings.Cut(s, "\x00")
			if !found {
				return
			}
			if r, _ := utf8.DecodeRuneInString(after); r >= firstRef && !yield(int(r-firstRef)) {
				return
			}
			s = after
		}
	}
}

// Taint returns the Remote and Secret marks that occur in any of the values.
func Taint(values ...string) string {
	var remote, secret string
	for _, v := range values {
		if strings.Contains(v, Remote) {
			remote = Remote
		}
		if strings.Contains(v, Secret) {
			secret = Secret
		}
	}
	return remote + secret
}

// From returns a wholly unknown value that keeps the taint of its sources.
func From(values ...string) string { return Input + Taint(values...) }

// Replace puts with in place of each run of marks.
func Replace(s, with string) string {
	if !In(s) {
		return s
	}
	var b strings.Builder
	for first := true; ; first = false {
		before, after, found := strings.Cut(s, "\x00")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		if first || before != "" {
			b.WriteString(with)
		}
		_, size := utf8.DecodeRuneInString(after)
		s = after[size:]
	}
}

// Show renders s for a person.
func Show(s string) string { return Replace(s, "<unknown>") }

// Whole reports whether s is unknown and has no known character.
func Whole(s string) bool { return In(s) && Replace(s, "") == "" }
