package scanner

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/snapshot/files"
)

func TestWhoseAChangeIs(t *testing.T) {
	start := time.Unix(1_000_000, 0)
	waited := func(id string, e ending, isOvertaken bool) *running {
		return &running{Command: Command{ID: id, IsSurveyed: true, Waiter: 1}, Began: start, ending: e, IsOvertaken: isOvertaken}
	}
	housekeeping := waited("h", seen, false)
	housekeeping.IsHousekeeping = true
	for name, c := range map[string]struct {
		all []*running
		// after is how long after the scan before the change is made, and found.
		after time.Duration
		want  string
	}{
		"nothing runs":                    {nil, time.Second, "[]"},
		"one ends":                        {[]*running{waited("a", seen, false)}, time.Hour, "[a]"},
		"one is taken at its word":        {[]*running{{Command: Command{ID: "a"}, ending: seen}}, time.Second, "[]"},
		"housekeeping runs alone":         {[]*running{housekeeping}, time.Second, "[h]"},
		"housekeeping runs beside one":    {[]*running{waited("a", goesOn, false), housekeeping}, time.Second, "[a]"},
		"its shell takes over":            {[]*running{waited("a", dropped, false)}, time.Second, "[]"},
		"two sessions are at work":        {[]*running{waited("a", seen, false), waited("b", goesOn, false)}, time.Second, "[a? b?]"},
		"the next comes at once":          {[]*running{waited("a", overtaken, false)}, time.Second, "[a]"},
		"the next comes much later":       {[]*running{waited("a", overtaken, false)}, time.Hour, "[a?]"},
		"a server runs between commands":  {[]*running{waited("a", overtaken, true)}, time.Second, "[]"},
		"a server runs beside a command":  {[]*running{waited("a", goesOn, true), waited("b", seen, false)}, time.Hour, "[b]"},
		"a server ends much later":        {[]*running{waited("a", seen, true)}, time.Hour, "[a?]"},
		"no end was seen, and it is soon": {[]*running{waited("a", unseen, false)}, time.Second, "[a]"},
		"no end was seen, and it is late": {[]*running{waited("a", unseen, false)}, time.Hour, "[a?]"},
	} {
		var change files.Difference
		change.After.Changed = start.Add(c.after).UnixNano()
		owners := []string{}
		for _, claim := range claimsOn(c.all, start, start.Add(c.after)) {
			owners = append(owners, claim.ID+map[bool]string{true: "?"}[claim.isInDoubt(change)])
		}
		if got := fmt.Sprint(owners); got != c.want {
			t.Errorf("when %s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestHousekeepingSendsNoCommandToTheBackground(t *testing.T) {
	first := running{Command: Command{ID: "a", Waiter: os.Getpid()}}
	if got := first.endingBefore(Command{ID: "b"}); got != overtaken {
		t.Errorf("before the model's next command, the ending is %d", got)
	}
	if got := first.endingBefore(Command{ID: "h", IsHousekeeping: true}); got != goesOn {
		t.Errorf("before the agent's housekeeping, the ending is %d", got)
	}
}
