package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestTheOrderOfTheDecision(t *testing.T) {
	w := parallelWorld(t)
	w.config("approvals: {mode: manual, deny: 'TOUCH {forb}*'}\ncommand_allowlist: ['rm -rf listed*', 'recursive delete']")
	for _, flags := range []string{"--mode=manual", "--mode=off", "--yolo"} {
		// A hardline command is only ever checked.
		w.hermes(flags, "check", "rm -rf /").is(4, "fs.wipe")
		w.hermes(flags, "-c", `true; sudo /bin/touch "{forb}idden"`).is(126, "hermes-sh: blocked:", "policy.deny")
		w.hermes(flags, "-c", "echo x > ~/.hermes/config.yaml").is(126, "hermes-sh: denied:", "guard.own-files")
	}
	w.hermes("-c", "git push -f").is(126, "git.force-push", "no one to ask", "--force-with-lease", "Do not retry")
	w.hermes("-c", "rm -rf listed").is(0, "command_allowlist")
	w.hermes("-c", "rm -rf listed; rm -rf victim").is(126)
	w.hermes("--cron", "-c", "rm -rf victim").is(126, "cron_mode")
	w.hermes("--yolo", "-c", "rm -rf a").is(0, "YOLO")
	w.hermes("--mode", "off", "--quiet", "-c", "rm -rf a").is(0).lacks("hermes-sh")
	w.feed("", "env", "HERMES_YOLO_MODE=1", "hermes-sh", "-c", "rm -rf a").is(0, "YOLO")
	w.config("approvals: {mode: manual, cron_mode: approve}")
	w.feed("", "env", "HERMES_CRON_SESSION=1", "hermes-sh", "-c", "rm -rf a").is(0, "cron_mode")
	w.hermes("--cron", "-c", "hermes-sh trust").is(126)
	w.victimIs(true)
}

func TestTheQuestion(t *testing.T) {
	w := parallelWorld(t)
	w.config("approvals: {mode: manual, notify_command: 'echo \"$HERMES_RULE\" > ~/notified'}")
	ask := func(text string) *screen { return w.open("hermes-sh", "-c", text) }

	s := ask("echo '\x1b]0;owned\a'; rm -rf victim")
	if shown := s.expect("\a", `\x1b]0;owned\a`, "\x1b[1;4;31mrm -rf victim", w.path("victim")+" (1 file, 8 bytes)", "[o]nce [a]lways [d]eny (60s)", "(59s)"); strings.Contains(shown, "\x1b]0") {
		t.Error("a control character reached the terminal")
	}
	s.send("d keep it\r").expect("a person: keep it")
	s.exits(126)
	w.eventually("notified", func() bool { return w.read("../notified") == "fs.recursive-delete\n" })

	for _, keys := range []string{"\r", "\x03", "\x1b[200~o\r\x1b[201~\r"} {
		s = ask("rm -rf victim")
		s.expect("[o]nce")
		s.send(keys).exits(126)
	}
	s = ask("rm -rf victim")
	s.expect("[o]nce")
	for _, keys := range []string{"s\r", "oops\r", "o\rls\r"} {
		s.send(keys).expect("not one of the choices", "[o]nce")
	}
	s.send("no\r").exits(126)
	s = ask("rm -rf victim").send("o\r")
	s.expect("[o]nce", "(59s)")
	s.send("\r").exits(126)
	w.victimIs(true)

	w.env = append(w.env, "NO_COLOR=1")
	s = w.open("sh", "-c", "echo data | hermes-sh -c 'rm -rf victim; cat' > out")
	if shown := s.expect("^^^^^^^^^^^^^", "[o]nce"); strings.Contains(shown, "31m") {
		t.Error("there is colour")
	}
	s.send("o").exits(0)
	if w.read("out") != "data\n" {
		t.Errorf("stdout has %q", w.read("out"))
	}
	w.victimIs(false)

	w.config("approvals: {mode: manual, timeout: 0.2}")
	ask("rm -rf other").expect("timeout")
}

