package save

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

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

func TestHowLongAScanWaitsForALull(t *testing.T) {
	for name, c := range map[string]struct{ callTakes, want time.Duration }{
		"a quick call":           {lull / 2, 2 * lull},
		"one that saves a lot":   {3*lull + lull/2, 5 * lull},
		"one that is a question": {time.Minute, longestWait},
	} {
		synctest.Test(t, func(t *testing.T) {
			var saver Saver
			saver.NoteCall()
			defer time.AfterFunc(c.callTakes, saver.NoteCallEnd).Stop()
			began := time.Now()
			saver.activity.awaitLull(t.Context())
			if got := time.Since(began); got != c.want {
				t.Errorf("after %s: %v, want %v", name, got, c.want)
			}
		})
	}
}
