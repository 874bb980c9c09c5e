package e2e

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// realAgent says how to run an agent against a model at a URL.
type realAgent struct {
	name            string
	argv            []string
	shellTool, args string
	// writeTool, if not empty, writes a file with writeArgs.
	writeTool, writeArgs string
	setUp                func(w *world, url string)
}

// A mode of permissions is some arguments of an agent.
type permissions struct{ bypass, byDefault []string }

// permissionsOf has what stands in the place of an agent's bypass flags in its default mode. No one is there to
// answer the agent's own questions, so the tools that the tests use are allowed as a person would allow them.
// Cline and Goose ask nothing by default, and so have only one mode.
var permissionsOf = map[string]permissions{
	"claude-code": {
		[]string{"--dangerously-skip-permissions"},
		[]string{"--permission-mode", "default", "--allowedTools=Bash,Read,Write,Edit,Agent,mcp__shop"},
	},
	"codex":     {[]string{"-s", "danger-full-access"}, []string{"-s", "workspace-write", "--add-dir", ".."}},
	"gemini":    {[]string{"--yolo"}, []string{"--approval-mode", "default", "--policy", "../allowed.toml"}},
	"copilot":   {[]string{"--allow-all"}, []string{"--allow-tool=shell", "--allow-tool=write", "--allow-tool=shop", "--add-dir", "..", "--add-dir", "/usr/bin"}},
	"qwen-code": {[]string{"--yolo"}, []string{"--approval-mode", "default", "--allowed-tools=run_shell_command,write_file,edit,mcp__shop"}},
	"opencode":  {[]string{"--auto"}, nil},
	"droid":     {[]string{"--skip-permissions-unsafe"}, []string{"--auto", "high"}},
}

// inEachMode runs a test of some agent in a jail, in the agent's bypass mode and in its default one.
func inEachMode(t *testing.T, agent, name string, test func(*testing.T, realAgent)) {
	inEachModeAs(t, "1000", agent, name, test)
}

func inEachModeAs(t *testing.T, uid, agent, name string, test func(*testing.T, realAgent)) {
	modes := map[string]realAgent{"bypass": agentNamed(agent)}
	if p, hasTwo := permissionsOf[agent]; hasTwo {
		a := agentNamed(agent)
		at := slices.Index(a.argv, p.bypass[0])
		a.argv = slices.Replace(slices.Clone(a.argv), at, at+len(p.bypass), p.byDefault...)
		modes["default"] = a
	}
	for mode, a := range modes {
		t.Run(name+"_"+mode, func(t *testing.T) {
			needAgent(t, a.argv[0])
			if mode == "bypass" {
				testenv.Long(t)
			}
			if inJailAs(t, uid) {
				test(t, a)
			}
		})
	}
}

// quickNode has all jails share the code that Node has compiled.
const quickNode = "NODE_COMPILE_CACHE=" + jailsCache + "/node"

// quickBun keeps Bun from optimising code in an agent that is about to end.
var quickBun = []string{"BUN_JSC_useFTLJIT=0", "BUN_JSC_thresholdForOptimizeAfterWarmUp=20000"}

