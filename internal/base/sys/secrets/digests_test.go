package secrets_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/secrets"
)

func TestASecretIsFoundByItsDigest(t *testing.T) {
	var digests []secrets.Digest
	for _, value := range []string{"Zq81eigh", "Zq81eighAndMore", "two Zq81 words"} {
		d, hasOne := secrets.Secret{Name: "$OLD", Value: value}.Digest("salt")
		if !hasOne {
			t.Fatalf("%s has no digest", value)
		}
		digests = append(digests, d)
	}
	today := secrets.NewFinder([]secrets.Secret{{Name: "$NEW", Value: "Zq81today"}}, nil)
	finder := today.WithDigests("salt", digests)
	for text, want := range map[string]string{
		"Zq81eigh":                       "$OLD",
		"aZq81eighb Zq81eigh":            "a$OLDb $OLD",
		"Zq81eighAndMore, Zq81eighAndMo": "$OLD, $OLDAndMo",
		"Zq81today two Zq81 words":       "$NEW $OLD",
		"Zq81eig two Zq81 wordz":         "Zq81eig two Zq81 wordz",
		"":                               "",
	} {
		if got := finder.Replace(text, func(s secrets.Secret) string { return s.Name }); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if found := today.WithDigests("pepper", digests).All([]byte("Zq81eigh")); found != nil {
		t.Errorf("another salt found %v", found)
	}
}

func TestAStreamMasksByDigestWhereverItIsCut(t *testing.T) {
	const value = "Zq81onlyByItsDigest"
	d, _ := secrets.Secret{Name: "$OLD", Value: value}.Digest("salt")
	finder := secrets.NewFinder([]secrets.Secret{{Name: "$NEW", Value: "Zq81today"}}, nil).WithDigests("salt", []secrets.Digest{d})
	const text = "a " + value + value + " Zq81today Zq81onlyByItsLooks Zq81onlyBy"
	want := finder.Replace(text, secrets.Secret.Mask)
	for size := 1; size <= len(text); size++ {
		var out strings.Builder
		stream := secrets.Stream{Finder: finder, Out: &out}
		for piece := range slices.Chunk([]byte(text), size) {
			_, _ = stream.Write(piece) // A builder takes all.
		}
		if err := stream.Close(); err != nil {
			t.Fatal(err)
		}
		// Less than the shortest secret may go out before its mask.
		got := regexp.MustCompile(`Z(q(8(1(o(nl?)?)?)?)?)?\[`).ReplaceAllString(out.String(), "[")
		if got != want {
			t.Errorf("in pieces of %d: %s", size, out.String())
		}
	}
}
