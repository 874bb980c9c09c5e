package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// This file has what makes a review readable for a tired person.

func TestTheDemoGovernsANightAndTakesItBack(t *testing.T) {
	w := parallelWorld(t)
	w.need("git")
	w.config("approvals: {deny: ['*']}")
	w.env = append(w.env, "TMPDIR="+w.root+"/tmp", "HERMES_HOME="+w.home+"/.hermes")
	w.bare("mkdir $TMPDIR")
	w.hermes("demo").is(0, "waits for you     git push --force", "deleted files     sh tools/clean.sh", "Raise the price  (on main)",
		"restore  data/orders.csv", "3,Edsger\nprice = 12", "hermes-sh run -- claude")
	w.bare(`hermes-sh demo | head -1; rmdir "$TMPDIR"; ! test -e ~/.hermes/sh`)
}

func TestALoopIsOneRowAndNeedsAttentionIfItKeptFailing(t *testing.T) {
	testenv.Long(t)
	w := journalWorld(t)
	w.write("../agent.sh", `
for i in $(seq 250); do sh -c 'exit 3'; sh -c 'sleep 0'; sh -c 'exit 3'; done
for i in 1 2 3 4 5 6; do sh -c 'test -e ready'; done; touch ready; sh -c 'test -e ready'`)
	w.hermes("run", "--", "bash", "../agent.sh").is(0)
	review := w.hermes("review").is(0, "sleep 0  (250 times until", "test -e ready  (7 times until", "the last passed").stdout
	attention := section(review, "Needs attention")
	if len(attention) != 1 || !strings.HasPrefix(attention[0], "  kept failing      exit 3  (500 times") || strings.Count(review, "\n") > 25 {
		t.Error(review)
	}
	if full := w.hermes("review", "--full").stdout; strings.Count(full, "  exit 3") != 501 {
		t.Errorf("--full has %d of them", strings.Count(full, "  exit 3"))
	}
}

func TestAQuestionThatIsOpenNowWaitsForYou(t *testing.T) {
	w := journalWorld(t)
	w.need("git")
	screen := w.smallScreen("hermes-sh run -- sh -c 'git push --force'; sleep 60")
	screen.shows("[o]nce")
	w.hermes("approvals", "deny", w.hermes("review").is(0, "Needs attention\n  waits for you     git push --force").after("(id ")[:6]).is(0)
	screen.shows("1 denied")
	w.hermes("review").is(0).lacks("waits for you")
}

func TestTheReviewListsOnlyTheSessionsCommits(t *testing.T) {
	w := journalWorld(t)
	w.need("git")
	w.bare("git init -q -b main; git add .; git commit -qm before; mkfifo ../reached ../go-on")
	w.write("../agent.sh", `git commit -q --allow-empty -m first; echo > ../reached; read line < ../go-on
git commit -q --allow-empty -m typo; git commit -q --amend --allow-empty -m second; git gc -q`)
	night := w.command("hermes-sh", "run", "--", "bash", "../agent.sh")
	w.must(night.Start())
	w.bare("cat ../reached; git commit -q --allow-empty -m mine; echo > ../go-on")
	w.must(night.Wait())
	rows := regexp.MustCompile(`  commit \w+ +`).ReplaceAllString(strings.Join(section(w.hermes("review").stdout, "Commits"), "\n"), "")
	if want := "first  (on main)\ntypo  (on no branch now)\nsecond  (on main)"; rows != want {
		t.Errorf("the commits are\n%s\nwant\n%s", rows, want)
	}
	w.hermes("review", "--json").is(0, `"commits":[{"id":"`, `"subject":"first"`, `"prompts":[]`)
}

