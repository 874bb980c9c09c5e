package sandbox_test

import (
	"fmt"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

func TestPathsAcrossTheBoundary(t *testing.T) {
	r := sandbox.Reach{Image: true, Origin: "/origin", Hidden: []string{"/app/secret"}, Mounts: []sandbox.Mount{
		{Host: "/data", Inside: "/work/data"},
		{Inside: "/cache", Writable: true},
		{Host: "/app", Inside: "/work", Writable: true},
	}}
	for inside, want := range map[string]struct{ nearest, hit string }{
		"/work/src":      {"/app/src", `["/app/src"]`},
		"/work/data/set": {"/data/set", "[]"},
		"/work/secret/a": {"/origin", "[]"},
		"/cache/a":       {"/origin", `[""]`},
		"/workshop":      {"/origin", "[]"},
		"/":              {"/origin", `["" "/app"]`},
	} {
		if nearest, hit := r.Nearest(inside), fmt.Sprintf("%q", r.Hit(inside)); nearest != want.nearest || hit != want.hit {
			t.Errorf("%s: got %s and %s, want %v", inside, nearest, hit, want)
		}
	}
	for host, want := range map[string]string{"/app/src": "/work/src", "/app/secret": sandbox.Workspace, "/etc": sandbox.Workspace} {
		if got := r.Workdir(host); got != want {
			t.Errorf("a job from %s starts in %s", host, got)
		}
	}
}
