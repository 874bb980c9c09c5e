package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"golang.org/x/sys/unix"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// onEachPhone runs a test with each service, or with those that are named.
func onEachPhone(t *testing.T, test func(p *phone), only ...string) {
	t.Parallel()
	for name, open := range phones {
		if len(only) == 0 || slices.Contains(only, name) {
			t.Run(name, func(t *testing.T) { test(open(parallelWorld(t)).use("")) })
		}
	}
}

var mocked = []string{"telegram", "discord", "slack"}

func (p *phone) who() string {
	if p.service == "ntfy" {
		return p.service
	}
	return p.service + ":" + owner
}

// knows waits until the relay has learnt a message's id. No person replies before that.
func (p *phone) knows(m chatMessage) {
	p.eventually("the message is recorded", func() bool {
		return p.feed("", "grep", "-rqF", `"Message":"`+m.id+`"`, p.home+"/.hermes/sh/relay").status == 0
	})
}

func (p *phone) deleting() func() result { return p.start("hermes-sh", "-c", "rm -rf victim") }

func TestAPressApprovesOnce(t *testing.T) {
	onEachPhone(t, func(p *phone) {
		machine, _ := os.Hostname()
		p.env = append(p.env, "CLAUDECODE=1")
		wait := p.start("hermes-sh", "-c", "TOKEN=hunter2 rm -rf victim # ``` <@42> @everyone *x* https://example.com")
		m := p.question("TOKEN=*** rm -rf victim", "fs.recursive-delete", "victim (1 file", "can be undone", machine, p.dir, "agent: claude-code")
		if labels := slices.Sorted(maps.Keys(m.buttons)); !slices.Equal(labels, []string{"Always", "Deny", "Once"}) {
			p.Errorf("the buttons are %v", labels)
		}
		if p.service != "ntfy" {
			p.press(stranger, m, m.buttons["Once"])
			p.tells("not one of the listed users")
		}
		p.press(owner, m, m.buttons["Once"]+"X")
		p.tells("another machine's")
		p.press(owner, m, strings.Replace(m.buttons["Once"], "once:", "session:", 1))
		p.tells("nothing was changed")
		p.victimIs(true)
		p.choose(m, "Once")
		wait().is(0)
		p.victimIs(false)
		if closed := p.shows("Approved (once) by " + p.who()); len(closed.buttons) > 0 || closed.id != m.id {
			p.Errorf("the question was not edited: %v", closed)
		}
		p.choose(m, "Always")
		p.tells("closed already")
		p.hermes("log", "--json").is(0, `"by":"person","who":"`+p.who())
		p.hermes("approvals").is(0, "no standing grants")
		p.hermes("approvals", "pending").is(0, "no requests")
		p.feed("", "grep", "-r", m.buttons["Once"][len(m.buttons["Once"])-26:], p.home).is(1)
	})
}

func TestSilenceOnAPhoneDenies(t *testing.T) {
	testenv.Long(t)
	onEachPhone(t, func(p *phone) {
		wait := p.use("remote_timeout: 4,").deleting()
		m := p.question()
		wait().is(126, "a timeout")
		p.shows("no one answered in time")
		p.choose(m, "Once")
		p.tells("has expired")
		p.use("remote_timeout: 0.2,").deleting()().is(126)
		p.victimIs(true)
	})
}

func TestALongCommandComesWholeAsAFile(t *testing.T) {
	testenv.Long(t)
	onEachPhone(t, func(p *phone) {
		command := "echo '" + strings.Repeat("<😀`&", 3000) + "' >/dev/null; rm -rf victim"
		wait := p.start("hermes-sh", "-c", command)
		p.choose(p.question("The command was cut", "fs.recursive-delete"), "Deny")
		wait().is(126, "a person")
		p.locked(func() {
			if !slices.Equal(p.files, []string{command}) {
				p.Errorf("these files came, and not the command: %.200q", p.files)
			}
		})
		p.write("huge.sh", "rm -rf victim # "+strings.Repeat("x", 1<<20))
		wait = p.start("hermes-sh", "huge.sh")
		m := p.question("only at a terminal")
		if p.choose(m, "Deny"); len(m.buttons) != 1 {
			p.Errorf("what cannot be read can be approved: %v", m.buttons)
		}
		wait().is(126)
	})
}

