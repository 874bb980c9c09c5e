package gather

import "testing"

func TestACommandThatIsToldOfTwiceCountsOnce(t *testing.T) {
	text := func(command string, count int) outwardNote { return outwardNote{Command: command, Count: count} }
	program := func(command string, pid int) outwardNote {
		return outwardNote{Command: command, Count: 1, Process: pid}
	}
	for name, c := range map[string]struct {
		notes         []outwardNote
		made, allowed int
	}{
		"by its hook and its shell":      {[]outwardNote{text("a", 2), text("a", 2)}, 2, 20},
		"by its text and its programs":   {[]outwardNote{text("a", 2), program("a", 1), program("a", 2)}, 2, 20},
		"a loop makes more than it says": {[]outwardNote{text("a", 1), program("a", 1), program("a", 2)}, 2, 20},
		"a shim becomes its program":     {[]outwardNote{program("a", 1), program("a", 1)}, 1, 20},
		"a yes allows twenty more":       {[]outwardNote{text("a", 20), {Command: "b", Count: 1, IsApproved: true}}, 21, 40},
	} {
		tally := outwardTally{inText: map[string]int{}, asPrograms: map[string]int{}, allowed: outwardStep}
		for _, note := range c.notes {
			tally.add(&note)
		}
		if tally.made != c.made || tally.allowed != c.allowed {
			t.Errorf("%s: %d of %d, want %d of %d", name, tally.made, tally.allowed, c.made, c.allowed)
		}
	}
}
