package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
	"github.com/hermes-sh/hermes-sh/internal/gather/config"
)

func (w *world) doc(name string) string {
	data, err := os.ReadFile("../" + name)
	w.must(err)
	return string(data)
}

// block returns the first fenced block of a kind after a heading.
func block(text, heading, kind string) string {
	_, text, _ = strings.Cut(text, heading)
	_, text, _ = strings.Cut(text, "```"+kind+"\n")
	text, _, _ = strings.Cut(text, "```")
	return text
}

// play runs each command of a console block on a terminal. It must show the lines beneath
// it, and what follows the question's ">" is typed.
func (w *world) play(console string) {
	for _, step := range strings.Split("\n"+console, "\n$ ")[1:] {
		lines := strings.Split(strings.TrimSpace(step), "\n")
		s := w.open("sh", "-c", lines[0])
		for _, line := range lines[1:] {
			shown, typed, asks := strings.Cut(line, "s) > ")
			s.expect(strings.Split(shown, "…")...)
			if asks {
				s.send(typed + "\r")
			}
		}
		_ = s.cmd.Wait()
	}
}

func TestTheReadmesSession(t *testing.T) {
	w := parallelWorld(t)
	w.config("")
	w.env = append(w.env, "NO_COLOR=1")
	w.write("src/main.go", "package main\n")
	w.play(block(w.doc("README.md"), "", "console"))
	if w.read("src/main.go") == "" || !strings.Contains(w.hermes("log").stdout, "hermes-sh undo") {
		t.Error("the session did not run, or did not bring src back")
	}
}

func TestTheWalkThrough(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs the journal")
	}
	w := parallelWorld(t)
	w.need("/usr/bin/python3")
	w.config("")
	w.env = append(w.env, "NO_COLOR=1", "PATH="+filepath.Dir(binary)+":/usr/bin:/bin")
	w.dir = w.home
	for _, fenced := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(w.doc("docs/walkthrough.md"), -1) {
		if fenced[1] == "sh" {
			w.dir = strings.TrimSpace(w.bare(fenced[2] + "pwd"))
		} else {
			w.play(fenced[2])
		}
	}
	if w.read("shop.py") != "price = 12\n" || !w.exists("data/orders.db") {
		t.Error("it did not end as it says")
	}
}

func TestTheReadmesInstallation(t *testing.T) {
	testenv.Long(t)
	w := parallelWorld(t)
	line, _, _ := strings.Cut(block(w.doc("README.md"), "## With your agent", "sh"), "\n")
	install := exec.Command("sh", "-c", line)
	install.Dir, install.Env = "..", append(os.Environ(), "GOBIN="+w.root)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", line, err, out)
	}
	w.feed("", w.root+"/hermes-sh", "-c", "rm -rf victim").is(126)
	w.feed("", w.root+"/hermes-sh-connect").is(2, "started by hermes-sh")
}

func TestTheDocsLinksLeadSomewhere(t *testing.T) {
	w := parallelWorld(t)
	pages, err := filepath.Glob("../docs/*.md")
	w.must(err)
	for _, page := range append(pages, "../README.md") {
		for _, link := range regexp.MustCompile(`]\(([\w./-]*)#?([\w-]*)\)`).FindAllStringSubmatch(w.doc(page[3:]), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page))))
			headings := strings.NewReplacer("`", "", "'", "", ",", "", " ", "-").Replace(strings.ToLower(string(target)))
			if err != nil || link[2] != "" && !strings.Contains(headings, "#-"+link[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

func TestTheDocsAreCurrent(t *testing.T) {
	w := parallelWorld(t)
	if w.hermes("rules", "--markdown").stdout != w.doc("docs/rule-reference.md") {
		t.Error("docs/rule-reference.md is out of date")
	}
	page := w.doc("docs/configuration.md")
	for _, key := range config.Keys() {
		if !strings.Contains(page+w.doc("docs/sandboxes.md")+w.doc("docs/remote.md"), "| `"+key+"` |") {
			t.Errorf("%s is not documented", key)
		}
	}
	for gap := range strings.Lines(block(w.doc("docs/rules.md"), "## Known gaps", "sh")) {
		w.hermes("check", gap).is(0)
	}
	w.config(block(page, "## Globs", "yaml"))
	w.hermes("check", "git push --force").is(4, "policy.deny")
	w.config(block(w.doc("docs/questions.md"), "## Settings", "yaml"))
	w.hermes("-c", "git push --force").is(126, "TELEGRAM_BOT_TOKEN is not set")
	w.config(block(page, "## Toolsets", "yaml"))
	w.hermes("check", "--cron", "git fetch").is(4, "platform_toolsets.cron")
	w.config(block(w.doc("docs/sandboxes.md"), "## Settings", "yaml"))
	w.hermes("check", "rm -rf /usr/share/doc").is(0, "by sandbox")
}