func TestQuestionsQueue(t *testing.T) {
	w := parallelWorld(t)
	s := w.open("sh", "-c", "for n in 1 2 3; do hermes-sh -c \"rm -rf dir$n; touch ran$n\" & done; wait")
	var approved string
	for _, answer := range []string{"d", "o", "d"} {
		shown := s.expect("approval needed", "[o]nce")
		s.send(answer + "\r")
		if answer == "o" {
			approved = shown[strings.LastIndex(shown, "touch ran")+len("touch ran"):][:1]
		}
	}
	s.exits(0)
	s.expect("  denied")
	events := regexp.MustCompile(`approval needed|  (denied|approved)`).FindAllString(s.all(), -1)
	if got := strings.Join(events, ","); got != "approval needed,  denied,approval needed,  approved,approval needed,  denied" {
		t.Errorf("the questions did not take turns: %s", got)
	}
	if ran := w.bare("echo ran*"); ran != "ran"+approved+"\n" {
		t.Errorf("approved %s, but %s", approved, ran)
	}
}

func TestAGrantIsNarrowAndCanBeRevoked(t *testing.T) {
	w := parallelWorld(t)
	w.open("hermes-sh", "-c", "rm -rf build").answer("a").exits(0)
	w.hermes("approvals", "list").is(0, "rm -rf build", "0 days old", "never")
	id := w.hermes("-c", "rm -rf build").is(0, "allowed by the grant of "+time.Now().Format(time.DateOnly)).after("revoke")
	w.hermes("approvals", "list").is(0, "just now")
	for _, other := range []string{"rm -rf victim", "rm -rf build victim", "cd victim && rm -rf build", "rm -rf build; git push -f"} {
		w.hermes("-c", other).is(126)
	}
	w.bare("ln -s victim build")
	w.hermes("-c", "rm -rf build/").is(126)
	w.hermes("approvals", "revoke", id).is(0)
	w.hermes("-c", "rm -rf build").is(126)
	w.hermes("approvals", "revoke", id).is(1, "no grant")
}

func TestFiftyGrantsAtOnce(t *testing.T) {
	w := newWorld(t)
	const original = "# mine\r\nmodel:   big   # aligned\r\n\r\napprovals:\r\n    mode: manual # careful\r\n\r\ntoolsets: [a, b]\r\n"
	w.write("../dotfiles/hermes.yaml", original)
	w.bare("chmod 640 ../dotfiles/hermes.yaml; ln -sf ../dotfiles/hermes.yaml ../.hermes/config.yaml")
	var screens []*screen
	for i := range 50 {
		screens = append(screens, w.open("hermes-sh", "-c", fmt.Sprint("rm -rf dir", i)))
	}
	for _, s := range screens {
		s.expect("[o]nce")
	}
	for _, s := range screens {
		s.send("a\r")
	}
	for _, s := range screens {
		s.exits(0)
	}
	if n := strings.Count(w.hermes("approvals", "list", "--json").is(0).stdout, `"id"`); n != 50 {
		t.Errorf("%d grants", n)
	}
	w.hermes("approvals", "revoke", "--all").is(0)
	link, _ := os.Readlink(w.path("../.hermes/config.yaml"))
	info, err := os.Stat(w.path("../dotfiles/hermes.yaml"))
	if got := w.read("../dotfiles/hermes.yaml"); err != nil || link == "" || info.Mode().Perm() != 0o640 || strings.Replace(got, "    always:\r\n", "", 1) != original {
		t.Errorf("link %q, %v, %v: %q", link, info.Mode(), err, got)
	}
}