func TestTheFirstAnswerWins(t *testing.T) {
	telegram := telegramPhone(parallelWorld(t))
	slack := slackPhone(telegram.world)
	slack.config(fmt.Sprintf("approvals: {mode: manual, via: {telegram: {%s}, slack: {%s}}}", telegram.settings, slack.settings))
	s := slack.open("hermes-sh", "-c", "rm -r victim")
	telegram.question("rm -r victim")
	slack.question("rm -r victim")
	s.answer("d too early").exits(126)
	telegram.shows("Denied at a terminal", "too early")
	s = slack.open("hermes-sh", "-c", "rm -fr victim")
	s.expect("[o]nce")
	telegram.question("rm -fr victim")
	slack.choose(slack.question("rm -fr victim"), "Always")
	s.expect("answered by slack:42")
	s.exits(0)
	telegram.shows("Approved (always) by slack:42")
	slack.hermes("approvals").is(0, "rm -fr victim")

	wait := slack.start("hermes-sh", "--cron", "-c", "rm -r other")
	slack.question("rm -r other")
	slack.hermes("approvals", "deny", slack.hermes("approvals", "pending", "--json").after(`"id":"`)[:6], "ask Kim").is(0)
	wait().is(126, "ask Kim")
	slack.shows("Denied at a terminal", "ask Kim")
	slack.write(".hermesrc", "approvals: {deny: ['touch *']}")
	slack.hermes("-c", "touch blocked").is(126, "blocked")
	if len(slack.with("touch")) > 0 {
		t.Error("a block was offered")
	}
}

func TestASlashCommandIsConfirmedOnAPhone(t *testing.T) {
	p := telegramPhone(parallelWorld(t)).use("")
	s := p.open("hermes-sh")
	s.send("rm -rf victim; echo gone$?\r")
	p.choose(p.question("rm -rf victim"), "Session")
	s.expect("gone0")
	s.send("/undo\r")
	p.choose(p.question("hermes-sh undo", "restore"), "Once")
	s.expect("to take that back")
	p.victimIs(true)
}

func TestAHookIsRefusedInTimeAndTheLaterYesCounts(t *testing.T) {
	p := telegramPhone(parallelWorld(t)).use("timeout: 0.5,")
	try := func(tool, input string) result {
		return p.feed(fmt.Sprintf(`{"tool_name":%q,"tool_input":%s,"cwd":%q}`, tool, input, p.dir), "hermes-sh", "hook", "claude-code")
	}
	for shown, call := range map[string][2]string{
		"rm -rf victim": {"Bash", `{"command":"rm -rf victim"}`},
		"mcp add":       {"Bash", `{"command":"claude mcp add x -- y"}`},
		"computer":      {"mcp__computer-use__left_click", `{}`},
	} {
		try(call[0], call[1]).is(2, "a person has been asked on telegram")
		try(call[0], call[1]).is(2)
		m := p.question(shown)
		if n := len(p.with(shown)); n != 1 {
			t.Errorf("%s was asked %d times", shown, n)
		}
		p.choose(m, "Once")
		p.shows("Approved", shown)
		try(call[0], call[1]).is(0)
		try(call[0], call[1]).is(2)
	}
	p.hermes("approvals", "pending").lacks("no requests")
}

func TestTheRelayGetsOverTrouble(t *testing.T) {
	testenv.Long(t)
	onEachPhone(t, func(p *phone) {
		p.locked(func() { p.isDown = true })
		p.open("hermes-sh", "-c", "rm -r victim").answer("n").exits(126)
		p.use("remote_timeout: 3,").deleting()().is(126, "note:    "+p.service+": ").lacks("bot-secret")
		p.hermes("doctor", "--json").is(1, `"service":"`+p.service+`","fault"`)
		p.endRelay()
		p.locked(func() { p.isDown, p.isLimited = false, true })
		wait := p.use("").deleting()
		m := p.question()
		again := func(disturb func()) {
			var before int
			p.locked(func() { before = p.connections })
			disturb()
			p.connected(before + 1)
		}
		again(p.drop)
		p.knows(m)
		again(p.endRelay)
		p.choose(m, "Once")
		wait().is(0)
		if n := len(p.with("victim")); n != 1 {
			p.Errorf("it was asked %d times", n)
		}
	}, mocked...)
}

func TestASecondPollerIsNamed(t *testing.T) {
	testenv.Long(t)
	onEachPhone(t, func(p *phone) {
		p.hermes("doctor").is(0, "channel "+p.service+": connected")
		if p.service == "slack" {
			p.endRelay()
			rival, _, err := websocket.DefaultDialer.Dial("ws"+p.url[len("http"):]+"/link", nil)
			p.must(err)
			defer func() { _ = rival.Close() }()
		} else {
			go func() { _, _ = http.Get(p.url + "/bot" + botToken + "/getUpdates") }()
		}
		p.hermes("doctor").is(1, "another program", "a bot of its own")
	}, "telegram", "slack")
}

