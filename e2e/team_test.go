package e2e

import (
	"fmt"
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

func TestProtectedPathsHoldFromElsewhereAndForFileTools(t *testing.T) {
	w := parallelWorld(t)
	w.protect()
	w.feed("", "sh", "-c", "cd; hermes-sh --yolo -c 'rm app/migrations/001.sql'").is(126, "policy.path")

	call := func(tool, file string) result {
		return w.feed(fmt.Sprintf(`{"cwd": %q, "tool_name": %q, "tool_input": {"file_path": %q}}`, w.dir, tool, w.path(file)),
			"hermes-sh", "hook", "claude-code")
	}
	call("Edit", "migrations/001.sql").is(2, "blocked", "edit ")
	call("Read", ".env").is(2, "denied", "read ")
	call("Read", "migrations/001.sql").is(0)
}
