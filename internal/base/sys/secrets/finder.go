package secrets

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Secret is a value that must not leave.
type Secret struct {
	// Name is $NAME for a variable. Any other is named by its file, or by its kind.
	Name string
	// Source is where it is kept, such as a file. It is empty for one that is known only by its form.
	Source string
	Value  string
}

// MaskStart begins each mask.
const MaskStart = "[hidden secret "

// Mask returns what a model sees in its place. Two values have two masks, so that each can be put back.
func (s Secret) Mask() string {
	return fmt.Sprintf("%s%s #%.2x]", MaskStart, s.Name, sha256.Sum256([]byte(s.Value)))
}

// Description names it to a person.
func (s Secret) Description() string {
	if s.Source == "" || s.Source == s.Name {
		return s.Name
	}
	return s.Name + " from " + s.Source
}

// HasMask reports whether a text has what [Secret.Mask] returns.
func HasMask(text string) bool { return strings.Contains(text, MaskStart) && masks().MatchString(text) }

var masks = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(regexp.QuoteMeta(MaskStart) + `[^\]\n]+ #[0-9a-f]{4}\]`)
})

// IsKeyByFormAlone reports a private key that is in none of the user's own files.
func (s Secret) IsKeyByFormAlone() bool { return s.Name == privateKey && s.Source == "" }

// Match is a secret in a text.
type Match struct {
	Secret
	Start, End int
}

// Finder finds some known secrets, and the tokens that a vendor's prefix gives away. It may be used concurrently.
type Finder struct {
	// mayStart is true for the hash of the first bytes of each thing that is looked for. So nearly each
	// byte of a text costs one look into this table.
	mayStart [1 << tableBits]bool
	byStart  map[uint32]*candidates
	known    []Secret
	shown    []string
	// digests is nil unless some secrets are known only by those.
	digests *digests
}

// candidates are what has some first bytes. The longest of the known comes first.
type candidates struct {
	known []Secret
	forms []form
}

const (
	tableBits = 15
	// startSize is how many first bytes are looked up. The shortest prefix has no more.
	startSize = 3
)

func startOf[Text string | []byte](text Text) uint32 {
	return uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16
}

func slotOf(start uint32) uint32 { return start * 2654435761 >> (32 - tableBits) }

// NewFinder returns one that passes over the values that may be shown, whatever their form.
func NewFinder(known []Secret, shown []string) *Finder {
	f := &Finder{byStart: map[uint32]*candidates{}, shown: shown}
	at := func(text string) *candidates {
		start := startOf(text)
		f.mayStart[slotOf(start)] = true
		if f.byStart[start] == nil {
			f.byStart[start] = &candidates{}
		}
		return f.byStart[start]
	}
	f.known = slices.DeleteFunc(slices.Clone(known), func(s Secret) bool {
		return len(s.Value) < startSize || f.isShown(s.Value)
	})
	slices.SortStableFunc(f.known, func(a, b Secret) int { return len(b.Value) - len(a.Value) })
	for _, s := range f.known {
		c := at(s.Value)
		c.known = append(c.known, s)
	}
	for _, form := range forms() {
		c := at(form.prefix)
		c.forms = append(c.forms, form)
	}
	return f
}

func (f *Finder) isShown(value string) bool {
	return slices.ContainsFunc(f.shown, func(shown string) bool { return strings.Contains(shown, value) })
}

// next returns the first match from a place on. Without one, the match's Start is where the text may have the
// beginning of one, or else the text's end. With isWhole, no more text will follow.
func (f *Finder) next(text []byte, from int, isWhole bool) (m Match, isFound bool) {
	for at := f.nextStart(text, from); at < len(text); at = f.nextStart(text, at+1) {
		if len(text)-at < startSize {
			if !isWhole && f.mayBegin(text[at:]) {
				return Match{Start: at}, false
			}
			continue
		}
		switch m, found := f.matchAt(text, at, isWhole); found {
		case isMatch:
			return m, true
		case isUnfinished:
			return Match{Start: at}, false
		}
	}
	return Match{Start: len(text)}, false
}

// nextStart skips to a place where something may start, or to the last few bytes.
func (f *Finder) nextStart(text []byte, at int) int {
	const threeBytes = 1<<24 - 1
	// One load of eight bytes serves four places.
	for ; at+8 <= len(text); at += 4 {
		word := binary.LittleEndian.Uint64(text[at:])
		if f.mayStart[slotOf(uint32(word)&threeBytes)] || f.mayStart[slotOf(uint32(word>>8)&threeBytes)] ||
			f.mayStart[slotOf(uint32(word>>16)&threeBytes)] || f.mayStart[slotOf(uint32(word>>24)&threeBytes)] {
			break
		}
	}
	for at+startSize <= len(text) && !f.mayStart[slotOf(startOf(text[at:]))] {
		at++
	}
	return at
}

// mayBegin reports whether something that is looked for begins with one or two bytes.
func (f *Finder) mayBegin(tail []byte) bool {
	for start := range f.byStart {
		if byte(start) == tail[0] && (len(tail) == 1 || byte(start>>8) == tail[1]) {
			return true
		}
	}
	return false
}

func (f *Finder) matchAt(text []byte, at int, isWhole bool) (Match, outcome) {
	c := f.byStart[startOf(text[at:])]
	if c == nil {
		return Match{}, isNone
	}
	for _, s := range c.known {
		there := text[at:min(len(text), at+len(s.Value))]
		switch {
		case string(there) == s.Value:
			return Match{s, at, at + len(s.Value)}, isMatch
		case !isWhole && string(there) == s.Value[:len(there)]:
			return Match{}, isUnfinished
		}
	}
	for _, form := range c.forms {
		start, end, found := form.matchAt(text, at, isWhole)
		if found == isUnfinished {
			return Match{}, found
		}
		if value := string(text[start:end]); found == isMatch && !f.isShown(value) {
			return Match{f.named(form.kind, value), start, end}, found
		}
	}
	return Match{}, isNone
}

// named gives what has been found by its form the name of a known secret that it holds, as a key holds its lines.
func (f *Finder) named(kind, value string) Secret {
	for _, s := range f.known {
		if strings.Contains(value, s.Value) {
			return Secret{s.Name, s.Source, value}
		}
	}
	return Secret{Name: kind, Value: value}
}

// All returns the secrets in a text, in order.
func (f *Finder) All(text []byte) (all []Match) {
	f = f.withThoseIn(text)
	for m, isFound := f.next(text, 0, true); isFound; m, isFound = f.next(text, m.End, true) {
		all = append(all, m)
	}
	return all
}

// Hide returns a text with asterisks in the place of each secret.
func (f *Finder) Hide(text string) string {
	return f.Replace(text, func(Secret) string { return "***" })
}

// Replace returns a text with something else in the place of each secret.
func (f *Finder) Replace(text string, with func(Secret) string) string {
	matches := f.All([]byte(text))
	if len(matches) == 0 {
		return text
	}
	var b strings.Builder
	at := 0
	for _, m := range matches {
		b.WriteString(text[at:m.Start] + with(m.Secret))
		at = m.End
	}
	return b.String() + text[at:]
}