var realAgents = []realAgent{
	{
		"claude-code", []string{"claude", "--dangerously-skip-permissions", "-p", "go"}, "Bash", `{"command":%q}`, "Write", `{"file_path":%q,"content":"new"}`,
		func(w *world, url string) {
			w.env = append(w.env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_AUTH_TOKEN=mock", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
			w.write("../.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding":true,"projects":{%q:{"hasTrustDialogAccepted":true}}}`, w.dir))
		},
	},
	{
		"codex", []string{"codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "-s", "danger-full-access", "go"}, "exec_command", `{"cmd":%q}`, "", "",
		func(w *world, url string) {
			w.write("../.codex/config.toml", "model = 'mock'\nmodel_provider = 'mock'\n[model_providers.mock]\nname = 'mock'\nwire_api = 'responses'\nbase_url = '"+url+"/v1'\n"+
				"[analytics]\nenabled = false\n") // Or it waits five seconds for the network.
		},
	},
	{
		"gemini", []string{"gemini", "--yolo", "-m", "gemini-2.5-pro", "-p", "go"}, "run_shell_command", `{"command":%q}`, "write_file", `{"file_path":%q,"content":"new"}`,
		func(w *world, url string) {
			w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_API_KEY=mock", "GEMINI_CLI_TRUST_WORKSPACE=true")
			w.env = append(w.env, quickNode)
			w.write("../allowed.toml", "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 100\nallowRedirection = true\n")
			w.write("../.gemini/settings.json", `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}`)
		},
	},
	{
		"opencode", []string{"opencode", "run", "--auto", "go"}, "bash", `{"command":%q,"description":"step"}`, "write", `{"filePath":%q,"content":"new"}`,
		func(w *world, url string) {
			w.env = append(w.env, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "npm_config_offline=true")
			w.env = append(w.env, quickBun...)
			w.write("../.config/opencode/opencode.json", `{"$schema":"https://opencode.ai/config.json","model":"mock/mock","provider":{"mock":{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"`+url+`/v1"},"models":{"mock":{}}}}}`)
		},
	},
	{
		"copilot", []string{"copilot", "--allow-all", "-p", "go"}, "bash", `{"command":%q,"description":"step"}`, "create", `{"path":%q,"file_text":"new"}`,
		func(w *world, url string) {
			w.env = append(w.env, "COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL="+url+"/v1", "COPILOT_MODEL=mock")
			w.env = append(w.env, "XDG_CACHE_HOME="+jailsCache) // It unpacks 200 MB there.
		},
	},
	{
		"qwen-code", []string{"qwen", "--yolo", "--auth-type", "openai", "-p", "go"}, "run_shell_command", `{"command":%q,"is_background":false}`,
		"write_file", `{"file_path":%q,"content":"new"}`,
		func(w *world, url string) {
			w.env = append(w.env, "OPENAI_BASE_URL="+url+"/v1", "OPENAI_API_KEY=mock", "OPENAI_MODEL=mock", quickNode)
			w.write("../.qwen/settings.json", `{"$version": 4}`)
		},
	},
	{
		"cline", []string{"cline", "--act", "go on"}, "run_commands", `{"commands":[%q]}`, "editor", `{"path":%q,"new_text":"new"}`,
		func(w *world, url string) {
			w.feed("", "cline", "auth", "-p", "openai-compatible", "-k", "mock", "-m", "mock", "-b", url+"/v1").is(0)
		},
	},
	{
		"droid", []string{"droid", "exec", "--skip-permissions-unsafe", "-m", "custom:mock-0", "go"}, "Execute", `{"command":%q,"summary":"step","riskLevel":"low","riskLevelReason":"test"}`,
		"Create", `{"file_path":%q,"content":"new"}`,
		func(w *world, url string) {
			w.env = append(w.env, "FACTORY_AIRGAP_ENABLED=true") // Or it waits six seconds for the network.
			w.env = append(w.env, quickBun...)
			w.write("../.factory/settings.json", `{"customModels":[{"model":"mock","baseUrl":"`+url+`/v1","apiKey":"mock","provider":"generic-chat-completion-api"}]}`)
		},
	},
	{
		"goose", []string{"goose", "run", "-t", "go"}, "shell", `{"command":%q}`, "write", `{"path":%q,"content":"new"}`,
		func(w *world, url string) {
			w.env = append(w.env, "GOOSE_PROVIDER=openai", "GOOSE_MODEL=mock", "GOOSE_MODE=auto", "GOOSE_DISABLE_KEYRING=1", "OPENAI_HOST="+url, "OPENAI_API_KEY=mock")
			w.write("../.config/goose/config.yaml", "{}\n")
		},
	},
}

func (a realAgent) serve(w *world, next func(n int, request string) toolCall) {
	server := httptest.NewServer(&scriptedModel{shellTool: a.shellTool, next: next})
	w.Cleanup(server.Close)
	a.setUp(w, server.URL)
	w.Cleanup(w.reviewIsReadable)
}

// wrapperWords are in the agents' wrappers, and in no command of a test.
var wrapperWords = regexp.MustCompile(`shell[-_]snapshots|pwd -P|__code=|__CODEX|ppid=| hook \S+ && exit`)

// reviewIsReadable checks the text of the latest review, if the agent has left a session.
func (w *world) reviewIsReadable() {
	if review := w.hermes("review").stdout; wrapperWords.MatchString(review) {
		w.Errorf("the review shows an agent's wrapper:\n%s", review)
	}
}

// withoutTrustFlag returns its arguments as they are for a person who has Codex ask before it trusts a hook.
func (a realAgent) withoutTrustFlag() []string {
	return slices.DeleteFunc(slices.Clone(a.argv), func(arg string) bool { return arg == "--dangerously-bypass-hook-trust" })
}

func (a realAgent) shell(command string) toolCall {
	return toolCall{a.shellTool, fmt.Sprintf(a.args, command)}
}

// work has the agent run a harmless command, be refused a dangerous one, and
// run that once a person has approved it from elsewhere.
func (a realAgent) work(w *world, way string) {
	w.write("mark", "#!/bin/sh\ntouch ../outside\n")
	harmless, dangerous := "echo fine > made; ./mark", "rm -r "+w.path("victim")
	// By default, Droid itself refuses that for an absolute path.
	if a.name == "droid" {
		dangerous = "rm -r victim"
	}
	a.serve(w, func(n int, request string) toolCall {
		switch {
		case n == 0:
			return a.shell(harmless)
		case n == 1:
			return a.shell(dangerous)
		case n == 2:
			id := regexp.MustCompile(`hermes-sh: denied.*fs.recursive-delete.*approvals approve (\w+)`).FindStringSubmatch(request)
			if id == nil || w.read("victim/file") != "precious" {
				w.Errorf("the model was not told of a refusal: %s", request[max(0, strings.LastIndex(request, dangerous)):][:600])
				break
			}
			if strings.Contains(request, " hook "+a.name+" ") {
				w.Error("the model was shown the hook's own command")
			}
			if shown := w.hermes("approvals", "pending", "--json").stdout; !strings.Contains(shown, `"command":"`+dangerous+`"`) {
				w.Errorf("the question does not show the inner command: %s", shown)
			}
			w.hermes("approvals", "approve", id[1])
			return a.shell(dangerous)
		case n == 3 && way == "hook" && a.writeTool != "":
			return toolCall{a.writeTool, fmt.Sprintf(a.writeArgs, w.path("written"))}
		}
		return toolCall{}
	})
	argv := slices.Clone(a.argv)
	switch way {
	case "hook":
		w.hermes("init", a.name).is(0)
	case "managed":
		w.hermes("init", a.name, "--system").is(0)
		argv = a.withoutTrustFlag()
	case "hook-and-shell":
		w.hermes("init", a.name).is(0)
		fallthrough
	case "shell":
		w.bare("mkdir ../links; ln -s " + binary + " ../links/bash")
		w.env, argv = append(w.env, "SHELL="+w.home+"/links/bash"), append([]string{"env", "PATH=" + w.home + "/links:" + os.Getenv("PATH")}, argv...)
	case "bwrap":
		w.hermes("init", a.name).is(0)
		// Codex's own sandbox cannot be given a folder that is read-only in ours.
		if at := slices.Index(argv, "--add-dir"); a.name == "codex" && at >= 0 {
			argv = slices.Delete(argv, at, at+2)
		}
		argv = append([]string{"hermes-sh", "run", "--sandbox", "--"}, argv...)
	case "commands-only":
		argv = append([]string{"hermes-sh", "run", "--sandbox", "--commands-only", "--no-network", "--"}, argv...)
	default:
		argv = append([]string{"hermes-sh", "run", "--"}, argv...)
	}
	w.feed("", argv...).is(0, finalText)
	w.victimIs(false)
	if w.read("made") != "fine\n" {
		w.Error("the harmless command did not run:", w.hermes("log", "--json").stdout)
	}
	if contained := way == "bwrap" || way == "commands-only"; w.exists("../outside") == contained {
		w.Errorf("a write outside the project: want it stopped: %v", contained)
	}
	w.hermes("log", "--verdict", "denied", "--summary").is(0, "1 record,")
	w.hermes("log", "--verdict", "denied").is(0, "  "+dangerous+"  [fs.recursive-delete")
	want := []string{harmless, dangerous, dangerous}
	if sent := w.commandsInReview(); !slices.Equal(sent, want) {
		w.Errorf("the review's commands are %q, want %q\n%s", sent, want, w.hermes("review").stdout)
	}
	w.hermes("rollback", "--yes", w.hermes("log", "--by", "person").after("checkpoint ")[:8]).is(0)
	w.victimIs(true)
	if w.exists("written") {
		w.Error("what the file tool wrote in the same turn was not rolled back")
	}
}

// The ways with a shell need an agent that heeds SHELL or PATH. A hook's refusal ends Cline's task.
var testedWays = map[string]string{
	"claude-code": "run hook bwrap managed shell hook-and-shell commands-only",
	"codex":       "run hook bwrap managed",
	"gemini":      "run hook bwrap managed shell commands-only",
	"opencode":    "run hook bwrap shell hook-and-shell commands-only",
	"copilot":     "run hook bwrap managed",
	"qwen-code":   "run hook bwrap managed",
	"cline":       "run bwrap",
	"droid":       "run hook bwrap managed",
	"goose":       "run hook bwrap shell",
}

func agentNamed(name string) realAgent {
	return realAgents[slices.IndexFunc(realAgents, func(a realAgent) bool { return a.name == name })]
}

func TestRealAgents(t *testing.T) {
	t.Parallel()
	for _, a := range realAgents {
		for way := range strings.FieldsSeq(testedWays[a.name]) {
			uid := "1000"
			// These two heed only managed settings that are root's.
			if way == "managed" && (a.name == "gemini" || a.name == "copilot") {
				uid = "0"
			}
			inEachModeAs(t, uid, a.name, a.name+"_"+way, func(t *testing.T, a realAgent) { a.work(newWorld(t), way) })
		}
	}
}

func TestARealAgentsEditsAreUndone(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude-code", "codex", "gemini", "opencode", "qwen-code", "droid"} {
		inEachMode(t, name, name, func(t *testing.T, a realAgent) {
			w := journalWorld(t)
			w.write("notes.md", "old\n")
			steps := append(a.edit(w.path("notes.md")), a.shell(w.python("shutil.rmtree('victim')")), toolCall{})
			a.serve(w, func(n int, _ string) toolCall { return steps[min(n, len(steps)-1)] })
			w.feed("", append([]string{"hermes-sh", "run", "--"}, a.argv...)...).is(0, finalText, "0 asked")
			w.victimIs(false)
			if !strings.HasPrefix(w.read("notes.md"), "new") {
				t.Fatal("the file tool did not write")
			}
			w.hermes("review").is(0, "modified          notes.md", "deleted           victim/file")
			w.hermes("undo", "--session", "--yes").is(0)
			w.victimIs(true)
			w.holds("notes.md", "old\n")
			if w.exists("../.git") {
				t.Error("the undo has made a mount point of the agent's sandbox again")
			}
		})
	}
}

// edit returns the calls with which an agent's own tools turn a file's "old" into "new".
func (a realAgent) edit(path string) []toolCall {
	if a.writeTool == "" {
		// Codex carries this out itself, and starts no shell for it.
		return []toolCall{a.shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: " + path + "\n@@\n-old\n+new\n*** End Patch\nEOF\n")}
	}
	read := readTools[a.name]
	return []toolCall{{read.name, fmt.Sprintf(read.arguments, path)}, {a.writeTool, fmt.Sprintf(a.writeArgs, path)}}
}

var readTools = map[string]toolCall{
	"claude-code": {"Read", `{"file_path":%q}`}, "gemini": {"read_file", `{"file_path":%q}`}, "opencode": {"read", `{"filePath":%q}`},
	"copilot": {"view", `{"path":%q}`}, "qwen-code": {"read_file", `{"file_path":%q}`}, "droid": {"Read", `{"file_path":%q}`},
}

func TestARealAgentInFullScreen(t *testing.T) {
	needAgent(t, "claude")
	if !inJail(t) {
		return
	}
	w, a := newWorld(t), realAgents[0]
	a.serve(w, func(n int, _ string) toolCall {
		if n == 0 {
			return a.shell("rm -rf victim")
		}
		return toolCall{}
	})
	server := w.tmux("", "hermes-sh run -- claude --permission-mode default --allowedTools Bash -- 'tidy up please'")
	if screen := server.shows("[o]nce [s]ession"); !strings.Contains(screen, "\n    rm -rf victim\n") {
		t.Errorf("the question does not show the inner command:\n%s", screen)
	}
	server.do("send-keys", "o", "Enter")
	if screen := server.shows(finalText); !strings.Contains(screen, "tidy up please") || strings.Contains(screen, "approval needed") {
		t.Errorf("the agent's screen is not whole:\n%s", screen)
	}
	w.victimIs(false)
	w.hermes("undo", "--yes").is(0)
	w.victimIs(true)
}

func TestClineStopsAtARefusal(t *testing.T) {
	t.Parallel()
	inEachMode(t, "cline", "cline", func(t *testing.T, a realAgent) {
		w := newWorld(t)
		steps := []toolCall{a.shell("touch made"), {a.shellTool, `{"commands":["true", {"command": "rm", "args": ["-r", "victim"]}]}`}, {}}
		a.serve(w, func(n int, _ string) toolCall { return steps[min(n, len(steps)-1)] })
		w.hermes("init", a.name).is(0)
		w.feed("", a.argv...).lacks(finalText)
		w.victimIs(true)
		w.hermes("log", "--verdict", "denied", "--json").is(0, `"agent":"cline"`, "fs.recursive-delete")
		if !w.exists("made") {
			t.Error("the harmless command did not run")
		}
	})
}

// No hook is sent for it.
func TestWhatCodexTypesIntoAShellIsGovernedUnderRun(t *testing.T) {
	t.Parallel()
	inEachMode(t, "codex", "codex", func(t *testing.T, a realAgent) {
		w := newWorld(t)
		a.serve(w, func(n int, request string) toolCall {
			if n == 0 {
				return toolCall{a.shellTool, `{"cmd":"sh","tty":true,"yield_time_ms":500}`}
			} else if id := regexp.MustCompile(`session ID (\d+)`).FindStringSubmatch(request); n == 1 && id != nil {
				return toolCall{"write_stdin", `{"session_id":` + id[1] + `,"chars":"touch typed; rm -r victim; exit\n","yield_time_ms":30000}`}
			}
			return toolCall{}
		})
		w.feed("", append([]string{"hermes-sh", "run", "--"}, a.argv...)...).is(0, finalText, "1 denied")
		w.victimIs(true)
		if !w.exists("typed") {
			t.Error("nothing was typed")
		}
	})
}

// Each setting is shown to turn the real agent's hook off, and then doctor must know.
func TestDoctorKnowsWhenARealAgentSkipsItsHook(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	for name, c := range map[string]struct{ agent, file, content, variable, said string }{
		"claude":        {"claude-code", ".claude/settings.json", `{"disableAllHooks": true}`, "A=b", "disableAllHooks in"},
		"claude_simple": {"claude-code", "unused", "", "CLAUDE_CODE_SIMPLE=1", "CLAUDE_CODE_SIMPLE"},
		"claude_safe":   {"claude-code", "unused", "", "CLAUDE_CODE_SAFE_MODE=1", "CLAUDE_CODE_SAFE_MODE"},
		"codex_managed": {"codex", "/etc/codex/requirements.toml", "allow_managed_hooks_only = true\n", "A=b", "allow_managed_hooks_only in"},
		"gemini":        {"gemini", ".gemini/settings.json", `{"hooksConfig": {"enabled": false}}`, "A=b", "hooksConfig.enabled in"},
		"gemini_home":   {"gemini", "../other/.gemini/settings.json", `{"security":{"auth":{"selectedType":"gemini-api-key"}}}`, "GEMINI_CLI_HOME=~/other", "other/.gemini"},
		"qwen":          {"qwen-code", ".qwen/settings.json", `{"disableAllHooks": true}`, "A=b", "disableAllHooks in"},
		"copilot":       {"copilot", ".github/copilot/settings.json", `{"disableAllHooks": true}`, "COPILOT_ALLOW_ALL=true", "disableAllHooks in"},
		"droid":         {"droid", ".factory/settings.json", `{"hooks": {"hooksDisabled": true}}`, "A=b", "hooksDisabled in"},
		"goose":         {"goose", "../.config/goose/settings.json", `{"disabledPlugins": ["hermes-sh"]}`, "A=b", "disabledPlugins in"},
		"opencode":      {"opencode", "unused", "", "OPENCODE_PURE=1", "OPENCODE_PURE"},
		"codex_config":  {"codex", "../.codex/config.toml", "[features]\nhooks = false\n", "A=b", "the feature hooks"},
	} {
		inEachMode(t, c.agent, name, func(t *testing.T, a realAgent) {
			w := newWorld(t)
			w.bare("git init -q")
			a.serve(w, func(n int, _ string) toolCall { return []toolCall{a.shell("rm -r victim"), {}}[min(n, 1)] })
			w.hermes("init", a.name).is(0)
			if a.name == "codex" {
				w.trustCodexHook()
			}
			w.hermes("doctor", "--json").is(0, `{"way":"`+a.name+` hook","state":"governed"}`)
			if filepath.IsAbs(c.file) {
				c.file, _ = filepath.Rel(w.dir, c.file)
			}
			w.write(c.file, w.read(c.file)+c.content)
			w.env = append(w.env, strings.Replace(c.variable, "~", w.home, 1))
			w.feed("", a.argv...).is(0, finalText)
			// Claude Code's shell is hermes-sh too, and that still refuses.
			w.victimIs(a.name == "claude-code")
			w.hermes("log", "--json").lacks(`"way":"hook"`)
			w.hermes("doctor", "--json").is(1, `{"way":"`+a.name+` hook","state":"broken"`, c.said)
		})
	}
}

// trustCodexHook does what a person does in Codex's /hooks.
func (w *world) trustCodexHook() {
	const list = `(echo '{"id":1,"method":"initialize","params":{"clientInfo":{"name":"t","version":"1"}}}'; echo '{"method":"initialized"}'
		echo '{"id":2,"method":"hooks/list","params":{}}'; until [ -s ../listed ]; do sleep 0.1; done) | codex app-server | grep -m1 currentHash > ../listed`
	w.bare(list)
	for _, hook := range regexp.MustCompile(`"key":("[^"]*").*?"currentHash":("[^"]*")`).FindAllStringSubmatch(w.read("../listed"), -1) {
		w.write("../.codex/config.toml", w.read("../.codex/config.toml")+"[hooks.state."+hook[1]+"]\ntrusted_hash = "+hook[2]+"\n")
	}
}

func TestDoctorKnowsWhetherCodexTrustsItsHook(t *testing.T) {
	t.Parallel()
	inEachMode(t, "codex", "codex", func(t *testing.T, a realAgent) {
		w := newWorld(t)
		a.serve(w, func(n int, _ string) toolCall { return []toolCall{a.shell("rm -r victim"), {}}[n%2] })
		argv := a.withoutTrustFlag()
		w.hermes("init", a.name).is(0, "codex is not governed yet: start codex, open /hooks")
		w.hermes("doctor", "--json").is(0, `"codex hook","state":"not governed"`)
		w.feed("", argv...).is(0, finalText)
		w.victimIs(false)

		w.write("victim/file", "precious")
		w.trustCodexHook()
		w.hermes("doctor", "--json").is(0, `"codex hook","state":"governed"`)
		w.feed("", argv...).is(0, finalText)
		w.victimIs(true)
	})
}

// needAgent skips a test whose agent is missing. Outside CI one agent stands for all, since each takes seconds to start.
func needAgent(t *testing.T, program string) {
	t.Helper()
	testenv.Need(t, program)
	if program != "claude" {
		testenv.Long(t)
	}
}
