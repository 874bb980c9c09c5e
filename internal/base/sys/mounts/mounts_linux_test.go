package mounts

import (
	"slices"
	"testing"
)

func TestWhereAnothersMountIsSeen(t *testing.T) {
	ours := []Mount{{1, "8:1", "/", "/"}, {2, "8:2", "/@home", "/home"}, {3, "0:9", "/", "/tmp"}}
	for theirs, want := range map[Mount][]string{
		{7, "8:1", "/srv/app", "/mnt"}:    {"/srv/app"},
		{7, "8:2", "/@home/me", "/work"}:  {"/home/me"},
		{7, "8:2", "/@homework", "/work"}: nil,
		{7, "0:77", "/", "/tmp"}:          nil,
	} {
		if got := theirs.PlacesAmong(ours); !slices.Equal(got, want) {
			t.Errorf("%v is at %q, want %q", theirs, got, want)
		}
	}
}