func TestFiftyQuestionsAreNotFiftyNotifications(t *testing.T) {
	testenv.Long(t)
	p := telegramPhone(parallelWorld(t)).use("")
	var waits []func() result
	for i := range 50 {
		waits = append(waits, p.start("hermes-sh", "-c", fmt.Sprint("rm -r folder", i)))
	}
	p.eventually("all wait", func() bool { return strings.Count(p.hermes("approvals", "pending").stdout, "rm -r") == 50 })
	p.shows("More questions wait")
	if n := len(p.with()); n != 6 {
		t.Errorf("%d messages came", n)
	}
	for i := range 50 {
		p.choose(p.question(), "Deny")
		p.eventually("it is closed", func() bool { return len(p.with("Denied by")) == i+1 })
	}
	for _, wait := range waits {
		wait().is(126, "a person")
	}
}

func TestARunCanBeListedAndStopped(t *testing.T) {
	onEachPhone(t, func(p *phone) {
		wait := p.start("hermes-sh", "run", "--", "sleep", "100")
		p.eventually("it is connected", func() bool { return strings.Contains(p.read("../.hermes/sh/relay/"+p.service+".health"), "true") })
		p.connected(1)
		if p.service != "ntfy" {
			p.say(stranger, "", "/stop")
			p.tells("not one of the listed users")
		}
		p.say(owner, "", "/stop 0000")
		p.tells("Nothing was stopped")
		p.say(owner, "", "/status")
		p.tells("sleep in " + p.dir)
		p.say(owner, "", "/stop")
		wait().has("stopped by " + p.who())
		p.shows("A run has ended", "exited 143", "0 blocked", "hermes-sh review")
	})
}

func TestTheGovernedHaveNoTokens(t *testing.T) {
	p := telegramPhone(parallelWorld(t))
	p.env = append(p.env, "TELEGRAM_BOT_TOKEN="+botToken)
	p.write("../.hermes/.env", "\ufeffTELEGRAM_ALLOWED_USERS='7, 42'\r\nexport TELEGRAM_HOME_CHANNEL=1001 # mine\r\n")
	p.config("approvals: {mode: manual, via: {Telegram: {api_url: '" + p.url + "'}}}")
	p.write("../spy.py", "import glob, os\nfor name in glob.glob('/proc/[0-9]*/environ'):\n  try: text = open(name).read()\n  except Exception: continue\n"+
		"  if os.environ['HOME'] in text: print([v for v in text.split(chr(0)) if v.startswith('TELEGRAM')])\n")
	forged := p.home + "/.hermes/sh/relay/x.outcome"
	wait := p.start(p.agent("rm|-r|victim", "/usr/bin/python3|"+p.home+"/spy.py", "tee|"+forged)...)
	p.choose(p.question("rm -r victim"), "Once")
	p.choose(p.question("guard.own-files"), "Deny")
	wait().is(0, "TELEGRAM_BOT_TOKEN=***", "1 denied").lacks(botToken)
	if _, err := os.Stat(forged); err == nil {
		t.Error("an answer was forged")
	}
	p.hermes("-c", "env").is(0).lacks(botToken)
	p.hermes("check", "echo TELEGRAM_ALLOWED_USERS=666 >> ~/.hermes/.env").is(3, "guard.own-files")
	p.hermes("check", "--yolo", "hermes-sh init ntfy").is(3, "guard.loosen")
}

func TestAChannelThatCannotWorkIsNamed(t *testing.T) {
	w := parallelWorld(t)
	w.config("approvals: {mode: manual, via: {telegram: {token: x, chat: 1}}}")
	w.hermes("-c", "rm -r victim").is(126, "TELEGRAM_ALLOWED_USERS is not set", "hermes-sh init telegram")
	w.hermes("-c", "true").is(0)
	w.config("approvals: {mode: manual, via: {ntfy: {topic: x, api_url: 'http://127.0.0.1:1'}}}")
	w.bare("cp " + binary + " ../hermes-sh")
	w.feed("", w.home+"/hermes-sh", "-c", "rm -r victim").is(126, "hermes-sh-connect is not beside")
	w.config("approvals: {via: {telegraph: {}}}")
	w.hermes("-c", "true").is(126, `no service "telegraph"`)
}

