package record

import (
	"testing"

	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

func TestFailuresInARow(t *testing.T) {
	ended := func(text string, status int) *journal.Command { return &journal.Command{Text: text, Status: &status} }
	for name, c := range map[string]struct {
		commands []*journal.Command
		want     int
	}{
		"the same way":            {[]*journal.Command{ended("a", 1), ended("a", 1)}, 2},
		"another command between": {[]*journal.Command{ended("a", 1), ended("b", 0), ended("a", 1)}, 2},
		"a success between":       {[]*journal.Command{ended("a", 1), ended("a", 0), ended("a", 1)}, 1},
		"another status between":  {[]*journal.Command{ended("a", 1), ended("a", 2), ended("a", 1)}, 1},
		"one that still runs":     {[]*journal.Command{ended("a", 1), {Text: "a"}, ended("a", 1)}, 2},
	} {
		session := new(journal.Session)
		session.Commands = c.commands
		if got := failuresInARow(session, c.commands[len(c.commands)-1]); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
