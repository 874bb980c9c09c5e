package secrets

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
)

// Digest is what may be stored of a secret. It is enough to find the value in a text, but not to tell it.
type Digest struct {
	Name   string `json:"name"`
	Source string `json:"source,omitempty"`
	Size   int    `json:"size"`
	// Start is a short hash of the value's first bytes. It spares nearly each place in a text the long one.
	Start uint16 `json:"start"`
	// Sum is the SHA-256 of a salt and the value.
	Sum string `json:"sum"`
}

// Digest returns that of a secret. It reports false for a value that is too short to be looked for.
func (s Secret) Digest(salt string) (Digest, bool) {
	value := []byte(s.Value)
	if len(value) < shortest {
		return Digest{}, false
	}
	return Digest{s.Name, s.Source, len(value), startHash(value), saltedSum(salt, value)}, true
}

// startHash needs eight bytes, which the shortest secret has.
func startHash(text []byte) uint16 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return uint16(binary.LittleEndian.Uint64(text) * goldenRatio >> 48)
}

func saltedSum(salt string, value []byte) string {
	sum := sha256.Sum256(append([]byte(salt), value...))
	return hex.EncodeToString(sum[:])
}

// digests finds secrets whose values are not at hand.
type digests struct {
	salt     string
	mayStart [1 << 16]bool
	byStart  map[uint16][]Digest
	longest  int
}

// WithDigests returns a finder that also knows the secrets of some digests, which were made with a salt.
func (f *Finder) WithDigests(salt string, all []Digest) *Finder {
	if len(all) == 0 {
		return f
	}
	more := *f
	more.digests = &digests{salt: salt, byStart: map[uint16][]Digest{}}
	for _, d := range all {
		more.digests.longest = max(more.digests.longest, d.Size)
		more.digests.mayStart[d.Start] = true
		more.digests.byStart[d.Start] = append(more.digests.byStart[d.Start], d)
	}
	return &more
}

// withThoseIn returns a finder that has the value of each digest whose secret is in a text.
func (f *Finder) withThoseIn(text []byte) *Finder {
	more := f.digests.in(text)
	if len(more) == 0 {
		return f
	}
	learned := NewFinder(slices.Concat(f.known, more), f.shown)
	learned.digests = f.digests
	return learned
}

// unfinishedIn returns where a text may end in the beginning of a secret, from a place on, or else the text's length.
// It cannot tell a beginning that is shorter than the shortest secret.
func (d *digests) unfinishedIn(text []byte, from int) int {
	for at := max(from, len(text)-d.longest); at+shortest <= len(text); at++ {
		isUnfinished := func(digest Digest) bool { return digest.Size > len(text)-at }
		if start := startHash(text[at:]); d.mayStart[start] && slices.ContainsFunc(d.byStart[start], isUnfinished) {
			return at
		}
	}
	return len(text)
}

// in returns each secret that a text holds, once.
func (d *digests) in(text []byte) (found []Secret) {
	if d == nil {
		return nil
	}
	isFound := map[string]bool{}
	for rest := text; len(rest) >= shortest; rest = rest[1:] {
		start := startHash(rest)
		if !d.mayStart[start] {
			continue
		}
		for _, digest := range d.byStart[start] {
			if !isFound[digest.Sum] && digest.begins(rest, d.salt) {
				isFound[digest.Sum] = true
				found = append(found, Secret{digest.Name, digest.Source, string(rest[:digest.Size])})
			}
		}
	}
	return found
}

// begins reports whether a text begins with the digest's secret.
func (d Digest) begins(text []byte, salt string) bool {
	return d.Size > 0 && d.Size <= len(text) && saltedSum(salt, text[:d.Size]) == d.Sum
}
