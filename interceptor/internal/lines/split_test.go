package lines

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/hermes-sh/hermes-sh/classify"
)

func TestCommandsComeAsTheShellWouldRunThem(t *testing.T) {
	for _, want := range [][]string{
		{"a; b\n", "c\n"},
		{"if a\nthen b\nfi\n", "c"},
		{"cat <<E\nrm x\nE\n", "a 'b\nc' \\\n d\n"},
		{"a\r\n", "\xff\n"},
		{"a ) b\n", "c\n"},
		{"a\n", "echo 'never closed\nb\n"},
	} {
		input := iotest.OneByteReader(strings.NewReader(strings.Join(want, "")))
		if got := slices.Collect(commands(input, classify.Bash)); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := slices.Collect(commands(strings.NewReader("a\nb\n"), classify.Fish)); len(got) != 1 {
		t.Errorf("fish reads all of its input first, but got %q", got)
	}
}

func TestWhichCommandsWaitForEarlierOnes(t *testing.T) {
	for text, want := range map[string]bool{"echo a": false, "git status": false, "rm new": true, "./new.sh": true, "sh -c ls": true} {
		if got := dependsOnDisk(classify.Classify(text, classify.Surroundings{Dir: "/srv"})); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
