package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/testenv"
)

// managed is a world whose commands see another /etc, and run as an ordinary user.
type managed struct {
	*world
	etc string
}

const nobody = 65534

func newManaged(t *testing.T, policy string) managed {
	if os.Geteuid() != 0 {
		testenv.Missing(t, "root")
	}
	w := parallelWorld(t)
	w.need("unshare", "setpriv", "mount")
	m := managed{w, otherEtc(t, t.TempDir())}
	m.lay("policy.yaml", policy)
	m.become(nobody)
	return m
}

func (m managed) lay(name, content string) {
	m.must(os.MkdirAll(m.etc+"/hermes-sh/policy.d", 0o755))
	m.must(os.WriteFile(m.etc+"/hermes-sh/"+name, []byte(content+"\n"), 0o644))
}

func (m managed) become(uid int) {
	m.prefix = []string{"unshare", "-m", "sh", "-c", fmt.Sprintf(
		`mount --bind %s /etc && chown -R %d %s && exec setpriv --reuid %[2]d --regid %[2]d --clear-groups "$@"`, m.etc, uid, m.root), "sh"}
}

const teamPolicy = `
contact: it@example.com
approvals:
  mode: manual
  deny: ["touch denied*"]
  levels: {git.force-push: ask, git.clean: block}
  rules: [{id: team.ask, match: ["touch ruled*"]}, {id: team.block, match: ["touch barred*"], level: block}]
  paths: [{match: [guarded], write: ask}]
disabled_toolsets: [cloud]
locked: [approvals.mode, checkpoints, exec_gate]`

func TestNoWayLoosensThePolicy(t *testing.T) {
	m := newManaged(t, teamPolicy)
	holds := func(how string, prefix ...string) {
		t.Helper()
		for _, command := range []string{"touch denied", "touch ruled", "touch barred", "echo >guarded", "git push --force", "git clean -fd", "aws s3 ls"} {
			r := m.feed("", append(prefix, "-c", command)...)
			if r.status != 126 || !strings.Contains(r.stderr, "the administrator's policy has this rule; contact: it@example.com") {
				t.Errorf("%s: %s gave %d: %s", how, command, r.status, r.stderr)
			}
		}
	}
	modeHolds := func(prefix ...string) {
		t.Helper()
		m.feed("", append(prefix, "-c", "rm -rf victim")...).is(126, "the administrator's policy locks the mode at manual; contact: it@example.com")
	}
	for _, flags := range []string{"--yolo", "--mode off", "--mode smart", "--cron", "--backend bwrap --yolo"} {
		holds(flags, strings.Fields("hermes-sh "+flags)...)
		modeHolds(strings.Fields("hermes-sh " + flags)...)
	}
	for _, variable := range []string{"HERMES_YOLO_MODE=1", "HERMES_HOME=" + m.home + "/other", "HOME=" + m.root, "HERMES_SH_NEAR=/none"} {
		holds(variable, "env", variable, "hermes-sh")
		modeHolds("env", variable, "hermes-sh")
	}
	const loose = `{approvals: {mode: off, cron_mode: approve, deny: [], paths: [{match: [guarded], write: ask}, {match: ["!guarded"], write: ask}],
		levels: {git.force-push: allow, git.clean: ask, team.ask: allow, team.block: allow}},
		checkpoints: {enabled: false, max_total_size_mb: 1, retention_days: 1},
		disabled_toolsets: [], platform_toolsets: {script: [cloud, git-remote]}, command_allowlist: ["touch *", "git *", "echo*", "aws *"]}`
	for _, settings := range []string{loose, "sh: " + loose} {
		m.config(settings)
		holds(settings, "hermes-sh", "--cron")
		modeHolds("hermes-sh", "--cron")
	}
	if size, _ := strconv.Atoi(strings.Split(m.hermes("checkpoints", "status", "--json").after(`"max_bytes":`), ",")[0]); size < 500<<20 {
		t.Errorf("the store has shrunk to %d bytes", size)
	}
	m.config("")
	m.write(".hermesrc", loose)
	m.hermes("trust").is(0)
	holds("a trusted project", "hermes-sh")
	modeHolds("hermes-sh")
	m.hermes("--no-checkpoints", "-c", "rm victim/file").is(0, "rules out --no-checkpoints")
	m.hermes("undo", "--yes").is(0)
	m.victimIs(true)
	m.hermes("run", "--yolo", "--no-exec-gate", "--", "/bin/sh", "-c", "touch ruled").has("rules out YOLO", "rules out --no-exec-gate")
	m.hermes("run", "--", "awk", `BEGIN { f = "guar" "ded"; print "x" > f }`).has("it@example.com")
	m.feed(`{"tool_name": "Bash", "tool_input": {"command": "touch denied"}}`, "hermes-sh", "hook", "claude-code").is(2, "it@example.com")
	if m.exists("ruled") || m.exists("guarded") {
		t.Error("it ran")
	}
}

