package review

import (
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/record/audit"
	"github.com/hermes-sh/hermes-sh/snapshot/files/journal"
)

func TestHowMuchOfACommandCanBeUndone(t *testing.T) {
	saved, lost := journal.Change{Path: "/a", Saved: true}, journal.Change{Path: "/b", Reason: "it gave way"}
	for name, c := range map[string]struct {
		command Command
		want    Undoable
		why     string
	}{
		"no change":             {Command{}, "", ""},
		"all saved":             {Command{Changes: []journal.Change{saved}}, Wholly, ""},
		"some saved":            {Command{Changes: []journal.Change{saved, lost}}, Partly, "/b: it gave way"},
		"none saved":            {Command{Changes: []journal.Change{lost}}, NotAtAll, "/b: it gave way"},
		"a server":              {Command{Command: journal.Command{Elsewhere: true}}, NotAtAll, "a server"},
		"a server and a file":   {Command{Command: journal.Command{Elsewhere: true}, Changes: []journal.Change{saved}}, Partly, "a server"},
		"no gate, but its text": {Command{Command: journal.Command{Unwatched: true}, Changes: []journal.Change{saved}}, Partly, "no gate"},
	} {
		c.command.Verdict = audit.Allowed
		if got, why := undoabilityOf(&c.command); got != c.want || !strings.Contains(why, c.why) || c.why == "" && why != "" {
			t.Errorf("%s: got %q because %q", name, got, why)
		}
	}
	if got, _ := undoabilityOf(&Command{Command: journal.Command{Verdict: audit.Denied, Elsewhere: true}}); got != "" {
		t.Errorf("a command that never ran is undoable: %q", got)
	}
}
