package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// Some have their shell set, and the others are started by their launcher.
func TestInitAloneGivesOneSessionThatCanBeUndone(t *testing.T) {
	t.Parallel()
	for _, a := range realAgents {
		inEachMode(t, a.name, a.name, func(t *testing.T, a realAgent) {
			w := journalWorld(t)
			w.write(".env", "A=b")
			w.write("../Documents/thesis", "precious")
			script := w.python("shutil.rmtree('victim'); os.remove('.env'); os.remove('../Documents/thesis')")
			steps := []toolCall{a.shell(script), {}}
			if a.writeTool != "" {
				steps = []toolCall{a.shell(script), {a.writeTool, fmt.Sprintf(a.writeArgs, w.path("notes.md"))}, {}}
			}
			a.serve(w, func(n int, _ string) toolCall { return steps[min(n, len(steps)-1)] })
			said := w.hermes("init", a.name).is(0)
			hasShell := a.name == "claude-code" || a.name == "opencode"
			if hasShell == strings.Contains(said.stdout, "export PATH=") {
				t.Error(said.stdout)
			}
			w.feed("", append([]string{"env", "PATH=" + w.home + "/.hermes/sh/launchers:/run/bin:" + os.Getenv("PATH")}, a.argv...)...).is(0, finalText)
			w.victimIs(false)
			if listed := w.hermes("sessions").stdout; strings.Count(listed, "\n") != 2 {
				t.Errorf("there is not one session:\n%s", listed)
			}
			if shown := w.hermes("review").is(0, "Documents/thesis").lacks("unwatched").stdout; len(w.commandsInReview()) != 1 {
				t.Errorf("the command is not listed once:\n%s", shown)
			}
			w.hermes("undo", "--session", "--yes").is(0)
			w.victimIs(true)
			w.holds(".env", "A=b")
			w.holds("../Documents/thesis", "precious")
			if w.exists("notes.md") {
				t.Error("the file tool's file is still there")
			}
			w.hermes("init", a.name, "--remove").is(0)
			w.bare("! grep -rs CLAUDE_CODE_SHELL ~/.claude/settings.json && ! test -e ~/.hermes/sh/launchers/" + a.argv[0])
		})
	}
}

func TestAHookRecordsAFileToolBeforeAndAfterAndSeesTheEnd(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude-code", "gemini", "qwen-code", "copilot", "droid", "goose"} {
		inEachMode(t, name, name, func(t *testing.T, a realAgent) {
			w := journalWorld(t)
			write := func(name string) toolCall { return toolCall{a.writeTool, fmt.Sprintf(a.writeArgs, w.path(name))} }
			steps := []toolCall{write("one"), write("two"), {}}
			a.serve(w, func(n int, _ string) toolCall {
				if n == 2 {
					w.write("two", "mine")
				}
				return steps[min(n, len(steps)-1)]
			})
			w.hermes("init", name).is(0)
			w.feed("", a.argv...).is(0, finalText)
			w.hermes("review").is(0, "edit one").lacks("unwatched")
			// Qwen Code sends that event only from its full screen.
			w.bare(`[ ` + name + ` = qwen-code ] || grep -q '"ended":{"status' ~/.hermes/sh/journal/*/commands.jsonl`)
			w.hermes("undo", "--session", "--yes").is(1, "conflict: two")
			if w.holds("two", "mine"); w.exists("one") {
				t.Error("the file is still there")
			}
		})
	}
}

func TestAQuestionGoesToClaudeCodesOwnPrompt(t *testing.T) {
	t.Parallel()
	for answer, mode := range map[string]string{"yes": "default", "no": "acceptEdits", "bypass": "bypassPermissions"} {
		t.Run(answer, func(t *testing.T) {
			needAgent(t, "claude")
			if !inJail(t) {
				return
			}
			w, a := newWorld(t), agentNamed("claude-code")
			a.serve(w, func(n int, _ string) toolCall { return []toolCall{a.shell("rm -rf victim"), {}}[min(n, 1)] })
			w.write("../.claude/settings.json", `{"skipDangerousModePermissionPrompt": true}`)
			w.hermes("init", a.name).is(0)
			// The agent's own rules would let the command run.
			screen := w.tmux("", "claude --permission-mode "+mode+" --allowedTools Bash -- 'tidy up'; sleep 60")
			if answer != "bypass" {
				screen.shows("fs.recursive-delete")
				screen.shows("Do you want to proceed?")
				w.victimIs(true)
			}
			switch answer {
			case "no":
				screen.do("send-keys", "Escape")
				screen.shows("Interrupted")
				w.hermes("review").is(0, "left to the agent's own prompt")
				w.hermes("log", "--by", "agent-prompt").is(0, "rm -rf victim")
			case "yes":
				w.eventually("it is allowed", func() bool { screen.do("send-keys", "Enter"); return !w.exists("victim") })
				screen.shows(finalText)
				screen.do("send-keys", "/exit")
				screen.shows("/exit")
				screen.do("send-keys", "Enter")
				screen.shows("to see what it did: hermes-sh review")
				w.hermes("log", "--by", "person").is(0, "rm -rf victim")
				w.hermes("undo", "--session", "--yes").is(0)
			default:
				screen.shows(finalText)
				w.hermes("approvals", "pending").is(0, "rm -rf victim")
			}
			w.victimIs(true)
		})
	}
}
