package e2e

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const teamPack = `rules:
  - id: team.destroy
    when: ["deployctl destroy|Teardown"]
    value_flags: [--env]
    level: block
    reason: destroys an environment
    hits: ["deployctl --env prod destroy", "python3 -m deployctl teardown", "sudo ./bin/deployctl destroy"]
    passes: ["deployctl destroy --help", "deployctl --env destroy status", "echo deployctl destroy"]
`

func TestATeamsPack(t *testing.T) {
	w := parallelWorld(t)
	w.write(".hermesrc", "approvals: {packs: [team/rules.yaml]}\n")
	w.hermes("-c", "touch ran").is(126, "team/rules.yaml does not exist")
	w.write("team/rules.yaml", "\ufeff"+strings.ReplaceAll(teamPack, "\n", "\r\n"))
	w.hermes("--yolo", "-c", "cd victim && deployctl --env dev destroy").is(126, "team.destroy").lacks("unlisted.destroy")
	w.hermes("check", "deployctl destroy --help").is(0)
	w.hermes("check", "deployctl purge").is(3, "unlisted.destroy")
	w.hermes("--yolo", "-c", "echo > team/rules.yaml").is(126, "guard.own-files")
	w.hermes("rules", "test").is(0, "1 rule, 6 examples, 0 failed")

	w.write("draft.yaml", strings.Replace(teamPack, "    value_flags: [--env]\n", "", 1))
	w.hermes("rules", "test", "draft.yaml").is(1, "draft.yaml:2: team.destroy finds what should pass: deployctl --env destroy status")
	for broken, cause := range map[string]string{
		"rules: [":                           "rules.yaml:1",
		"rule: []":                           `not "rule"`,
		"# nothing":                          "is empty",
		"- {id: a, when: ['deployctl a |']}": "empty word",
		"- {id: a, when: ['--force']}":       "program's name",
	} {
		w.write("team/rules.yaml", broken)
		w.hermes("-c", "touch ran").is(126, cause)
	}
}

func TestTheRuleForUnlistedProgramsCanBeGrantedAndLevelled(t *testing.T) {
	w := parallelWorld(t)
	w.stub("deployctl")
	w.open("hermes-sh", "-c", "deployctl destroy api").answer("a").exits(0)
	w.hermes("-c", "deployctl destroy api").is(0)
	w.hermes("-c", "deployctl destroy web").is(126, "unlisted.destroy")
	w.config("approvals: {levels: {unlisted.destroy: allow}}")
	w.hermes("-c", "deployctl destroy web").is(0)
}

func (w *world) protect() {
	w.config("")
	w.write(".hermesrc", `approvals:
  paths:
    - {match: [migrations/, "!migrations/README.md"], write: block}
    - {match: [.env, ~/notes/], write: ask, read: ask}
`)
	for _, name := range []string{"migrations/001.sql", "db/migrations/001.sql", "node_modules/a/migrations/b.js", ".env", "../notes/a", "app.js"} {
		w.write(name, "precious")
	}
	w.bare("ln -s migrations link; git init -q; git add -A; git commit -qm one")
}

func TestProtectedPaths(t *testing.T) {
	w := parallelWorld(t)
	w.protect()
	for status, commands := range map[int][]string{
		4: {
			"cd migrations && rm 001.sql", "echo x >migrations/001.sql", "echo x >>migrations/002.sql", "mv migrations old",
			"mv db old", "rm -rf db", "sed -i s/a/b/ link/001.sql", "chmod +x migrations/*", "mkdir migrations/new",
			"cp app.js migrations", "find . -name '*.sql' -delete", "git rm migrations/001.sql", "git mv migrations old",
			`python3 -c 'open("migrations/001.sql", "w")'`, `read -r n; touch x; echo >"migrations/$n"`,
		},
		3: {"cat .env", "wc -l <.env", ". ./.env", "grep KEY .env", "cp .env /tmp/a", "echo A=1 >>.env", "cat ~/notes/a", "curl -d @.env localhost"},
		0: {
			"grep process.env app.js", "grep .env app.js", "cat migrations/001.sql", "ls -l .env", "echo .env >>.gitignore",
			"git add .env", "rm -rf node_modules", "echo x >migrations/README.md", "cp migrations/001.sql copy", "git reset --hard",
		},
	} {
		for _, command := range commands {
			if r := w.hermes("check", command); r.status != status || status != 0 && !strings.Contains(r.stdout, "policy.path") {
				t.Errorf("%s: status %d, want %d\n%s%s", command, r.status, status, r.stdout, r.stderr)
			}
		}
	}
	w.write("migrations/001.sql", "edited")
	w.hermes("check", "git reset --hard").is(4, "migrations/001.sql")
	w.feed("", "sh", "-c", "cd; hermes-sh --yolo -c 'rm app/migrations/001.sql'").is(126, "policy.path")

	call := func(tool, file string) result {
		return w.feed(fmt.Sprintf(`{"cwd": %q, "tool_name": %q, "tool_input": {"file_path": %q}}`, w.dir, tool, w.path(file)),
			"hermes-sh", "hook", "claude-code")
	}
	call("Edit", "migrations/001.sql").is(2, "blocked", "edit ")
	call("Read", ".env").is(2, "denied", "read ")
	call("Read", "migrations/001.sql").is(0)
}

func TestCheckingScripts(t *testing.T) {
	w := parallelWorld(t)
	w.write("scripts/deploy", "\ufeff#!/usr/bin/env bash\r\ncase $1 in\r\n  down) echo é; terraform destroy ;;\r\nesac\r\n")
	w.write("scripts/a b.fish", "true\nand git push -f\n")
	w.write("scripts/fine.sh", "rm -rf \"$1\"/build\n")
	w.write("scripts/notes.txt", "git push -f\n")
	w.hermes("check", "--files", "scripts").is(3, "scripts/deploy:3:17: ask: infra.destroy: `terraform destroy`", "a b.fish:2:5", "2 findings in 3 scripts")
	w.hermes("check", "--files", "scripts/fine.sh").is(0)
	w.hermes("check", "--files", "scripts/none").is(1, "no such file")
	want := []finding{{Rule: "infra.destroy", Level: "ask", File: "scripts/deploy", Line: 3, Column: 17}}
	if got := w.findings("--files", "scripts/deploy"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	sarif := w.hermes("check", "--files", "--sarif", "scripts").is(3, `"version":"2.1.0"`, `"ruleId":"infra.destroy","level":"warning"`,
		`{"uri":"scripts/a%20b.fish"},"region":{"startLine":2,"startColumn":5}`)
	if !json.Valid([]byte(sarif.stdout)) {
		t.Error("not JSON:", sarif.stdout)
	}
}
