package e2e

import (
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
