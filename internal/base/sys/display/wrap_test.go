package display_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/display"
)

func TestLinesBreakBetweenWords(t *testing.T) {
	red := display.Palette(true).Paint(display.Red, "remote")
	long := strings.Repeat("x", 40)
	for text, want := range map[string]string{
		"short\n":                                    "short\n",
		"  overwrites history on the remote\n":       "  overwrites history on the\n    remote\n",
		"it overwrites all of the " + red:            "it overwrites all of the\n  " + red,
		"overwrites all of the " + red:               "overwrites all of the " + red,
		"a person can run `hermes-sh undo 1` now":    "a person can run\n  `hermes-sh undo 1` now",
		"one " + long + " two":                       "one\n  " + long + "\n  two",
		"an odd ` backquote is only a word, as here": "an odd ` backquote is only a\n  word, as here",
	} {
		if got := display.Wrap(text, 30); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
		if got := display.Wrap(text, 0); got != text {
			t.Errorf("with no terminal, %q gives %q", text, got)
		}
	}
}

func TestWrappingLosesNoWord(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var line strings.Builder
		for range random.IntN(60) {
			line.WriteString([]string{" ", "  ", "`", "word", "é", "a"}[random.IntN(6)])
		}
		wrapped := display.Wrap(line.String(), 20+random.IntN(30))
		if !slices.Equal(strings.Fields(wrapped), strings.Fields(line.String())) {
			t.Fatalf("%q became %q", line.String(), wrapped)
		}
	}
}
