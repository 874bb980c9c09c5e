package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/config"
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

// Each command of the README's session runs on a terminal, and must show the lines
// beneath it. What follows the question's ">" is typed.
func TestTheReadmesSession(t *testing.T) {
	w := parallelWorld(t)
	w.config("")
	w.env = append(w.env, "NO_COLOR=1")
	w.write("src/main.go", "package main\n")
	steps := strings.Split("\n"+block(w.doc("README.md"), "", "console"), "\n$ ")[1:]
	for _, step := range steps {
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
	if len(steps) < 4 || w.read("src/main.go") == "" {
		t.Error("the session did not run, or did not bring src back")
	}
}

func TestTheReadmesInstallation(t *testing.T) {
	w := parallelWorld(t)
	line, _, _ := strings.Cut(block(w.doc("README.md"), "", "sh"), "\n")
	install := exec.Command("sh", "-c", line)
	install.Dir, install.Env = "..", append(os.Environ(), "GOBIN="+w.root)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", line, err, out)
	}
	w.feed("", w.root+"/hermes-sh", "-c", "rm -rf victim").is(126)
}

func TestTheDocsLinksLeadSomewhere(t *testing.T) {
	w := parallelWorld(t)
	pages, err := filepath.Glob("../docs/*.md")
	w.must(err)
	for _, page := range append(pages, "../README.md") {
		for _, link := range regexp.MustCompile(`]\(([\w./-]*)#?([\w-]*)\)`).FindAllStringSubmatch(w.doc(page[3:]), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page))))
			headings := strings.NewReplacer("`", "", " ", "-").Replace(strings.ToLower(string(target)))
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
		if !strings.Contains(page+w.doc("docs/sandboxes.md"), "| `"+key+"` |") {
			t.Errorf("%s is not documented", key)
		}
	}
	for gap := range strings.Lines(block(w.doc("docs/rules.md"), "## Known gaps", "sh")) {
		w.hermes("check", gap).is(0)
	}
	w.config(block(page, "## Globs", "yaml"))
	w.hermes("check", "make deploy").is(3, "team.deploy")
	w.config(block(page, "## Toolsets", "yaml"))
	w.hermes("check", "--cron", "git fetch").is(4, "platform_toolsets.cron")
	w.config(block(w.doc("docs/sandboxes.md"), "## Settings", "yaml"))
	w.hermes("check", "rm -rf /usr/share/doc").is(0, "by sandbox")
}
