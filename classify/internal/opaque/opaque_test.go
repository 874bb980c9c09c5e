package opaque

import (
	"slices"
	"testing"
)

func TestUnknownStretches(t *testing.T) {
	for _, c := range []struct {
		value, shown string
		isWhole      bool
	}{
		{"", "", false},
		{"/srv/app", "/srv/app", false},
		{Input, "<unknown>", true},
		{Input + Remote + Ref(7), "<unknown>", true},
		{"/srv/" + Output + "/" + Number + ".log", "/srv/<unknown>/<unknown>.log", false},
		{Ref(300) + "é", "<unknown>é", false},
	} {
		if shown, isWhole := Show(c.value), Whole(c.value); shown != c.shown || isWhole != c.isWhole {
			t.Errorf("%q: got %q, %v; want %q, %v", c.value, shown, isWhole, c.shown, c.isWhole)
		}
	}
}

func TestADerivedValueKeepsItsTaint(t *testing.T) {
	if got := From("a"+Secret, Output, Remote+Remote); got != Input+Remote+Secret {
		t.Errorf("from tainted values: got %q", got)
	}
	if got := From("ns", Output); got != Input {
		t.Errorf("from plain values: got %q", got)
	}
}

func TestRefsAreFoundAmongOtherMarks(t *testing.T) {
	if got := slices.Collect(Refs(Input + Ref(0) + "/" + Secret + Ref(70_000))); !slices.Equal(got, []int{0, 70_000}) {
		t.Errorf("got %v", got)
	}
}
