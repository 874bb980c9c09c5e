package gitref_test

import (
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/snapshot/gitref"
)

func TestOnlyARealPushChangesARemote(t *testing.T) {
	for arguments, want := range map[string]bool{
		"push":                     true,
		"-C app push -f origin":    true,
		"push -o -n origin":        true,
		"push -fn origin":          false,
		"push origin --dry-run":    false,
		"push --help":              false,
		"-C push status":           false,
		"stash push -m unfinished": false,
	} {
		if got := gitref.Changes(strings.Fields(arguments)); got != want {
			t.Errorf("git %s: got %v", arguments, got)
		}
	}
}
