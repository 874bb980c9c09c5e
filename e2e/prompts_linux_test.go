package e2e

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// resumeFlags has, for each agent whose hook gives the prompt, what makes it go on with its last conversation.
// Cline and Droid do not give a prompt that is on their command line.
var resumeFlags = map[string][]string{
	"claude-code": {"--continue"}, "codex": {"resume", "--last"}, "gemini": {"--resume", "latest"}, "opencode": {"--continue"},
	"copilot": {"--continue"}, "qwen-code": {"--continue"}, "goose": {"--resume"},
}

// asked returns the agent's arguments with another prompt.
func (a realAgent) asked(prompt string, isResumed bool) []string {
	argv := a.withoutTrustFlag()
	argv = argv[:len(argv)-1]
	at := len(argv)
	if strings.HasPrefix(argv[at-1], "-") && len(argv[at-1]) == 2 {
		at-- // That flag takes the prompt.
	}
	if isResumed {
		argv = slices.Insert(argv, at, resumeFlags[a.name]...)
	}
	return append(argv, prompt)
}

// script has the model make some calls, and then end its turn. It can be given more for the next prompt.
type script struct {
	mu          sync.Mutex
	calls       []toolCall
	lastRequest string
}

func (s *script) next(_ int, request string) (call toolCall) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastRequest = request
	if len(s.calls) > 0 {
		call, s.calls = s.calls[0], s.calls[1:]
	}
	return call
}

func (s *script) will(calls ...toolCall) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = calls
}

func (s *script) wasTold(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Contains(s.lastRequest, text)
}

// outline returns the prompts and the commands of the latest review, as its text has them.
func (w *world) outline() string {
	row := regexp.MustCompile(`^(> prompt|  \d\d:\d\d) \w{8} +(.*?)(  \([^()]*\))?$`)
	var rows []string
	for _, line := range section(w.hermes("review").is(0).stdout, "Commands") {
		if parts := row.FindStringSubmatch(line); parts != nil && !strings.HasPrefix(parts[2], "(edits by") {
			// opencode puts a prompt from its command line between quotes.
			rows = append(rows, strings.TrimSpace(parts[1][:1]+" "+strings.Trim(parts[2], `"`)))
		}
	}
	return strings.Join(rows, "\n")
}

func TestARealAgentsPromptsAreItsTurns(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	for name := range resumeFlags {
		inEachMode(t, name, name+"_run", func(t *testing.T, a realAgent) { a.takesTurns(t, []string{"hermes-sh", "run", "--"}) })
	}
	for _, name := range []string{"claude-code", "opencode"} {
		inEachMode(t, name, name+"_init", func(t *testing.T, a realAgent) { a.takesTurns(t, nil) })
	}
}

// takesTurns has the agent answer three prompts of one conversation, with an undo before the last.
// With no starter, it is governed by `init` alone.
func (a realAgent) takesTurns(t *testing.T, starter []string) {
	w, model := journalWorld(t), &script{}
	a.serve(w, model.next)
	if starter == nil || slices.Contains(takeNoHookForARun, a.name) {
		w.hermes("init", a.name).is(0)
	}
	ask := func(prompt string, isResumed bool, commands ...string) {
		var calls []toolCall
		for _, command := range commands {
			calls = append(calls, a.shell(command))
		}
		model.will(calls...)
		w.feed("", slices.Concat(starter, a.asked(prompt, isResumed))...).is(0, finalText).lacks("without its hook")
	}
	ask("make one, with TOKEN=hunter2hunter2", false, "touch one")
	want := "> make one, with TOKEN=***\ntouch one"
	if got := w.outline(); got != want {
		t.Fatalf("the review has\n%s\nwant\n%s", got, want)
	}
	w.write("mine", "written between two prompts")
	ask("tidy up", true, "touch two", "rm victim/file")
	w.hermes("undo", "--yes", "1").is(0, "tidy up", "restore  victim/file")
	if w.victimIs(true); w.exists("two") || !w.exists("one") {
		t.Error("the undo did not take back just the last prompt")
	}
	ask("go on now", true, "ls")
	// Goose does not let a hook add to a prompt.
	if a.name != "goose" && (!model.wasTold("was taken back") || !model.wasTold(`\"two\"`)) {
		t.Error("the model was not told of the undo")
	}
	want += "\n> tidy up\ntouch two\nrm victim/file\n> go on now\nls"
	if got := w.outline(); got != want || len(w.sessions()) != 1 {
		t.Errorf("the review has\n%s\nwant\n%s\n%s", got, want, w.hermes("sessions").stdout)
	}
	review := w.hermes("review").is(0, "3 prompts, 4 commands", "  (undone)\n").lacks("unwatched").lacks("not seen")
	// opencode does not tell its hook when it ends, so outside a run its session seems to go on.
	if starter != nil || a.name != "opencode" {
		review.lacks("mine")
	}
	w.hermes("undo", "--yes", review.after("> prompt ")).is(0, "remove   one")
	w.holds("mine", "written between two prompts")
}

func TestASubagentsCommandsAreMarked(t *testing.T) {
	t.Parallel()
	inEachMode(t, "claude-code", "claude-code", func(t *testing.T, a realAgent) {
		w, model := journalWorld(t), &script{}
		a.serve(w, model.next)
		const task = `{"description":"look","prompt":"look around","subagent_type":"general-purpose","run_in_background":false}`
		model.will(a.shell("touch own"), toolCall{"Agent", task}, a.shell("touch helped"))
		w.hermes(append([]string{"run", "--"}, a.asked("ask for help", false)...)...).is(0, finalText)
		w.hermes("review").is(0, "1 prompt,", "touch own  (1 file created)", "touch helped  (by subagent general-purpose, 1 file created)")
	})
}

func TestARunSaysWhatItCannotSeeWithoutAHook(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ agent, flag, atStart, inReview string }{
		"gemini": {"gemini", "--skip-trust", "gemini runs without its hook, so its MCP and web calls", "run `hermes-sh init gemini` once"},
		"bare":   {"claude-code", "--bare", "", "has not called its hook"},
	} {
		inEachMode(t, c.agent, name, func(t *testing.T, a realAgent) {
			w := journalWorld(t)
			a.serve(w, new(script).next)
			w.hermes(slices.Concat([]string{"run", "--", a.argv[0], c.flag}, a.argv[1:])...).is(0, finalText, c.atStart)
			w.hermes("review").is(0, "not seen          the agent's MCP calls", c.inReview)
		})
	}
}

// Each real wrapper is sent again, with a step that no version of its agent has had.
func TestAnUnknownStepInARealWrapperIsNotShown(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude-code", "gemini"} {
		inEachMode(t, name, name, func(t *testing.T, a realAgent) {
			w, model := journalWorld(t), &script{}
			a.serve(w, model.next)
			model.will(a.shell("echo 'as sent'"))
			w.hermes(append([]string{"run", "--"}, a.argv...)...).is(0, finalText)
			commands := w.review().Commands
			whole := commands[slices.IndexFunc(commands, func(c reportedCommand) bool { return c.Whole != "" && !c.Housekeeping })].Whole
			for step, isShown := range map[string]bool{"cksum </dev/null >/dev/null": false, "echo more >>go.mod": true, "git push -f": true} {
				w.hermes("run", "--", "bash", "-c", step+"\n"+whole)
				if got := w.commandsInReview(); len(got) != 1 || (got[0] != "echo 'as sent'") != isShown {
					t.Errorf("with %q, the review has %q", step, got)
				}
			}
			w.hermes("run", "--", "true").is(0)
		})
	}
}
