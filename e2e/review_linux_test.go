package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// longNight runs a script of 200 commands as the agent. One of them is a mistake.
func (w *world) longNight() {
	w.write("../Documents/thesis", "years")
	w.write("tidy.py", "import os, shutil\nshutil.rmtree('victim')\nos.remove('../Documents/thesis')\n")
	w.bare("git init -q")
	var script strings.Builder
	for i := range 200 {
		switch i {
		case 120:
			script.WriteString("/usr/bin/python3 -B -m tidy\n")
		case 150:
			script.WriteString("git push --force\n")
		default:
			fmt.Fprintf(&script, "cp go.mod step%d\n", i)
		}
	}
	w.write("../agent.sh", script.String())
	w.hermes("run", "--", "bash", "../agent.sh").is(0, "1 denied", "hermes-sh review ", "hermes-sh undo --session ")
}

func (w *world) smallScreen(command string) tmux {
	server := w.tmux("", "sleep 600")
	server.do("resize-window", "-x", "80", "-y", "24")
	server.do("respawn-pane", "-k", command)
	return server
}

func TestOneBadStepIsFoundAndUndoneFromTheReview(t *testing.T) {
	w := journalWorld(t)
	w.longNight()
	if s := w.sessions(); len(s) != 1 || s[0].Commands != 200 || s[0].Refusals != 1 || s[0].Changed != 200 {
		t.Fatalf("%+v", s)
	}
	screen := w.smallScreen("hermes-sh review")
	screen.shows("> waits for you    git push --force")
	screen.shows("outside project  ~/Documents/thesis")
	screen.do("send-keys", "a")
	screen.shows("approved once")
	screen.do("send-keys", "Enter")
	screen.shows("> denied")
	screen.do("send-keys", "Down", "Down")
	screen.shows("> deleted files    python3 -B -m tidy")
	screen.do("send-keys", "Enter")
	screen.shows("-precious")
	screen.do("send-keys", "u")
	screen.shows("Make 3 changes?")
	screen.do("send-keys", "y", "Enter")
	screen.shows("Press Enter")
	screen.do("send-keys", "Enter")
	screen.shows("undone")
	w.victimIs(true)
	w.holds("../Documents/thesis", "years")
	if !w.exists("step199") {
		t.Error("more than that step was undone")
	}
	screen.do("send-keys", "End", "Up", "u")
	screen.shows("remove   step99")
	screen.do("send-keys", "y", "Enter")
	w.eventually("that file is gone", func() bool { return !w.exists("step99") })
}

func TestAScriptAsTheAgentIsStoppedBeforehandOnlyByAHardline(t *testing.T) {
	w := parallelWorld(t)
	w.write("agent", "#!/bin/sh\ntouch before\nrm -rf victim\nsh -c 'exit 4'\ntouch after\n")
	for _, argv := range [][]string{{"./agent"}, {"sh", "agent"}} {
		w.hermes(append([]string{"run", "--"}, argv...)...).is(0, "1 denied")
		w.bare("rm before after")
		if c := w.review().Commands; len(c) != 4 || c[1].Verdict != "denied" || *c[2].Status != 4 {
			t.Errorf("%+v", c)
		}
	}
	// The stand-in only leaves a marker.
	w.write("../bin/mkfs.ext4", "#!/bin/sh\ntouch formatted\n")
	w.write("agent", "#!/bin/sh\ntouch before\n"+w.home+"/bin/mkfs.ext4 /dev/sdz9\n")
	w.hermes("run", "--", "./agent").is(126, "hermes-sh: blocked")
	if w.exists("before") {
		t.Error("it began")
	}
}

func TestThePatchOfASessionApplies(t *testing.T) {
	w := journalWorld(t)
	w.bare(`seq 50 > long; printf 'no end' > bare; head -c 999 /dev/urandom > binary; seq 9 > moved; echo x > 'é "q"'; : > empty; echo x > kind
		ln -s long link; cp -a . ../before; git init -q`)
	w.night("sed -i s/25/xx/ long; printf more >> bare; head -c 70 /dev/zero >> binary; mv moved there; echo 10 >> there",
		`echo y > 'é "q"'; rm empty kind; ln -s long kind; ln -sfn bare link; chmod -x go.mod; : > fresh; rm -r victim; echo x > ../outside`).is(0)
	w.write("../night.patch", w.hermes("review", "--diff").is(0, "leaves out ~/outside").stdout)
	w.bare("cd ../before; git init -q; git apply ../night.patch; diff -r --no-dereference -x .git . ../app; test ! -x go.mod")
	w.hermes("review", "--stat").is(0, "long  +1 -1", "moved → there  +1 -0", "binary: 999 bytes became 1.1 kB")
	w.hermes("review", "--stat", "--json").is(2, "choose one")
}

func TestAReviewKeepsTextAsTextAndHidesSecrets(t *testing.T) {
	w := journalWorld(t)
	const token = "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
	w.write("data", "PLAIN=hunter2\n")
	w.write("settings", "password: \"swordfish\"\nport: 80\n")
	w.write("markup", "<script>document.title='ran'</script>[red]\x1b[2J\n")
	w.bare("git init -q; git init -q --bare ../origin; git commit -q --allow-empty -m one; mkdir packages; cd packages; touch $(seq 300)")
	w.night("cp data .env; sed -i s/80/81/ settings; cp markup '<img src=x>'; mv packages node_modules",
		"true '<script>document.title=1</script>[red]\x1b[2J' "+token, "git push -q ../origin HEAD").is(0)
	text := w.hermes("review").is(0, "changed remote    git push", `</script>[red]\x1b[2J`, "node_modules/  (300 files renamed)").lacks(token).lacks("\x1b")
	if lines := strings.Count(text.stdout, "\n"); lines > 25 {
		t.Errorf("%d lines", lines)
	}
	w.env = append(w.env, "NO_COLOR=1")
	w.smallScreen("hermes-sh review").shows(`</script>[red]`)

	w.hermes("review", "--html", "../page.html").is(0)
	browser := []string{
		"chromium", "--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-quic", "--user-data-dir=" + w.root + "/browser", "--dump-dom", "file://" + w.home + "/page.html",
	}
	if os.Geteuid() == 0 {
		browser = append(browser, "--no-sandbox")
	}
	page := w.feed("", browser...).is(0, "+port: 81", "&lt;script&gt;document.title='ran'", "content is not shown", ">session ")
	page.stderr = ""
	for _, unwanted := range []string{"<script", "<img", "hunter2", "swordfish", token} {
		page.lacks(unwanted)
	}
}

func TestADeleteThatWasUndoneIsShownSo(t *testing.T) {
	w := journalWorld(t)
	w.write("../outside", "kept")
	w.night("rm victim/file ../outside").is(0)
	w.hermes("undo", "--yes").is(0)
	w.hermes("review").is(0, "victim/file  (undone)", "~/outside  (deleted; undone)").lacks("modified")
	w.hermes("status").is(0).lacks("attention")

	w.write("../agent.sh", "rm go.mod\nhermes-sh undo --yes\ntrue\n")
	w.hermes("run", "--", "bash", "../agent.sh").is(0)
	w.hermes("review").is(0, "rm go.mod  (undone", "hermes-sh undo --yes").lacks("edits by")
}
