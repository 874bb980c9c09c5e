package takenback_test

import (
	"strings"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/record/takenback"
)

func TestOnlyLaterUndosOfTheProjectAreTold(t *testing.T) {
	folder, began := t.TempDir(), time.Now()
	list := takenback.Of(folder, "/home/dev/shop")
	for minute, things := range [][]string{{"old.js"}, strings.Fields("a b c d e f g h i j"), {"two\nlines"}} {
		at := began.Add(time.Duration(minute) * time.Minute)
		if err := list.Add(takenback.Notice{Time: at, Command: "hermes-sh undo 1", Subject: "tidy up", Things: things}); err != nil {
			t.Fatal(err)
		}
	}
	line := list.Since(began)
	for _, want := range []string{`"hermes-sh undo 1" was run for "tidy up"`, `"h", and 2 more.`, "lines"} {
		if !strings.Contains(line, want) {
			t.Errorf("%q lacks %q", line, want)
		}
	}
	if strings.Contains(line, "old.js") || strings.Contains(line, "\n") {
		t.Errorf("%q has an earlier undo, or is not one line", line)
	}
	if told := list.Since(began.Add(time.Hour)) + takenback.Of(folder, "/home/dev/other").Since(began); told != "" {
		t.Errorf("there is nothing to tell, but it says %q", told)
	}
}
