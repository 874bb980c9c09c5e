package secrets_test

import (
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
