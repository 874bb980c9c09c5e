package e2e

import (
	"os"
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

func TestTheReadmesSession(t *testing.T) {
	w := parallelWorld(t)
	w.config("")
	w.write("src/main.go", "package main\n")
	steps := strings.Split("\n"+block(w.doc("README.md"), "", "console"), "\n$ ")[1:]
	for _, step := range steps {
		lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(step), "…", ""), "\n")
		w.feed("", "sh", "-c", lines[0]).has(lines[1:]...)
	}
	if len(steps) < 3 || w.read("src/main.go") == "" {
		t.Error("the session did not run, or did not bring src back")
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
