package save

import (
	"slices"
	"testing"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
	"github.com/hermes-sh/hermes-sh/snapshot/files/checkpoint"
)

func TestWhichSavedFilesACommandDeletes(t *testing.T) {
	var taken checkpoint.Taken
	taken.Targets = []checkpoint.Target{{Path: "/app/old", Deleted: true}, {Path: "/app/old.txt"}}
	for _, path := range []string{"/app/old", "/app/old/in", "/app/old/in/a", "/app/old.txt"} {
		taken.Found = append(taken.Found, files.Saved{Path: path})
	}
	var got []string
	for _, saved := range deletedBy(taken) {
		got = append(got, saved.Path)
	}
	if want := []string{"/app/old", "/app/old/in", "/app/old/in/a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
