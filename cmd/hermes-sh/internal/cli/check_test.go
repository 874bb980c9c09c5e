package cli_test

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"
)

func TestCheck(t *testing.T) {
	w := newWorld(t)
	var report struct {
		Verdict    string
		Checkpoint bool
		Findings   []struct{ Rule, Level, Command, Reason string }
	}
	w.must(json.Unmarshal([]byte(w.feed("ls; rm -rf victim", "check", "--json").is(ask).stdout), &report))
	if f := report.Findings[0]; report.Verdict != "ask" || !report.Checkpoint || f.Rule != "fs.recursive-delete" || f.Command != "rm -rf victim" {
		t.Errorf("%+v", report)
	}
	w.hermes("check", "--json", "ls").is(allow, `{"verdict":"allow","checkpoint":false,"findings":[]}`)
	w.hermes("check", "--mode", "smart", "rm -rf victim").is(allow, "by checkpoint")
	w.hermes("check", "--mode", "wild", "ls").is(2, "not a mode")
	w.hermes("check", "--shell", "fish", "true; and git push -f").is(ask)
	if _, err := os.Lstat(w.home + "/.hermes/sh"); err == nil || w.read("victim/file") != "precious" {
		t.Error("check changed something")
	}
}

func TestUsersOwnRulesAndLevels(t *testing.T) {
	w := newWorld(t)
	w.config(`approvals:
  rules:
    - {id: team.deploy, match: 'make deploy*', reason: deploys to production, safer: make stage}
  levels: {fs.delete-outside-project: block, git.force-push: allow}`)
	w.hermes("check", "cd victim && env A=1 make deploy-eu").is(ask, "team.deploy", "make stage")
	w.hermes("check", "git push -f").is(allow)
	w.hermes("--yolo", "check", "rm -rf ~/Documents").is(block)
	w.hermes("--yolo", "check", "rm -rf victim").is(allow)
	w.hermes("rules").is(0, "team.deploy")
	w.config("approvals: {levels: {fs.wipe: ask}}")
	w.hermes("check", "ls").is(1, "hardline")
}

func TestCheckingScripts(t *testing.T) {
	w := newWorld(t)
	w.write("scripts/deploy", "\ufeff#!/usr/bin/env bash\r\ncase $1 in\r\n  down) echo é; terraform destroy ;;\r\nesac\r\n")
	w.write("scripts/a b.fish", "true\nand git push -f\n")
	w.write("scripts/fine.sh", "rm -rf \"$1\"/build\n")
	w.write("scripts/notes.txt", "git push -f\n")
	w.hermes("check", "--files", "scripts").is(ask, "scripts/deploy:3:17: ask: infra.destroy: `terraform destroy`", "a b.fish:2:5", "2 findings in 3 scripts")
	w.hermes("check", "--files", "scripts/fine.sh").is(allow)
	w.hermes("check", "--files", "scripts/none").is(1, "no such file")
	want := []finding{{Rule: "infra.destroy", Level: "ask", File: "scripts/deploy", Line: 3, Column: 17}}
	if got := w.findings("--files", "scripts/deploy"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	sarif := w.hermes("check", "--files", "--sarif", "scripts").is(ask, `"version":"2.1.0"`, `"ruleId":"infra.destroy","level":"warning"`,
		`{"uri":"scripts/a%20b.fish"},"region":{"startLine":2,"startColumn":5}`)
	if !json.Valid([]byte(sarif.stdout)) {
		t.Error("not JSON:", sarif.stdout)
	}
}