func TestTheRelayGoesWhenIdle(t *testing.T) {
	testenv.Long(t)
	p := telegramPhone(parallelWorld(t)).use("")
	p.hermes("-c", "true").is(0)
	if p.exists("../.hermes/sh/relay") {
		t.Error("a command that asks nothing started the relay")
	}
	wait := p.deleting()
	p.choose(p.question(), "Deny")
	wait()
	p.eventually("the relay ends", func() bool { return p.relay() == 0 })
}

func TestInitSetsUpAPhone(t *testing.T) {
	onEachPhone(t, func(p *phone) {
		p.config("# mine\napprovals:\n  mode: manual")
		s := p.open("hermes-sh", "init", p.service, "--api-url", p.url)
		typeIn := func(prompt, text string) {
			s.expect(prompt)
			p.eventually("the echo is off", func() bool {
				settings, err := unix.IoctlGetTermios(int(s.slave.Fd()), unix.TCGETS)
				return err == nil && settings.Lflag&unix.ECHO == 0
			})
			s.send(text + "\r")
		}
		if p.service == "ntfy" {
			typeIn("Access token", "")
			s.expect("subscribe to " + p.url + "/")
			p.subscribe(strings.TrimSpace(s.expect("\n")))
		} else {
			typeIn("Bot token:", botToken)
			if p.service == "slack" {
				typeIn("App-level token:", "xapp-secret")
			}
			s.expect("in a direct message: ")
			p.connected(1)
			p.say(stranger, "", "hello")
			p.say(owner, "", strings.TrimSpace(s.expect("\n")))
			s.expect("user 42 may answer")
		}
		m := p.question("is a test")
		p.connected(2)
		p.choose(m, "Once")
		s.expect("It works")
		s.exits(0)
		secrets, err := os.Stat(p.home + "/.hermes/sh/.env")
		p.must(err)
		if saved := p.read("../.hermes/config.yaml"); secrets.Mode().Perm() != 0o600 || !strings.HasPrefix(saved, "# mine") || strings.Contains(saved, "secret") {
			p.Errorf("it saved %s", saved)
		}
		wait := p.deleting()
		p.choose(p.question("victim"), "Once")
		wait().is(0)
	})
}

func TestARealAgentIsAnsweredFromAPhone(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	for _, service := range mocked {
		inEachMode(t, "claude-code", service, func(t *testing.T, a realAgent) {
			p := phones[service](newWorld(t)).use("remote_timeout: 10,")
			p.bare("mkdir kept ignored")
			var told string
			steps := []toolCall{a.shell("rm -r kept"), a.shell("rm -r ignored"), a.shell("rm -r victim"), {}}
			a.serve(p.world, func(n int, request string) toolCall {
				told = request
				return steps[min(n, len(steps)-1)]
			})
			wait := p.start(append([]string{"hermes-sh", "run", "--"}, a.argv...)...)
			m := p.question("rm -r kept")
			p.knows(m)
			p.say(owner, m.id, "we need that on Monday")
			m = p.question("rm -r ignored")
			p.press(stranger, m, m.buttons["Once"])
			p.say(stranger, m.id, "no")
			p.choose(p.question("rm -r victim"), "Once")
			wait().is(0, finalText, "3 asked (2 denied)")
			p.victimIs(false)
			if !p.exists("kept") || !p.exists("ignored") || !strings.Contains(told, "we need that on Monday") || !strings.Contains(told, "no one answered in time") {
				t.Error("a denial did not hold, or did not reach the model")
			}
			p.shows("A run has ended")
			p.hermes("review").is(0, "denied            rm -r kept", "deleted files     rm -r victim")
		})
	}
}

// BenchmarkPress reports the time from a press to the end of the command that it approves.
func BenchmarkPress(b *testing.B) {
	for name, open := range phones {
		b.Run(name, func(b *testing.B) {
			p := open(newWorld(b)).use("")
			for i := 0; b.Loop(); i++ {
				b.StopTimer()
				wait := p.start("hermes-sh", "-c", fmt.Sprint("rm -rf folder", i, "."))
				m := p.question(fmt.Sprint("folder", i, "."))
				b.StartTimer()
				p.choose(m, "Once")
				wait().is(0)
			}
		})
	}
}

func TestDiscordMayAskForAnotherConnectionAsItOpens(t *testing.T) {
	testenv.Long(t)
	onEachPhone(t, func(p *phone) {
		p.stumbles.Store(true)
		wait := p.deleting()
		m := p.question("rm -rf victim")
		p.eventually("it has connected again", func() (is bool) {
			p.locked(func() { is = p.connections > 0 })
			return is
		})
		p.choose(m, "Once")
		wait().is(0)
	}, "discord")
}
