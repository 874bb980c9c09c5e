package paths_test

import (
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/paths"
)

func TestWithin(t *testing.T) {
	for _, c := range []struct {
		path, dir       string
		within, beneath bool
	}{
		{"/a/b", "/a", true, true},
		{"/a", "/a", true, false},
		{"/ab", "/a", false, false},
		{"/a", "/", true, true},
		{"/a", "", false, false},
	} {
		if paths.Within(c.path, c.dir) != c.within || paths.Beneath(c.path, c.dir) != c.beneath {
			t.Errorf("%+v", c)
		}
	}
}

func TestFrom(t *testing.T) {
	for name, want := range map[string]string{"b": "/a/b", "../b": "/b", "": "/a", "/c/../d": "/c/../d"} {
		if got := paths.From("/a", name); got != want {
			t.Errorf("%q is %q, want %q", name, got, want)
		}
	}
}
