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

func TestTheOtherNamesOfAFolder(t *testing.T) {
	ours := []Mount{{1, "8:1", "/", "/"}, {2, "8:2", "/@home", "/home"}}
	for more, want := range map[Mount][]Alias{
		{7, "8:2", "/@home/app", "/mnt"}:              {{"/mnt", "/home/app"}},
		{7, "8:2", "/", "/top"}:                       {{"/top/@home/app", "/home/app"}},
		{7, "8:2", "/@home/app/data", "/cache"}:       {{"/cache", "/home/app/data"}},
		{7, "8:2", "/@home/app/data", "/home/app/in"}: nil,
		{7, "8:2", "/@home/apple", "/mnt"}:            nil,
		{7, "8:1", "/home/app", "/mnt"}:               nil,
		{7, "8:1", "/srv/app", "/home/app"}:           {{"/srv/app", "/home/app"}},
	} {
		if got := AliasesOf("/home/app", append(ours[:2:2], more)); !slices.Equal(got, want) {
			t.Errorf("with %v, they are %q, want %q", more, got, want)
		}
	}
}
