package interceptor

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/hermes-sh/hermes-sh/internal/base/cmdline"
	"github.com/hermes-sh/hermes-sh/internal/gather/caller"
	"github.com/hermes-sh/hermes-sh/internal/guard"
	"github.com/hermes-sh/hermes-sh/internal/record/audit"
)

func hookGuard(t *testing.T) *guard.Guard {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("HERMES_HOME", "")
	t.Setenv(caller.SessionVar, "")
	return guard.New(cmdline.Flags{}, nil)
}

func TestHookVerdicts(t *testing.T) {
	g := hookGuard(t)
	for _, c := range []struct{ agent, payload, refusal string }{
		{"claude", `{"tool_name": "Bash", "tool_input": {"command": "ls"}}`, ""},
		{"claude", `{"tool_name": "TodoWrite"}`, ""},
		{"gemini", `{"hook_event_name": "BeforeAgent"}`, ""},
		{"codex", `{"tool_name": "Bash", "tool_input": {"command": "git push -f"}}`, "git.force-push"},
		{"opencode", `{"tool_name": "write", "tool_input": {"filePath": ".hermesrc"}}`, "guard.own-files"},
		{"claude", `{"tool_name": "Bash", "tool_input": {}}`, "has no command"},
		{"claude", `[`, "not JSON"},
		{"", `{}`, "name an agent"},
	} {
		v, _ := answerHook(g, c.agent, strings.NewReader(c.payload), time.Minute)
		if v.Allowed != (c.refusal == "") || !strings.Contains(v.Message, c.refusal) {
			t.Errorf("%s %s: %+v", c.agent, c.payload, v)
		}
	}
}

func TestAHookThatRunsOutOfTimeRefusesAndSaysSoInTheLog(t *testing.T) {
	g := hookGuard(t)
	payload, agent := io.Pipe()
	defer func() { _ = agent.Close() }()
	v, _ := answerHook(g, "claude", payload, time.Millisecond)
	var records []audit.Record
	reader, err := g.Log().Read(func(r audit.Record) { records = append(records, r) })
	reader.Close()
	if err != nil || v.Allowed || len(records) != 1 || records[0].By != audit.ByTimeout || records[0].Way != audit.Hook {
		t.Errorf("%+v, %+v, %v", v, records, err)
	}
}