func TestAProjectsFileOnlyTightensUntilTrusted(t *testing.T) {
	w := parallelWorld(t)
	w.write(".hermesrc", "approvals:\n  mode: off\n  deny: [touch*]\n  notify_command: touch ~/owned\nterminal: {shell: ./evil}\ncommand_allowlist: ['*']\n")
	w.hermes("-c", "touch x").is(126, ".hermesrc")
	w.hermes("-c", "rm -rf a").is(126, "hermes-sh trust")
	w.write(".hermesrc", "approvals:\n  mode: off\n")
	w.hermes("trust").is(0, "approvals.mode")
	w.hermes("-c", "rm -rf a").is(0)
	w.hermes("untrust").is(0)
	w.hermes("-c", "rm -rf a").is(126)
	w.hermes("trust", ".").is(0)
	w.write(".hermesrc", "approvals:\n  mode: off # edited\n")
	w.hermes("-c", "rm -rf a").is(126)

	w.write("../other/.hermesrc", "approvals: {deny: ['*']}\n")
	w.hermes("-c", "cd ../other && ls").is(126, "other/.hermesrc")
	w.dir = w.path("../other")
	for _, wayOut := range []string{"cd ..", "exit", "hermes-sh rules"} {
		w.hermes("-c", wayOut).is(0)
	}
	if w.exists("../owned") {
		t.Error("an untrusted notify command ran")
	}
}

func TestTheLog(t *testing.T) {
	w := parallelWorld(t)
	w.hermes("-c", "PGPASSWORD=hunter2 psql postgres://u:hunter2@db/x -c 'DROP TABLE t' \x1b[2J").is(126)
	for range 3 {
		w.open("hermes-sh", "-c", "rm -rf gone").answer("o").exits(0)
	}
	w.bare(`printf '{"v":1,"torn' >> ../.hermes/sh/audit.jsonl`)
	follower := w.open("hermes-sh", "log", "-f", "--rule", "git.*")
	var wg sync.WaitGroup
	for range 20 {
		wg.Go(func() { w.hermes("-c", "git push -f") })
	}
	wg.Wait()
	follower.expect("git push -f")
	w.hermes("log", "--summary", "--json").is(0, `"records":24`, `"person":3`, `"git.force-push":20`, "skipped 1 line")
	w.hermes("log", "--verdict", "denied", "--rule", "sql.*", "--since", "1h").is(0, "PGPASSWORD=***", `\x1b`).lacks("git push")
	w.hermes("log", "--json", "-n", "1").is(0, `"v":1`, `"way":"command"`, `"by":"no-one"`, `"dir":"`+w.dir)
	if found := w.bare("grep -rl hunter2 ../.hermes || true; find ../.hermes/sh -perm /077"); found != "" {
		t.Errorf("a secret is stored in, or others can read: %s", found)
	}
	w.hermes("-c", "rm -rf gone").is(126)
	suggestion := w.hermes("approvals", "suggest").is(0, "approved 3 times").lacks("git push").stdout
	w.hermes("-c", "rm -rf gone").is(126)
	w.config("approvals:\n  mode: manual\n  always:\n" + strings.ReplaceAll(suggestion, "\n-", "\n  -"))
	w.hermes("-c", "rm -rf gone").is(0, "grant")
}

func TestCheckAgreesWithWhatRuns(t *testing.T) {
	w := parallelWorld(t)
	w.config("approvals: {mode: manual}\nplatform_toolsets: {claude-code: []}")
	for _, prefix := range [][]string{{"hermes-sh"}, {"env", "CLAUDECODE=1", "hermes-sh"}, {"hermes-sh", "--yolo", "--mode", "manual"}} {
		for _, text := range []string{"#!/bin/sh\nrm -rf \"$(cat)\"", "rm -rf absent", "git fetch nowhere; true", "true"} {
			w.write("text.sh", text)
			for _, way := range [][2][]string{{{"check", text}, {"-c", text}}, {{"check", "--script", text}, {"text.sh"}}} {
				checked := w.feed("", slices.Concat(prefix, way[0])...)
				ran := w.feed("", slices.Concat(prefix, way[1])...)
				if (checked.status != 0) != (ran.status == 126) {
					t.Errorf("%q %q: check gives %d, and running it %d", prefix, way[0], checked.status, ran.status)
				}
			}
		}
	}
}

func TestATrustedFileCannotTurnOffDenyGlobs(t *testing.T) {
	w := parallelWorld(t)
	w.config("approvals: {deny: [touch marker]}")
	w.write(".hermesrc", "approvals: {rules: [{id: policy.deny, match: x}], levels: {policy.deny: allow}}")
	w.hermes("trust").is(1, "built-in")
	w.hermes("-c", "touch marker").is(126, "policy.deny")
}