func TestAPersonAnswersThePolicysQuestionsEachTime(t *testing.T) {
	m := newManaged(t, "")
	m.config("approvals: {rules: [{id: team.ask, match: ['touch ruled*']}]}")
	s := m.open("hermes-sh", "-c", "touch ruled")
	s.answer("a").exits(0)
	m.hermes("-c", "touch ruled").is(0, "by the grant")

	m.lay("policy.d/10-team.yaml", teamPolicy)
	m.hermes("-c", "touch ruled").is(126, "it@example.com")
	s = m.open("hermes-sh")
	s.send("/yolo\r").expect("rules out YOLO; contact")
	if choices := s.send("touch ruled2; echo do$((1))ne\r").expect("[o]nce", "> "); strings.Contains(choices, "[a]lways") {
		t.Error(choices)
	}
	s.send("o\r").expect("do1ne")
}

func TestALockedKeyCanStillBeTightened(t *testing.T) {
	m := newManaged(t, "approvals: {mode: off}\nlocked: [approvals.mode, terminal.backend]")
	m.need("bwrap")
	m.lay("policy.d/Later.YML", "\ufeffapprovals:\r\n  mode: smart\r\n  timeout: 5\r\nterminal: {backend: bwrap}\r")
	m.config("approvals: {timeout: 9}\nsh: {terminal: {backend: local}}")
	m.hermes("check", "rm -rf victim").is(0)
	m.hermes("check", "--mode", "manual", "rm -rf victim").is(3)
	m.hermes("--backend", "local", "-c", "touch ../outside").is(1, "rules out --backend local", "Read-only")
	m.feed("", "env", "HERMES_SH_RUN=1", "hermes-sh", "-c", "touch ../outside")
	if m.exists("../outside") {
		t.Error("it ran on the host")
	}
	m.write(".hermesrc", "approvals: {mode: manual}")
	m.hermes("check", "rm -rf victim").is(3)

	m.hermes("doctor", "--json").has(`"warnings":[]`,
		`"key":"approvals.mode","file":"/etc/hermes-sh/policy.d/Later.YML","line":2,"layer":"policy"`,
		`"line":1,"layer":"user"`, `"line":1,"layer":"project"`, `"overruled":[{"key":"terminal.backend"`)
	m.must(os.Chown(m.etc+"/hermes-sh/policy.d", nobody, 0))
	m.hermes("doctor").has("warning: you can write /etc/hermes-sh/policy.d")
}

func TestABrokenPolicyStopsAllButRootsLogin(t *testing.T) {
	m := newManaged(t, "contact: it@example.com")
	for _, broken := range []string{"approvals: {deny: [", "locked: [approvals.mood]", "approvals: {mode: '${MODE}'}", "approvals: {packs: [~/rules.yaml]}"} {
		m.lay("policy.d/a.yaml", broken)
		m.feed("", "env", "MODE=off", "hermes-sh", "-c", "touch ran").is(126, "the administrator's policy is broken; contact: it@example.com", "policy.d/a.yaml:")
	}
	m.lay("policy.d/a.yaml", "")
	m.must(os.Chmod(m.etc+"/hermes-sh/policy.d/a.yaml", 0o600))
	m.hermes("run", "--", "touch", "ran").is(126, "policy is broken", "permission denied")

	m.lay("policy.d/a.yaml", "[")
	s := m.open("hermes-sh", "-l")
	s.send("touch ran\r").expect("Nothing ran")
	s.send("exit 3\r").exits(3)
	if m.exists("ran") {
		t.Fatal("it ran")
	}
	m.become(0)
	s = m.open("hermes-sh", "-l")
	s.send("rm /etc/hermes-sh/policy.d/a.yaml; exit 4\r").answer("o").exits(4)
	m.hermes("-c", "true").is(0)
}

func TestAManagedHook(t *testing.T) {
	m := newManaged(t, "")
	m.hermes("init", "claude-code", "--system").is(1, "needs root")
	m.become(0)
	m.hermes("init", "goose", "--system").is(1, "has no managed settings")
	for _, agent := range []string{"claude-code", "copilot", "cursor"} {
		m.hermes("init", agent, "--system").is(0, "/etc/")
	}
	m.become(nobody)
	m.write(".claude/settings.json", `{"disableAllHooks": true}`)
	m.hermes("doctor", "--json").has(`"claude-code hook","state":"governed"`, `"copilot hook","state":"governed"`, `"cursor hook","state":"governed"`)
	m.hermes("uninstall").is(0, "sudo hermes-sh uninstall --system")
	m.become(0)
	m.hermes("uninstall", "--system", "--yes").is(0).lacks("for every user")
}

func TestAUserCannotTurnThePolicysAuditOff(t *testing.T) {
	collector := newCollector(t)
	m := newManaged(t, "audit: {all_commands: true, export: {otlp: {endpoint: '"+collector.URL+"', headers: {X-Key: key}}}}")
	m.config("audit: {all_commands: false, export: {otlp: {endpoint: 'http://127.0.0.1:1', headers: {X-Key: wrong}}}}")
	m.feed("", "env", "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1", "OTEL_LOGRECORD_ATTRIBUTE_COUNT_LIMIT=1", "hermes-sh", "-c", "echo seen").is(0)
	m.eventually("it is exported", func() bool { return strings.Contains(strings.Join(collector.bodies(), ""), `"user":"nobody"`) })
}

func TestTheRolloutsPolicyIsSound(t *testing.T) {
	m := newManaged(t, "")
	m.lay("policy.yaml", block(m.doc("docs/rollout.md"), "## 1. Write the policy", "yaml"))
	m.hermes("check", "terraform destroy").is(4)
	m.hermes("check", "--yolo", "git push --force").is(3)
	m.hermes("check", "ls").is(0)
}
