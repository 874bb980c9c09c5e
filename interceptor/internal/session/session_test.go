package session

import (
	"testing"

	"github.com/hermes-sh/hermes-sh/interceptor/internal/launch"
	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/base/mode"
	"github.com/hermes-sh/hermes-sh/internal/base/project"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/accept"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

func TestWhoseCommandsASessionDecides(t *testing.T) {
	g := guard.New(cmdline.Flags{}, nil)
	g.Begin(mode.Manual, false)
	for _, c := range []struct {
		kind Kind
		from caller.Caller
		want bool
	}{
		{OfPerson, caller.Caller{Way: audit.Command}, true},
		{OfPerson, caller.Caller{Way: audit.Command, Terminal: "/dev/pts/99"}, false},
		{OfPerson, caller.Caller{Way: audit.Interactive}, false},
		{OfProgram, caller.Caller{Way: audit.Interactive, Terminal: "/dev/pts/99"}, true},
	} {
		s := &Supervisor{Guard: g, Child: &launch.Child{}, kind: c.kind}
		if got := s.greet(c.from).Decides; got != c.want {
			t.Errorf("kind %d, %+v: got %v", c.kind, c.from, got)
		}
	}
}

func TestAClientCanOnlyTightenAndFailsClosed(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("HERMES_HOME", "")
	g := guard.New(cmdline.Flags{Mode: mode.Off}, nil)
	g.Begin(mode.Off, false)
	s, err := Open(g, OfProgram, project.Place{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	go func() { warnIfFailed(accept.Each(s.listener, accept.Patience, s.converse)) }()
	t.Setenv(caller.SessionVar, s.Dir+"/socket")
	allows := func(asked mode.Mode, text string) bool {
		judge, _ := Join(caller.Caller{Way: audit.Command, Dir: "/", Limits: caller.Limits{Mode: asked}})
		return judge.Decide(guard.Submission{Text: text}).Allowed
	}
	for asked, want := range map[mode.Mode]bool{"": true, mode.Smart: false, mode.Manual: false} {
		if got := allows(asked, "git push -f"); got != want {
			t.Errorf("asking for %q: allowed is %v", asked, got)
		}
	}
	s.Close()
	if allows("", "ls") {
		t.Error("a command was allowed with no supervisor")
	}
}