func TestAnAgentsScratchFilesAreNotItsWork(t *testing.T) {
	w := journalWorld(t)
	scratch := t.TempDir()
	// It has an agent's name, so what it writes itself is the agent's own doing.
	w.write("../bin/claude", "#!/bin/bash\nfor i in {1..296}; do : > "+scratch+"/own$i; done\nsh -c 'touch work "+scratch+"/by-command'\n")
	w.hermes("run", "--", w.home+"/bin/claude").is(0)
	w.hermes("review").is(0, "2 files changed", "by-command", "the agent's own files and folders  (296 paths)").lacks("own1")
}

func TestNoWordIsSplitAndNoHintIsCutOnASmallScreen(t *testing.T) {
	w := journalWorld(t)
	w.need("git")
	w.bare("git init -q -b main; git add .; git commit -qm one; git init -q --bare ../origin; git remote add origin ../origin")
	screen := w.smallScreen("hermes-sh run -- sh -c 'git push -q --force origin main:a-branch-with-a-long-name'; hermes-sh review")
	question := screen.shows("[o]nce")
	const sentence = "it is saved first, or you are asked again. Others may see the change meanwhile."
	if !strings.Contains(strings.Join(strings.Fields(question), " "), sentence) {
		t.Errorf("a word is split:\n%s", question)
	}
	screen.do("send-keys", "o", "Enter")
	if review := screen.shows("Needs attention"); !regexp.MustCompile(`undo\s+\w{8}\s+--remote.?\s+takes\s+it\s+back`).MatchString(review) {
		t.Errorf("the hint is cut:\n%s", review)
	}
}

func TestALineMayEndTheTmuxServerThatItMade(t *testing.T) {
	w := journalWorld(t)
	w.need("tmux")
	name := filepath.Base(w.root)
	w.env = append(w.env, "TMUX_TMPDIR="+w.root)
	// The second time, the first server's socket is still there.
	for range 2 {
		w.hermes("--mode", "smart", "run", "--", "sh", "-c", "tmux -L "+name+" new -d 'sleep 60' && tmux -L "+name+" kill-server").is(0, "0 asked")
		w.eventually("the server has ended", func() bool { return w.hermes("check", "--mode", "smart", "tmux -L "+name+" kill-server").status == 0 })
	}
	w.bare("tmux -L " + name + " new -d 'sleep 60'")
	defer w.bare("tmux -L " + name + " kill-server")
	w.hermes("--mode", "smart", "run", "--", "sh", "-c", "tmux -L "+name+" new -d && tmux -L "+name+" kill-server").has("1 denied")
}

func TestAProgramThatTheSandboxHidesIsRefusedWithTheCause(t *testing.T) {
	w := parallelWorld(t)
	w.need("bwrap")
	w.write("../.hermes/bin/agent", "#!/bin/sh\n")
	w.bare("ln -s ../.hermes/bin/agent agent")
	for _, program := range []string{"../.hermes/bin/agent", "./agent"} {
		w.hermes("run", "--sandbox", "--", program).is(126, "the sandbox, which hides "+w.home+"/.hermes")
	}
}

func TestInitAndDoctorAgreeOnWhetherRunIsNeeded(t *testing.T) {
	w := parallelWorld(t)
	for _, program := range []string{"claude", "goose"} {
		w.write("../bin/"+program, "#!/bin/sh\n")
	}
	path := w.home + "/bin:" + filepath.Dir(binary) + ":/usr/bin:/bin"
	w.env = append(w.env, "PATH="+path)
	w.hermes("doctor").has("\n  hermes-sh run -- claude\n", "hermes-sh run -- goose    (after `hermes-sh init goose`, once)")
	w.hermes("init", "claude").is(0, "you do not need `hermes-sh run`")
	w.hermes("init", "goose").is(0, "Start it with `hermes-sh run -- goose`")
	w.hermes("doctor").has("  claude    (you do not need `hermes-sh run`)", "\n  hermes-sh run -- goose\n").lacks("claude-code hook alone")
	w.env = append(w.env, "PATH="+w.home+"/.hermes/sh/launchers:"+path)
	w.hermes("doctor").has("  goose    (you do not need `hermes-sh run`)").lacks("hook alone")
}
